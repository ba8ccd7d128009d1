"""The leaderboard's intervals, against a search, simulations and statsmodels."""

import anyglm as ag
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from ranking.worlds import (
    METHODS,
    WORLDS,
    board_of,
    random_problem,
    round_robin,
    run_world,
    searched_ends,
    upper_bounds,
    widths,
)
from reference.ranking import NoiseTests, design, true_scores
from scipy.special import expit, logit


def test_a_search_finds_no_scores_beyond_an_exact_end_and_comes_close():
    found = [end for seed in range(15) for end in searched_ends(seed, 2 + seed % 5, 2)]
    ends, reached = np.transpose(found)
    assert len(ends) > 15 and (reached <= ends).all()
    assert np.median(reached / ends) > 0.7


def test_a_large_board_holds_scores_that_pass_the_tests():
    """Past about 150 items, the pairs share their sums."""
    rng = np.random.default_rng(0)
    items, first = 250, np.repeat(np.arange(250), 5)
    second = (first + rng.integers(1, items, len(first))) % items
    scores = 0.3 * rng.normal(size=items)
    wins = rng.binomial(3000, expit(scores[first] - scores[second]))
    tallies, X = np.column_stack([wins, 0 * wins, 3000 - wins]), design(items, first, second)
    upper, tests = (
        upper_bounds(board_of(first, second, tallies), "exact"),
        NoiseTests(X, tallies, 0.05),
    )
    centre = true_scores(X, tests.counts, tests.points)
    inverse = np.linalg.inv(X.T @ X + 1e-6 * np.eye(items + 1))
    for i, k in rng.permutation(items)[:6].reshape(3, 2):
        # Along the direction in which the points of only these two items change.
        step = inverse[i] - inverse[k]
        step *= (upper[i, k] - centre[i] + centre[k]) / (step[i] - step[k])
        assert tests.slack(centre + step).min() < 0 < tests.slack(centre + step / 3).min()


@pytest.mark.parametrize("world", WORLDS)
def test_no_interval_misses_while_pairs_are_chosen_and_items_join(world):
    for seed in range(2):
        missed, finite = run_world(world, seed, looks=16, last_batch=3000)
        assert not any(missed.values()) and finite["asymptotic"] > 0.5
    assert finite["exact"] > 0


def test_scores_and_asymptotic_widths_follow_statsmodels():
    rng = np.random.default_rng(0)
    first = rng.integers(5, size=6000).repeat(4)
    second = (first + rng.integers(1, 5, 6000).repeat(4)) % 5
    cluster, home = np.arange(6000).repeat(4), rng.integers(-1, 2, len(first))
    z = 0.3 * (first - second) + 0.5 * home + 2 * rng.normal(size=6000)[cluster]
    result, X = rng.binomial(2, expit(z)) / 2, design(5, first, second, home)[:, 1:]
    model = sm.GLM(result, X, sm.families.Binomial())
    fits = model.fit(cov_type="HC0"), model.fit(cov_type="cluster", cov_kwds={"groups": cluster})
    for fit, labels in zip(fits, (None, cluster), strict=True):
        board = ag.Leaderboard().update(first, second, result, advantage=home, cluster=labels)
        for item in range(1, 5):
            effect, error = board.difference(item, 0, "asymptotic"), fit.bse[item - 1]
            gain, share = (1.5 / error) ** 2, 0.05 / (5 * 4) / 7.7
            half = error * np.sqrt((1 + 1 / gain) * np.log((1 + gain) / share**2))
            assert effect.estimate == pytest.approx(fit.params[item - 1], abs=0.005)
            assert effect.upper - effect.lower == pytest.approx(2 * half, rel=0.02)
        for estimate, lower, upper in board.summary().advantage.values():
            assert 0 < lower < fit.params[4] < upper and abs(estimate - fit.params[4]) < 0.002


@pytest.mark.parametrize("method", METHODS)
def test_judges_who_agree_count_once(method):
    """Forty answers, each seen by a hundred judges, show no difference."""
    result, count = [1] * 24 + [0] * 16, 100
    assert ag.Leaderboard().update("a", "b", result, count).difference("a", "b", method).significant
    board = ag.Leaderboard()
    for _ in range(2):
        board.update("a", "b", result, count // 2, cluster=range(40))
    effect = board.difference("a", "b", method)
    assert effect.lower < -0.5 and effect.p_value == 1


@pytest.mark.parametrize("method", METHODS)
def test_items_that_never_lost_are_ordered_with_no_upper_end(method):
    board = round_robin([300, 200, 100, 0], 200)
    assert board.ranks(method)[["best_rank", "worst_rank"]].T.values.tolist() == [[1, 2, 3, 4]] * 2
    assert board.difference(1, 2, method).upper == np.inf


def test_a_tier_that_always_loses_leaves_the_others_ordered():
    ranks = round_robin([0.8, 0.4, 0, -50, -50, -50], 3000).ranks()
    assert ranks["best_rank"].tolist() == [1, 2, 3, 4, 4, 4]
    assert ranks["worst_rank"].tolist() == [1, 2, 3, 6, 6, 6]


def test_shared_opponents_order_a_board_that_is_too_thin_for_two_ends():
    effect = round_robin(np.linspace(-1.7, 1.7, 10), 20).difference(8, 1)
    assert 0 < effect.lower < effect.estimate and effect.upper == np.inf


@pytest.mark.parametrize(("opponents", "wins"), [([9], 1), ([0], 40), (range(10), 5)])
def test_a_newcomer_who_never_lost_spoils_nothing(opponents, wins):
    board = round_robin(np.linspace(-0.5, 0.5, 10), 200)
    before = widths(board, range(10))
    board.update("new", opponents, 1, wins)
    assert np.isfinite(before).all() and (widths(board, range(10)) < 1.1 * before).all()


@pytest.mark.parametrize("scores", [[0.05, 0, -0.05], [0.3] * 8 + [-3], [2, 1, 0, -3]])
def test_one_lucky_win_leads_nothing(scores):
    ranks = round_robin(scores, 500).update("new", 0, 1).ranks()
    assert ranks.index[0] != "new"
    assert ranks.loc["new", "best_rank"] == 1 and ranks.loc["new", "worst_rank"] == len(ranks)


@pytest.mark.parametrize("method", METHODS)
def test_groups_that_never_met_are_ranked_only_within(method):
    board = ag.Leaderboard().update([*"aacc"], [*"bbdd"], [1, 0, 1, 0], [700, 300, 900, 100])
    assert board.difference("a", "c", method)[1:] == (-np.inf, np.inf, 1, False)
    for pair, rate in (("ab", 0.7), ("cd", 0.9)):
        effect = board.difference(*pair, method)
        assert 0 < effect.lower < logit(rate) < effect.upper < np.inf
    assert "2 groups that no vote joins" in str(board.summary())


@pytest.mark.parametrize("method", METHODS)
def test_an_advantage_is_not_taken_for_strength(method):
    board = ag.Leaderboard().update("a", "b", [1, 0], [7000, 3000], advantage=True)
    assert board.difference("a", "b", method)[1:3] == (-np.inf, np.inf)
    assert "cannot tell the advantage" in str(board.summary())
    board.update("a", "b", [1, 0], [1500, 3500], advantage=-1)
    effect, (_, lower, upper) = (
        board.difference("a", "b", method),
        board.summary().advantage[method],
    )
    assert -0.4 < effect.lower < 0 < effect.upper < 0.4 and 0 < lower < logit(0.7) < upper < 1.3


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("wins", [540, 590, 640])
def test_a_p_value_is_a_level_that_orders_the_pair(method, wins):
    def effect(delta):
        board = ag.Leaderboard(delta).update("a", "b", [1, 0], [wins, 1000 - wins])
        return board.difference("b", "a", method)

    p_value = effect(0.05).p_value
    assert effect(0.05).significant == (p_value <= 0.05) == (wins >= 580)
    assert p_value == 1 or effect(p_value * 1.01).significant


def test_a_trillion_votes_beside_one_keep_their_digits():
    board = ag.Leaderboard().update([*"aac"], [*"bba"], [1, 0, 0.5], [6e11, 4e11 - 1, 1])
    for method in METHODS:
        effect = board.difference("a", "b", method)
        assert effect.lower < logit(0.6) < effect.upper < effect.lower + 1e-4


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 9))
def test_the_order_and_the_sides_of_rows_change_nothing(seed, items):
    rng = np.random.default_rng(seed)
    first, second, advantage, tallies = random_problem(rng, items)
    board, back = board_of(first, second, tallies, advantage), slice(None, None, -1)
    other = board_of(second[back], first[back], tallies[back, back], -advantage[back])
    assert board.summary().table.equals(other.summary().table)
    for method in METHODS:
        upper, ranks = upper_bounds(board, method), board.ranks(method)
        np.testing.assert_array_equal(upper, upper_bounds(other, method))
        scores, places = ranks["score"].sort_index().to_numpy(), np.arange(1, items + 1)
        assert (scores[:, None] - scores <= upper).all()
        assert ((ranks["best_rank"] <= places) & (places <= ranks["worst_rank"])).all()
