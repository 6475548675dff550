"""Tidying a cassette folder: finding the cassettes that runs no longer use, and resolving merge conflicts."""

import contextlib
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import Outcome, attempts, calls_of, repeats
from pytest_cricket.core.records.run import Run
from pytest_cricket.files import write_atomically
from pytest_cricket.replay.calls import embeddings
from pytest_cricket.replay.storage.cassettes import SHARED_FOLDER, Cassettes
from pytest_cricket.replay.storage.codec import decode, first_trial, read_name

_SHARED_TEXT = re.compile(rf"<({SHARED_FOLDER}/\w+\.txt)>".encode())
_CONFLICT = re.compile(rb"^<{7} [^\n]*\n(.*?)^(?:\|{7}|={7}).*?^>{7} [^\n]*\n?", re.DOTALL | re.MULTILINE)
#: This branch, and then the other one, for a file that this branch does not have.
_SIDES = ("HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")


def why_incomplete(run: Run) -> str | None:
    sample = run.provenance.sample
    reasons = {
        f"it was cut short ({run.cut_short})": run.cut_short,
        f"it ran only some questions ({run.narrowed})": run.narrowed,
        "some of its tests were skipped": run.skipped,
        "it asked a sample": sample and any(bank.questions > sample.size for bank in run.provenance.banks),
        "it has errors": any(each.outcome is Outcome.ERROR for result in run.results for each in attempts(result)),
        "it kept no cassettes": run.provenance.record == "off",
        "it is redacted": run.provenance.redacted,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def unused_files(root: Path, runs: Sequence[Run]) -> list[Path]:
    """The unused cassettes of these runs' models, banks and fixtures. Any other cassette may belong to another run."""
    results = [result for run in runs for result in (*run.results, *run.former)]
    calls = [(result.bank, call.cassette) for result in results for call in calls_of(result)]
    used = {name for _, name in calls if name}.union(*(run.setup_cassettes for run in runs))
    if absent := next((name for name in sorted(used) if not (root / name).is_file()), None):
        raise UsageError(f"The run used {absent}, which is not in {root}. Check --cassettes, or run the banks again.")

    made_for: dict[str, Mapping[str, Any]] = {}
    shared: dict[str, list[bytes]] = {}
    cassettes, outdated = Cassettes(root, "none"), []
    for path in sorted([*root.rglob("*.json"), *root.glob(f"{embeddings.FOLDER}/*{embeddings.SUFFIX}")]):
        name = path.relative_to(root).as_posix()
        if (stored := cassettes.read(name)) is None:  # A packed trial whose first has gone can never replay.
            outdated.append(name)
        else:
            made_for[name], shared[name] = _facts(name, stored), _SHARED_TEXT.findall(stored)

    banks, models = {result.bank for result in results}, {None, *(result.model for result in results)}
    scopes = {(_folder(name), bank) for bank, name in calls if name}
    scopes |= {(embeddings.FOLDER, bank) for bank in banks if any(_folder(name) == embeddings.FOLDER for name in used)}
    setups = {made_for.get(name, {}).get("setup") for run in runs for name in run.setup_cassettes} - {None}
    unused = {
        name
        for name, facts in made_for.items()
        if ((_folder(name), facts.get("bank")) in scopes and facts.get("for") in models) or facts.get("setup") in setups
    }
    used |= set(map(first_trial, used))
    unused -= used
    if not any(len(repeats(result)) > 1 for result in results):
        unused -= _possibly_needed(unused, used, made_for)
    still_shared = {text.decode() for name in shared.keys() - unused for text in shared[name]}
    texts = sorted(path.relative_to(root).as_posix() for path in root.glob(f"{SHARED_FOLDER}/*.txt"))
    return [
        root / name for name in (*sorted([*unused, *outdated]), *(text for text in texts if text not in still_shared))
    ]


def _folder(name: str) -> str:
    return name.rpartition("/")[0]


def _possibly_needed(unused: set[str], used: set[str], made_for: Mapping[str, Mapping[str, Any]]) -> set[str]:
    """A run with no repeats does not show whether later trials are needed, so they stay while their first is in use.

    An app's later requests follow from its earlier replies, so a trial's request may have no first trial. It stays if
    it was recorded with a call of its case that is in use, and with none that has gone.
    """

    def origins(name: str) -> set[object]:
        named, known = read_name(Path(name).name), made_for.get(name, {})
        runs = [known.get("run", ""), *known.get("follows", ())]
        return {(named.label, named.owner, run) for run in runs} if named and named.owner else set()

    later = {name for name in unused if name != first_trial(name)}
    in_use, gone = ({each for name in names for each in origins(name)} for names in (used, unused - later))
    return {
        name
        for name in later
        if first_trial(name) in used
        or (first_trial(name) not in made_for and origins(name) & in_use and not origins(name) & gone)
    }


def _facts(name: str, stored: bytes) -> Mapping[str, Any]:
    """A cassette's facts, which name its bank, model or fixture. A damaged file has none, so it is never pruned."""
    if name.endswith(embeddings.SUFFIX):
        return dict(piece["facts"]) if (piece := embeddings.read_piece(stored)) else {}
    with contextlib.suppress(ValueError):
        return decode(stored, name)[1].facts
    return {}


def resolve_conflicts(root: Path) -> set[str]:
    """Keep this branch's side of each conflict, tell git that it is resolved, and return the files' names.

    Either side is a true recording, so one is kept whole.
    """
    unmerged = {entry.partition("\t")[2] for entry in _git_list(root, "ls-files", "--unmerged")}
    # Files are taken from the commits, since git may have mixed two recordings, or taken one for the other renamed.
    remaining = set(unmerged)
    for side in _SIDES:
        found = remaining & _git_list(root, "ls-tree", "-r", "--name-only", side)
        _git_change(root, found, "checkout", side)
        remaining -= found
    # Markers remain if they were committed, or if git is not installed.
    marked = {path: kept for path in root.rglob("*.json") if (kept := _CONFLICT.subn(rb"\1", path.read_bytes()))[1]}
    for path, (content, _) in marked.items():
        write_atomically(path, content)
    _git_change(root, remaining, "add")
    return unmerged | {path.relative_to(root).as_posix() for path in marked}


def _git_list(root: Path, command: str, *arguments: str) -> set[str]:
    try:
        listed = subprocess.run(["git", command, "-z", *arguments], cwd=root, capture_output=True, encoding="utf-8")
    except OSError:
        return set()
    return set(listed.stdout.split("\0")[:-1])


def _git_change(root: Path, names: Iterable[str], *arguments: str) -> None:
    if paths := "\n".join(names):
        command = ["git", "--literal-pathspecs", *arguments, "--pathspec-from-file=-"]
        if (ran := subprocess.run(command, cwd=root, input=paths, capture_output=True, encoding="utf-8")).returncode:
            raise UsageError(f"`git {arguments[0]}` failed in {root}: {ran.stderr.strip()}")
