"""How often any of PerAction's sets loses its parameter, with and without actions added midway.

python bench/statistics/actions.py [--runs N]
"""

import argparse
import warnings
from typing import Any

import anyglm as ag
import numpy as np
from scipy.special import expit
from scipy.stats import binomtest

DIM, RADIUS, ROUNDS, DELTA = 3, 4.0, 1000, 0.05


def on_sphere(rng: np.random.Generator, count: int) -> np.ndarray:
    points = rng.normal(size=(count, DIM))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def loses(make: Any, family: ag.Family, first: int, added: int, seed: int) -> bool:
    """A set changes only with its own rows, so it is checked when its action is played."""
    rng = np.random.default_rng([2024, seed])
    thetas = (RADIUS - 1) * on_sphere(rng, first + added)
    policy = ag.PerAction(make(family, ag.Ball(DIM, RADIUS), DELTA), first)
    for t, x in enumerate(on_sphere(rng, ROUNDS), start=1):
        if policy.actions - first < t * (added + 1) // ROUNDS <= added:
            policy.add_action()
        action = policy.select(x)
        z = x @ thetas[action]
        reward = rng.random() < expit(z) if family == ag.Bernoulli() else rng.normal(z)
        policy.update(x, reward, action=action)
        if not policy.policies[action].confidence_set.contains(thetas[action]):
            return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    warnings.simplefilter("ignore", ag.GuaranteeWarning)
    print("| policy | rewards | 5 actions | 2, and 8 added |\n|---|---|--:|--:|")
    for make, family in (ag.SievedMix, ag.Bernoulli()), (ag.OFUMix, ag.Gaussian()):
        cells = []
        for first, added in (5, 0), (2, 8):
            lost = sum(loses(make, family, first, added, seed) for seed in range(runs))
            low, high = binomtest(lost, runs).proportion_ci()
            cells.append(f"{100 * lost / runs:.1f} ({100 * low:.1f} to {100 * high:.1f})")
        print(f"| {make.__name__} | {type(family).__name__} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
