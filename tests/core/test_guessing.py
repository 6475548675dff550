import pytest

from pytest_cricket import Question
from pytest_cricket.banks.locating import shipped_banks
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.measuring.metrics import guess_rate, guesses_by_type
from pytest_cricket.core.records.question import Fact


def test_the_floor_of_the_shipped_bank():
    assert guess_rate(read_bank(shipped_banks()["t20i"]).questions) == pytest.approx(0.229, abs=0.0005)


def test_each_type_has_its_own_best_guess():
    questions = [
        *(Question("", "", answer, type="yes_no") for answer in ("Yes", "yes", ("Sure", "YES"), "No")),
        *(Question("", "", f"{name} won 6.", type="prose", facts=(Fact("wins", 6),)) for name in "AB"),
        *(Question("", "", unanswerable=True) for _ in range(3)),
        Question("", "", must_include=("x",), type="checked"),
    ]
    assert guesses_by_type(questions) == {"yes_no": (3, 4), "prose": (2, 2), None: (3, 3), "checked": (0, 1)}
    assert (guess_rate(questions), guess_rate([])) == (0.8, 0)
