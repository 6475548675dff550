"""The intervals and the test, against SciPy, statsmodels and brute force."""

import itertools
import math
import random

import pytest
from scipy import optimize, stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import proportion_confint

from benchmarks.regression_gate import BANKS, simulate
from pytest_cricket.core.statistics import change_interval, detectable_drop, drop_p_value, rate_interval


def independent(values):
    return [(f"q{n}", value) for n, value in enumerate(values)]


def clustered(clusters):
    return [(f"c{n}", value) for n, values in enumerate(clusters) for value in values]


def changes(fixed, broke, n):
    return independent([1] * fixed + [-1] * broke + [0] * (n - fixed - broke))


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (1, 1), (0, 16), (7, 16), (200, 250), (999, 1000), (60, 60)])
def test_independent_questions_get_wilsons_interval(hits, n):
    expected = proportion_confint(hits, n, method="wilson")
    assert rate_interval(independent([1] * hits + [0] * (n - hits))) == pytest.approx(expected, abs=1e-12)


def test_clusters_shrink_the_sample_by_the_design_effect_that_statsmodels_finds():
    rng = random.Random(1)
    clusters = [[rng.random() < p for _ in range(rng.randint(2, 12))] for p in rng.choices([0.3, 0.9], k=80)]
    names, values = zip(*clustered(clusters), strict=True)
    model = OLS([float(value) for value in values], [1.0] * len(values))
    robust = model.fit(cov_type="cluster", cov_kwds={"groups": [int(name[1:]) for name in names]})
    size = len(values) * (model.fit().bse[0] / robust.bse[0]) ** 2
    expected = proportion_confint(robust.params[0] * size, size, method="wilson")
    assert size < len(values) / 2
    assert rate_interval(clustered(clusters)) == pytest.approx(expected)


def test_a_cluster_that_moves_as_one_counts_once():
    assert rate_interval(clustered([[1] * 10] * 20)) == pytest.approx(rate_interval(independent([1] * 20)))
    assert change_interval(clustered([[0] * 10] * 20)) == pytest.approx(change_interval(changes(0, 0, 20)))


def test_one_broken_question_rules_out_no_more_than_none():
    unchanged = [[0] * 20] * 50
    one_broke = [[-1] + [0] * 19, *unchanged[1:]]
    assert change_interval(clustered(one_broke))[0] < change_interval(clustered(unchanged))[0]


@pytest.mark.parametrize(("fixed", "broke", "n"), [(0, 0, 50), (1, 7, 21), (25, 75, 1000), (28, 0, 60), (3, 3, 8)])
def test_the_paired_interval_inverts_the_score_test(fixed, broke, n):
    def excess(difference):
        """Tango's statistic less its critical value, with the likelihood maximised numerically."""

        def misfit(q):
            return -stats.multinomial.logpmf(
                [fixed, broke, n - fixed - broke], n, [q + difference, q, 1 - 2 * q - difference]
            )

        bounds = (max(0, -difference), (1 - difference) / 2)
        q = optimize.minimize_scalar(misfit, bounds=bounds, method="bounded", options={"xatol": 1e-9}).x
        spread = math.sqrt(n * (2 * q + difference * (1 - difference)))
        return abs(fixed - broke - n * difference) / spread - stats.norm.ppf(0.975)

    low, high = change_interval(changes(fixed, broke, n))
    assert low < (fixed - broke) / n < high
    assert (excess(low), excess(high)) == pytest.approx((0, 0), abs=1e-4)


def test_the_paired_interval_stays_in_range_when_everything_changed():
    assert change_interval(changes(0, 9, 9))[0] == -1
    assert change_interval(changes(9, 0, 9))[1] == 1


@pytest.mark.parametrize(("fixed", "broke"), [(0, 7), (0, 6), (7, 0), (5, 5), (25, 75), (0, 300), (4900, 5100)])
def test_independent_questions_get_the_exact_mcnemar_test(fixed, broke):
    expected = stats.binomtest(fixed, fixed + broke, alternative="less").pvalue
    assert drop_p_value(changes(fixed, broke, fixed + broke + 10)) == pytest.approx(expected, rel=1e-9, abs=0)


def test_no_change_is_no_evidence():
    assert drop_p_value(changes(0, 0, 100)) == 1


def test_clusters_get_the_chance_found_by_trying_every_sign():
    rng = random.Random(2)
    for _ in range(150):
        clusters = [rng.choices([-1, -1, 0, 1], k=rng.randint(1, 7)) for _ in range(rng.randint(1, 8))]
        totals = [sum(cluster) for cluster in clusters]
        flips = [sum(signs) for signs in itertools.product(*[(total, -total) for total in totals])]
        expected = sum(flip <= sum(totals) for flip in flips) / len(flips)
        assert drop_p_value(clustered(clusters)) == pytest.approx(expected)


def test_clusters_agree_with_scipys_permutation_test():
    totals = [-5, -3, -3, -2, -1, -1, -1, 1, 2, -10, 4]
    expected = stats.permutation_test((totals,), sum, permutation_type="samples", alternative="less").pvalue
    clusters = [[1 if total > 0 else -1] * abs(total) for total in totals]
    assert drop_p_value(clustered(clusters)) == pytest.approx(expected)


@pytest.mark.parametrize("clusters", [12, 150, 400])
def test_the_test_of_fractional_changes_agrees_with_permutation(clusters):
    rng = random.Random(clusters)
    totals = [rng.uniform(-1, 1) - 1 / math.sqrt(clusters) for _ in range(clusters)]
    options = {"permutation_type": "samples", "alternative": "less", "n_resamples": 5000, "rng": 0}
    expected = stats.permutation_test((totals,), lambda x, axis: x.sum(axis), **options).pvalue
    assert drop_p_value(independent(totals)) == pytest.approx(expected, abs=0.01)


def test_the_detectable_drop_solves_the_power_equation_for_the_quieter_direction():
    clusters = [[1, 1]] * 3 + [[-1, -1]] * 9 + [[0, 0]] * 188
    lost, noise = detectable_drop(clustered(clusters)) * 400, 2 * 3 * 2**2
    assert lost == pytest.approx((stats.norm.ppf(0.99) + stats.norm.ppf(0.8)) * math.sqrt(noise + lost * 2))
    assert detectable_drop(clustered([[-value for value in each] for each in clusters])) * 400 == lost


@pytest.mark.slow
def test_the_detectable_drop_is_found_about_four_times_in_five():
    drop = detectable_drop(changes(6, 6, 250))
    assert 0.70 <= simulate(BANKS[0], drop, trials=200)["failed"] / 200 <= 0.92


@pytest.mark.slow
@pytest.mark.parametrize("bank", BANKS[2:], ids=lambda bank: bank.name)
def test_an_unchanged_app_rarely_fails_the_gate(bank):
    # The benchmark runs enough trials to hold the rate to 1%. Ignoring clusters would fail many here.
    assert simulate(bank, drop=0, trials=30)["failed"] <= 1


def test_a_five_point_drop_fails_the_gate():
    assert simulate(BANKS[1], drop=0.05, trials=20)["failed"] == 20
