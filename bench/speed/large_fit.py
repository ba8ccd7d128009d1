"""A logistic fit with all 20 intervals, beside statsmodels' plain GLM fit. See docs/benchmarks.md.

python bench/speed/large_fit.py [--quick]

Each fit runs on one thread in a new process. AnytimeGLM starts from a DataFrame and a formula;
statsmodels is handed the finished arrays. Memory is the peak beyond that of the data.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import anyglm as ag
import numpy as np
import pandas as pd
import statsmodels.api as sm
from threadpoolctl import threadpool_limits

COLUMNS = 20  # with the intercept


def resident_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def fit_anyglm(frame: pd.DataFrame) -> np.ndarray:
    formula = "y ~ " + " + ".join(frame.columns.drop("y"))
    table = ag.AnytimeGLM(formula, ag.Bernoulli(), bound=10).update(frame).conf_int()
    return table["estimate"].to_numpy()


def fit_statsmodels(features: np.ndarray, response: np.ndarray) -> np.ndarray:
    return sm.GLM(response, features, sm.families.Binomial()).fit().params


def measure(library: str, rows: int) -> tuple[float, float, np.ndarray]:
    """Seconds of CPU, megabytes and the estimates."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, COLUMNS))
    features[:, 0] = 1
    response = 1.0 * (rng.logistic(size=rows) < features @ rng.normal(0, 0.3, COLUMNS))
    frame = pd.DataFrame(features[:, 1:]).add_prefix("x").assign(y=response)

    def fit(stop: int) -> np.ndarray:
        if library == "anyglm":
            return fit_anyglm(frame.iloc[:stop])
        return fit_statsmodels(features[:stop], response[:stop])

    with threadpool_limits(1):
        fit(1000)  # imports are not timed
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, start = resident_megabytes("VmRSS"), time.process_time()
        estimates = fit(rows)
        return time.process_time() - start, resident_megabytes("VmHWM") - before, estimates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one repeat, not the best of three")
    repeats = 1 if parser.parse_args().quick else 3
    seconds, megabytes, estimates = {}, {}, {}
    small, large = 10**5, 10**6
    for key in [
        (library, rows) for rows in (small, large) for library in ("anyglm", "statsmodels")
    ]:
        trials = []
        for _ in range(repeats):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                trials.append(pool.submit(measure, *key).result())
        seconds[key], megabytes[key], estimates[key] = min(trials, key=lambda trial: trial[0])
        print(f"{key[0]:<12}{key[1]:>10,} rows {seconds[key]:7.2f} s {megabytes[key]:7.0f} MB")

    ours, theirs, fewer = ("anyglm", large), ("statsmodels", large), ("anyglm", small)
    print(f"time over statsmodels': {seconds[ours] / seconds[theirs]:.2f}")
    print(f"ten times the rows: {seconds[ours] / seconds[fewer]:.1f} times the time, ", end="")
    print(f"{megabytes[ours] / megabytes[fewer]:.1f} times the memory")
    print(
        f"largest difference in estimates: {np.abs(estimates[ours] - estimates[theirs]).max():.0e}"
    )


if __name__ == "__main__":
    main()
