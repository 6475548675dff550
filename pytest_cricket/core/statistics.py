"""Intervals and an exact test, for questions that come in clusters.

Every function takes `(cluster, value)` for each question. Where each cluster holds one question they are the
textbook methods: Wilson's interval, Tango's interval and the exact McNemar test. A value between the ends of its range
varies less than one that is always at an end, so for scores the intervals err on the wide side.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import mul

#: The ends of a 95% interval.
Interval = tuple[float, float]
#: A value is from 0 to 1 for a rate, and from -1 (broke) to 1 (fixed) for a change.
Observations = Sequence[tuple[str, float]]

SIGNIFICANCE = 0.01
#: With fewer clusters than this, even all of them getting worse is likelier than `SIGNIFICANCE`.
MIN_CLUSTERS = math.ceil(-math.log2(SIGNIFICANCE))
# Normal quantiles: 97.5% for the intervals, then 99% for the test and 80% for its power.
_Z = 1.959963984540054
_Z_TEST, _Z_POWER = 2.3263478740408408, 0.8416212335729143
# The exact test needs whole numbers, so fractional changes are rounded to sixtieths of the largest.
_STEPS = 60
# With more clusters than this, fractional changes use the normal approximation.
_MAX_EXACT_CLUSTERS = 200


def wilson(rate: float, n: float) -> Interval:
    """The 95% interval of a rate seen in `n` independent trials."""
    centre = n * rate + _Z**2 / 2
    margin = _Z * math.sqrt(n * rate * (1 - rate) + _Z**2 / 4)
    return (
        (centre - margin) / (n + _Z**2) if rate > 0 else 0.0,
        (centre + margin) / (n + _Z**2) if rate < 1 else 1.0,
    )


def tango(fixed: float, broke: float, n: float) -> Interval:
    """The 95% score interval of a paired difference, from the shares of `n` independent pairs that changed."""
    return _tango_low(fixed, broke, n), -_tango_low(broke, fixed, n)


def rate_interval(observations: Observations, questions: float = math.inf) -> Interval:
    """Wilson's interval over the effective sample size, which repeats cannot raise above the number of questions."""
    rate = math.fsum(value for _, value in observations) / len(observations)
    effective, fewest = _sample_sizes(observations, rate)
    return _widen_for_rare_clusters(wilson(rate, min(effective, questions)), rate, fewest, lowest=0)


def change_interval(observations: Observations, questions: float = math.inf) -> Interval:
    """Tango's interval over the effective sample size."""
    n = len(observations)
    fixed = math.fsum(value for _, value in observations if value > 0)
    broke = math.fsum(-value for _, value in observations if value < 0)
    change = (fixed - broke) / n
    effective, fewest = _sample_sizes(observations, change)
    return _widen_for_rare_clusters(tango(fixed / n, broke / n, min(effective, questions)), change, fewest, lowest=-1)


def drop_p_value(observations: Observations) -> float:
    """The one-sided p-value of a sign-flip test: each cluster's net change is taken to be as likely up as down."""
    totals = [total for total in _totals(observations).values() if abs(total) > 1e-9]
    if all(total == int(total) for total in totals):
        changes = [int(total) for total in totals]
    elif len(totals) <= _MAX_EXACT_CLUSTERS:
        step = max(map(abs, totals)) / _STEPS
        changes = [int(math.copysign(max(1, round(abs(total) / step)), total)) for total in totals]
    else:
        return math.erfc(-math.fsum(totals) / math.hypot(*totals) / math.sqrt(2)) / 2
    gained = sum(change for change in changes if change > 0)
    lost = gained - sum(changes)
    sizes = Counter(map(abs, changes))
    # The distribution is symmetric, so only its shorter tail is ever built.
    return _chance_of_at_most(gained, sizes) if gained < lost else 1 - _chance_of_at_most(lost - 1, sizes)


def detectable_drop(observations: Observations) -> float:
    """Roughly the smallest drop that the test finds four times in five, if whole clusters break, at this noise."""
    changes = _totals(observations).values()
    # Noise moves questions both ways, so it is estimated from the direction with less change, which has no real effect.
    noise = 2 * min(sum(c * c for c in changes if c > 0), sum(c * c for c in changes if c < 0))
    n = len(observations)
    size = sum(count * count for count in Counter(cluster for cluster, _ in observations).values()) / n
    # Solves lost = z * sqrt(noise + lost * size) for the number of questions lost.
    z2 = (_Z_TEST + _Z_POWER) ** 2
    return min(1.0, (z2 * size + math.sqrt((z2 * size) ** 2 + 4 * z2 * noise)) / 2 / n)


def _totals(observations: Iterable[tuple[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for cluster, value in observations:
        totals[cluster] += value
    return totals


def _sample_sizes(observations: Observations, mean: float) -> tuple[float, float]:
    """The effective sample size as measured, and its lower bound, where a cluster's questions all change together."""
    n, sizes = len(observations), Counter(cluster for cluster, _ in observations)
    fewest = n * n / sum(size * size for size in sizes.values())
    if len(sizes) in (1, n):
        return fewest, fewest
    unclustered = sum((value - mean) ** 2 for _, value in observations) * n / (n - 1)
    totals = _totals(observations)
    clustered = sum((totals[name] - mean * size) ** 2 for name, size in sizes.items()) * len(sizes) / (len(sizes) - 1)
    # The ratio of these two variances is the design effect.
    return (max(fewest, n * unclustered / clustered) if clustered > unclustered + 1e-12 else n), fewest


def _widen_for_rare_clusters(interval: Interval, mean: float, clusters: float, lowest: int) -> Interval:
    """Widen an interval for a kind of cluster too rare to have been drawn.

    Twenty sources that behave alike show no clustering, yet every question of the next one may fail. Without this, a
    run with one broken question would get a narrower interval than one with none. Independent questions are unaffected.
    """
    unseen = wilson(0, clusters)[1]
    return min(interval[0], mean - (mean - lowest) * unseen), max(interval[1], mean + (1 - mean) * unseen)


def _tango_low(fixed: float, broke: float, n: float) -> float:
    """The lowest difference that the score test accepts, by bisection."""
    observed = fixed - broke
    low, high = -1.0, observed
    for _ in range(50):
        difference = (low + high) / 2
        # The likeliest share of broken pairs under this difference is the root of a quadratic.
        slope = difference * (2 - observed) - fixed - broke
        likeliest = (math.sqrt(max(0.0, slope**2 + 8 * broke * difference * (1 - difference))) - slope) / 4
        variance = (2 * likeliest + difference * (1 - difference)) / n
        if (observed - difference) ** 2 > _Z**2 * variance:
            low = difference
        else:
            high = difference
    return high


def _chance_of_at_most(most: int, sizes: Counter[int]) -> float:
    """The chance that clusters of these sizes, each taken on the toss of a coin, add up to no more than `most`."""
    if most < 0:
        return 0.0
    # Clusters of one size are a binomial. The commonest size starts the table, since that needs no convolution.
    (size, count), *others = sizes.most_common()
    table = [0.0] * (most + 1)
    for taken, chance in enumerate(_binomial(count, most // size)):
        table[taken * size] = chance
    table = list(accumulate(table))
    for size, count in others:
        chances = _binomial(count, most // size)
        reach = size * len(chances)
        table = [
            sum(map(mul, chances, table[total : total - reach if total >= reach else None : -size]))
            for total in range(most + 1)
        ]
    return table[most]


def _binomial(tosses: int, most: int) -> list[float]:
    """The chances of 0, 1, ... `most` heads."""
    chances, ways, outcomes = [], 1, 1 << tosses
    for heads in range(min(tosses, most) + 1):
        chances.append(ways / outcomes)
        ways = ways * (tosses - heads) // (heads + 1)
    return chances
