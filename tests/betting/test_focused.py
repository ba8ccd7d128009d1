"""FocusedInterval: against a global search, its guarantee, its width, and hard inputs."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from betting import scenarios
from betting.global_search import farthest_found, random_problem
from betting.scenarios import FAMILIES, responses, treatment_beside_covariates
from reference import betting

each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))


def fitted(family, X, r, contrast=None, *, bound=6.0, exposure=None, delta=0.05):
    dim = np.shape(X)[-1]
    contrast = np.eye(dim)[1] if contrast is None else contrast
    focus = ag.FocusedInterval(family, ag.Ball(dim, bound), contrast, delta)
    focus.update(X, r, exposure)
    return focus


def joint_width(focus, X, r, exposure=None):
    joint = ag.MixtureSet(focus.family, focus.space)
    joint.update(X, r, exposure=exposure)
    return joint.upper(focus.contrast) - joint.lower(focus.contrast)


@pytest.mark.parametrize("seed", range(36))
def test_no_global_search_gets_outside_the_ends(seed):
    focus, rows = random_problem(seed)
    (lower, upper), (least, most) = focus.interval(), farthest_found(focus, *rows)
    assert lower <= least and most <= upper
    assert upper - lower <= 1.35 * (most - least)


@pytest.mark.parametrize("family", [ag.Poisson(), ag.Gaussian(3.0)])
def test_the_bet_is_that_of_the_exact_wealth(family):
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(500, 2)), rng.integers(1, 5, 500)
    r = responses(family, X @ [0.3, -0.2], rng, w)
    v, lower, upper = fitted(family, X, r, exposure=w)._native.bet(0)
    bets = np.outer(betting.STAKES, v)
    costs = betting.psi(bets) @ r if family == ag.Poisson() else bets**2 @ (9 * w) / 2
    least, most = betting.allowed_totals(v @ r, costs, 0.03, 0.025)
    assert least - 1e-3 * (most - least) < lower <= least and most <= upper < most + 1e-3 * (
        most - least
    )


@each_family
def test_a_weight_never_depends_on_its_own_response_or_later_ones(family):
    X, r, _ = treatment_beside_covariates(family, 4, 400, 0, seed=0)
    weights = fitted(family, X, r)._native.bet(0)[0]
    for row in (20, 57, 121, 300):
        other = fitted(family, X, np.where(np.arange(400) < row, r, r == 0))._native.bet(0)[0]
        assert (other[: row + 1] == weights[: row + 1]).all()
        assert (other != weights).any() or family == ag.Gaussian()  # its slope is constant


@pytest.mark.parametrize(
    ("family", "design"), [("Bernoulli", "Thompson"), ("Poisson", "greedy"), ("Gaussian", "random")]
)
def test_it_holds_under_adaptive_designs(family, design):
    settings = FAMILIES[family], scenarios.DESIGNS[design], 600, 6
    kept, cut = scenarios.miss_rates(scenarios.focused_miss, 100, [0.02, 0.99], *settings)
    assert kept <= 0.02 < cut


@pytest.mark.parametrize(
    ("family", "dim", "rows", "intercept", "most"),
    [
        (ag.Bernoulli(), 2, 100_000, -3, 1.95),
        (ag.Bernoulli(), 7, 10_000, -1.7, 2.15),
        (ag.Bernoulli(), 20, 50_000, -1.7, 2.25),
        (ag.Poisson(), 10, 20_000, 0.5, 1.95),
    ],
)
def test_it_is_about_twice_as_wide_as_wald(family, dim, rows, intercept, most):
    X, r, _ = treatment_beside_covariates(family, dim, rows, intercept, seed=100)
    focus = fitted(family, X, r)
    assert np.ptp(focus.interval()) <= most * scenarios.wald_width(family, X, r, focus.contrast)


@pytest.mark.parametrize("rows_a_cell", [1, 100])
def test_day_effects_do_not_hide_a_treatment(rows_a_cell):
    rng, family = np.random.default_rng(0), ag.Bernoulli()
    day, treated = np.arange(60 * rows_a_cell) // (2 * rows_a_cell), np.arange(60 * rows_a_cell) % 2
    X = np.column_stack([np.ones(len(day)), treated, np.eye(30)[day, 1:]])
    w = np.full(len(day), 2000 // rows_a_cell)
    r = responses(family, X @ np.r_[-2, 0.1, rng.normal(0, 0.2, 29)], rng, w)
    focus = fitted(family, X, r, exposure=w)
    assert np.ptp(focus.interval()) < 3 * scenarios.wald_width(family, X, r, focus.contrast, w)
    assert np.ptp(focus.interval()) < 0.4 * joint_width(focus, X, r, w)


@each_family
@pytest.mark.parametrize("dim", [2, 5, 12])
def test_it_is_never_much_wider_than_the_joint_interval(family, dim):
    X, r, _ = treatment_beside_covariates(family, dim, 300, -1, seed=dim)
    for rows in (1, 3, 10, 30, 100, 300):
        focus = fitted(family, X[:rows], r[:rows])
        assert np.ptp(focus.interval()) <= 1.1 * joint_width(focus, X[:rows], r[:rows])


@each_family
def test_batches_questions_and_saving_change_nothing(family, tmp_path):
    X, r, _ = treatment_beside_covariates(family, 5, 6000, -1, seed=0)
    whole, parts = fitted(family, X, r), fitted(family, X[0], r[0])
    for start, stop in [(1, 2), (2, 77), (77, 1025), (1025, 5003)]:
        parts.interval(), parts.p_value(1.0)
        parts.update(np.asfortranarray(X[start:stop]), r[start:stop])
        parts.update(X[start], 0, exposure=0)
    ag.save(parts, tmp_path / "focus.anyglm")
    for twin in (ag.load(tmp_path / "focus.anyglm"), pickle.loads(pickle.dumps(parts)), parts):
        twin.update(X[5003:], r[5003:])
        assert (twin.n, twin.interval(), twin.p_value(0.5)) == (
            6000,
            whole.interval(),
            whole.p_value(0.5),
        )


@each_family
@pytest.mark.parametrize("rows", [150, 3000])
def test_the_p_value_inverts_the_interval(family, rows):
    X, r, _ = treatment_beside_covariates(family, 4, rows, -0.5, seed=1)
    focus = fitted(family, X, r)
    (lower, upper), nudge = focus.interval(), 1e-6
    assert focus.p_value(upper + nudge) <= 0.05 < focus.p_value(upper - nudge) < 0.051
    assert focus.p_value(lower - nudge, "greater") == focus.p_value(lower - nudge) <= 0.05
    assert focus.p_value(lower - nudge, "less") == focus.p_value(focus.estimate) == 1
    for delta in (0.3, 1e-3, 1e-9):
        for end in fitted(family, X, r, delta=delta).interval():
            assert np.log(delta) - 0.05 <= np.log(focus.p_value(end)) <= 0.85 * np.log(delta)


def test_no_rows_give_the_range_of_the_space():
    assert ag.FocusedInterval(ag.Poisson(), ag.Ball(2, 3.0), [3, 4]).interval() == pytest.approx(
        (-15, 15)
    )
    box = ag.FocusedInterval(ag.Bernoulli(), ag.Box([-1, 2], [4, 3]), [1, 0])
    assert box.interval() == pytest.approx((-1, 4)) and box.p_value(0) == 1


def hard_inputs():
    rng, logistic, poisson = np.random.default_rng(0), ag.Bernoulli(), ag.Poisson()
    x, one = rng.normal(size=3000), np.ones(3000)
    twins, scaled = (
        np.column_stack([x, x, one]),
        np.column_stack([3000 + x, rng.normal(size=3000) / 1000]),
    )
    pairs, vast = np.tile([[1.0, 0], [1, 1]], (10, 1)), np.full(20, 10**9)
    for name, family, X, theta, contrast, exposure, bound in [
        ("twin columns", logistic, twins, [0.2, 0.3, -1], [1, 0, 0], 1, 6),
        ("their sum", logistic, twins, [0.2, 0.3, -1], [1, 1, 0], 1, 6),
        ("d > n", poisson, rng.normal(size=(3, 8)), np.zeros(8), np.eye(8)[0], 1, 6),
        ("zero rows", logistic, np.zeros((50, 2)), [1, 1], [1, 0], 1, 6),
        ("separated", logistic, 1000 * x[:50, None], [1], [1], 1, 6),
        ("no counts", poisson, pairs, [-20, 0], [0, 1], 1, 50),
        ("vast counts", poisson, pairs, [0, 14], [0, 1], 1, 50),
        ("overflow", poisson, 300 * x[:, None], [0.001], [1], 1, 50),
        ("scales", logistic, scaled, [0.0001, 2], [1, 0], 1, 6),
        ("vast exposure", logistic, pairs, [-3, 0.01], [0, 1], vast, 6),
        ("large units", ag.Gaussian(1e6), twins[:, 1:], [1e5, 1e9], [1, 0], 1, 1e10),
        ("tiny contrast", poisson, twins[:, 1:], [0.1, 0], [1e-25, 0], 1, 6),
    ]:
        r = responses(family, X @ theta, rng, exposure)
        yield pytest.param(family, X, r, np.array(contrast), exposure, bound, theta, id=name)


@pytest.mark.parametrize("family, X, r, contrast, exposure, bound, theta", list(hard_inputs()))
def test_hard_inputs(family, X, r, contrast, exposure, bound, theta):
    focus = fitted(family, X, r, contrast, exposure=exposure, bound=bound)
    lower, upper = focus.interval()
    assert lower <= contrast @ theta <= upper and lower <= focus.estimate <= upper
    assert upper - lower <= 1.1 * joint_width(focus, X, r, exposure)
    assert focus.p_value(upper + (upper - lower)) <= 0.05 < focus.p_value(contrast @ theta)


def test_data_that_no_parameter_fits():
    focus = ag.FocusedInterval(ag.Gaussian(), ag.Ball(1, 1.0), [1.0], prior_scale=10.0)
    focus.update([1.0], 50.0)
    for ask in (focus.interval, focus.p_value):
        with pytest.raises(ag.EmptySetError):
            ask()


def test_bad_input_is_named_and_changes_nothing():
    X, r, _ = treatment_beside_covariates(ag.Bernoulli(), 2, 100, 0, seed=0)
    focus = fitted(ag.Bernoulli(), X, r)
    before = copy.deepcopy(focus)
    for call, message in [
        (lambda: focus.update(X, np.where(np.arange(100) == 7, 7, r)), "r is 7 in row 7"),
        (lambda: focus.update([[1, np.nan]], [0]), "nan"),
        (lambda: focus.update([1, 1, 1], 0), "dimension 3"),
        (lambda: focus.update(X, r[1:]), "lengths differ"),
        (lambda: focus.p_value(np.nan), "finite"),
        (lambda: focus.p_value(0, "both"), "alternative"),
        (lambda: fitted(ag.Bernoulli(), X, r, [1]), r"shape \(2,\)"),
        (lambda: fitted(ag.Bernoulli(), X, r, [0, 0]), "all zeros"),
        (lambda: fitted(ag.Bernoulli(), X, r, [0, np.inf]), "contrast has inf"),
        (lambda: fitted(ag.Bernoulli(), X, r, delta=1.5), "got 1.5"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert (focus.n, focus.interval()) == (100, before.interval())


@pytest.mark.parametrize(
    "family",
    [
        ag.NegativeBinomial(2),
        ag.Gamma(2),
        ag.CustomFamily(np.exp, np.exp, np.exp, self_concordance=1),
    ],
)
def test_families_without_a_betting_bound_are_refused_by_name(family):
    with pytest.raises(ValueError, match=f"no betting bound for {type(family).__name__}"):
        ag.FocusedInterval(family, ag.Ball(2, 3.0), [0, 1])


def test_columns_are_matched_by_name():
    X, r, _ = treatment_beside_covariates(ag.Poisson(), 2, 200, 0, seed=0)
    frame, contrast = (
        pd.DataFrame(X, columns=["one", "treated"]),
        pd.Series({"one": 0, "treated": 1}),
    )
    named = fitted(ag.Poisson(), frame[["treated", "one"]], r, contrast)
    assert named.interval() == fitted(ag.Poisson(), X, r).interval()


def test_threads_lose_no_row():
    X, r, _ = treatment_beside_covariates(ag.Bernoulli(), 3, 50, 0, seed=0)
    focus = fitted(ag.Bernoulli(), X, r)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: (focus.update(X, r), focus.interval()), range(23)))
    assert (
        focus.interval() == fitted(ag.Bernoulli(), np.tile(X, (24, 1)), np.tile(r, 24)).interval()
    )


def test_a_table_of_frequencies_is_pointed_out():
    X, trials = [[1, 0], [1, 0], [1, 1], [1, 1]], [7310, 2690, 7300, 2700]
    focus = fitted(ag.Bernoulli(), X, [0, 2690, 0, 2700], exposure=trials)
    for ask in (focus.interval, focus.p_value):
        with pytest.warns(ag.GuaranteeWarning, match="table of frequencies"):
            ask()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("by_arm", [False, True])
def test_rows_sorted_by_response_get_the_joint_interval_and_no_others(by_arm):
    space, contrast = ag.Ball(3, 6.0), np.eye(3)[1]
    for seed in range(5):
        X, r, theta = treatment_beside_covariates(ag.Bernoulli(), 3, 2000, -1.0, seed)
        order = np.lexsort((r, X[:, 1] * by_arm))
        joint = ag.MixtureSet(ag.Bernoulli(), space, delta=0.025)
        arrived, ordered = (ag.FocusedInterval(ag.Bernoulli(), space, contrast) for _ in range(2))
        arrived.update(X, r), ordered.update(X[order], r[order]), joint.update(X[order], r[order])
        ends = joint.lower(contrast), joint.upper(contrast)
        assert ordered.interval() == pytest.approx(ends) and ends[0] < theta[1] < ends[1]
        assert ordered.p_value(0.9 * ends[0] + 0.1 * ends[1]) > 0.05
        assert np.ptp(arrived.interval()) < 0.8 * np.ptp(ends)
