"""Joining the reports of shards into the run that one machine would have made."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates import scope
from pytest_cricket.core.records.result import Planned
from pytest_cricket.core.records.run import Run, Threshold
from pytest_cricket.core.text import digest

Shards = Sequence[tuple[Path, Run]]

#: The settings that all shards must share, each described for the error message. None matches anything.
_SETTINGS: dict[str, Callable[[Run], str | None]] = {
    "version of pytest-cricket": lambda run: run.provenance.version,
    "commit": lambda run: run.provenance.commit or "none",
    "banks": lambda run: _listed([f"{bank.name} ({bank.hash})" for bank in run.provenance.banks]),
    "models": lambda run: _listed([f"{model.name} ({model.hash})" for model in run.provenance.models]),
    "prompt": lambda run: f"{prompt.name} ({prompt.hash})" if (prompt := run.provenance.prompt) else "none",
    # A shard that drew no free-text question needs no judge.
    "judge": lambda run: f"{judge.name} ({judge.hash})" if (judge := run.provenance.judge) else None,
    "sample": lambda run: (
        f"{sample.size}, rotation {sample.rotation}, seed {sample.seed}"
        if (sample := run.provenance.sample)
        else "none"
    ),
    "thresholds": lambda run: _listed([_threshold(each) for each in run.thresholds]),
    "cricket-accepted.yaml": lambda run: f"version {digest([(e.hash, e.kind, e.reply, e.key) for e in run.entries])}",
    "repeats": lambda run: str(run.provenance.repeats),
    "what an inconclusive gate does": lambda run: run.inconclusive,
    "redaction": lambda run: "on" if run.provenance.redacted else "off",
    "strictness": lambda run: "on" if run.strict else "off",
}


def merge(shards: Shards) -> Run:
    """The whole run, not yet assessed. Refuses shards that are missing, repeated or from different runs."""
    ordered = _in_order(shards)
    _check_same_settings(ordered)
    _check_disjoint(ordered)
    _check_modes(ordered)
    runs = [run for _, run in ordered]
    stops = [f"shard {k}/{len(runs)}: {run.cut_short}" for k, run in enumerate(runs, 1) if run.cut_short]
    narrowings = dict.fromkeys(filter(None, map(_other_narrowing, runs)))
    provenance = replace(
        runs[0].provenance,
        date=min(run.provenance.date for run in runs),
        judge=next((run.provenance.judge for run in runs if run.provenance.judge), None),
        shard=None,
    )
    return Run(
        provenance=provenance,
        planned=sum(run.planned for run in runs),
        skipped=tuple(case for run in runs for case in run.skipped),
        narrowed=", ".join(narrowings) or None,
        unasked=_unasked(runs) if narrowings else (),
        unsampled=runs[0].unsampled,
        critical=runs[0].critical,
        critical_in_baseline=tuple(sorted({ref for run in runs for ref in run.critical_in_baseline})),
        outside_sample=tuple(result for run in runs for result in run.outside_sample),
        former=tuple(result for run in runs for result in run.former),
        stopped="; ".join(stops) or None,
        failed_tests=sum(run.failed_tests for run in runs),
        failed_elsewhere="; ".join(dict.fromkeys(filter(None, (run.failed_elsewhere for run in runs)))) or None,
        strict=runs[0].strict,
        inconclusive=runs[0].inconclusive,
        omissions=runs[0].omissions,
        entries=runs[0].entries,
        answers_set_aside=runs[0].answers_set_aside,
        thresholds=runs[0].thresholds,
        results=tuple(result for run in runs for result in run.results),
        setup_cassettes=tuple(sorted({name for run in runs for name in run.setup_cassettes})),
        texts={key: text for run in runs for key, text in run.texts.items()},
    )


def _unasked(runs: Sequence[Run]) -> tuple[Planned, ...]:
    """The cases that no shard asked. It is empty, for unknown, if a narrowed shard does not list what it left out."""
    if any(_other_narrowing(run) and not run.unasked for run in runs):
        return ()
    asked = {case.key for run in runs for case in (*run.results, *run.skipped)}
    return tuple({case.key: case for run in runs for case in run.unasked if case.key not in asked}.values())


def _threshold(each: Threshold) -> str:
    return "=".join(filter(None, [each.name, each.score, str(float(each.limit))])) + scope(each)


def _in_order(shards: Shards) -> Shards:
    found: dict[int, tuple[Path, Run]] = {}
    total = 0
    for path, run in shards:
        if run.provenance.shard is None or not 1 <= run.provenance.shard[0] <= run.provenance.shard[1]:
            raise UsageError(f"{path} is not a shard. Merge only the reports of runs made with --cricket-shard=K/N.")
        number, of = run.provenance.shard
        if total and of != total:
            raise UsageError(
                f"{path} is one of {of} shards, but {shards[0][0]} is one of {total}. Merge one run's shards."
            )
        if number in found:
            raise UsageError(f"Shard {number}/{of} is repeated: {found[number][0]} and {path}. Give each shard once.")
        found[number], total = (path, run), of
    if len(found) < total:
        missing = [f"{number}/{total}" for number in range(1, min(total, len(found) + 10) + 1) if number not in found]
        more = " and more" if len(found) + len(missing) < total else ""
        raise UsageError(f"Missing: shard {', '.join(missing)}{more}. The gates can be judged only on the whole run.")
    return [found[number] for number in sorted(found)]


def _check_same_settings(shards: Shards) -> None:
    for setting, describe in _SETTINGS.items():
        values = {value: path for path, run in shards if (value := describe(run)) is not None}
        if len(values) > 1:
            raise _mismatch(setting, values)


def _check_disjoint(shards: Shards) -> None:
    owners: dict[tuple[str, ...], Path] = {}
    for path, run in shards:
        for result in run.results:
            if (owner := owners.setdefault(result.key, path)) != path:
                raise UsageError(f"The question {result.id!r} is in both {owner} and {path}. Merge one run's shards.")


def _check_modes(shards: Shards) -> None:
    """A shard with an extra mode would have that mode's gates judged on its share of the questions alone.

    A question without a context has no `bank` case, so a shard may lack that one mode by chance.
    """
    modes: dict[tuple[str, str], tuple[Path, set[str]]] = {}
    for path, run in shards:
        if run.cut_short or _other_narrowing(run):
            continue
        own = defaultdict(set)
        for result in run.results:
            own[result.bank, result.model].add(result.context)
        for key, contexts in own.items():
            first, theirs = modes.setdefault(key, (path, contexts))
            if (contexts ^ theirs) - {"bank"}:
                raise _mismatch("modes", {_listed(theirs): first, _listed(contexts): path})


def _mismatch(setting: str, values: dict[str, Path]) -> UsageError:
    sides = ", but ".join(f"{path} has {value}" for value, path in list(values.items())[:2])
    return UsageError(f"The shards differ in {setting}: {sides}. Run every shard with the same settings.")


def _other_narrowing(run: Run) -> str:
    """Why the shard was narrowed, apart from being a shard."""
    return re.sub(r"(?:[,;] | and )shard \d+/\d+|^shard \d+/\d+(?:[,;] | and )?", "", run.narrowed or "")


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "none"
