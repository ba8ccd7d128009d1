"""Simulated votes, and checks on them for the tests and bench/statistics/leaderboard.py."""

import itertools

import anyglm as ag
import numpy as np
from reference.ranking import NoiseTests, design, true_scores
from scipy.special import expit

METHODS = ("exact", "asymptotic")
WORLDS = ("equal", "spread", "cycles", "drift", "mostly ties", "clusters")


def board_of(first, second, tallies, advantage=None, delta=0.05):
    board = ag.Leaderboard(delta)
    for result, counts in zip((1, 0.5, 0), np.transpose(tallies), strict=True):
        board.update(first, second, result, counts, advantage)
    return board


def round_robin(scores, each):
    """Every pair has its expected results."""
    first, second = np.triu_indices(len(scores), 1)
    wins = np.round(each * expit(np.asarray(scores)[first] - np.asarray(scores)[second]))
    return board_of(first, second, np.column_stack([wins, 0 * wins, each - wins]))


def widths(board, items):
    pairs = itertools.combinations(items, 2)
    return np.array([np.subtract(*board.difference(a, b)[2:0:-1]) for a, b in pairs])


def upper_bounds(board, method):
    """On the score of item i less that of item k, for items that are named 0, 1, ..."""
    keys, upper = board._native.upper_bounds(getattr(ag._core.RankMethod, method))
    order = np.argsort([int(key) for key in keys])
    return upper[np.ix_(order, order)]


def random_problem(rng, items):
    """Pairs, advantages and tallies: dense or sparse, even or lopsided, and not Bradley-Terry's."""
    first, second = np.triu_indices(items, 1)
    kept = (second == first + 1) | (rng.random(len(first)) < rng.choice([0.2, 1]))
    first, second = np.tile(first[kept], 2), np.tile(second[kept], 2)
    advantage = rng.integers(-1, 2, len(first)) * rng.integers(2)
    scores = rng.normal(size=items) * rng.choice([0.2, 0.7, 2])
    z = scores[first] - scores[second] + 0.4 * advantage + 0.3 * rng.normal(size=len(first))
    tied = rng.choice([0, 0.8]) * expit(-np.abs(z))
    chances = np.column_stack([expit(z) - tied / 2, tied, expit(-z) - tied / 2])
    counts = 10 ** (rng.uniform(1.3, 3.3) + rng.choice([0.1, 0.6]) * rng.normal(size=len(z)))
    return first, second, advantage, rng.multinomial(np.ceil(counts).astype(int), chances)


def searched_ends(seed, items, searches):
    """For finite exact ends: how far each lies from the estimate, and how far a search gets."""
    rng = np.random.default_rng(seed)
    first, second, advantage, tallies = random_problem(rng, items)
    board, X = board_of(first, second, tallies, advantage), design(items, first, second, advantage)
    tests, upper = NoiseTests(X, tallies, board.delta), upper_bounds(board, "exact")
    centre = true_scores(X, tests.counts + 0.01, tests.points + 0.005)
    finite = np.argwhere(np.isfinite(upper) & ~np.eye(items, dtype=bool))
    for i, k in rng.permutation(finite)[:searches]:
        direction = design(items, [i], [k])[0]
        starts = centre, centre + rng.normal(size=items + 1)
        found = max(tests.farthest(direction, start) for start in starts)
        yield upper[i, k] - direction @ centre, found - direction @ centre


def run_world(world, seed, items=6, looks=30, last_batch=1500, methods=METHODS):
    """By method, whether any interval ever missed, and the share of ends that were finite.

    Batches grow from 6 votes. Most pairs are chosen by `next_pairs` and the rest pit the leader
    against anyone, the first item has an advantage in half of the runs, and two items join late.
    """
    rng = np.random.default_rng([WORLDS.index(world), seed])
    scores = rng.normal(size=items) * {"equal": 0, "spread": 1.2}.get(world, 0.4)
    twist = np.triu(rng.normal(size=(items, items)), 1) * (world == "cycles")
    has_advantage, judges = seed % 2, 4 if world == "clusters" else 1
    board, present = ag.Leaderboard().add(range(items - 2)), items - 2
    counts, points = np.zeros((2, items, items))
    missed, finite = dict.fromkeys(methods, False), dict.fromkeys(methods, 0.0)
    for look, size in enumerate(np.geomspace(6, last_batch, looks).astype(int)):
        if look in (looks // 4, looks // 2):
            board.add(present)
            present += 1
        if world == "drift":
            scores = 0.9 * scores + 0.25 * rng.normal(size=items)
        pairs = np.resize(board.next_pairs(min(size, 40)), (size, 2))
        keys, shown, *_ = board._native.standings([])
        leader = int(keys[shown[:-1].argmax()])
        pairs[::3, 0] = leader
        pairs[::3, 1] = (leader + rng.integers(1, present, len(pairs[::3]))) % present
        first, second = rng.permuted(pairs, axis=1).T
        z = scores[first] - scores[second] + (twist - twist.T)[first, second] + 0.3 * has_advantage
        mean = expit(z)
        tied = np.minimum(mean, 1 - mean) * (1.8 if world == "mostly ties" else 0.5)
        luck = rng.random(size)
        results = np.where(luck < tied, 0.5, 1.0 * (luck < mean + tied / 2))
        clusters = board.n + np.arange(size) if judges > 1 else None  # the judges always agree
        board.update(first, second, results, judges, has_advantage, clusters)
        np.add.at(counts, (first, second), judges)
        np.add.at(points, (first, second), judges * mean)
        met = np.nonzero(counts)
        truth = true_scores(design(items, *met, has_advantage), counts[met], points[met])[:present]
        for method in methods:
            upper = upper_bounds(board, method)
            missed[method] |= bool((truth[:, None] - truth > upper).any())
            finite[method] += (np.isfinite(upper).sum() - present) / present / (present - 1) / looks
    return missed, finite
