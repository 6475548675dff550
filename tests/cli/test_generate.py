import re
from collections import Counter

import pytest

from pytest_cricket.banks.corpus import split_pages
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.cli import main
from tests.support.scorecards import card, rows, write


def league(folder, size):
    return write(folder, **{f"_{n}": card(dates=[f"{2001 + n}-04-10"]) for n in range(size)})


@pytest.fixture
def generate(tmp_path):
    def run(*arguments, code=0):
        output = tmp_path / "bank.jsonl"
        assert main(["generate", *map(str, arguments), "-o", str(output)]) == code
        return output

    return run


def test_it_writes_a_bank_and_says_what_it_read_and_left_out(generate, tmp_path, capsys):
    folder = write(tmp_path / "in", _1=card(), _2=card(dates=["2021-05-01"], outcome={"result": "no result"}))
    (folder / "3.csv").touch()
    assert len(read_bank(generate(folder)).questions) == 20
    out = capsys.readouterr().out
    assert out.startswith("Read 2 of 3 files.\nFiles left out:\n       1  CSV is not read")
    assert "1  the match was tied, drawn or had no result: 2-match_winner\nWrote 20 questions" in out
    assert "https://cricsheet.org" in out.splitlines()[-1]


def test_verbose_names_everything_left_out(generate, tmp_path, capsys):
    folder = league(tmp_path / "in", 6)
    assert {row["source"] for row in rows(generate(folder, "--until", 2001))} == {"matches/0"}
    assert "played after 2001: 1, 2, 3, ...\n" in capsys.readouterr().out
    generate(folder, "--until", 2001, "-v")
    assert "played after 2001: 1, 2, 3, 4, 5\n" in capsys.readouterr().out


def test_the_same_input_and_seed_give_the_same_bytes(generate, tmp_path):
    files = sorted(league(tmp_path / "in", 30).iterdir())
    first = generate(*files, "--count", 20, "--seed", 1).read_bytes()
    assert generate(*reversed(files), "--count", 20, "--seed", 1).read_bytes() == first
    assert generate(*files, "--count", 20, "--seed", 2).read_bytes() != first


def test_rows_stay_as_they_are_when_matches_are_added(generate, tmp_path):
    before = generate(league(tmp_path / "in", 3)).read_text().splitlines()
    assert set(before) < set(generate(league(tmp_path / "in", 6)).read_text().splitlines())


def test_a_count_is_spread_over_types_and_matches(generate, tmp_path, capsys):
    folder = league(tmp_path / "in", 20)
    chosen = rows(generate(folder, "--count", 20))
    assert set(Counter(row["type"] for row in chosen).values()) == {2}
    assert len({row["source"] for row in chosen}) == 20
    assert len(rows(generate(folder, "--count", 500))) == 220
    assert "all there are, not 500" in capsys.readouterr().out


def test_types_and_tiers_add_up(generate, tmp_path):
    found = rows(generate(league(tmp_path / "in", 3), "--types", "toss_winner,team_total", "--tiers", "t5"))
    assert {row["type"] for row in found} == {"toss_winner", "team_total", "win_rate_fielding"}


def test_the_corpus_holds_each_source_and_lists_it(generate, tmp_path, capsys):
    folder, corpus = league(tmp_path / "in", 3), tmp_path / "pages"
    write(folder, **{"A..b (#)": card()})
    found = rows(generate(folder, "--types", "match_winner", "--tiers", "T3", "--corpus", corpus))
    assert all((corpus / f"{row['source']}.md").read_text() == row["context"] for row in found)
    index = (corpus / "llms.txt").read_text()
    assert set(re.findall(r"\]\((.*)\.md\)", index)) == {row["source"] for row in found}
    assert "(matches/a-b.md)" in index
    assert "cricsheet.org" in index
    assert split_pages((corpus / "llms-full.txt").read_text()) == {row["source"]: row["context"] for row in found}
    generate(folder, "--count", 1, "--corpus", corpus)
    assert "4 earlier pages, which llms.txt does not list" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--types", "tos_winner"], "Did you mean 'toss_winner'?"),
        (["--tiers", "T7"], "Choose from T3, T4, T5, T6"),
        (["--count", "0"], "above zero"),
        (["missing.zip"], "missing.zip does not exist"),
        (["--tiers", "T4"], "No question could be made"),
        (["--corpus", __file__], "Give a folder"),
    ],
)
def test_bad_usage_is_explained_and_spoils_no_earlier_bank(generate, tmp_path, capsys, arguments, message):
    (tmp_path / "bank.jsonl").write_text("earlier")
    assert generate(league(tmp_path / "in", 1), *arguments, code=4).read_text() == "earlier"
    assert message in capsys.readouterr().err


def test_csv_alone_is_an_error_that_names_the_download(generate, tmp_path, capsys):
    (tmp_path / "1.csv").touch()
    assert not generate(tmp_path / "1.csv", code=4).exists()
    assert "t20s_male_json.zip" in capsys.readouterr().err


def test_the_output_cannot_overwrite_a_scorecard(tmp_path, capsys):
    path = str(write(tmp_path, _1=card()) / "1.json")
    assert main(["generate", path, "-o", path]) == 4
    assert "end its name with .jsonl" in capsys.readouterr().err
