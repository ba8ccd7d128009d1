"""The unit of work of a study: one run, cut down to what the study keeps."""

import atexit
import contextlib
import math
import numbers
import os
import tempfile
import threading
import traceback
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm._base.build_info import build_info
from anyglm._base.streams import Streams
from anyglm._base.text import printable
from anyglm.simulation.match import Match, stopping_time
from anyglm.simulation.run import Run, recorded
from anyglm.simulation.stage import Stage

Measure: TypeAlias = Callable[[Run], float | None]

_BUILD: tuple[str, str] = build_info()["version"], build_info()["kernel"]


class Outcome(NamedTuple):
    """A finished run, with the build that played it."""

    regret: FloatArray
    first_miss: int | None
    covered: bool | None
    seconds: float
    version: str
    kernel: str
    stopped_at: float | None = None
    measures: dict[str, float] | None = None  # under the keys of `Entry.measures`


@dataclass(frozen=True)
class Failure:
    """A run that raised. ``simulate(..., study.seed, repeat=failure.repeat)`` plays it again.

    Attributes:
        policy: the policy's name in the study.
        repeat: the number of the run, from 0.
        error: the exception's type and message.
        traceback: where it was raised, as text.

    >>> print(Failure("mine", 3, "ZeroDivisionError: division by zero", traceback=""))
    'mine', repeat 3: ZeroDivisionError: division by zero
    """

    policy: str
    repeat: int
    error: str
    traceback: str

    def __str__(self) -> str:
        return f"{self.policy!r}, repeat {self.repeat}: {printable(self.error)}"


class StopSignal:
    """Tells runs to stop: through an event in this process, and a file in others on this machine.

    An executor cannot cancel a call that has begun, so the calls must look for themselves.
    """

    def __init__(self, path: str | None = None) -> None:
        self._path = path or os.path.join(tempfile.gettempdir(), f"anyglm-stop-{uuid.uuid4().hex}")
        self._event = threading.Event()
        self._is_remote = path is not None

    def __reduce__(self) -> tuple[Any, ...]:
        return StopSignal, (self._path,)

    def set(self, *, other_processes: bool) -> None:
        self._event.set()
        if other_processes:
            with contextlib.suppress(OSError):
                Path(self._path).touch(exist_ok=False)
                atexit.register(Path(self._path).unlink, missing_ok=True)

    def check(self, _rounds: int = 0) -> None:
        if self._event.is_set() or (self._is_remote and os.path.exists(self._path)):
            raise InterruptedError("the study was stopped")


@dataclass(frozen=True, eq=False)
class Entry:
    """What all the runs of one policy share."""

    name: str
    match: Match
    kept: NDArray[np.int64]  # the rounds whose regret is kept, counted from 0
    stop: StopSignal
    stage: Stage
    streams: Streams
    measures: Mapping[str, tuple[str, Measure]]  # each name and function, under a key of its own


class Trial(NamedTuple):
    """All that a worker needs for one run."""

    entry: Entry
    repeat: int
    theta: FloatArray

    def failure(self, error: BaseException) -> Failure:
        # Text travels between processes; an arbitrary exception may not.
        message = f"{type(error).__name__}: {error}".removesuffix(": ")
        trace = "".join(traceback.format_exception(error))
        return Failure(self.entry.name, self.repeat, message, trace)


def run_trial(trial: Trial) -> Outcome | Failure:
    entry, repeat, theta = trial
    try:
        entry.stop.check()
        play = entry.match.play_once if entry.measures else entry.match.play_one_of_many
        played = play(repeat, theta, entry.stop.check)
        facts = played.first_miss, played.covered, played.seconds
        outcome = Outcome(played.regret[entry.kept], *facts, *_BUILD, stopping_time(played.policy))
        if not entry.measures:
            return outcome
        run = recorded(played, entry.stage, theta.copy(), entry.streams, repeat)
        values = {key: _measured(run, *measure) for key, measure in entry.measures.items()}
        return outcome._replace(measures=values)
    except (Exception, SystemExit) as error:
        return trial.failure(error)


def _measured(run: Run, name: str, measure: Measure) -> float:
    value: Any = measure(run)
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if value is None:
        return math.nan
    if not isinstance(value, numbers.Real):
        raise TypeError(
            f"the measure {name!r} must return one number or None, got a {type(value).__name__}"
        )
    return float(value)
