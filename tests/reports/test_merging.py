from dataclasses import replace
from pathlib import Path

import pytest

from pytest_cricket.core.assess import assess
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.run import BankInfo, Identity, ModelInfo, Sample, Threshold
from pytest_cricket.reports.merging import merge
from tests.support.runs import planned, provenance, results, retrieval_app, run, shard, tried


def merged(*shards):
    return assess(merge([(Path(f"{n}.json"), each) for n, each in enumerate(shards, 1)]))


def test_shards_in_any_order_make_the_run_that_one_machine_would():
    cases = retrieval_app()
    parts = {3: cases[:100], 1: cases[100:], 2: []}
    shards = [shard(k, 3, part, min_accuracy=0.8, texts={str(k): "page"}) for k, part in parts.items()]
    assert {each.status for each in shards} == {"inconclusive"}
    assert merged(*shards) == run(cases, min_accuracy=0.8, texts=dict.fromkeys("123", "page"))


def test_errors_that_each_shard_could_afford_fail_the_whole():
    shards = [shard(k, 2, results("ce", start=2 * k), max_errors=1) for k in (1, 2)]
    assert [each.status for each in (*shards, merged(*shards))] == ["passed", "passed", "failed"]


@pytest.mark.parametrize("narrowed", ["-k, shard 2/2", "shard 2/2, -k", "-k and shard 2/2"])
def test_other_narrowing_is_kept(narrowed):
    second = shard(2, 2, results("c", start=1), min_accuracy=0.5)
    whole = merged(shard(1, 2, results("c"), min_accuracy=0.5), replace(second, narrowed=narrowed))
    assert (whole.narrowed, whole.status) == ("-k", "inconclusive")


def test_shards_with_trials_make_the_same_run():
    cases, origin = tried("cwc", "ccc", "www", "wcc"), provenance(repeats=3)
    shards = [
        run(part, narrowed=f"shard {k}/2", unasked=planned(rest), provenance=replace(origin, shard=(k, 2)))
        for k, part, rest in ((1, cases[:2], cases[2:]), (2, cases[2:], cases[:2]))
    ]
    assert merged(*shards) == run(cases)


@pytest.mark.parametrize(
    ("letters", "listed", "status"),
    [("ww", True, "failed"), ("cw", True, "inconclusive"), ("ww", False, "inconclusive")],
)
def test_narrowed_shards_fail_a_gate_that_the_cases_no_shard_asked_could_not_save(letters, listed, status):
    first, second, left = (*results(letters), *results("c", start=2))
    one = shard(1, 2, [first], min_accuracy=0.6, unasked=planned([second, left]))
    two = shard(2, 2, [second], min_accuracy=0.6, unasked=planned([first, left]) * listed)
    assert one.status == "inconclusive"
    assert merged(one, replace(two, narrowed="--lf, shard 2/2")).status == status


def test_the_cassettes_that_any_shard_set_up_with_are_kept_for_prune():
    whole = merged(*(shard(k, 2, results("c", start=k), setup_cassettes=("both", str(k))) for k in (1, 2)))
    assert whole.setup_cassettes == ("1", "2", "both")


@pytest.mark.parametrize("trouble", [{"stopped": "interrupted"}, {"planned": 2}, {"failed_tests": 1}])
def test_trouble_in_one_shard_fails_the_whole(trouble):
    assert merged(shard(1, 2, results("c")), shard(2, 2, results("c", start=1), **trouble)).status == "failed"


def test_a_shard_that_needed_no_judge_or_had_no_contexts_matches():
    first = shard(1, 2, results("c", context="raw"))
    first = replace(first, provenance=replace(first.provenance, judge=None))
    second = shard(2, 2, results("c", start=1) + results("c", start=1, context="raw"))
    assert merged(first, second).provenance == provenance()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (None, "Missing: shard 2/2"),
        (shard(1, 2, results("c")), "Shard 1/2 is repeated: 1.json and 2.json"),
        (shard(2, 3, []), "2.json is one of 3 shards, but 1.json is one of 2"),
        (run(results("c")), "2.json is not a shard"),
        (shard(2, 2, results("c")), "'q0000' is in both 1.json and 2.json"),
        (shard(2, 2, results("c", start=1, context="search")), "differ in modes"),
        (shard(2, 2, [], Threshold(name="min-accuracy", limit=0.5)), "differ in thresholds.*min-accuracy=0.5"),
        (shard(2, 2, [], inconclusive="fail"), "differ in what an inconclusive gate does"),
        (shard(2, 2, [], strict=True), "differ in strictness"),
    ],
)
def test_shards_that_are_not_one_run_are_refused(second, message):
    with pytest.raises(UsageError, match=message):
        merged(shard(1, 2, results("c")), *filter(None, [second]))


@pytest.mark.parametrize(
    "change",
    [
        {"banks": (BankInfo(name="quiz", hash="b2", questions=100),)},
        {"models": (ModelInfo(name="m", provider="openai", hash="m2"),)},
        {"prompt": Identity(name="default", hash="p2")},
        {"judge": Identity(name="rules", hash="j2")},
        {"sample": Sample(size=5, rotation=1, seed=0)},
        {"commit": "fedcba9"},
        {"repeats": 5},
        {"version": "0.2.0"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_shards_with_different_settings_are_refused(change):
    second = shard(2, 2, results("c", start=1))
    with pytest.raises(UsageError, match=rf"differ in {next(iter(change))}.*1\.json has .*, but 2\.json has"):
        merged(shard(1, 2, results("c")), replace(second, provenance=replace(second.provenance, **change)))
