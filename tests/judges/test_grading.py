import pytest

from pytest_cricket import Question
from pytest_cricket.judges.grading import grade

NUMBER = Question("n", "How many?", 1, "number")
CHOICE = Question("c", "Who?", ("AB Khan", "C Das"), "choice", ("AB Khan", "C Das", "E Roy"))


@pytest.mark.parametrize(
    ("question", "reply", "outcome"),
    [
        (NUMBER, '{"number": 1}', "correct"),
        (NUMBER, '{"number": 1.0}', "correct"),
        (NUMBER, '{"number": "1", "choice": null, "no_answer": false}', "correct"),
        (NUMBER, 'Let me think {carefully}.\n```json\n{"number": 1}\n```', "correct"),
        (NUMBER, '{"number": 1} So: {"number": 1}', "correct"),
        (NUMBER, '{"number": 2}', "wrong"),
        (NUMBER, '{"no_answer": true}', "abstained"),
        (NUMBER, "I don't know.", "abstained"),
        (NUMBER, "1", "invalid"),
        (NUMBER, '{"number": true}', "invalid"),
        (NUMBER, '{"number": 1.5}', "invalid"),
        (NUMBER, '{"number": NaN}', "invalid"),
        (NUMBER, '{"choice": "1"}', "invalid"),
        (NUMBER, '{"no_answer": false}', "invalid"),
        (NUMBER, '{"number": 1, "no_answer": true}', "invalid"),
        (NUMBER, '{"number": 2} {"number": 1}', "invalid"),
        (NUMBER, '{"number": 2, "number": 1}', "invalid"),
        (NUMBER, '{"number": ' + "9" * 5000 + "}", "invalid"),
        (NUMBER, '{"a":' * 1500, "invalid"),
        (CHOICE, '{"choice": "AB Khan"}', "correct"),
        (CHOICE, '{"choice": " c  das"}', "correct"),
        (CHOICE, '{"choice": "E Roy"}', "wrong"),
        (CHOICE, '{"choice": "Khan"}', "invalid"),
        (CHOICE, '{"choice": ["AB Khan", "E Roy"]}', "invalid"),
    ],
    ids=lambda value: value[:50] if isinstance(value, str) else value.kind,
)
def test_outcomes(question, reply, outcome):
    assert grade(question, reply).outcome == outcome
