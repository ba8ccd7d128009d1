"""The rows of bench/speed/table.py that concern whole simulations."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import anyglm as ag
import numpy as np
import published_method

Row = tuple[str, str, str, str]  # work, against, the two measurements, their ratio


@dataclass(frozen=True)
class Setting:
    dim: int = 2
    arms: int = 10
    horizon: int = 10_000
    radius: float = 6.0
    family: ag.Family = ag.Bernoulli()
    fixed_arms: bool = False
    mixture: bool = False

    def policy(self) -> ag.Optimistic:
        space = ag.Ball(self.dim, self.radius)
        if self.mixture:
            return ag.OFUMix(self.family, space)
        return ag.OFUGLB(
            self.family, space, lipschitz="paper" if self.family == ag.Bernoulli() else "data"
        )

    def run(self, repeat: int) -> tuple[ag.Run, float]:
        """One run, and the seconds that each of its rounds took, environment included."""
        arms = ag.RandomArms(self.arms)
        if self.fixed_arms:
            arms = published_method.random_arms(self.arms, self.dim, np.random.default_rng(repeat))
        bandit = ag.Bandit(self.family, ag.RandomDirection(self.dim, self.radius - 1), arms)
        policy = self.policy()
        start = time.thread_time()
        run = ag.simulate(policy, bandit, self.horizon, seed=0, repeat=repeat, progress=False)
        return run, (time.thread_time() - start) / self.horizon


def against_published(setting: Setting, repeats: int, samples: int = 20) -> tuple[float, float]:
    """Seconds a round for anyglm and for the published method, on the same runs."""
    ours, theirs = [], []
    for repeat in range(repeats):
        run, seconds = setting.run(repeat)
        ours.append(seconds)
        theirs.append(
            published_method.seconds_per_round(setting.policy(), run, setting.arms, samples)
        )
    return float(np.mean(ours)), float(np.mean(theirs))


def microseconds(*seconds: float) -> str:
    return (
        " and ".join(f"{s * 1e6:,.0f}" if s > 1e-4 else f"{s * 1e6:.3g}" for s in seconds) + " µs"
    )


def published_rows(repeats: int) -> Iterator[Row]:
    for work, setting in {
        "d = 2, 10 arms, T = 10^4": Setting(),
        "the same with S = 10": Setting(radius=10),
        "d = 10, 20 arms, T = 4,000": Setting(10, 20, 4000),
        "d = 20, 20 arms, T = 4,000": Setting(20, 20, 4000),
        "Poisson, d = 2, S = 3, T = 3,000": Setting(horizon=3000, radius=3, family=ag.Poisson()),
    }.items():
        ours, theirs = against_published(setting, repeats)
        yield (
            work,
            "the published method",
            microseconds(ours, theirs),
            f"{theirs / ours:,.0f} times faster",
        )


def taking_turns(long: Setting, short: Setting, repeat: int) -> tuple[float, float]:
    """Seconds a round of each. The short run repeats for as long as the long one lasts, on the same
    core where the system allows that, so that a drift in the machine's speed cancels."""
    pin = getattr(os, "sched_setaffinity", None)
    core = {min(os.sched_getaffinity(0))} if pin else None
    with ThreadPoolExecutor(2, initializer=pin, initargs=(0, core)) as pool:
        running, times = pool.submit(long.run, repeat), []
        while not (times and running.done()):
            times.append(pool.submit(short.run, repeat).result()[1])
    return running.result()[1], float(np.mean(times))


def cost_rows(repeats: int) -> Iterator[Row]:
    fixed = Setting(20, 20, fixed_arms=True)
    gaussian = Setting(20, 20, family=ag.Gaussian())
    tenth = Setting(10, 20, 4000, mixture=True)
    for work, against, base, change, runs in [
        ("a round at T = 10^6, d = 2", "T = 10^4", Setting(), {"horizon": 10**6}, 3),
        ("the same, 20 fixed arms, d = 20", "T = 10^4", fixed, {"horizon": 10**6}, 1),
        ("the same, Gaussian, 20 arms, d = 20", "T = 10^4", gaussian, {"horizon": 10**6}, 1),
        ("the same, OFUMix, 20 arms, d = 10", "T = 4,000", tenth, {"horizon": 10**6}, 1),
    ]:
        changed = replace(base, **change)
        if repeats == 1:
            changed = replace(changed, horizon=min(changed.horizon, 10**5))
        cost, usual = np.mean(
            [taking_turns(changed, base, repeat) for repeat in range(runs)], axis=0
        )
        yield work, against, microseconds(cost, usual), f"{cost / usual:.2f} of the cost"


def plot_scaling(path: str) -> None:
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True, layout="constrained")
    sweeps = [
        ("horizon", "rounds T (d = 2, 10 arms)", Setting(), [10**3, 10**4, 10**5, 10**6]),
        ("dim", "dimension d (20 arms, T = 4,000)", Setting(2, 20, 4000), [2, 3, 5, 10, 20, 40]),
        ("arms", "arms K (d = 2, T = 10,000)", Setting(), [3, 10, 100, 1000]),
    ]
    for axes, (name, label, base, values) in zip(panels, sweeps, strict=True):
        settings = [replace(base, **{name: value}) for value in values]
        ours, theirs = 1e6 * np.transpose([against_published(s, 2, samples=3) for s in settings])
        mixture = [
            1e6 * np.mean([replace(s, mixture=True).run(i)[1] for i in range(2)]) for s in settings
        ]
        axes.loglog(values, theirs, "s-", color="0.45", label="published method")
        axes.loglog(values, ours, "o-", color=ag.plot.style("OFUGLB")["color"], label="OFUGLB")
        axes.loglog(values, mixture, "^-", color=ag.plot.style("OFUMix")["color"], label="OFUMix")
        axes.set_xticks(values, [f"{value:,}" for value in values])
        axes.set_xticks([], minor=True)
        axes.set_xlabel(label)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("microseconds a round")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    figure.savefig(path, dpi=130)
