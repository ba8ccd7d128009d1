"""Custom families against the built-in ones, and boxes and polytopes against SciPy's SLSQP.

    python bench/speed/families_and_spaces.py [--quick]

Each time is the least CPU time of several tries, and both sides of a ratio do the same work.
"""

import argparse
import time
from functools import partial

import anyglm as ag
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def softplus(z):
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def sigmoid_slope(z):
    mean = sigmoid(z)
    return mean * (1 - mean)


def timed(works, tries):
    """Each work's least time, and its answer. They take turns, so that all meet the same drift."""
    least, answers = np.full(len(works), np.inf), [None] * len(works)
    for _ in range(tries):
        for k, work in enumerate(works):
            start = time.process_time()
            answers[k] = work()
            least[k] = min(least[k], time.process_time() - start)
    return least, np.array(answers)


def analyse(kind, family, space, X, r, directions):
    """The least loss, then the upper end in each direction, from a new set."""
    cs = kind(family, space)
    cs.update(X, r)
    return [cs.loss(cs.mle), *cs.upper(directions)]


def custom_families(rows, tries):
    print(f"\nCustom families: update, MLE and 2 d bounds, n = {rows:,}\n")
    print("| family | set | d | built-in, ms | custom, ms | ratio | largest difference |")
    print("|---|---|---|---|---|---|---|")
    pairs = [
        (ag.Bernoulli(), ag.CustomFamily(softplus, sigmoid, sigmoid_slope, self_concordance=1)),
        (ag.Poisson(), ag.CustomFamily(np.exp, np.exp, np.exp, self_concordance=1)),
    ]
    for built_in, custom in pairs:
        for dim in (2, 10):
            rng = np.random.default_rng(dim)
            X = rng.normal(size=(rows, dim)) / np.sqrt(dim)
            mean = built_in.mean(X @ np.full(dim, 1 / np.sqrt(dim)))
            r = rng.poisson(mean) if built_in == ag.Poisson() else rng.random(rows) < mean
            problem = ag.Ball(dim, 3.0), X, r.astype(float), np.vstack([np.eye(dim), -np.eye(dim)])
            for kind in (ag.LikelihoodRatioSet, ag.EllipsoidalSet, ag.MixtureSet):
                works = [partial(analyse, kind, family, *problem) for family in (built_in, custom)]
                (fast, slow), (expected, found) = timed(works, tries)
                print(
                    f"| {type(built_in).__name__} | {kind.__name__} | {dim} | {1e3 * fast:.1f} "
                    f"| {1e3 * slow:.1f} | {slow / fast:.1f} | {abs(found - expected).max():.0e} |"
                )


def analyse_by_slsqp(space, X, r, directions, squared_radius, scaled):
    """`analyse` for Bernoulli rows, with analytic gradients and a start at the MLE.

    If `scaled`, the loss is multiplied so that SLSQP's first guess of the Hessian, the identity, is
    about right. That takes knowledge of the data, and saves it many steps.
    """
    scale, totals, last = 8 * X.shape[1] / len(X) if scaled else 1.0, r @ X, {}

    def loss(theta):
        if last.get("key") != theta.tobytes():  # one pass serves the value and the gradient
            z = X @ theta
            value, gradient = softplus(z).sum() - totals @ theta, sigmoid(z) @ X - totals
            last.update(key=theta.tobytes(), both=(scale * value, scale * gradient))
        return last["both"]

    bounds, faces = None, []
    if isinstance(space, ag.Box):
        bounds = list(zip(space.lower, space.upper, strict=True))
    else:
        A, b, limit = -space.A, space.b, space.radius**2
        faces = [
            {"type": "ineq", "fun": lambda t: b + A @ t, "jac": lambda t: A},
            {"type": "ineq", "fun": lambda t: limit - t @ t, "jac": lambda t: -2 * t},
        ]

    def solve(objective, start, constraints):
        options = {"ftol": 1e-8, "maxiter": 500}
        return minimize(
            objective,
            start,
            jac=True,
            method="SLSQP",
            bounds=bounds,
            constraints=constraints,
            options=options,
        )

    fit = solve(loss, np.zeros(space.dim), faces)
    level = fit.fun + scale * squared_radius
    inside = {"type": "ineq", "fun": lambda t: level - loss(t)[0], "jac": lambda t: -loss(t)[1]}
    ends = [-solve(lambda t, x=x: (-x @ t, -x), fit.x, [*faces, inside]).fun for x in directions]
    return [fit.fun / scale, *ends]


def spaces(sizes, tries, dim=10):
    print(f"\nBoxes and polytopes: least loss and 20 bounds, Bernoulli, d = {dim}\n")
    print("| space | n | anyglm, ms | SLSQP, ms | ratio | tuned, ms | ratio | largest difference |")
    print("|---|---|---|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    A, theta = rng.normal(size=(3 * dim, dim)), rng.uniform(0, 0.6, dim)
    candidates = {
        "Box": ag.Box(np.zeros(dim), np.full(dim, 2.0)),
        f"Polytope, {len(A)} faces": ag.Polytope(A, A @ theta + rng.uniform(0.2, 3, len(A)), 4.0),
    }
    directions = rng.normal(size=(20, dim)) / np.sqrt(dim)
    kind, family = ag.LikelihoodRatioSet, ag.Bernoulli()
    for name, space in candidates.items():
        for rows in sizes:
            X = rng.normal(size=(rows, dim)) / np.sqrt(dim)
            r = (rng.random(rows) < expit(X @ theta)).astype(float)
            cs = kind(family, space)
            cs.update(X, r)
            problem, radius = (space, X, r, directions), cs.squared_radius
            rivals = [partial(analyse_by_slsqp, *problem, radius, on) for on in (False, True)]
            works = [partial(analyse, kind, family, *problem), *rivals]
            (fast, plain, tuned), (found, _, expected) = timed(works, tries)
            print(
                f"| {name} | {rows:,} | {1e3 * fast:.2f} | {1e3 * plain:.1f} | {plain / fast:.1f} "
                f"| {1e3 * tuned:.1f} | {tuned / fast:.1f} | {abs(found - expected).max():.0e} |"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="fewer rows and tries")
    parser.add_argument("--only", choices=["families", "spaces"])
    arguments = parser.parse_args()
    tries = 2 if arguments.quick else 10
    if arguments.only != "spaces":
        custom_families(10_000 if arguments.quick else 100_000, tries)
    if arguments.only != "families":
        spaces((100, 1000) if arguments.quick else (100, 1000, 10_000, 100_000), tries)
