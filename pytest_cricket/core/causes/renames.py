"""A page that has another id and the same text is the same page."""

from dataclasses import replace

from pytest_cricket.core.comparison.pairing import pair
from pytest_cricket.core.records.messages import Passage
from pytest_cricket.core.records.result import Outcome, Result, attempts
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.scores.retrieval import passage_hash, rank_scores, same_page

_NO_TEXT = passage_hash(Passage())


def follow_renames(run: Run, baseline: Run) -> tuple[Run, Run]:
    """Count a renamed source as retrieved. Where the bank has its new name already, give the baseline that name too."""
    hashed = [result for result in run.results if result.passage_hashes and result.sources]
    matches = {key: old for each in pair(hashed, baseline).values() for key, old in each.matches.items()}
    news, olds = {}, {}
    for new in hashed:
        if not (old := matches.get(new.key)):
            continue
        source_of = {text: source for trial in attempts(old) for text, source in _source_texts(trial)}
        now_at = {
            page: source_of[text] for each in attempts(new) for page, text in _passages(each) if text in source_of
        }
        named = {was: source for page, was in now_at.items() for source in new.sources if same_page(source, page)}
        if stale := {page: was for page, was in now_at.items() if was in new.sources and was not in named}:
            news[new.key] = replace(_rescored(new, stale), trials=tuple(_rescored(each, stale) for each in new.trials))
        if (sources := tuple(named.get(each, each) for each in old.sources)) != old.sources != new.sources:
            olds[old.key] = replace(old, source=sources[0], sources=sources)
    run = replace(run, results=tuple(news.get(each.key, each) for each in run.results))
    return run, replace(baseline, results=tuple(olds.get(each.key, each) for each in baseline.results))


def _passages(trial: Result) -> list[tuple[str, str]]:
    pages, texts = trial.retrieved or (), trial.passage_hashes or ()
    return [each for each in zip(pages, texts, strict=True) if each[1] != _NO_TEXT] if len(pages) == len(texts) else []


def _source_texts(trial: Result) -> list[tuple[str, str]]:
    found = ((text, trial.renamed.get(page, page)) for page, text in _passages(trial))
    return [(text, source) for text, page in found for source in trial.sources if same_page(source, page)]


def _rescored(trial: Result, renamed: dict[str, str]) -> Result:
    rank, scores = rank_scores([renamed.get(page, page) for page in trial.retrieved or ()], trial.sources)
    if not rank:
        return trial
    outcome = Outcome.CORRECT if trial.retrieval_only and not trial.errored else trial.outcome
    return replace(trial, rank=rank, scores=trial.scores | scores, outcome=outcome, renamed=renamed)
