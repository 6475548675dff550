import pytest

from pytest_cricket import Question, Reply
from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.question import Tolerance
from pytest_cricket.core.scores import checks
from pytest_cricket.core.scores.scorer import Measured, ScorerInput


def measure(reply, **fields):
    reply = Reply(reply) if isinstance(reply, str) else reply
    return checks.Checks().prepare(ScorerInput(question=Question("id", "?", **fields), reply=reply)).run()


@pytest.mark.parametrize(
    ("fields", "reply", "breach"),
    [
        ({"must_include": ("30 days", "don't")}, "Within **30**\xa0DAYS. Don\u2019t wait.", None),
        ({"must_include": ("30 days", "receipt")}, "Within 30 days.", 'must_include: the reply lacks "receipt"'),
        ({"must_not_include": ("Straße",)}, "STRAS\u200bSE 4", 'must_not_include: the reply has "Straße"'),
        ({"must_not_include": ("*",)}, "Nothing in bold.", None),
        ({"must_match": (r"RMA-\d{4}\b",)}, "Quote RMA-1234.", None),
        ({"must_match": (r"RMA-\d+",)}, "Quote rma-1234.", r'must_match: nothing in the reply fits "RMA-\d+"'),
    ],
)
def test_texts_and_patterns(fields, reply, breach):
    assert measure(reply, **fields) == Measured({"checks": float(not breach)}, breach=breach)


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Müller", r'{"name": "M\u00fcller"}'),
        ("Müller", "M&uuml;ller"),
        ("Müller", "Mu\u200d\u0308ller"),
        ("\U0001f600", r'["\ud83d\ude00"]'),
        ('a "full" refund', r'{"text": "a \"full\"\nrefund"}'),
        *[("full refund", f"A {full} refund.") for full in ("_full_", "__full__", "**_full_**", "~~full~~")],
        *[("full refund", f"A {full} refund.") for full in ("<b>full</b>", "[full](https://example.com/a)")],
        ("order_id", r"Give the _order\_id_."),
        (r"C:\new folder", r"Open C:\new folder"),
        ("example.com/a", "[Here](https://example.com/a)"),
    ],
)
def test_a_text_is_found_however_it_is_written(text, reply):
    assert measure(reply, must_not_include=(text,)).breach
    assert not measure(reply, must_include=(text,)).breach


def test_an_underscore_inside_a_word_is_no_emphasis():
    assert not measure("Give the order_id.", must_not_include=("orderid",)).breach


def test_accents_in_patterns_and_structures():
    reply = r'{"name": "Mu\u0308ller"}'
    assert not measure(reply, must_match=("Müller",), kind="json", answer={"name": "Müller"}).breach


def test_tools_that_may_be_notes_are_checked_only_where_calls_are_reported():
    fields = {"tools": ({"name": "hammer"},), "tools_may_be_notes": True}
    assert measure("Hit it.", **fields) == Measured({"checks": None})
    assert measure(Reply("Hit it.", tool_calls=[]), **fields).breach == "tools: hammer was not called"


TICKET = {"priority": "high", "owner": {"id": 1}, "tags": ["a", "b"]}


@pytest.mark.parametrize(
    ("reply", "breach"),
    [
        (
            'See [1]:\n```json\n{"tags": ["a", "b"], "more": 0, "owner": {"id": 1.0, "n": 2}, "priority": "high"}\n```',
            None,
        ),
        (Reply("Filed.", data=TICKET), None),
        ('{"priority": "low", "owner": {"id": 1}, "tags": ["a", "b"]}', 'json: priority is "low", not "high"'),
        ('{"priority": "high", "owner": {"id": true}, "tags": ["a", "b"]}', "json: owner.id is true, not 1"),
        ('{"priority": "high", "tags": ["a"]}', "json: owner is missing; json: tags has 1 item, not 2"),
        ('{"priority": "high", "owner": {"id": 1}, "tags": ["a", "c"]}', 'json: tags[1] is "c", not "b"'),
        (
            '{"priority": "low", "priority": "high", "owner": {"id": 1}, "tags": ["a", "b"]}',
            "json: priority is given twice, with different values",
        ),
        ("It is high.", "json: the reply holds no JSON"),
        ('[{"priority": "high", "owner": {"id": 1}, "tags": ["a", "b"]}, {"pri', "json: the reply holds no JSON"),
        ('In [0, 5): {"priority": "high", "owner": {"id": 1}, "tags": ["a", "b"]}', None),
        pytest.param('{"a":' * 20_000, "json: the reply holds no JSON", id="unclosed"),
    ],
)
def test_json(reply, breach):
    assert measure(reply, kind="json", answer=TICKET).breach == breach


def test_offering_two_structures_gains_nothing():
    assert measure('{"a": 2} or {"a": 1}', kind="json", answer={"a": 1}).breach == "json: a is 2, not 1"


@pytest.mark.parametrize(
    ("given", "tolerance", "breach"),
    [
        (1.1, Tolerance(0.1), None),
        (0.99, Tolerance(0.01, True), None),
        (1.02, Tolerance(0.01, True), "json: total is 1.02, not within 1% of 1.0"),
        ("NaN", Tolerance(5), "json: total is nan, not within 5 of 1.0"),
    ],
)
def test_figures_in_json_may_have_a_tolerance(given, tolerance, breach):
    assert measure(f'{{"total": {given}}}', kind="json", answer={"total": 1.0}, tolerance=tolerance).breach == breach


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


@pytest.mark.parametrize(
    ("expected", "made", "breach"),
    [
        ([], [], None),
        ([call("find"), call("pay", order=1)], [call("pay", order=1, note="x"), call("find"), call("find")], None),
        ([call("pay"), call("pay", order=1)], [call("pay", order=1), call("pay", order=2)], None),
        ([call("pay")], [], "pay was not called"),
        ([call("pay"), call("pay")], [call("pay")], "pay was called too few times"),
        ([call("pay", order=1)], [call("pay", order="1")], 'in the call of pay, order is "1", not 1'),
        ([], [call("pay", order=2)], 'pay was called with {"order": 2}, which is not expected'),
    ],
)
def test_tools(expected, made, breach):
    assert measure(Reply("", tool_calls=made), tools=tuple(expected)).breach == (breach and f"tools: {breach}")


@pytest.mark.parametrize("expected", [(), (call("pay"),)])
def test_tools_cannot_be_checked_where_none_are_reported(expected):
    with pytest.raises(CaseError, match="tool calls not reported"):
        measure("Done.", tools=expected)


def test_a_slow_pattern_is_an_error(monkeypatch):
    monkeypatch.setattr(checks, "PATTERN_SECONDS", 0.05)
    with pytest.raises(CaseError, match="slow pattern"):
        measure("a" * 80 + "!", must_match=("^(a|aa)+$",))


def test_there_is_no_score_without_a_check_or_a_reply():
    assert measure("Five.", answer=5) == measure(None, must_include=("x",)) == Measured()
    assert measure(None, answer=5) == Measured({"checks": None})
