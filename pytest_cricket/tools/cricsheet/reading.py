"""Reading scorecards as matches, and dropping the duplicates."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

import msgspec
from tqdm import tqdm

from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import decode
from pytest_cricket.tools.cricsheet.match import Match
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.parsing import parse_match
from pytest_cricket.tools.cricsheet.schema import BadScorecard, Scorecard
from pytest_cricket.tools.cricsheet.sources import SourceFile, files_in
from pytest_cricket.tools.cricsheet.wording import slug
from pytest_cricket.tools.cricsheet.yaml_format import decode_yaml

_JSON = msgspec.json.Decoder(Scorecard, strict=False)
_CSV = "CSV is not read; use Cricsheet's JSON download, such as https://cricsheet.org/downloads/t20s_male_json.zip"


def read_matches(sources: Iterable[Path], omitted: Omissions, *, keep_balls: bool = False) -> list[Match]:
    """Sorted by id. Every file that gives no match goes into `omitted`."""
    found: dict[str, tuple[Match, str]] = {}
    with ExitStack() as archives:
        files = [file for source in sources for file in files_in(source, archives)]
        for file in tqdm(files, desc="Reading", unit=" files", leave=False, disable=None):
            try:
                match = read_match(file, keep_balls=keep_balls)
            except BadScorecard as reason:
                omitted.add(str(reason), file.label)
                continue
            key, candidate = slug(match.id), (match, file.label)
            found[key] = _newer(found[key], candidate, omitted) if key in found else candidate
    return _without_copies(found.values(), omitted)


def read_match(file: SourceFile, *, keep_balls: bool = False) -> Match:
    suffix = PurePosixPath(file.name).suffix.lower()
    if suffix == ".csv":
        raise BadScorecard(_CSV)
    if suffix not in (".json", ".yaml", ".yml") or file.name.startswith("."):
        raise BadScorecard("not a scorecard")
    try:
        card = (_JSON.decode if suffix == ".json" else decode_yaml)(_text(file))
    except msgspec.ValidationError as error:
        raise BadScorecard(f"not a Cricsheet scorecard ({error})") from error
    except msgspec.DecodeError as error:
        raise BadScorecard(f"not valid JSON ({error})") from error
    except RecursionError as error:
        raise BadScorecard("nested too deeply") from error
    return parse_match(card, file.name, keep_balls)


def _text(file: SourceFile) -> str:
    """Only Unicode is accepted, since a guessed code page could garble the names in questions."""
    data = file.read()
    with suppress(UsageError):
        text, garbled = decode(data, file.label)
        if not garbled:
            return text
    raise BadScorecard("not Unicode text")


def _newer(one: tuple[Match, str], other: tuple[Match, str], omitted: Omissions) -> tuple[Match, str]:
    (kept, kept_label), (dropped, label) = sorted([one, other], key=lambda pair: pair[0].edition, reverse=True)
    if kept.dates[0] != dropped.dates[0] or set(kept.teams).isdisjoint(dropped.teams):
        raise UsageError(f"{kept_label} and {label} are different matches with one id. Rename one of the files.")
    omitted.add("the same match as another file (JSON is preferred, then the newest version)", label)
    return kept, kept_label


def _without_copies(found: Iterable[tuple[Match, str]], omitted: Omissions) -> list[Match]:
    """A file saved twice, as "1298151 (1).json", would count twice. The shorter name is taken for the original."""
    originals: dict[object, Match] = {}
    for match, label in sorted(found, key=lambda pair: (len(pair[0].id), pair[0].id)):
        play = tuple((each.runs, *each.batting.items()) for each in match.innings) or match.id
        if originals.setdefault((match.dates[0], frozenset(match.teams), play), match) is not match:
            omitted.add("a copy of another file under a different name", label)
    return sorted(originals.values(), key=lambda match: match.id)
