import json
import zipfile

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.tools.cricsheet import sources
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.reading import read_matches
from pytest_cricket.tools.cricsheet.schema import BadScorecard
from tests.support.scorecards import ball, card, innings, read, write, zipped

YAML = b"""\
meta: {data_version: 0.9}
info:
  competition: IPL
  dates: [2021-04-10]
  match_type: T20
  outcome: {result: tie, eliminator: Avon}
  teams: [Avon, Brent]
  toss: {winner: Avon, decision: bat, uncontested: yes}
  registry: {people: {No: 1e234567, Zed: 00123456}}
  added_later: {by: [a, newer, version]}
innings:
- 1st innings:
    team: Avon
    penalty_runs: {post: 5}
    deliveries:
    - 0.1: &four {batsman: No, non_striker: Ash, bowler: Zed, runs: {batsman: 4, total: 4}}
    - 0.10: *four
    - 0.1: *four
    - 1.1:
        {batsman: No, non_striker: Ash, bowler: Zed, runs: {batsman: 0, total: 1}, extras: {wides: 1},
         wicket: {kind: stumped}}
    - 1.2:
        {batsman: Ash, non_striker: Birch, bowler: Zed, runs: {batsman: 0, total: 0},
         wicket: [{kind: caught}, {kind: retired out}]}
- Avon Super Over: {team: Avon, deliveries: [0.1: *four]}
- Avon Super Over: {team: Avon, deliveries: [0.1: *four]}
"""


def read_all(*paths):
    omitted = Omissions()
    return read_matches(paths, omitted), omitted.by_reason


def test_yaml_keeps_every_ball_and_every_name_as_written():
    match = read(YAML, "1.yaml")
    [played] = match.innings
    assert (played.runs, played.wickets, played.legal_balls, played.taken) == (18, 3, 4, {"Zed": 2})
    assert [each.over for each in played.balls] == [1, 1, 1, 2, 2]
    assert len(match.super_overs) == 2
    assert match.registry == {"No": "1e234567", "Zed": "00123456"}
    assert match.squads == {"Avon": ("No", "Ash", "Birch"), "Brent": ("Zed",)}
    assert (match.event, match.international, match.toss.contested) == ("Indian Premier League", False, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_unknown_keys_change_nothing(encoding):
    document = card(venue="Côte Oval", season=2021, added_later={"a": [1]})
    document["innings"][0]["overs"][0]["deliveries"][0]["actual_delivery"] = "0.1"
    assert read(json.dumps(document, ensure_ascii=False).encode(encoding)) == read(card(venue="Côte Oval"))
    assert read(YAML.decode().encode(encoding), "1.yaml") == read(YAML, "1.yaml")


def alias_bomb():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    return "\n".join(["a0: &a0 [x]", *levels]).encode()


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("1.json", b'{"info": ', "not valid JSON"),
        ("1.json", b"", "not valid JSON"),
        ("1.json", b'{"a": "\xff"}', "not Unicode text"),
        ("1.json", b"[]", "not a Cricsheet scorecard"),
        ("1.json", b'{"a": ' + b"[" * 2_000_000, "nested too deeply"),
        ("1.json", card(dates=["soon"]), r"\$.info.dates\[0\]"),
        ("1.json", card(teams=["Avon"]), r"\$.info.teams"),
        ("1.json", card(teams=["Avon", "Avon"]), "same name"),
        ("1.json", card(outcome={"winner": "Colne"}), "'Colne' is not one of its two teams"),
        ("1.json", card([innings("Avon", {1: [ball("Ash", "Zed", -1)]})]), r"deliveries\[0\].runs.batter"),
        ("1.json", card([innings("Avon", {1: [ball("Ash\x1b[2J", "Zed")]})]), "is not a name"),
        ("1.yaml", b"a: b\n c: d", "line 2"),
        ("1.yaml", b"a: \xff", "not Unicode text"),
        ("1.yaml", b"", "not exactly one YAML document"),
        ("1.yaml", b"- a", "wrong form"),
        ("1.yaml", b"a: b", "'info' is missing"),
        ("1.yaml", b"a: b\na: c", "a key is repeated"),
        ("1.yaml", b"a: &a [*a]", "refers to nothing complete"),
        ("1.yaml", b"- " * 100_000, "nested more than 32 deep"),
        ("1.yaml", alias_bomb(), "once its aliases are expanded"),
        ("1.csv", b"match_id,season", "t20s_male_json.zip"),
        ("._1.json", b"\0", "not a scorecard"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_says_why(name, content, reason):
    with pytest.raises(BadScorecard, match=reason):
        read(content, name)


def test_files_folders_and_zips_are_read_and_everything_else_is_named(tmp_path):
    folder = write(tmp_path / "cards", _1=card())
    write(folder / "deeper", _2=card(dates=["2021-04-11"]))
    (folder / "all.zip").write_bytes(zipped({"x/3.json": card(dates=["2021-04-12"]), "LICENSE.txt": "", "5.json": "{"}))
    (folder / "loop").symlink_to(folder)
    alone = write(tmp_path, _4=card(dates=["2021-04-13"])) / "4.json"
    matches, omitted = read_all(alone, folder)
    assert [match.file for match in matches] == ["1.json", "2.json", "3.json", "4.json"]
    assert omitted.pop("not a scorecard") == ["all.zip:LICENSE.txt", str(folder / "loop")]
    assert list(omitted.values()) == [["all.zip:5.json"]]


def test_a_match_counts_once_in_its_best_edition_whatever_the_order(tmp_path):
    revised = card(venue="New Field")
    revised["meta"]["revision"] = 2
    paths = [
        write(tmp_path / "a", _1=card()),
        write(tmp_path / "b", _1=revised, **{"1 (1)": revised}),
        tmp_path / "1.yaml",
    ]
    paths[2].write_bytes(YAML)
    for order in (paths, paths[::-1]):
        [match], omitted = read_all(*order)
        assert (match.file, match.venue) == ("1.json", "New Field")
        assert sorted(map(len, omitted.values())) == [1, 2]


def test_two_matches_with_one_id_are_refused(tmp_path):
    with pytest.raises(UsageError, match="different matches with one id"):
        read_all(write(tmp_path / "a", _1=card()), write(tmp_path / "b", _1=card(dates=["2022-01-01"])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: zipped({"1.json": card()})[:-30], "not a readable zip"),
        (lambda: zipped({"1.json": " " * 17_000_000}), "The limits are 200 times"),
        (lambda: zipped({"1.json": card()}, zipfile.ZIP_BZIP2), "other than deflate"),
    ],
)
def test_a_bad_zip_is_refused_before_it_is_expanded(tmp_path, content, message):
    (tmp_path / "a.zip").write_bytes(content())
    with pytest.raises(UsageError, match=message):
        read_all(tmp_path / "a.zip")


def test_a_damaged_member_is_named(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"1.json": card()}, zipfile.ZIP_STORED).replace(b"Bath", b"Bush"))
    assert read_all(tmp_path / "a.zip") == ([], {"cannot be read (Bad CRC-32 for file '1.json')": ["a.zip:1.json"]})


def test_an_oversized_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 100)
    assert list(read_all(write(tmp_path, _1=card()))[1]) == ["larger than 100 bytes"]
