import pytest

from pytest_cricket.cli import main
from tests.support.banks import save


@pytest.fixture
def banks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "banks").mkdir()
    return tmp_path / "banks"


def test_it_describes_the_projects_banks(banks, capsys):
    save(banks, "b.csv", "Prompt,answer,type,context,owner\na,1,fees,page,Sam\nb,x,,page,\n")
    assert main(["validate"]) == 0
    heading, *lines = capsys.readouterr().out.splitlines()
    assert "b.csv: 2 questions, no problems" in heading
    assert lines == [
        "  columns   question from Prompt, answer, type, context",
        "  kinds     number 1, text 1",
        "  types     fees 1, (none) 1",
        "  contexts  on 2 questions, 1 distinct",
        "  meta      owner",
        "  guessing  scores 100.0%, by each type's commonest answer or a random option",
        "  first     line 2",
        "    question: a",
        "    answer: 1",
        "    context: page",
    ]


def test_it_lists_every_problem_and_goes_on_to_the_next_bank(banks, capsys):
    save(banks, "bad.csv", "question,answer\n" + "q,\n" * 30)
    assert main(["validate", "banks/bad.csv", "quickstart"]) == 4
    out = capsys.readouterr().out
    assert out.count("answer: is missing") == 30
    assert "bad.csv: 30 problems" in out
    assert "no problems" in out


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        ("contxt\na,1,page", "'contxt' is kept in `meta`, where it has no effect. Did you mean `context`?"),
        ("id\na,1,x\na,2,y", "line 3: an earlier row asks the same with another answer"),
        ("id\na,1,x\na,1,y", "line 3: an earlier row asks the same, so it counts twice"),
        ("context\na,1,page\nb,1,\nc,1,", "lines 3, 4: no context"),
        ("options\na,x|y,x|y", "line 2: every option is right"),
        ("id\na,NULL,x\nb,1.23E+11,y", "lines 2, 3: the answer looks like an empty cell"),
        ("id\nCafÃ©?,1,x", "line 2: the text looks garbled"),
        ("must_not_include\na,Redvan,red", "line 2: the answer breaks the row's own"),
        ("must_includ\na,1,x", "the column 'must_includ' has no effect. Did you mean `must_include`?"),
    ],
)
def test_it_warns_of_likely_mistakes(banks, capsys, table, warning):
    save(banks, "b.csv", f"question,answer,{table}")
    assert main(["validate"]) == 0
    out = capsys.readouterr().out
    assert f"warning: {warning}" in out
    assert "no problems" not in out


def test_it_names_an_encoding_that_is_not_unicode(banks, capsys):
    save(banks, "b.csv", "question,answer\nGdzie?,Łódź".encode("cp1250"))
    assert main(["validate"]) == 0
    assert "warning: is not Unicode, and was read as Windows-1252" in capsys.readouterr().out


def test_it_refuses_a_bad_pattern(banks, capsys):
    save(banks, "b.csv", "question,answer,must_match\na,1,(x")
    assert main(["validate"]) == 4
    assert "b.csv:2: must_match: '(x' is not a regular expression: 'missing )" in capsys.readouterr().out


def test_columns_come_from_the_settings_and_the_command_line(banks, capsys):
    save(banks, "b.csv", "Ask,Old,New\na,1,2")
    save(banks.parent, "pyproject.toml", '[tool.cricket]\ncolumn = { question = "Ask", answer = "Old" }')
    assert main(["validate", "--column", "answer=New"]) == 0
    assert "columns   question from Ask, answer from New" in capsys.readouterr().out
    assert main(["validate", "--column", "anser=New"]) == 4
    assert "'anser' is not a field of a bank. Did you mean 'answer'?" in capsys.readouterr().err


def test_it_names_the_files_that_it_does_not_read(banks, capsys):
    for name in ("b.csv", "more.ods", "README.md"):
        save(banks, name, "question,answer\na,1")
    assert main(["validate"]) == 0
    (unread,) = [line for line in capsys.readouterr().out.splitlines() if "not read" in line]
    assert "more.ods: is not read: a bank's name ends in one of" in unread


@pytest.mark.parametrize(("judge", "warned"), [("rules", True), ("local", False)])
def test_it_warns_of_sentences_that_the_rules_would_judge(banks, capsys, judge, warned):
    save(banks, "b.csv", "question,answer\nWho?,Sam Varn\nWhen?,30 days\nHow?,Open the lid and press the red button")
    save(banks.parent, "pyproject.toml", f'[tool.cricket]\njudge = "{judge}"')
    assert main(["validate"]) == 0
    assert ("warning: the answer is a sentence in 1 of 3 questions" in capsys.readouterr().out) is warned


def test_a_folder_without_banks_is_an_error(banks, capsys):
    assert main(["validate"]) == 4
    assert "There are no banks in banks" in capsys.readouterr().err


def validate_against_docs(banks, capsys, rows):
    (docs := banks.parent / "docs").mkdir()
    save(docs, "returns.md", "# Returns\n\nYou can return an item\nwithin **130 days**. See [the form](form.md).")
    save(docs, "fees.rst", "The late fee is ``8.50`` euros, see :ref:`fees <x>`.")
    save(docs, "unasked.txt", "Nothing asks about this.")
    save(
        banks,
        "b.csv",
        "id,question,answer,source,quote\n" + "".join(f"q{n},Q{n}?,x,{row}\n" for n, row in enumerate(rows)),
    )
    return main(["validate", "--docs", "docs"]), capsys.readouterr().out


def test_markup_and_line_breaks_make_no_quote_stale(banks, capsys):
    rows = ["returns.md#top,return an item within 130 days", "returns,See [the form](form.md)", "returns,"]
    code, out = validate_against_docs(banks, capsys, [*rows, "fees,The late fee ... euros; see :ref:`fees <x>`"])
    assert code == 0
    assert "3 checked by their quote, 1 only by their source" in out
    assert out.endswith("No question covers 1 page:\n  unasked\n")


def test_a_source_or_quote_that_is_gone_fails_with_what_is_there_now(banks, capsys):
    rows = ["returns,You can return an item within 30 days", "refunds,The late fee is 8.50", "fees,within 130 days"]
    code, out = validate_against_docs(banks, capsys, [*rows, "fees,The late fee is 8", "retruns,"])
    assert (code, "b.csv: 5 problems" in out) == (4, True)
    assert 'The nearest text, on returns: "You can return an item within 130 days."' in out
    assert "b.csv:3: q1: source: there is no page 'refunds'. The quote is now on 'fees.rst'" in out
    assert "q2: quote: is no longer on 'fees'. The quote is now on 'returns'" in out
    assert "Did you mean 'returns'?" in out


def test_a_figure_that_changed_its_sign_makes_a_quote_stale(tmp_path):
    (tmp_path / "care.md").write_text("Store it at \N{MINUS SIGN}5 degrees, for 2-3 days.", encoding="utf-8")
    for quote, code in (("Store it at -5 degrees, for 2 - 3 days", 0), ("Store it at 5 degrees", 4)):
        (tmp_path / "b.csv").write_text(f'question,answer,quote\nHow cold?,5,"{quote}"\n')
        assert main(["validate", str(tmp_path / "b.csv"), "--docs", str(tmp_path / "care.md")]) == code
