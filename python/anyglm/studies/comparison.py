"""`compare`: every policy on the same runs of one bandit."""

import copy
import numbers
import os
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm import _core
from anyglm._base.adapter import runs_python
from anyglm._base.arguments import FloatArray, Seed, as_count, as_seed_sequence
from anyglm._base.build_info import build_info
from anyglm._base.errors import GuaranteeWarning
from anyglm._base.progress import progress_bar
from anyglm._base.seed_record import seed_from_record, seed_record
from anyglm._base.streams import Streams
from anyglm.simulation.match import Match, as_stage, is_outside, reseeded_copy
from anyglm.simulation.open_environment import OpenEnvironment
from anyglm.simulation.stage import Stage
from anyglm.studies.checkpoint import Checkpoint
from anyglm.studies.dispatch import run_on_executor, run_on_threads, thread_count
from anyglm.studies.fingerprint import Digest
from anyglm.studies.study import COLUMNS, PER_RUN, Study
from anyglm.studies.trial import Entry, Failure, Measure, Outcome, StopSignal, Trial

_MOST_REPEATS = 10**7
_FAILURES_SHOWN = 5
# Enough submitted runs to fill a large cluster, but an executor may copy the arms for each.
_MOST_SUBMITTED, _LEAST_SUBMITTED, _SUBMITTED_BYTES = 4096, 32, 2**29


class FailedRunWarning(UserWarning):
    """Some runs of a study raised. `Study.failures` lists them; the other runs are kept.

    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", FailedRunWarning)  # to accept only a complete study
    """


def compare(
    policies: Mapping[str, Any] | Iterable[Any],
    bandit: Any,
    horizon: int,
    repeats: int = 10,
    seed: Seed = None,
    *,
    n_jobs: int = 1,
    executor: Executor | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    points: int | Iterable[int] = 1000,
    measures: Mapping[str, Measure] | None = None,
    progress: bool | None = None,
) -> Study:
    """Simulate each policy `repeats` times, all on the same parameters, arms and noise.

    Run i of a policy is ``simulate(policy, bandit, horizon, seed, repeat=i)``, bit for bit, however
    the work is shared out. Ctrl-C stops the study. A run that raises is listed in `Study.failures`
    and in one `FailedRunWarning`, and the others go on.

    Args:
        policies: a dict from names to policies, or a list, whose classes give the names.
        bandit: a `Bandit`, a `LabelledData`, or an environment of your own, as for `simulate`.
        horizon: the number of rounds in each run.
        repeats: the number of runs of each policy.
        seed: an integer or a `numpy.random.SeedSequence`. None takes the checkpoint's seed if
            there is one, and fresh entropy if not.
        n_jobs: the number of threads; -1 is one for each core. Python code takes turns on them,
            so give a policy written in Python a process pool.
        executor: any `concurrent.futures.Executor` to use instead, such as a Dask client's
            ``get_executor()``. It is left running.
        checkpoint: a directory that keeps each finished run, which is then never played again.
            Repeats and policies may be added later; any other change is refused.
        points: the number of evenly spaced rounds at which regret is kept, or those rounds
            themselves, counted from 1. The horizon is always kept.
        measures: a dict from names to functions, each of which turns a finished `Run` into one
            number, or None. They are called where the run was played, and `Study.measures` keeps
            the numbers. A checkpoint's run is played again if a measure is new or has changed.
        progress: whether to show a bar; by default, on a terminal once a second has passed.

    >>> import anyglm as ag
    >>> family, space = ag.Bernoulli(), ag.Ball(2, 6.0)
    >>> bandit = ag.Bandit(family, ag.RandomDirection(2, 5.0), ag.RandomArms(10))
    >>> policies = [ag.OFUGLB(family, space), ag.OFUMix(family, space)]
    >>> ag.compare(policies, bandit, horizon=1000, repeats=10, seed=0, n_jobs=2).summary().best
    'OFUMix'
    """
    horizon = as_count("horizon", horizon, _core.MAX_HORIZON)
    repeats = as_count("repeats", repeats, _MOST_REPEATS)
    rounds = _kept_rounds(points, horizon)
    sequence = seed_from_record(seed_record(as_seed_sequence(seed)))  # as the study will keep it
    threads = thread_count(n_jobs)
    _check_executor(executor, n_jobs)
    named = _named(policies)
    stage = as_stage(bandit, horizon)
    players = _checked_copies(named, stage, horizon)
    keyed = _keyed(measures, by_code=checkpoint is not None)
    results = _Results(players, repeats, len(rounds), {key: keyed[key][0] for key in keyed})

    saved = None
    if checkpoint is not None:
        if not isinstance(checkpoint, str | os.PathLike) or checkpoint == "":
            raise TypeError(f"checkpoint must be the path of a directory, got {checkpoint!r}")
        source = stage.source if isinstance(stage, OpenEnvironment) else stage
        saved = Checkpoint(checkpoint, players, source, rounds, None if seed is None else sequence)
        sequence = saved.seed
        results.restore(saved)
    streams = Streams(sequence)
    theta = stage._thetas(streams, range(repeats))
    paths = (stage._path(start, horizon, streams, repeat) for repeat, start in enumerate(theta))
    _warn_if_outside(players, paths if stage._every else [theta])

    stop = StopSignal()
    entries = [
        Entry(name, Match(policy, stage, horizon, streams), rounds - 1, stop, stage, streams, keyed)
        for name, policy in players.items()
    ]
    trials = (
        Trial(entry, repeat, theta[repeat])
        for repeat in range(repeats)  # outermost, so that a stopped study has whole repeats
        for entry in entries
        if saved is None or not results.has(entry.name, repeat)
    )
    runs = {"total": len(players) * repeats, "initial": results.count()}
    with progress_bar(progress, **runs, unit="run", leave=bool(progress), smoothing=0) as bar:

        def receive(trial: Trial, result: Outcome | Failure) -> None:
            if saved is not None and isinstance(result, Outcome):
                saved.store(trial.entry.name, trial.repeat, result)
            results.add(trial.entry.name, trial.repeat, result)
            if isinstance(result, Failure):
                bar.set_postfix(failed=len(results.failures), refresh=False)
            bar.update()

        if executor is None:
            run_on_threads(trials, receive, stop, threads)
        else:
            run_on_executor(trials, receive, stop, executor, _window(stage))

    settings = {
        "policies": {name: repr(policy) for name, policy in named.items()},
        "bandit": repr(bandit),
        "horizon": horizon,
        "repeats": repeats,
        "seed": seed_record(sequence),
    }
    study = results.study(rounds, theta, settings)
    _warn_of_failures(study)
    return study


class _Results:
    """A study's arrays while they fill."""

    def __init__(
        self, names: Iterable[str], repeats: int, points: int, measures: dict[str, str]
    ) -> None:
        """`measures` has the name for each key of an outcome's."""
        self.failures: list[Failure] = []
        self._regret = {name: np.full((repeats, points), np.nan) for name in names}
        self._facts = {key: {name: np.full(repeats, np.nan) for name in names} for key in PER_RUN}
        self._titles = measures
        self._measures = {
            key: {name: np.full(repeats, np.nan) for name in names} for key in measures
        }
        self._stops: dict[str, FloatArray] = {}
        self._builds: set[tuple[str, str]] = set()

    def add(self, name: str, repeat: int, result: Outcome | Failure) -> None:
        if isinstance(result, Failure):
            self.failures.append(result)
            return
        self._regret[name][repeat] = result.regret
        for key, arrays in self._facts.items():
            arrays[name][repeat] = getattr(result, key)  # None becomes NaN
        for key, arrays in self._measures.items():
            arrays[name][repeat] = (result.measures or {})[key]
        if result.stopped_at is not None:
            if name not in self._stops:
                self._stops[name] = np.full(len(self._regret[name]), np.nan)
            self._stops[name][repeat] = result.stopped_at
        self._builds.add((result.version, result.kernel))

    def restore(self, checkpoint: Checkpoint) -> None:
        for name, curves in self._regret.items():
            for repeat, outcome in checkpoint.runs(name, len(curves), self._measures).items():
                self.add(name, repeat, outcome)

    def has(self, name: str, repeat: int) -> bool:
        return not np.isnan(self._facts["seconds"][name][repeat])

    def count(self) -> int:
        return sum(int(np.sum(~np.isnan(seconds))) for seconds in self._facts["seconds"].values())

    def study(
        self, rounds: NDArray[np.int64], theta: FloatArray, settings: dict[str, Any]
    ) -> Study:
        names, here = list(self._regret), build_info()
        builds = {
            key: ", ".join(sorted({build[part] for build in self._builds})) or here[key]
            for part, key in enumerate(("version", "kernel"))
        }
        return Study(
            rounds=rounds,
            regret=self._regret,
            **self._facts,
            stopped_at={name: self._stops[name] for name in names if name in self._stops},
            measures={self._titles[key]: arrays for key, arrays in self._measures.items()},
            theta=theta,
            failures=sorted(self.failures, key=lambda f: (names.index(f.policy), f.repeat)),
            settings={**settings, **builds},
        )


def _kept_rounds(points: int | Iterable[int], horizon: int) -> NDArray[np.int64]:
    if isinstance(points, numbers.Number | str) or not isinstance(points, Iterable):
        count = min(as_count("points", points, _core.MAX_HORIZON), horizon)
        return np.arange(1, count + 1, dtype=np.int64) * horizon // count
    chosen = [as_count("each round in points", round, horizon) for round in points]
    return np.unique(np.array([*chosen, horizon], dtype=np.int64))


def _check_executor(executor: object, n_jobs: int) -> None:
    if executor is None:
        return
    if not isinstance(executor, Executor):
        hint = "; pass its get_executor()" if hasattr(executor, "get_executor") else ""
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, got a {type(executor).__name__}{hint}"
        )
    if n_jobs != 1:
        raise ValueError("give n_jobs or executor, not both: an executor has its own workers")


def _named(policies: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    if isinstance(policies, str) or not isinstance(policies, Iterable):
        raise TypeError(f"policies must be a dict from names to policies, got {policies!r}")
    if isinstance(policies, Mapping):
        pairs = list(policies.items())
    else:
        pairs = [(type(policy).__name__, policy) for policy in policies]
    named: dict[str, Any] = {}
    for name, policy in pairs:
        if not isinstance(name, str):
            raise TypeError(f"a policy's name must be a string, got {name!r}")
        if name in named:
            raise ValueError(f"two policies are called {name!r}: name them in a dict")
        named[str(name)] = policy
    if not named:
        raise ValueError("policies is empty: at least one policy is needed")
    return named


def _keyed(measures: Mapping[str, Measure] | None, by_code: bool) -> dict[str, tuple[str, Measure]]:
    """With `by_code` a key covers the function too, so a stored value is never another's."""
    if not isinstance(measures, Mapping | None):
        raise TypeError(f"measures must be a dict from names to functions, got {measures!r}")
    keyed = {}
    for name, measure in (measures or {}).items():
        if not isinstance(name, str) or not callable(measure):
            raise TypeError(f"a measure needs a name and a function, got {name!r}: {measure!r}")
        if name in COLUMNS:
            raise ValueError(f"a study already has a column {name!r}: rename that measure")
        key = f"{name} {Digest().with_helpers(measure)}" if by_code else name
        keyed[key] = str(name), measure
    return keyed


def _checked_copies(policies: dict[str, Any], stage: Stage, horizon: int) -> dict[str, Any]:
    """Copies, so that all runs start from one state even if the caller's policy is in live use."""
    any_seed = np.random.SeedSequence(0)
    copies = {}
    for name, policy in policies.items():
        try:
            Match(policy, stage, horizon, Streams(any_seed))  # refuses one that cannot play
            if stage._arm_space is not None and not runs_python(policy):
                copy.deepcopy(policy).select_from(stage._arm_space)  # not every rule can
            copies[name] = reseeded_copy(policy, any_seed)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"policy {name!r}: {error}") from error
    return copies


def _window(stage: Stage) -> int:
    return max(_LEAST_SUBMITTED, min(_MOST_SUBMITTED, _SUBMITTED_BYTES // max(1, stage._bytes)))


def _warn_if_outside(policies: dict[str, Any], blocks: Iterable[FloatArray]) -> None:
    outside = {name for rows in blocks for name in policies if is_outside(policies[name], rows)}
    names = [repr(name) for name in policies if name in outside]
    if names:
        warnings.warn(
            f"the bandit's theta is outside the space of {', '.join(names)}, so the guarantee does "
            "not hold",
            GuaranteeWarning,
            stacklevel=3,
        )


def _warn_of_failures(study: Study) -> None:
    failures = study.failures
    if not failures:
        return
    lines = [f"{len(failures)} of {len(study.names) * study.repeats} runs failed:"]
    lines += [f"  {failure}" for failure in failures[:_FAILURES_SHOWN]]
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"  and {len(failures) - _FAILURES_SHOWN} more, listed in Study.failures")
    warnings.warn("\n".join(lines), FailedRunWarning, stacklevel=3)
