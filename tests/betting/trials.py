"""A/A tests that once misled, and sound ones, for the tests and bench/statistics/verdicts.py.

A trial takes a random generator and its settings, and yields the result of each look.
"""

import anyglm as ag
import numpy as np

ARMS = np.array(["A", "B"])


def experiment(**options):
    return ag.Experiment("y", arm="v", control="A", arms=ARMS, **options)


def model(family, **options):
    return ag.AnytimeGLM("y ~ v", family, levels={"v": ARMS}, **options)


def looks(batches, method=None, family=None, options=None, **columns):
    """After each batch: an Experiment's difference, or a model's contrast by that method."""
    options = options or {}
    fit = experiment(**options) if method is None else model(family or ag.Bernoulli(), **options)
    for batch in batches:
        fit.update(batch, **columns)
        yield fit.difference("B") if method is None else fit.contrast("B", "A", method=method)


def joined(batches):
    batches = list(batches)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def totals(rng, units, share, rate, lift=0.0):
    treated = rng.binomial(int(units), share)
    n = np.array([int(units) - treated, treated])
    return {"v": ARMS, "n": n, "y": rng.binomial(n, [rate, rate * (1 + lift)])}


def visitors(rng, units, share, rate, lift=0.0):
    treated = rng.random(int(units)) < share
    return {"v": ARMS[1 * treated], "y": rng.random(int(units)) < rate * (1 + lift * treated)}


def rare_buyers(rng, buyers, share, daily, method="asymptotic", spread=0.0, visits=1):
    def day(number):
        treated = rng.random(daily) < share
        spend = (rng.random(daily) < buyers) * 20 * rng.lognormal(0, spread, daily)
        rows = {"v": ARMS[1 * treated], "y": spend, "user": number * daily + np.arange(daily)}
        return {name: column.repeat(visits) for name, column in rows.items()}

    cluster = {"cluster": "user"} if visits > 1 else {}
    return looks(map(day, range(10)), method, ag.Gaussian(sigma=None), **cluster)


def users_with_habits(rng, users, views, habit, days=10):
    """`habit` is the correlation of one user's views, at a click rate of 10%."""

    def day():
        n = 1 + rng.poisson(views - 1, users)
        rates = rng.beta(0.1 * (1 / habit - 1), 0.9 * (1 / habit - 1), users)
        return {"v": rng.choice(ARMS, users), "n": n, "y": rng.binomial(n, rates)}

    return looks((day() for _ in range(days)), trials="n")


def ramp(rng, rows, daily, shares, rates, method=None, by_arm=False):
    """Fourteen days in one call, with no block."""
    days = zip(np.linspace(*shares, 14), np.linspace(*rates, 14), strict=True)
    table = joined(rows(rng, daily, share, rate) for share, rate in days)
    order = np.argsort(table["v"], kind="stable") if by_arm else slice(None)
    table = {name: column[order] for name, column in table.items()}
    return looks([table], method, **({"trials": "n"} if rows is totals else {}))


def running_totals(rng, daily, share, rate, method=None, start=1, noise=0.2, as_file=False):
    traffic = daily * rng.lognormal(0, noise, start + 9) * (rng.random(start + 9) > 0.1)
    days = [totals(rng, units, share, rate) for units in traffic]
    n, y = (np.cumsum([day[name] for day in days], axis=0)[start - 1 :] for name in "ny")
    batches = [{"v": ARMS, "n": views, "y": clicks} for views, clicks in zip(n, y, strict=True)]
    return looks([joined(batches[::-1])] if as_file else batches, method, trials="n")


def rates_for_totals(rng, daily, share, rate, scale, digits, method=None):
    days = (totals(rng, daily, share, rate) for _ in range(14))
    batches = (day | {"y": np.round(scale * day["y"] / day["n"], digits)} for day in days)
    return looks(batches, method, trials="n")


def row_means(rng, covariates, daily, rate):
    names = [f"mean{k}" for k in range(covariates)]

    def day():
        rows = totals(rng, daily, 0.5, rate)
        return rows | {name: rng.normal(40, 10 / np.sqrt(rows["n"])) for name in names}

    return looks((day() for _ in range(14)), options={"covariates": names}, trials="n")


def unlike_units(rng, size, coins=False, blocks=2000):
    """Each block holds the responses 0 to 1. Half go to B, or each has a coin of its own."""
    treated = rng.random((blocks, size)) < 0.5
    if not coins:
        treated = rng.permuted(np.tile(np.arange(size) < size // 2, (blocks, 1)), axis=1)
    rows = {"v": ARMS[1 * treated.ravel()], "y": np.tile(np.linspace(0, 1, size), blocks)}
    test = experiment(bounds=(-1e-9, 1))  # a negative bound spares the work of the lifts
    path = test.update(rows | {"t": np.arange(blocks).repeat(size)}, block="t").path("B")
    yield test.difference("B")._replace(significant=(path["lower"] * path["upper"] > 0).any())


def daily_counts(rng, mean, dispersion, method):
    shape = mean / (dispersion - 1)
    days = ({"v": ARMS, "y": rng.poisson(rng.gamma(shape, mean / shape, 2))} for _ in range(20))
    return looks(days, method, ag.Poisson())


def lost_users(rng, daily, share, rate, loss):
    def day():
        rows = totals(rng, daily, share, rate)
        return rows | {"n": rows["n"] - rng.binomial(rows["n"] - rows["y"], [0, loss])}

    split = {"split": {"A": 1 - share, "B": share}}
    return looks((day() for _ in range(14)), options=split, trials="n")


def growing_file(rng, daily, rate):
    """The whole file is read anew each day, as one block."""
    days = [totals(rng, daily, 0.5, rate) for _ in range(14)]
    return (next(looks([joined(days[:k])], trials="n")) for k in range(1, 15))


def sorted_log(rng, rows, rate):
    shown = rng.random(rows) < 0.5
    rewards = rng.random(rows) < rate
    order = np.argsort(rewards, kind="stable")
    _, lower, upper = ag.policy_value(rewards[order], np.full(rows, 0.5), shown[order])
    yield ag.Effect(rate, lower, upper, 1.0, not lower <= rate <= upper)


def sorted_rows(rng, rows, rate):
    treated, clicks = rng.random(rows) < 0.5, rng.random(rows) < rate
    order = np.lexsort((clicks, treated))
    focus = ag.FocusedInterval(ag.Bernoulli(), ag.Ball(2, 10.0), [0, 1])
    focus.update(np.column_stack([np.ones(rows), treated[order]]), clicks[order])
    yield focus.effect()


def sound(rng, rows, daily, share, rate, method=None, drift=0.0, growth=0.0, layout="days"):
    """Fourteen days, with a lift of 0 or 20% and traffic that varies by 20% a day."""
    lift, day = rng.choice([0, 0.2]), np.arange(14)
    traffic = daily * rng.lognormal(growth * day, 0.2)
    rates = rate * (1 + drift * (day / 14 + (day % 7 > 4)))
    batches = [rows(rng, n, share, each, lift) for n, each in zip(traffic, rates, strict=True)]
    if layout != "days":
        table = joined(batches)
        order = np.argsort(table["v"], kind="stable") if layout == "by arm" else slice(None)
        batches = [{name: column[order] for name, column in table.items()}]
    options = {"split": {"A": 1 - share, "B": share}} if method is None else None
    return looks(batches, method, None, options, **({"trials": "n"} if rows is totals else {}))


def sound_users(rng, users, views, rate):
    def day():
        n = rng.geometric(1 / views, users)
        return {"v": rng.choice(ARMS, users), "n": n, "y": rng.binomial(n, rate)}

    return looks((day() for _ in range(14)), trials="n")


def width_one_at_a_time(rng, share, rate):
    """The interval's width for 2,000 blocks of one visitor, over that for 20 blocks of 100."""
    rows, widths = visitors(rng, 2000, share, rate), []
    for size in (1, 100):
        test = experiment().update(rows | {"t": np.arange(2000) // size}, block="t")
        widths.append(test.difference("B").upper - test.difference("B").lower)
    return widths[0] / widths[1]


def share_of_runs(trial, settings, runs, found=lambda look: look.significant):
    """How often some look is `found`."""
    rngs = (np.random.default_rng(seed) for seed in range(runs))
    return np.mean([any(map(found, trial(rng, **settings))) for rng in rngs])


def _cases(trial, names, *rows):
    return [(trial, dict(zip(names.split(), row, strict=False))) for row in rows]


# The first of each kind is also a test.
MISLEADING = {
    "few buyers in a small arm": _cases(
        rare_buyers,
        "buyers share daily method spread visits",
        (0.03, 0.05, 100),
        (0.02, 0.1, 100),
        (0.02, 0.01, 400),
        (0.05, 0.02, 400, "asymptotic", 1.0),
        (0.02, 0.05, 100, "asymptotic", 0.0, 5),
        (0.02, 0.01, 400, "exact", 1.0),
    ),
    "a row for each user": _cases(
        users_with_habits,
        "users views habit days",
        (200, 20, 0.2),
        (1000, 5, 0.1),
        (6, 100, 0.04),
        (1, 30, 0.2, 60),
    ),
    "split and baseline change, no block": _cases(
        ramp,
        "rows daily shares rates method by_arm",
        (totals, 20_000, (0.1, 0.5), (0.03, 0.04)),
        (totals, 20_000, (0.1, 0.5), (0.03, 0.04), None, True),
        (totals, 3000, (0.01, 0.9), (0.03, 0.04)),
        (visitors, 2000, (0.1, 0.5), (0.03, 0.06)),
        (visitors, 100, (0.3, 0.6), (0.1, 0.5)),
        (visitors, 2000, (0.1, 0.5), (0.03, 0.06), "asymptotic"),
        (totals, 20_000, (0.1, 0.5), (0.03, 0.04), "asymptotic"),
    ),
    "running totals": _cases(
        running_totals,
        "daily share rate method start noise as_file",
        (2000, 0.5, 0.1),
        (50_000, 0.1, 0.01, None, 1, 0.6),
        (2000, 0.5, 0.1, None, 10),
        (2000, 0.5, 0.1, None, 1, 0.2, True),
        (2000, 0.5, 0.1, "asymptotic"),
    ),
    "rates beside trials": _cases(
        rates_for_totals,
        "daily share rate scale digits method",
        (1000, 0.1, 0.3, 100, 0),
        (1000, 0.1, 0.5, 1, 4),
        (5000, 0.4, 0.3, 100, 1),
        (5000, 0.3, 0.05, 100, 0),
        (1000, 0.1, 0.3, 100, 0, "exact"),
    ),
    "covariates that are means": _cases(
        row_means, "covariates daily rate", (3, 2000, 0.1), (1, 200, 0.4)
    ),
    "tiny blocks of unlike units": _cases(
        unlike_units, "size coins blocks", (2, False, 300), (2,), (2, True, 500), (4, False, 500)
    ),
    "overdispersed daily counts": _cases(
        daily_counts,
        "mean dispersion method",
        (500, 26, "asymptotic"),
        (500, 26, "exact"),
        (50, 3, "focused"),
    ),
    "one arm loses users": _cases(
        lost_users, "daily share rate loss", (4500, 0.5, 0.1, 0.15), (20_000, 0.1, 0.4, 0.04)
    ),
    "a growing file as one block": _cases(growing_file, "daily rate", (4000, 0.05)),
    "a log sorted by reward": _cases(sorted_log, "rows rate", (3000, 0.3), (50_000, 0.05)),
    "rows sorted by arm and response": _cases(
        sorted_rows, "rows rate", (2000, 0.3), (3000, 0.005), (100, 0.3)
    ),
}
_SOUND = "rows daily share rate method drift growth layout"
SOUND = {
    "daily totals": _cases(
        sound,
        _SOUND,
        (totals, 4000, 0.5, 0.05, None, 0.5),
        (totals, 20_000, 0.01, 0.001),
        (totals, 200, 0.5, 0.3, None, 0.5),
        (totals, 10**6, 0.01, 0.3, None, 0.5),
        (totals, 4000, 0.5, 0.05, None, 0.0, 0.2),
        (totals, 4000, 0.5, 0.05, "exact"),
        (totals, 20_000, 0.01, 0.002, "asymptotic"),
    ),
    "single visitors": _cases(
        sound,
        _SOUND,
        (visitors, 300, 0.5, 0.3, None, 0.5),
        (visitors, 1000, 0.01, 0.005, None, 0.5),
        (visitors, 500, 0.5, 0.2, "exact"),
    ),
    "one file, no block": _cases(
        sound,
        _SOUND,
        (visitors, 500, 0.5, 0.2, None, 0.5, 0.0, "by arm"),
        (visitors, 1000, 0.01, 0.2, None, 0.5, 0.0, "one file"),
        (totals, 20_000, 0.5, 0.05, None, 0.5, 0.0, "by arm"),
        (totals, 20_000, 0.01, 0.002, None, 0.5, 0.0, "one file"),
    ),
    "users with independent views": _cases(
        sound_users, "users views rate", (100, 10, 0.1), (6, 30, 0.01)
    ),
}
