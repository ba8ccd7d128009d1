"""The leaderboard's coverage, power and cost. See docs/benchmarks/ranking.md.

python bench/statistics/leaderboard.py FOLDER [--quick] [--only PART ...]

FOLDER holds llmfao_crowd_comparisons.csv, football_results.csv and chatbotarena_20240814.json.
"""

import argparse
import copy
import json
import resource
import sys
import time
from functools import partial
from pathlib import Path

import anyglm as ag
import numpy as np
import pandas as pd
from anyglm import preferences
from scipy.special import expit

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from ranking import worlds
from reference.ranking import design, true_scores


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def arena(folder: Path) -> ag.Leaderboard:
    data = json.loads((folder / "chatbotarena_20240814.json").read_text(encoding="utf-8"))
    (first, second), (wins, losses, ties, both_bad) = (
        np.transpose(data["X"]),
        np.transpose(data["Y"]),
    )
    return worlds.board_of(first, second, np.column_stack([wins, ties + both_bad, losses]))


def llmfao(folder: Path) -> pd.DataFrame:
    votes = ag.read_table(
        folder / "llmfao_crowd_comparisons.csv", ["id", "left", "right", "winner"]
    )
    return votes.assign(result=preferences.outcomes(votes["winner"], first="left", second="right"))


def football(folder: Path, least: int) -> ag.Leaderboard:
    """2016 to 2025, among the teams with at least so many matches."""
    games = pd.read_csv(folder / "football_results.csv").query("'2016' <= date < '2026'")
    played = pd.concat([games["home_team"], games["away_team"]]).value_counts()
    games = games[
        np.minimum(games["home_team"].map(played), games["away_team"].map(played)) >= least
    ]
    result = (np.sign(games["home_score"] - games["away_score"]) + 1) / 2
    return ag.Leaderboard().update(
        games["home_team"], games["away_team"], result, 1, ~games["neutral"]
    )


def real(folder: Path, _share: float) -> None:
    votes = llmfao(folder)
    columns = votes["left"], votes["right"], votes["result"]
    boards = {
        "Chatbot Arena": arena(folder),
        "LLMFAO": ag.Leaderboard().update(*columns),
        "LLMFAO, clustered by pair of answers": ag.Leaderboard().update(
            *columns, cluster=votes["id"]
        ),
        "LLMFAO, each vote taken twice": ag.Leaderboard().update(*columns, count=2),
        "football, teams with 30 matches": football(folder, 30),
        "football, all teams": football(folder, 0),
    }
    header("votes", "items", "n", "pairs", *worlds.METHODS)
    for name, board in boards.items():
        items, cells = len(board.items), []
        for ranks in map(board.ranks, worlds.METHODS):
            spans = ranks["worst_rank"] - ranks["best_rank"] + 1
            cells.append(f"{(ranks['best_rank'] - 1).sum():,} ({spans.median():g})")
        row(name, items, f"{board.n:,}", f"{items * (items - 1) // 2:,}", *cells)
    print("Spain less San Marino:", board.difference("Spain", "San Marino", "asymptotic"))


def coverage(_folder: Path, share: float) -> None:
    runs = int(170 * share)
    header("world", "runs", *(f"{method}: missed (finite ends)" for method in worlds.METHODS))
    for world in worlds.WORLDS:
        missed, finite = map(
            pd.DataFrame, zip(*map(partial(worlds.run_world, world), range(runs)), strict=True)
        )
        row(world, runs, *(f"{missed[m].sum()} ({finite[m].mean():.0%})" for m in worlds.METHODS))
    header("world of 60 items", "runs", "asymptotic: missed")
    for world in worlds.WORLDS:
        found = (
            worlds.run_world(world, seed, 60, 15, 1000, ["asymptotic"]) for seed in range(runs // 8)
        )
        row(world, runs // 8, sum(missed["asymptotic"] for missed, _ in found))


def search(_folder: Path, share: float) -> None:
    problems = range(1000, 1000 + int(100 * share))
    found = [end for seed in problems for end in worlds.searched_ends(seed, 2 + seed % 11, 3)]
    ends, reached = np.transpose(found)
    header("ends searched", "passed by the search", "median share reached", "largest share")
    row(
        len(ends),
        (reached > ends).sum(),
        f"{np.median(reached / ends):.2f}",
        f"{(reached / ends).max():.4f}",
    )


def newcomers(folder: Path, _share: float) -> None:
    boards = {
        "Chatbot Arena": arena(folder),
        "30 items, 1,450 votes each": worlds.round_robin(np.linspace(-1, 1, 30), 50),
        "10 items, 900 votes each": worlds.round_robin(np.linspace(-0.5, 0.5, 10), 100),
        "3 items, 1,000 votes each": worlds.round_robin([-0.3, 0, 0.3], 500),
    }
    header("largest widening", "one win", "30 wins, against one item", "5 wins against each item")
    for name, board in boards.items():
        items, cells = len(board.items), []
        before = worlds.upper_bounds(board, "exact")
        for opponents, wins in ((0, 1), (0, 30), (range(items), 5)):
            grown = copy.copy(board).update(items, opponents, 1, wins)
            after = worlds.upper_bounds(grown, "exact")[:items, :items]
            pairs = np.triu_indices(items, 1)
            cells.append(f"{((after + after.T)[pairs] / (before + before.T)[pairs]).max() - 1:.1%}")
        row(name, *cells)


def misordered(scores: np.ndarray, chooser: str, seed: int) -> int:
    """After 6,000 votes in batches of 100."""
    rng, items = np.random.default_rng(seed), len(scores)
    scores, board = rng.permutation(scores), ag.Leaderboard().add(range(items))
    cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(items, 15.0)) if chooser == "preferences" else None
    for size in [6000] if chooser == "random" else [100] * 60:
        if chooser == "random":
            first = rng.integers(items, size=size)
            second = (first + rng.integers(1, items, size)) % items
        else:
            asked = preferences.next_pairs(cs, range(items), size) if cs else board.next_pairs(size)
            first, second = np.transpose(asked)
        won = rng.random(size) < expit(scores[first] - scores[second])
        board.update(first, second, won)
        if cs:
            cs.update(preferences.pair_features(range(items), first, second), won)
    found = board.ranks("asymptotic")["score"].sort_index().to_numpy()
    return int(((scores[:, None] > scores) & (found[:, None] <= found)).sum())


def pairs(folder: Path, share: float) -> None:
    votes = llmfao(folder)
    codes, names = pd.factorize(pd.concat([votes["left"], votes["right"]]))
    X = design(len(names), *codes.reshape(2, -1))
    scores = true_scores(X, 1, votes["result"].to_numpy())[:-1]
    runs = {"random": 1000, "Leaderboard": 100, "preferences": 20}
    header("scores", *runs)
    for spread in (1, 2.5):
        cells, chance = [], None
        for chooser, count in runs.items():
            found = [
                misordered(spread * scores, chooser, seed) for seed in range(int(count * share))
            ]
            mean, error = np.mean(found), np.std(found) / np.sqrt(len(found))
            chance = chance or mean
            cells.append(f"{mean:.1f} ± {error:.1f} ({mean / chance:.2f})")
        row(f"LLMFAO's, times {spread}", *cells)


def scale(_folder: Path, share: float) -> None:
    header("items", "votes", "update", "exact", "asymptotic", "next_pairs(100)", "peak memory")
    for items, votes in ((100, 10**6), (1000, 10**6), (1000, 10**7))[: 3 if share == 1 else 1]:
        rng = np.random.default_rng(0)
        scores, first = 0.4 * rng.normal(size=items), rng.integers(items, size=votes)
        second = (first + rng.integers(1, items, votes)) % items
        won = rng.random(votes) < expit(scores[first] - scores[second])
        names, board = (
            np.array([f"model {i}" for i in range(items)], dtype=object),
            ag.Leaderboard(),
        )
        steps = [partial(board.update, names[first], names[second], won)]
        steps += [partial(board.ranks, method) for method in worlds.METHODS]
        cells = []
        for step in [*steps, partial(board.next_pairs, 100)]:
            start = time.process_time()
            step()
            cells.append(f"{time.process_time() - start:.2f} s")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        row(f"{items:,}", f"{votes:,}", *cells, f"{peak:,.0f} MB")
        print("   ordered:", board.summary().ordered_pairs)


def main() -> None:
    parts = {each.__name__: each for each in (scale, real, coverage, search, newcomers, pairs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="a tenth of the runs")
    parser.add_argument("--only", nargs="*", choices=parts, default=list(parts))
    args = parser.parse_args()
    for name in args.only:
        parts[name](args.folder, 0.1 if args.quick else 1)


if __name__ == "__main__":
    main()
