"""The rows of bench/speed/table.py that compare one call with other libraries."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import anyglm as ag
import numpy as np
from published_method import random_arms
from rounds import Row, Setting


def best_of(repeats: int, work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))


def mle_rows(repeats: int) -> Iterator[Row]:
    """Every fit starts from the same arrays, and must end within 1e-7 of the others."""
    from glum import GeneralizedLinearRegressor
    from sklearn.linear_model import LogisticRegression, PoissonRegressor

    rng = np.random.default_rng(0)
    X = rng.normal(size=(10**6 if repeats > 1 else 10**5, 20)) / np.sqrt(20)
    z = X @ rng.normal(size=20)
    newton = {"solver": "newton-cholesky", "fit_intercept": False}
    for name, family, r, glum_family, scikit in [
        (
            "logistic",
            ag.Bernoulli(),
            rng.binomial(1, ag.Bernoulli().mean(z)),
            "binomial",
            lambda tol: LogisticRegression(C=np.inf, tol=tol, **newton),
        ),
        (
            "Poisson",
            ag.Poisson(),
            rng.poisson(np.exp(z)),
            "poisson",
            lambda tol: PoissonRegressor(alpha=0, tol=tol, **newton),
        ),
    ]:
        r = r.astype(float)

        def ours(family=family, r=r) -> np.ndarray:
            cs = ag.LikelihoodRatioSet(family, ag.Ball(20, 20.0))
            cs.update(X, r)
            return cs.mle

        def glum(tol, family=glum_family):
            return GeneralizedLinearRegressor(
                family=family, alpha=0, fit_intercept=False, gradient_tol=tol
            )

        mle, mine = ours(), best_of(3, ours)
        rivals = {}
        for rival, make in {"glum": glum, "scikit-learn": scikit}.items():
            for tol in 10.0 ** -np.arange(2, 13):  # the loosest tolerance that is accurate enough
                if np.abs(make(tol).fit(X, r).coef_.ravel() - mle).max() < 1e-7:
                    break
            else:
                raise RuntimeError(f"{rival} and anyglm disagree")
            rivals[rival] = best_of(2, lambda make=make, tol=tol, r=r: make(tol).fit(X, r))
        rival = min(rivals, key=rivals.get)
        yield (
            f"{name} MLE, n = {len(X):,}, d = 20",
            f"{rival}, the faster of two",
            f"{mine:.2f} and {rivals[rival]:.2f} s",
            f"{rivals[rival] / mine:.1f} times faster",
        )


def contains_rows(repeats: int) -> Iterator[Row]:
    """The parameters fill the set's bounding box, so many lie near its boundary."""
    run, _ = Setting().run(0)
    X, r, cs = run.features, run.rewards, run.policy.confidence_set
    count = 10**5 if repeats > 1 else 10**4
    thetas = np.random.default_rng(0).uniform(cs.lower(np.eye(2)), cs.upper(np.eye(2)), (count, 2))
    level, columns = cs.loss(cs.mle) + cs.squared_radius, np.ascontiguousarray(X.T)

    def with_numpy() -> np.ndarray:
        inside = np.linalg.norm(thetas, axis=1) <= cs.space.radius
        candidates = thetas[inside]
        loss = -candidates @ (X.T @ r)
        for start in range(0, len(candidates), 4):  # blocks that stay in the cache
            z = candidates[start : start + 4] @ columns
            np.add(np.exp(z, out=z), 1, out=z)  # log is faster than log1p
            loss[start : start + 4] += np.log(z, out=z).sum(axis=1)
        inside[inside] = loss <= level
        return inside

    if not np.array_equal(with_numpy(), cs.contains(thetas)):
        raise RuntimeError("NumPy and anyglm disagree about membership")
    mine, theirs = best_of(3, lambda: cs.contains(thetas)), best_of(1, with_numpy)
    yield (
        f"`contains`, {count:,} parameters, n = 10^4",
        "vectorised NumPy",
        f"{mine * 1e3:.0f} and {theirs * 1e3:,.0f} ms",
        f"{theirs / mine:.0f} times faster",
    )


def _pass_data() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    return (
        random_arms(10_000, 2, rng),
        rng.integers(2, size=10_000).astype(float),
        np.array([3.0, 4.0]),
    )


def time_pass() -> float:
    """Seconds a row for the loss, gradient and Hessian, with the kernel of this process."""
    X, r, theta = _pass_data()
    cs = ag.LikelihoodRatioSet(ag.Bernoulli(), ag.Ball(2, 6.0))
    cs.update(X, r)
    return best_of(20, lambda: [cs.hessian(theta) for _ in range(100)]) / (100 * len(X))


def kernel_rows(repeats: int) -> Iterator[Row]:
    X, r, theta = _pass_data()
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "scalar.so"), Path(__file__).with_name("scalar_pass.cpp")
        flags = ["-O3", "-fno-math-errno", "-shared", "-fPIC"]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", library], check=True)
        scalar_pass = ctypes.CDLL(str(library)).scalar_pass
    gradient, hessian = np.zeros(2), np.zeros(4)
    arguments = (
        X.ctypes,
        r.ctypes,
        ctypes.c_long(len(X)),
        theta.ctypes,
        gradient.ctypes,
        hessian.ctypes,
    )
    scalar = best_of(20, lambda: [scalar_pass(*arguments) for _ in range(100)]) / (100 * len(X))
    for kernel in ag.build_info()["supported_kernels"]:
        child = [sys.executable, __file__]
        seconds = float(subprocess.check_output(child, env={**os.environ, "ANYGLM_KERNEL": kernel}))
        yield (
            f"one row of a pass, d = 2, {kernel}",
            "a scalar loop over libm",
            f"{seconds * 1e9:.1f} and {scalar * 1e9:.1f} ns",
            f"{scalar / seconds:.1f} times faster",
        )


if __name__ == "__main__":
    print(time_pass())
