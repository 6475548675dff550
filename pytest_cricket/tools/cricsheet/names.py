"""One key for each team, ground and person, however the files spell or rename them."""

import re
from collections import defaultdict
from collections.abc import Collection

#: Former name to present name. Deccan Chargers and Sunrisers Hyderabad are different franchises.
_TEAMS = {
    "Barbados Tridents": "Barbados Royals",
    "Delhi Daredevils": "Delhi Capitals",
    "Kings XI Punjab": "Punjab Kings",
    "Rising Pune Supergiants": "Rising Pune Supergiant",
    "Royal Challengers Bangalore": "Royal Challengers Bengaluru",
    "St Lucia Stars": "St Lucia Kings",
    "St Lucia Zouks": "St Lucia Kings",
    "Swaziland": "Eswatini",
    "Trinidad & Tobago Red Steel": "Trinbago Knight Riders",
}
_GROUNDS = {
    "Beausejour Stadium": "Daren Sammy National Cricket Stadium",
    "Darren Sammy National Cricket Stadium": "Daren Sammy National Cricket Stadium",
    "Feroz Shah Kotla": "Arun Jaitley Stadium",
    "Gahanga International Cricket Stadium Rwanda": "Gahanga International Cricket Stadium",
    "Grange Cricket Club": "Grange Cricket Club Ground",
    "ICC Global Cricket Academy": "ICC Academy",
    "Jade Stadium": "AMI Stadium",
    "Malahide": "The Village",
    "New Wanderers Stadium": "The Wanderers Stadium",
    "OUTsurance Oval": "Mangaung Oval",
    "Punjab Cricket Association Stadium": "Punjab Cricket Association IS Bindra Stadium",
    "Sardar Patel Stadium": "Narendra Modi Stadium",
    "Sheikh Zayed Stadium": "Zayed Cricket Stadium",
    "Simonds Stadium": "GMHBA Stadium",
    "Subrata Roy Sahara Stadium": "Maharashtra Cricket Association Stadium",
    "Sylhet Stadium": "Sylhet International Cricket Stadium",
    "Vassil Levski National Sports Academy": "National Sports Academy",
    "Westpac Stadium": "Sky Stadium",
    "YSD-UKM Cricket Oval": "UKM-YSD Cricket Oval",
    "Zahur Ahmed Chowdhury Stadium": "Bir Sreshtho Flight Lieutenant Matiur Rahman Stadium",
}
#: Several cities have a ground of this name.
_COMMON_GROUNDS = frozenset({"County Ground", "Gymkhana Club Ground", "National Stadium", "Nehru Stadium"})


def team_key(name: str) -> str:
    return _TEAMS.get(name, name)


def ground_name(venue: str) -> str:
    """Without the locality and the dots, which come and go between files."""
    return " ".join(venue.partition(",")[0].replace(".", " ").split())


def ground_key(venue: str, city: str | None) -> str:
    name = ground_name(venue)
    if name in _COMMON_GROUNDS:
        return f"{name}, {city or venue.rpartition(',')[2].strip()}"
    return _GROUNDS.get(name, name)


class Names:
    """What each key was called in each year. Add names in order of date."""

    def __init__(self) -> None:
        self._years: dict[str, dict[str, set[int]]] = defaultdict(dict)
        self._keys_by_name: dict[str, set[str]] = defaultdict(set)

    def add(self, key: str, name: str, year: int) -> None:
        names = self._years[key]
        if name not in names:
            self._keys_by_name[_unnumbered(name)].add(key)
        names[name] = names.pop(name, set()) | {year}

    def used(self, key: str, years: Collection[int] = ()) -> list[str]:
        """Its names in these years, or ever, latest first."""
        return [name for name, seen in reversed(self._years[key].items()) if not years or seen.intersection(years)]

    def latest(self, key: str, years: Collection[int] = ()) -> str:
        return self.used(key, years)[0]

    def formerly(self, key: str, years: Collection[int] = ()) -> str:
        """The earlier names that these years span, in brackets."""
        earlier = self.used(key, years)[1:]
        return f" (formerly {' and '.join(earlier)})" if earlier else ""

    def is_shared(self, key: str) -> bool:
        return len(self._keys_by_name[_unnumbered(self.latest(key))]) > 1


def _unnumbered(name: str) -> str:
    """Cricsheet sometimes numbers namesakes, as in "Harmeet Singh (2)", which no reader could resolve."""
    return re.sub(r" \(\d+\)$", "", name)
