"""Every kernel that this machine supports, each in a process of its own."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import anyglm as ag
import numpy as np
import pytest
from reference import families, precise
from reference.problems import FAMILIES, each, in_ball, rows

KERNELS = ag.build_info()["supported_kernels"]
# On either side of the vector widths, their unrolled multiples and the first compaction.
COUNTS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 66, 97, 127, 129, 131, 257]


def python_with(kernel, *arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "ANYGLM_KERNEL": kernel},
        capture_output=True,
        text=True,
        timeout=300,
    )


def case(family, X, r, w, theta):
    """The exact sums, each beside the size that its rounding is measured against."""
    twin, z, reach = families.twin(family), X @ theta, 1 + np.abs(X) @ np.abs(theta)
    activity = (w * np.abs(twin.mean(z)) + np.abs(r)) / twin.dispersion
    curvature = w * twin.slope(z) / twin.dispersion
    sizes = {
        "loss": w @ twin.log_partition(z) / twin.dispersion + activity @ reach,
        "gradient": (activity + curvature * reach) @ np.abs(X),
        "hessian": (np.abs(X).T * curvature * reach) @ np.abs(X),
    }
    exact = precise.rounded_expansion(family, X, r, theta, w)
    return family, X, r, w, theta, {k: (v, sizes[k]) for k, v in zip(sizes, exact, strict=True)}


def cases(family, rng):
    for dim in range(1, 24):
        for count in (COUNTS[dim - 1], COUNTS[-dim]):
            w = rng.integers(1, 4, count).astype(float) if count % 2 else np.ones(count)
            X, r, theta = rows(family, rng, count, dim, norm=3.0, w=w)
            yield case(family, X, r, w, theta + rng.normal(size=dim))
    for count in (1023, 1025, 4099):  # several blocks, and for Gaussian rows many folds
        X, r, theta = rows(family, rng, count, 2)
        yield case(family, X, r, np.ones(count), theta)
    for dim in (2, 11):
        X, theta = in_ball(rng, 5, dim)[rng.integers(5, size=300)], rng.normal(size=dim)
        for w in (np.ones(300), np.round(10 ** rng.uniform(0, 9, 300))):  # merged; some heavy
            yield case(family, X, families.sample(family, rng, X @ theta, w), w, theta)
    for z in np.concatenate([np.linspace(-700, 700, 57), np.linspace(-40, 40, 161), [1e-300]]):
        for r in (0.0, 1.0):  # one row, so that the tails are held to relative accuracy
            yield case(family, np.ones((1, 1)), np.array([r]), np.ones(1), np.array([z]))


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("kernels"), np.random.default_rng(0)
    table = folder / "cases.pickle"
    table.write_bytes(pickle.dumps([c for family in FAMILIES for c in cases(family, rng)]))
    script = Path(__file__).with_name("check_passes.py")
    return {
        kernel: (python_with(kernel, script, table, folder / kernel), folder / f"{kernel}.npy")
        for kernel in KERNELS
    }


@each("kernel", KERNELS)
def test_loss_gradient_and_hessian_match_mpmath(outcomes, kernel):
    process, _ = outcomes[kernel]
    assert process.returncode == 0, process.stderr
    assert process.stdout.strip() == kernel


@each("kernel", KERNELS[1:])
def test_choices_membership_and_bounds_match_the_baseline(outcomes, kernel):
    answers, expected = (np.load(outcomes[name][1]) for name in (kernel, "baseline"))
    np.testing.assert_allclose(answers, expected, rtol=0, atol=1e-6)


def test_the_widest_kernel_is_the_default():
    process = python_with("", "-c", "import anyglm; print(anyglm.build_info()['kernel'])")
    assert process.stdout.strip() == KERNELS[-1]


def test_an_unknown_kernel_fails_the_import_and_names_the_choices():
    process = python_with("avx1024", "-c", "import anyglm")
    assert process.returncode == 1
    assert "avx1024" in process.stderr
    assert ", ".join(KERNELS) in process.stderr
