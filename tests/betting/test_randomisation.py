"""A block's charge keeps the expected wealth at most 1, summed over every random assignment.

test_experiment.py ties the library to these reference formulas.
"""

import itertools

import numpy as np
import pytest
from reference import betting
from scipy import stats

BETS = betting.STAKES[np.abs(betting.STAKES) > 0.01]
SIGNS = (-1, 1)  # of the control and the treatment


def exponent(arms, guesses, terms, scales=(1, 1)):
    """u T - cost for each bet. An arm is its (totals, units), and a guess of None its own mean."""
    counts = np.array([units.sum() for _, units in arms])
    found = 0.0
    for arm, (totals, units) in enumerate(arms):
        bets, (stake, share) = SIGNS[arm] * scales[arm] * BETS, terms[arm]
        if guesses[arm] is None:
            cost = betting.hindsight_cost(stake * bets, totals, units)
        else:
            cost = betting.bounded_cost(stake * bets, guesses[arm], totals, units)
        found += bets * counts[1 - arm] / counts.sum() * totals.sum() - share * cost
    return found


def wealth_of_unlike_units(outcomes, treated, guesses, terms, scales=(1, 1)):
    """`outcomes` has each unit's response under the control and under the treatment."""
    n = outcomes.shape[1]
    mean = treated * (n - treated) / n * np.diff(np.multiply(scales, outcomes.mean(axis=1)))
    exponents = []
    for chosen in itertools.combinations(range(n), treated):
        seen = np.delete(outcomes[0], chosen), outcomes[1, list(chosen)]
        exponents.append(exponent([(y, np.ones(len(y))) for y in seen], guesses, terms, scales))
    return np.exp(np.array(exponents) - BETS * mean).mean(axis=0).max()


@pytest.mark.parametrize("counts", [(1, 1), (2, 1), (1, 3), (2, 2), (3, 2), (7, 1), (3, 3)])
def test_small_blocks_of_any_units(counts):
    rng, terms = np.random.default_rng(0), betting.block_terms(counts)
    for trial in range(24):
        outcomes = rng.beta(0.2, 0.2, (2, sum(counts)))
        outcomes[1] = outcomes[trial % 2]  # no effect at all, or effects of every size
        guesses = [rng.uniform(size=2), outcomes.mean(axis=1), (None, None)][trial % 3]
        scales = (1, rng.uniform()) if trial % 4 == 3 else (1, 1)  # as for a lift
        assert wealth_of_unlike_units(outcomes, counts[1], guesses, terms, scales) <= 1 + 1e-12


def test_the_charge_for_independent_units_would_not_do():
    outcomes = np.array([[0.0, 1.0]] * 2)
    assert wealth_of_unlike_units(outcomes, 1, (0.5, 0.5), [(0.5, 1)] * 2) > 1.04
    assert wealth_of_unlike_units(outcomes, 1, (0.5, 0.5), betting.block_terms((1, 1))) > 1 - 1e-6


@pytest.mark.parametrize("counts", [(15, 15), (60, 60), (190, 10), (97, 3), (500, 40)])
@pytest.mark.parametrize("independent", [False, True])
def test_larger_blocks_of_clicks(counts, independent):
    """A fixed number of units would click in either arm, or each unit clicks independently."""
    n, terms, units = sum(counts), betting.block_terms(counts), np.array(counts)[:, None]
    for rate, own_mean in itertools.product([0.04, 0.5, 0.9], [False, True]):
        guesses, clicks = [None if own_mean else rate] * 2, round(rate * n)

        def wealth(a, b, guesses=guesses):
            return np.exp(
                exponent(list(zip([[a], [b]] + 0 * units, units, strict=True)), guesses, terms)
            )

        if independent:  # the exponent is a sum over the arms
            a, b = (
                stats.binom.pmf(range(size + 1), size, rate)
                @ [wealth(*np.eye(2)[arm] * k) for k in range(size + 1)]
                for arm, size in enumerate(counts)
            )
            expected = a * b / wealth(0, 0)
        else:
            b = np.arange(max(0, clicks - counts[0]), min(clicks, counts[1]) + 1)
            expected = stats.hypergeom.pmf(b, n, clicks, counts[1]) @ [
                wealth(clicks - k, k) for k in b
            ]
        assert 0.9 < expected.max() <= 1 + 1e-9
