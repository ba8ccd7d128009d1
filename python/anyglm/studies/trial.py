"""The unit of work of a study: one run, cut down to what the study keeps."""

import atexit
import contextlib
import os
import tempfile
import threading
import traceback
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm._base.build_info import build_info
from anyglm._base.text import printable
from anyglm.simulation.match import Match, stopping_time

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
        run = entry.match.play_one_of_many(repeat, theta, entry.stop.check)
        stop = stopping_time(run.policy)
    except (Exception, SystemExit) as error:
        return trial.failure(error)
    return Outcome(run.regret[entry.kept], run.first_miss, run.covered, run.seconds, *_BUILD, stop)
