"""Reading Cricsheet's YAML, of any version, as the same Scorecard that its JSON gives."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

import msgspec
import yaml

from pytest_cricket.tools.cricsheet.schema import BadScorecard, Scorecard

Document = Mapping[str, Any]

MAX_DEPTH = 32
#: With aliases expanded. A five-day Test has about 60,000.
MAX_NODES = 1_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_COMPETITIONS = {"IPL": "Indian Premier League"}


def decode_yaml(text: str) -> Scorecard:
    try:
        layout = _as_json_layout(_build(iter(_LOADER(text).get_event, None)))
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        raise BadScorecard(f"not valid YAML ({f'line {mark.line + 1}: {problem}' if mark else error})") from error
    except KeyError as error:
        raise BadScorecard(f"not a Cricsheet scorecard (the field {error} is missing)") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise BadScorecard(f"not a Cricsheet scorecard (a field has the wrong form: {error})") from error
    return msgspec.convert(layout, Scorecard, strict=False)


def _build(events: Iterable[Any]) -> Any:
    """Lists, dicts and strings only, so ball 0.10 stays apart from 0.1 and the id 1e234567 is no number.

    Building them straight from the parser's events is many times faster than a loader, and needs no recursion.
    """
    scalar, alias, mapping_end = yaml.ScalarEvent, yaml.AliasEvent, yaml.MappingEndEvent
    starts, ends = (yaml.MappingStartEvent, yaml.SequenceStartEvent), (mapping_end, yaml.SequenceEndEvent)
    items: list[Any] = []
    parents: list[tuple[list[Any], str | None, int]] = []
    anchors: dict[str, tuple[Any, int]] = {}
    nodes = 0
    for event in events:
        kind = type(event)
        if kind is scalar:
            items.append(event.value)
            nodes += 1
            if event.anchor:
                anchors[event.anchor] = event.value, 1
        elif kind in starts:
            parents.append((items, event.anchor, nodes))
            items = []
            nodes += 1
            if len(parents) > MAX_DEPTH:
                raise BadScorecard(f"nested more than {MAX_DEPTH} deep")
        elif kind in ends:
            value = _mapping(items) if kind is mapping_end else items
            items, anchor, before = parents.pop()
            items.append(value)
            if anchor:
                anchors[anchor] = value, nodes - before
        elif kind is alias:
            if event.anchor not in anchors:
                raise BadScorecard(f"the alias on line {event.start_mark.line + 1} refers to nothing complete")
            value, size = anchors[event.anchor]
            items.append(value)
            nodes += size
        if nodes > MAX_NODES:
            raise BadScorecard(f"more than {MAX_NODES:,} values once its aliases are expanded")
    if len(items) != 1:
        raise BadScorecard("not exactly one YAML document")
    return items[0]


def _mapping(items: list[Any]) -> dict[str, Any]:
    keys_and_values = iter(items)
    mapping = dict(zip(keys_and_values, keys_and_values, strict=False))
    if 2 * len(mapping) != len(items):
        raise BadScorecard("a key is repeated within one mapping")
    return mapping


def _as_json_layout(document: Document) -> Document:
    info = dict(document["info"])
    if competition := info.get("competition"):
        info.setdefault("event", {"name": _COMPETITIONS.get(competition, competition)})
    info.setdefault("team_type", "club" if competition else "international")
    if "toss" in info:
        info["toss"] = {**info["toss"], "uncontested": info["toss"].get("uncontested") in ("yes", "true", "1")}
    innings = [_innings(label, body) for entry in document["innings"] for label, body in entry.items()]
    return {"meta": document.get("meta", {}), "info": info, "innings": innings}


def _innings(label: str, body: Document) -> Document:
    balls = [ball for entry in body.get("deliveries") or () for ball in entry.items()]
    overs = groupby(balls, key=lambda ball: ball[0].partition(".")[0])
    return {
        **body,
        "super_over": "super over" in label.lower(),
        "overs": [{"over": over, "deliveries": [_delivery(ball) for _, ball in group]} for over, group in overs],
    }


def _delivery(ball: Document) -> Document:
    wickets = ball.get("wicket") or []
    return {
        **ball,
        "batter": ball["batsman"],
        "runs": {"batter": ball["runs"]["batsman"], "total": ball["runs"]["total"]},
        "wickets": wickets if isinstance(wickets, list) else [wickets],
    }
