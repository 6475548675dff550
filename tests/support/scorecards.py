"""Small Cricsheet scorecards, made up for tests."""

import json
import zipfile
from io import BytesIO

from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.reading import read_match
from pytest_cricket.tools.cricsheet.single import TYPES, single_match_questions
from pytest_cricket.tools.cricsheet.sources import SourceFile


def ball(batter, bowler, runs=0, *, out=(), partner=None, **extras):
    delivery = {
        "batter": batter,
        "bowler": bowler,
        "non_striker": partner or batter,
        "runs": {"batter": runs, "extras": sum(extras.values()), "total": runs + sum(extras.values())},
    }
    if extras:
        delivery["extras"] = extras
    if out:
        delivery["wickets"] = [{"player_out": batter, "kind": kind} for kind in out]
    return delivery


def innings(team, overs, **more):
    """`overs` maps an over's number, from 1, to its balls."""
    return {"team": team, "overs": [{"over": n - 1, "deliveries": balls} for n, balls in overs.items()], **more}


def card(played=None, **info):
    """By default Avon make 15 for 1 (Ash 10, Birch 4) and Brent 7 for 2 (Xu 6; Cole takes both)."""
    played = played if played is not None else [
        innings("Avon", {1: [
            ball("Ash", "Zed", 6), ball("Ash", "Zed", 4), ball("Ash", "Zed", wides=1),
            ball("Ash", "Zed", out=["bowled"]), ball("Birch", "Zed", 4),
        ]}),
        innings("Brent", {1: [
            ball("Xu", "Cole", 6), ball("Xu", "Cole", out=["caught"]),
            ball("Young", "Cole", 1), ball("Young", "Cole", out=["lbw"]),
        ]}),
    ]  # fmt: skip
    info = {
        "dates": ["2021-04-10"],
        "teams": ["Avon", "Brent"],
        "players": {"Avon": ["Ash", "Birch", "Cole"], "Brent": ["Xu", "Young", "Zed"]},
        "venue": "Mill Field",
        "city": "Bath",
        "gender": "female",
        "match_type": "T20",
        "team_type": "club",
        "event": {"name": "River Cup", "match_number": 1},
        "toss": {"winner": "Brent", "decision": "field"},
        "outcome": {"winner": "Avon", "by": {"runs": 8}},
        **info,
    }
    names = [name for squad in info["players"].values() for name in squad]
    info.setdefault("registry", {"people": {name: name.lower() for name in names}})
    return {"meta": {"data_version": "1.1.0", "revision": 1}, "info": info, "innings": played}


def read(data, name="1.json"):
    content = data if isinstance(data, bytes) else json.dumps(data).encode()
    return read_match(SourceFile(name, name, lambda: BytesIO(content)), keep_balls=True)


def read_member(zip_path, member):
    with zipfile.ZipFile(zip_path) as archive:
        return read(archive.read(member), member.rpartition("/")[2])


def ask(match):
    """The match's questions by the end of their id, and the reason for each that was withheld."""
    omitted = Omissions()
    questions = {each.id.partition("-")[2]: each for each in single_match_questions([match], TYPES, omitted)}
    return questions, {what.partition("-")[2]: why for why, whats in omitted.by_reason.items() for what in whats}


def write(folder, **cards):
    """Each keyword, less its leading underscore, is a file's stem."""
    folder.mkdir(parents=True, exist_ok=True)
    for stem, document in cards.items():
        (folder / f"{stem.lstrip('_')}.json").write_text(json.dumps(document))
    return folder


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return buffer.getvalue()


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
