"""Our policies and their peers, each driven from Python one round at a time.

Each library gets its input in its own format, which is made outside the timing.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import anyglm as ag
import numpy as np
from problems import Problem


@dataclass(frozen=True)
class Player:
    play: Callable[[Any, np.ndarray], None]  # one round: what is shown, and each choice's reward
    prepare: Callable[[np.ndarray], Any] = np.asarray


def seconds_by_round(player: Player, problem: Problem, rounds: int, block: int) -> np.ndarray:
    """The CPU time of a round, averaged within each block of rounds."""
    rng, seconds = np.random.default_rng(0), []
    for _ in range(rounds // block):
        offers, rewards = problem.draw(rng, block)
        shown, play = [player.prepare(offer) for offer in offers], player.play
        start = time.thread_time()
        for offer, reward in zip(shown, rewards, strict=True):
            play(offer, reward)
        seconds.append((time.thread_time() - start) / block)
    return np.array(seconds)


def usual_seconds(player: Player, problem: Problem) -> float:
    """For a peer, whose rounds all cost the same."""
    block = max(1, 1000 // problem.choices)
    return float(np.median(seconds_by_round(player, problem, 5 * block, block)))


def ours(policy: Any, problem: Problem) -> Player:
    if problem.per_action:
        policy = ag.PerAction(policy, problem.choices)

    def choose_action(context: np.ndarray, reward: np.ndarray) -> None:
        k = policy.select(context)
        policy.update(context, reward[k], action=k)

    def choose_arm(arms: np.ndarray, reward: np.ndarray) -> None:
        k = policy.select(arms)
        policy.update(arms[k], reward[k])

    return Player(choose_action if problem.per_action else choose_arm)


def linucb(problem: Problem) -> Player:
    """Vectorised over the choices, with inverses that are kept by rank-one updates."""
    models = problem.choices if problem.per_action else 1
    inverses = np.tile(np.eye(problem.dim), (models, 1, 1))
    thetas = np.zeros((models, problem.dim))

    def learn(model: int, x: np.ndarray, image: np.ndarray, reward: float) -> None:
        gain = image / (1 + image @ x)
        thetas[model] += gain * (reward - thetas[model] @ x)
        inverses[model] -= gain[:, None] * image

    def choose_action(x: np.ndarray, reward: np.ndarray) -> None:
        images = inverses @ x
        k = (thetas @ x + np.sqrt(images @ x)).argmax()
        learn(k, x, images[k], reward[k])

    def choose_arm(arms: np.ndarray, reward: np.ndarray) -> None:
        images = arms @ inverses[0]
        k = (arms @ thetas[0] + np.sqrt(np.einsum("ij,ij->i", images, arms))).argmax()
        learn(0, arms[k], images[k], reward[k])

    return Player(choose_action if problem.per_action else choose_arm)


def pymab_linucb(problem: Problem) -> Player:
    """It fits a model to each position in the list, so it suits only a model for each action."""
    from pymab.policies import LinUCBPolicy

    policy = LinUCBPolicy(n_arms=problem.choices, n_features=problem.dim)
    rng = np.random.default_rng(0)

    def play(context: np.ndarray, reward: np.ndarray) -> None:
        k = policy.select_action(context=context, rng=rng)
        policy.update(action=k, reward=reward[k], context=context)

    return Player(play, lambda x: np.tile(x, (problem.choices, 1)))


def gittins_engine(problem: Problem) -> Player:
    import gittins

    state = gittins.create(bits=10, horizon=3600.0)
    actions = [(str(k), {}) for k in range(problem.choices)]

    def named(x: np.ndarray) -> dict[str, float]:
        return {f"x{j}": value for j, value in enumerate(x.tolist())}

    def prepare(shown: np.ndarray) -> tuple[dict[str, float], list[Any]]:
        if problem.per_action:
            return named(shown), actions
        return {}, [(str(k), named(arm)) for k, arm in enumerate(shown)]

    def play(shown: tuple[dict[str, float], list[Any]], reward: np.ndarray) -> None:
        record = gittins.decide(state, *shown, 0.0, "bench")
        gittins.learn(state, record.decision_id, reward[record.chosen], 0.0)

    return Player(play, prepare)


def vowpal_wabbit(problem: Problem) -> Player:
    import vowpalwabbit

    mode = f"--cb_explore {problem.choices}" if problem.per_action else "--cb_explore_adf"
    learner = vowpalwabbit.Workspace(f"{mode} --quiet")

    def line(x: np.ndarray) -> str:
        return "| " + " ".join(f"x{j}:{value:.5f}" for j, value in enumerate(x))

    def play(shown: Any, reward: np.ndarray) -> None:
        chances = learner.predict(shown)
        k = chances.index(max(chances))
        label = f"{k + 1}:{-reward[k]}:{chances[k]} "
        if problem.per_action:
            learner.learn(label + shown)
        else:
            learner.learn([*shown[:k], label + shown[k], *shown[k + 1 :]])

    return Player(play, line if problem.per_action else lambda arms: [line(x) for x in arms])


def peers_for(problem: Problem) -> dict[str, Callable[[Problem], Player]]:
    peers = {"LinUCB in NumPy": linucb, "gittins": gittins_engine, "Vowpal Wabbit": vowpal_wabbit}
    return peers | ({"pymab": pymab_linucb} if problem.per_action else {})
