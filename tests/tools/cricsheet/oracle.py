"""A second computation of the hard questions' answers, from their wording and Cricsheet's raw files.

It shares no code with the generator: only the table of players' full names, which another test checks.
"""

import re
import tomllib
import zipfile
from collections import defaultdict, namedtuple
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import msgspec

KNOWN_AS = tomllib.loads((Path(__file__).parents[3] / "pytest_cricket/tools/cricsheet/known_as.toml").read_text())[
    "ipl"
]
VENUES = {
    "the Kotla": "Kotla|Jaitley",
    "the DY Patil Stadium": "DY Patil",
    "Hyderabad": "Uppal|Rajiv Gandhi",
    "Chepauk": "Chidambaram",
    "Mohali": "Punjab Cricket Association",
    "Jaipur": "Sawai",
    "Pune": "Maharashtra|Sahara",
    "Ahmedabad": "Motera|Modi",
    "Abu Dhabi": "Zayed",
    "Visakhapatnam": "ACA-VDCA",
    "Dharamsala": "Himachal",
    "Centurion": "SuperSport",
    "Mullanpur": "Yadavindra",
    "Rajkot": "Saurashtra",
    "Indore": "Holkar",
}
#: One visit of a bowler to a batter within an over, or one team's match.
Event = namedtuple("Event", "match second opponent over bowler count out_of")
Game = namedtuple("Game", "year venue total")


def franchise(name):
    return re.sub(r"(Delhi|Royal Challengers|Rising Pune).*|.*(Punjab).*", r"\1\2", name.partition(" (")[0])


def duels(deliveries):
    found = {}
    for ball in deliveries:
        sums = found.setdefault((ball["batter"], ball["bowler"]), [0, 0, 0, 0])
        runs, extras = ball["runs"], ball.get("extras", ())
        sums[0] += runs["batter"]
        sums[1] += "wides" not in extras
        sums[2] += runs["total"]
        sums[3] += "wides" not in extras and "noballs" not in extras
        if extras:
            sums[2] -= sum(extras.get(kind, 0) for kind in ("byes", "legbyes", "penalty"))
    return found


class Oracle:
    def __init__(self, path):
        self.events = {kind: defaultdict(list) for kind in ("strike rate", "economy rate", "win rate")}
        self.ids, self.qualified = {}, defaultdict(set)
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if name.endswith(".json") and name != "1473495.json":
                    self._read(msgspec.json.decode(archive.read(name)))
        self.ids |= {full: self.ids[listed] for listed, full in KNOWN_AS["players"].items()}

    def _read(self, card):
        info, played = card["info"], [each for each in card["innings"] if not each.get("super_over")]
        year, people = int(info["dates"][0][:4]), info["registry"]["people"]
        if year > 2025:
            return
        self.ids |= people
        teams = [franchise(name) for name in sorted(info["teams"], key=lambda name: name != played[0]["team"])]
        if "stage" in info["event"]:
            self.qualified[year].update(teams)
        total = sum(ball["runs"]["total"] for over in played[0]["overs"] for ball in over["deliveries"])
        chase = len(played) == 2 and "method" not in info["outcome"]
        whole = chase and played[1].get("target", {}).get("runs", total + 1) == total + 1
        game = Game(year, info["venue"], total if whole else None)
        batting, bowling, results = self.events.values()
        for second, innings in enumerate(played):
            team, rival = teams[second], teams[1 - second]
            for over in innings["overs"]:
                for (batter, bowler), (runs, faced, charged, legal) in duels(over["deliveries"]).items():
                    number, bowler = over["over"] + 1, people[bowler]
                    hit = Event(game, second, rival, number, bowler, runs, faced)
                    batting[people[batter]].append(hit)
                    batting[team].append(hit)
                    bowled = Event(game, second, team, number, bowler, charged, legal)
                    bowling[bowler].append(bowled)
                    bowling[year].append(bowled)
        if winner := info["outcome"].get("winner"):
            for second, team in enumerate(teams):
                results[team].append(Event(game, second, teams[1 - second], None, None, team == franchise(winner), 1))

    def of(self, metric, name, words):
        """The events of a player or a team that meet every condition in these words."""
        return self.meeting(self.events[metric][self.ids.get(name) or franchise(name)], words)

    def meeting(self, events, words):
        if found := re.search(r"(?:in|from) (\d{4})(?: (?:to|and) (\d{4}))?", words):
            first, last = int(found[1]), int(found[2] or found[1])
            events = [event for event in events if first <= event.match.year <= last]
        if found := re.search(r"overs (\d+) to (\d+)", words):
            first, last = int(found[1]), int(found[2])
            events = [event for event in events if first <= event.over <= last]
        if found := re.search(r"when (chasing|defending|batting first|bowling first)", words):
            # A side that defends batted first, and its bowlers bowl second.
            second = found[1] == "chasing" or (found[1] == "defending" and events[0].over is not None)
            events = [event for event in events if event.second == second]
        if found := re.search(r"total (below|of) (\d+)", words):
            events = [e for e in events if e.match.total and (e.match.total < int(found[2])) == (found[1] == "below")]
        for place in KNOWN_AS["grounds"].values():
            if place in words:
                venue = re.compile(VENUES.get(place[3:], place[3:].removeprefix("the ")))
                events = [event for event in events if venue.search(event.match.venue)]
        if "reached the play-offs" in words:
            events = [event for event in events if event.opponent in self.qualified[event.match.year]]
        if found := re.search(r"against ([A-Z].*?)(?: and (.*) taken together|$)", words):
            bowlers = {self.ids[name] for name in found.groups() if name}
            events = [event for event in events if event.bowler in bowlers]
        return events

    def facts(self, question):
        """A list of (label, about, value), and the fewest balls or matches behind any rate."""
        for pattern, solve in SHAPES.items():
            if found := re.match(pattern, question):
                sizes = []
                return sorted(solve(self, Rates(sizes), *found.groups()), key=str), min(sizes)
        raise AssertionError(f"No reading of {question!r}")


class Rates:
    def __init__(self, sizes):
        self.sizes = sizes

    def __call__(self, metric, events, less=()):
        count, out_of = (mine - theirs for mine, theirs in zip(sums(events), sums(less), strict=True))
        self.sizes.append(out_of)
        return rounded(6 * count, out_of, "0.01") if metric == "economy rate" else rounded(100 * count, out_of, "0.1")


def sums(events):
    return sum(event.count for event in events), sum(event.out_of for event in events)


def rounded(part, whole, step):
    return float((Decimal(part) / whole).quantize(Decimal(step), ROUND_HALF_UP))


def one_rate(rate, metric, events):
    units = ("wins", "matches") if metric == "win rate" else ("runs", "balls")
    return [(metric, None, rate(metric, events)), *zip(units, (None, None), sums(events), strict=True)]


def player_rate(oracle, rate, when, name, metric, words):
    return one_rate(rate, metric, oracle.of(metric, name, f"{when} {words}"))


def team_rate(oracle, rate, when, name, words):
    return player_rate(oracle, rate, when, name, "win rate", words)


def partners(oracle, rate, when, one, other, team, words):
    events = [event for name in (one, other) for event in oracle.of("economy rate", name, f"{when} {words}")]
    assert franchise(team) not in {event.opponent for event in events}
    return one_rate(rate, "economy rate", events)


def share(oracle, rate, when, team, words, name):
    (own, balls), (whole, _) = (sums(oracle.of("strike rate", who, f"{when} {words}")) for who in (name, team))
    rate.sizes.append(balls)
    return [("share", None, rounded(100 * own, whole, "0.1")), ("runs", None, own), ("team runs", None, whole)]


def against_league(oracle, rate, year, name, metric, words):
    own, league = oracle.of(metric, name, f"in {year} {words}"), oracle.meeting(oracle.events[metric][int(year)], words)
    return [(metric, name, rate(metric, own)), (metric, "other bowlers", rate(metric, league, less=own))]


def trend(oracle, rate, name, metric, words):
    events = oracle.of(metric, name, words)
    years = {event.match.year for event in events}
    return [(metric, str(year), rate(metric, oracle.meeting(events, f"in {year}"))) for year in years]


def stages(oracle, rate, name, metric, early, late):
    years = sorted({event.match.year for event in oracle.of(metric, name, "")})
    assert (early, late) == (f"{years[0]} to {years[2]}", f"{years[-3]} to {years[-1]}")
    return eras(oracle, rate, name, early, late, metric)


def eras(oracle, rate, name, early, late, metric="win rate"):
    return [(metric, period, rate(metric, oracle.of(metric, name, f"from {period}"))) for period in (early, late)]


def careers(oracle, rate, one, other, words):
    metric = "strike rate" if "scored faster" in words else "economy rate"
    rates = {name: rate(metric, oracle.of(metric, name, words)) for name in (one, other)}
    best = (max if metric == "strike rate" else min)(rates, key=rates.get)
    return [("winner", None, best), ("metric", None, metric), *((metric, name, rates[name]) for name in rates)]


def claim(oracle, rate, name, verb, here, there):
    metric = "win rate" if "won" in verb else "economy rate" if "score off" in verb else "strike rate"
    some = oracle.of(metric, name, here)
    one, other = rate(metric, some), rate(metric, oracle.of(metric, name, ""), less=some)
    holds = (one > other) == bool(re.search("faster|easier|more often", verb))
    here, there = (re.sub(r"^\w+ (the )?", "", side) for side in (here, there))
    return [
        *(("verdict", None, "yes" if holds else "no"), ("metric", None, metric)),
        *((metric, here, one), (metric, there, other)),
    ]


IPL, RATE = "In the Indian Premier League", "(strike rate|economy rate)"
VERB = "ha(?:s|ve) (scored faster|scored more slowly|been \\w+ to score off|won \\w+ often)"
SHAPES = {
    rf"{IPL} (.*?), what was the combined economy rate of (.*) and (.*) for (.*) (in the .*?)\?": partners,
    rf"{IPL} (.*?), what was the win rate of (.*?) ((?:at|in|when|against) .*?)\?": team_rate,
    rf"{IPL} (.*?), what was (.*)'s {RATE} (.*?)\?": player_rate,
    rf"{IPL} (.*?), what share of the runs that (.*) scored off the bat (.*) came from (.*?)\?": share,
    rf"{IPL} in (\d+), how did (.*)'s {RATE} (.*) compare with that of all other bowlers": against_league,
    rf"{IPL}, how did (.*)'s {RATE} (.*evolve .*?)\?": trend,
    rf"{IPL}, how did (.*)'s {RATE} change between the first three .* \((.*)\) and the latest three \((.*?)\)": stages,
    rf"{IPL}, how did the win rate of (.*) change between the three seasons from (.*) and the three from (.*?)\?": eras,
    r"(.*) or (.*): who (.*?)\?": careers,
    rf"A commentator claims that (.*) {VERB} (.*) than (.*?)\. Does the record": claim,
}
