"""Finding the cassettes that runs no longer use."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import Outcome, attempts, repeats
from pytest_cricket.core.records.run import Run
from pytest_cricket.replay.calls import embeddings
from pytest_cricket.replay.storage.cassettes import SHARED_FOLDER
from pytest_cricket.replay.storage.codec import decode
from pytest_cricket.replay.storage.names import read_name

_SHARED_TEXT = re.compile(rf"<({SHARED_FOLDER}/\w+\.txt)>".encode())


def why_incomplete(run: Run) -> str | None:
    sample = run.provenance.sample
    reasons = {
        f"it was cut short ({run.cut_short})": run.cut_short,
        f"it was narrowed ({run.narrowed})": run.narrowed,
        "some of its tests were skipped": run.skipped,
        "it asked a sample": sample and any(bank.questions > sample.size for bank in run.provenance.banks),
        "it has errors": any(each.outcome is Outcome.ERROR for result in run.results for each in attempts(result)),
        "it kept no cassettes": run.provenance.record == "off",
        "it is redacted": run.provenance.redacted,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def unused_files(root: Path, runs: Sequence[Run]) -> list[Path]:
    """The unused cassettes of these runs' models, banks and fixtures. Any other cassette may belong to another run."""
    results = [result for run in runs for result in run.results]
    calls = [(each.bank, call.cassette) for result in results for each in attempts(result) for call in each.calls]
    used = {name for _, name in calls if name}.union(*(run.setup_cassettes for run in runs))
    if absent := next((name for name in sorted(used) if not (root / name).is_file()), None):
        raise UsageError(f"The run used {absent}, which is not in {root}. Check --cassettes, or run the banks again.")

    made_for: dict[str, Mapping[str, Any]] = {}
    shared: dict[str, list[bytes]] = {}
    for path in sorted([*root.rglob("*.json"), *root.glob(f"{embeddings.FOLDER}/*{embeddings.SUFFIX}")]):
        name, stored = path.relative_to(root).as_posix(), path.read_bytes()
        made_for[name], shared[name] = _facts(name, stored), _SHARED_TEXT.findall(stored)

    banks, models = {result.bank for result in results}, {None, *(result.model for result in results)}
    scopes = {(_folder(name), bank) for bank, name in calls if name}
    scopes |= {(embeddings.FOLDER, bank) for bank in banks if any(_folder(name) == embeddings.FOLDER for name in used)}
    setups = {made_for[name].get("setup") for run in runs for name in run.setup_cassettes} - {None}
    # A run with no repeats does not show whether later trials are needed, so they stay while their first is in use.
    firsts = set() if any(len(repeats(result)) > 1 for result in results) else set(map(_series, used))

    def is_unused(name: str, facts: Mapping[str, Any]) -> bool:
        in_scope = (_folder(name), facts.get("bank")) in scopes and facts.get("for") in models
        named = read_name(name)
        spared = named and named.trial > 1 and _series(name) in firsts
        return (in_scope or facts.get("setup") in setups) and name not in used and not spared

    unused = [name for name, facts in made_for.items() if is_unused(name, facts)]
    still_shared = {text.decode() for name in shared.keys() - unused for text in shared[name]}
    texts = sorted(path.relative_to(root).as_posix() for path in root.glob(f"{SHARED_FOLDER}/*.txt"))
    return [root / name for name in (*unused, *(text for text in texts if text not in still_shared))]


def _folder(name: str) -> str:
    return name.rpartition("/")[0]


def _series(name: str) -> object:
    """What a call's trials have in common. An app's later requests follow from its earlier replies, and so differ."""
    named = read_name(name)
    return named and (named.label, named.owner or named.key)


def _facts(name: str, stored: bytes) -> Mapping[str, Any]:
    """A cassette's facts, which name its bank, model or fixture. A damaged file has none, so it is never pruned."""
    if name.endswith(embeddings.SUFFIX):
        return dict(piece["facts"]) if (piece := embeddings.read_piece(stored)) else {}
    with contextlib.suppress(ValueError):
        return decode(stored, name)[1].facts
    return {}
