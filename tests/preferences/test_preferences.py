"""Bradley-Terry rows, and the choice of the next pair."""

import itertools

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from anyglm import preferences
from anyglm.preferences import next_pair, next_pairs, outcomes, pair_features
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.ranking import gains_of_pairs
from scipy.special import expit

NAMES = ["a", "b", "c"]


def empty_set(dim, radius=5.0):
    return ag.MixtureSet(ag.Bernoulli(), ag.Ball(dim, radius))


def test_every_form_of_items_gives_the_same_rows():
    features = np.array([[1.0, 0.0], [0.5, 2.0], [0.0, -1.0]])
    wanted = features[[0, 2]] - features[[1, 1]]
    for items in (features, features.tolist()):
        np.testing.assert_array_equal(pair_features(items, np.array([0, 2]), [1, 1]), wanted)
    for items in (dict(zip(NAMES, features, strict=True)), pd.DataFrame(features, index=NAMES)):
        np.testing.assert_array_equal(pair_features(items, pd.Series(["a", "c"]), "b"), wanted)
    for names in (NAMES, np.array(NAMES), pd.Index(NAMES), iter(NAMES)):
        assert pair_features(names, "c", "a").tolist() == [-1, 0, 1]


def test_scores_with_ties_match_statsmodels():
    rng = np.random.default_rng(0)
    names, (first, second) = list("abcde"), rng.choice(list("abcde"), (2, 600))
    winners = rng.choice(["left", "right", "tie", "both bad"], 600, p=[0.4, 0.3, 0.2, 0.1])
    cs = empty_set(5)
    cs.update(
        pair_features(names, first, second),
        outcomes(winners, first="left", second="right", tie=["tie", "both bad"]),
    )
    design = np.array([1.0 * (first == name) - (second == name) for name in names[1:]]).T
    wins = 0.5 + 0.5 * (winners == "left") - 0.5 * (winners == "right")
    reference = sm.GLM(wins, design, sm.families.Binomial()).fit().params
    np.testing.assert_allclose(cs.mle[1:] - cs.mle[0], reference, atol=1e-6)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 9), st.integers(1, 4), st.booleans())
def test_each_pair_has_the_largest_gain_by_direct_inversion(seed, count, dim, restricted):
    rng = np.random.default_rng(seed)
    features, cs = rng.normal(size=(count, dim)) + 1e4, empty_set(dim, 1.0)
    x = pair_features(features, *rng.integers(count, size=(2, 20)))
    cs.update(x, rng.integers(3, size=20) / 2)
    pairs = list(itertools.combinations(range(count), 2))[:: 1 + restricted]
    batch = next_pairs(cs, features, 5, pairs if restricted else None, ridge=0.3)

    mean = expit(x @ cs.mle)
    hessian, candidates = x.T * mean * (1 - mean) @ x, pair_features(features, *np.transpose(pairs))
    covariance = np.linalg.inv(hessian + 0.3 * np.eye(dim))
    theta, chosen = covariance @ hessian @ cs.mle, [pairs.index(pair) for pair in batch]
    for step, pair in enumerate(chosen):
        gains = gains_of_pairs(candidates, theta, covariance, min(count, dim), chosen[:step])
        assert gains[pair] == pytest.approx(gains.max(), rel=1e-6)


def test_a_close_pair_is_asked_rather_than_a_lopsided_one():
    cs = empty_set(3)
    cs.update(pair_features(NAMES, ["a", "a", "b"], ["b", "c", "c"]), [50, 97, 97], exposure=100)
    assert next_pair(cs, NAMES) == ("a", "b")


def test_a_batch_among_more_pairs_than_the_shortlist_holds():
    features = np.random.default_rng(0).normal(size=(1500, 2))
    features[[1400, 1499], 0] = 9, -9
    assert next_pairs(empty_set(2), features, 2)[0] == (1400, 1499)


@pytest.mark.parametrize("goal", ["all", "best"])
def test_scores_without_a_bound_find_their_winner(goal):
    rng, scores = np.random.default_rng(0), np.array([0, 3, 1, -2])
    cs, names = ag.MixtureSet(ag.Bernoulli(), ag.Unbounded(4)), list("abcd")
    while (found := preferences.winner(cs, names)) is None and cs.n < 1500:
        X = pair_features(names, *zip(*next_pairs(cs, names, 6, goal=goal), strict=True))
        cs.update(X, rng.random(6) < expit(X @ scores))
    margin = pair_features(names, "b", "c")
    assert found == "b" and 0 < cs.lower(margin) < 2 < cs.upper(margin)


def test_chosen_pairs_narrow_the_widest_interval_and_keep_coverage():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40, 3)) * [1, 1, 0]
    features[0, 2] = 2  # one item alone has the third trait
    theta, every = np.array([0.5, -0.3, 0.4]), features[0] - features[1:]

    def widest(choose):
        cs = empty_set(3, 3.0)
        for _ in range(300):
            x = pair_features(features, *choose(cs))
            cs.update(x, rng.random() < expit(x @ theta))
            assert cs.contains(theta)
        return np.max(cs.upper(every) - cs.lower(every))

    active = widest(lambda cs: next_pair(cs, features))
    assert active < 0.7 * widest(lambda cs: rng.choice(40, 2, replace=False))


def test_equal_items_and_ties_give_the_earliest_true_pair():
    assert next_pair(empty_set(2), np.ones((4, 2))) == (0, 1)
    assert next_pair(empty_set(3), NAMES) == ("a", "b")
    assert next_pair(empty_set(3), NAMES, [("c", "b"), ("a", "b")]) == ("c", "b")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: pair_features(NAMES, ["a", "z"], ["b", "c"]),
            ValueError,
            "first has 'z' in row 1",
        ),
        (lambda: pair_features(np.eye(3), 0, -1), ValueError, "second has -1"),
        (lambda: pair_features(NAMES, ["a"], ["b", "c"]), ValueError, "lengths differ"),
        (lambda: pair_features(["a", "a"], "a", "a"), ValueError, "names 'a' twice"),
        (lambda: pair_features({"a": [1], "b": [np.nan]}, "a", "b"), ValueError, "item 'b'"),
        (lambda: pair_features({"a": 1, "b": 2}, "a", "b"), ValueError, r"shape \(K, d\)"),
        (lambda: pair_features(set(NAMES), "a", "b"), TypeError, "sorted"),
        (lambda: pair_features("abc", "a", "b"), TypeError, "items must be"),
        (lambda: pair_features(range(10**5), 0, 1), ValueError, "the number of names"),
        (lambda: outcomes(["first", None]), ValueError, "None in row 1"),
        (lambda: outcomes(["x"], first="x", tie="x"), ValueError, "must differ"),
        (
            lambda: next_pair(empty_set(2), NAMES),
            ValueError,
            "3 columns of features, but .* dimension 2",
        ),
        (lambda: next_pair(empty_set(1), ["a"]), ValueError, "number of items"),
        (lambda: next_pair(empty_set(3), NAMES, []), ValueError, "at least one pair"),
        (lambda: next_pair(empty_set(3), NAMES, ["ab"]), ValueError, "at least one pair"),
        (lambda: next_pair(empty_set(3), NAMES, ridge=0), ValueError, "ridge must be"),
        (lambda: next_pair(None, NAMES), TypeError, "confidence_set must be"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def votes_until_a_winner(goal, candidates=None):
    """Every vote is its expected value, so the count is free of luck."""
    names, strengths = list("abcdefgh"), np.array([0, 0.8, -1, -0.5, 1.2, -1.5, 0.1, -0.7])
    cs = empty_set(8)
    while (found := preferences.winner(cs, names)) is None and cs.n < 4000:
        pairs = next_pairs(cs, names, 10, candidates, goal=goal)
        assert candidates is None or set(pairs) <= set(candidates)
        X = pair_features(names, *zip(*pairs, strict=True))
        cs.update(X, 10 * expit(X @ strengths), exposure=10)
    assert found == "e" and len(set(next_pair(cs, names, goal=goal))) == 2
    return 10 * cs.n


def test_the_best_is_found_with_fewer_votes_also_by_way_of_other_items():
    assert votes_until_a_winner("best") < 0.5 * votes_until_a_winner("all")
    apart = [pair for pair in itertools.combinations("abcdefgh", 2) if pair != ("b", "e")]
    assert votes_until_a_winner("best", apart) < votes_until_a_winner("all", apart)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 60), st.integers(1, 5), st.integers(2, 9))
def test_listing_every_pair_changes_no_search_for_the_best(votes, dim, count):
    rng = np.random.default_rng(votes)
    items, cs = rng.normal(size=(count, dim)), empty_set(dim)
    cs.update(rng.normal(size=(votes, dim)), rng.integers(2, size=votes))
    listed = list(itertools.combinations(range(count), 2))
    assert next_pairs(cs, items, 4, goal="best") == next_pairs(cs, items, 4, listed, goal="best")


def test_an_unknown_goal_and_a_winner_within_slack():
    cs = empty_set(2)
    with pytest.raises(ValueError, match="goal must be 'all' or 'best'"):
        next_pair(cs, ["a", "b"], goal="top")
    cs.update(pair_features(["a", "b"], "b", "a"), 501, exposure=1000)
    assert preferences.winner(cs, ["a", "b"]) is None
    assert preferences.winner(cs, ["a", "b"], slack=0.4) == "b"
