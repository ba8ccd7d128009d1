"""The wide type of platforms without one of their own, against mpmath."""

import ctypes
import shutil
import subprocess
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest

CPP = Path(__file__).parents[2] / "cpp"
# Each has its reference, the powers of ten that its arguments span, and its promised bits.
OPERATIONS = {
    "add": (lambda a, b: a + b, (-3, 3), 101),
    "multiply": (lambda a, b: a * b, (-100, 100), 101),
    "divide": (lambda a, b: a / b, (-100, 100), 101),
    "sqrt": (lambda a, _: mp.sqrt(a), (-200, 200), 101),
    "exp": (lambda a, _: mp.exp(a), (-4, 2.8), 66),
    "expm1": (lambda a, _: mp.expm1(a), (-20, 2.8), 66),
    "log1p": (lambda a, _: mp.log1p(a), (-20, -0.302), 66),
    "log_ratio": (lambda a, b: mp.log(a / b), (-280, 280), 66),
}


@pytest.fixture(scope="module")
def apply(tmp_path_factory):
    compiler = shutil.which("c++") or pytest.skip("no C++ compiler")
    library = tmp_path_factory.mktemp("wide") / "wide.so"
    sources = [
        Path(__file__).with_name("double_double.cpp"),
        CPP / "anyglm/common/double_double.cpp",
    ]
    flags = ["-std=c++17", "-O2", "-ffp-contract=off", "-shared", "-fPIC", f"-I{CPP}"]
    subprocess.run([compiler, *flags, *sources, "-o", library], check=True)
    function = ctypes.CDLL(str(library)).apply

    def call(name, *halves):
        out = (ctypes.c_double * 2)()
        function(list(OPERATIONS).index(name), (ctypes.c_double * 4)(*halves), out)
        return out[:]

    return call


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_operation_has_its_promised_precision(apply, name):
    reference, powers, bits = OPERATIONS[name]
    rng = np.random.default_rng(0)
    signs = [1] if name in ("sqrt", "log_ratio") else [-1, 1]
    highs = 10 ** rng.uniform(*powers, (2000, 2)) * rng.choice(signs, (2000, 2))
    if name in ("add", "log_ratio"):  # where nearly everything cancels
        highs[::2, 1] = highs[::2, 0] * signs[0] * (1 + 10 ** rng.uniform(-16, 0, 1000))
    lows = highs * rng.uniform(-5e-17, 5e-17, highs.shape)
    with mp.workdps(60):
        for (a, b), (a_low, b_low) in zip(highs.tolist(), lows.tolist(), strict=True):
            true = reference(mp.mpf(a) + a_low, mp.mpf(b) + b_low)
            size = abs(true) + (name == "log_ratio")
            assert abs(mp.fsum(apply(name, a, a_low, b, b_low)) - true) <= size * 2.0**-bits


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("exp", 1e30, 0, np.inf),
        ("exp", -1e30, 0, 0),
        ("expm1", -np.inf, 0, -1),
        ("add", np.inf, 1, np.inf),
        ("multiply", 1e200, -1e200, -np.inf),
        ("multiply", 1e305, 2, 2e305),
        ("divide", 1, np.inf, 0),
        ("sqrt", 0, 0, 0),
    ],
)
def test_it_overflows_and_underflows_as_a_double_does(apply, name, a, b, expected):
    assert apply(name, a, 0, b, 0)[0] == expected
