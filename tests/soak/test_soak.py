"""A slice of bench/robustness/soak.py, and proof that its checks can fail."""

import dataclasses

import anyglm as ag
import numpy as np
import pytest
from soak.certificate_checks import Reference, check, check_long
from soak.hostile_problems import make_long_problem, make_problem
from soak.unbounded_problems import check_unbounded, make_unbounded_problem

# A lower bound that cancels, a factorisation that fails, witnesses' last digits, and ellipsoids
# whose centres are moved by rounding and by the step that the fit leaves out.
REGRESSIONS = [
    11_566,
    14_995,
    43_761,
    44_420,
    55_682,
    56_227,
    7_034_987,
    57_078_583,
    71_019_454,
    72_029_367,
]


@pytest.fixture(autouse=True)
def overflow_is_expected():
    with np.errstate(all="ignore"):
        yield


def test_no_certificate_of_a_hostile_problem_is_wrong():
    statuses = []
    for seed in [*range(300), *REGRESSIONS]:
        faults, results = check(make_problem(seed), use_mpmath=seed % 100 == 0)
        assert not faults, make_problem(seed)
        statuses += [best.status for best in results]
    assert statuses.count("converged") >= 0.99 * len(statuses) > 800


def test_no_end_of_a_hostile_problem_without_a_bound_is_wrong():
    gaps = []
    for seed in [*range(150), 32_000_114, 32_002_176]:  # two ends that the ball holds back gently
        faults, results, _ = check_unbounded(make_unbounded_problem(seed))
        assert not faults, make_unbounded_problem(seed)
        gaps += [best.gap for best in results]
    assert 100 < gaps.count(np.inf) < 250


def test_no_bracket_of_third_order_is_wrong():
    used = 0
    for seed in range(24):
        faults, _, readings = check_long(make_long_problem(seed))
        assert not faults, make_long_problem(seed)
        used += readings > 0
    assert used >= 6


@pytest.mark.parametrize("seed", [64_442, 68_053, 90_441])
def test_huge_counts_beside_zeros_leave_the_soft_directions_solvable(seed):
    faults, results = check(make_problem(seed), use_mpmath=False)
    assert not faults
    assert [best.status for best in results] == ["converged"] * 3


def test_the_checks_own_rounding_is_within_the_bound_that_they_give_it():
    errors = []
    for seed in range(200):
        problem = make_problem(seed, most_rows=40)
        cs = problem.confidence_set
        if cs.is_empty or isinstance(cs, ag.EllipsoidalSet):  # whose points may have any loss
            continue
        theta = cs.maximize(problem.directions[0]).theta
        rise, error = Reference(problem, use_mpmath=False).loss_above_mle(theta)
        exact, _ = Reference(problem, use_mpmath=True).loss_above_mle(theta)
        assert abs(rise - exact) <= error + 1e-30, problem
        errors.append(error / max(1, abs(exact)))
    assert np.quantile(errors, 0.9) < 1e-9


def stops_short(cs, maximize, x):
    theta = maximize(x).theta
    return theta + 1e-4 * (cs.mle - theta)


def aims_wide(cs, maximize, x):
    return maximize(x * (1 + 1e-2 * np.cos(np.arange(len(x))))).theta


@pytest.mark.parametrize("flaw, share", [(stops_short, 0.9), (aims_wide, 0.6)])
def test_the_checks_expose_a_bound_that_is_a_little_low(flaw, share):
    exposed = []
    for seed in range(100):
        problem = make_problem(seed)
        cs, wrong = problem.confidence_set, []

        def flawed(x, cs=cs, maximize=cs.maximize, wrong=wrong):
            best, theta = maximize(x), flaw(cs, maximize, x)
            wrong.append(x @ theta < best.value - 1e-6 * max(1, abs(best.value)))
            return dataclasses.replace(best, theta=theta, value=x @ theta, gap=0.0)

        cs.maximize = flawed
        faults, _ = check(problem, use_mpmath=False)
        exposed += ["a point of the set beyond the bound" in faults] if any(wrong) else []
    assert len(exposed) > 30
    assert np.mean(exposed) > share


def test_the_checks_without_a_bound_expose_an_end_that_is_a_little_low():
    exposed = []
    for seed in range(40):
        problem = make_unbounded_problem(seed)
        cs, finite = problem.confidence_set, []

        def flawed(x, cs=cs, maximize=cs.maximize, finite=finite):
            best = maximize(x)
            if best.gap == np.inf or cs.mle_on_boundary:
                return best
            finite.append(x)
            theta = best.theta + 1e-3 * (cs.mle - best.theta)
            return dataclasses.replace(best, theta=theta, value=x @ theta, gap=0.0)

        cs.maximize = flawed
        faults, *_ = check_unbounded(problem)
        exposed += ["a point of the set beyond the bound" in faults] if finite else []
    assert len(exposed) > 15 and np.mean(exposed) > 0.9
