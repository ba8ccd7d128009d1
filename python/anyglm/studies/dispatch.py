"""Runs trials in this thread, on threads of our own, or on the caller's executor."""

import os
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from typing import TypeAlias

from anyglm._base.arguments import as_count
from anyglm.studies.trial import Failure, Outcome, StopSignal, Trial, run_trial

Receiver: TypeAlias = Callable[[Trial, Outcome | Failure], None]

_MOST_THREADS = 4096
_WAKE_SECONDS = 0.1  # an untimed wait does not hear Ctrl-C on every platform


def thread_count(n_jobs: int) -> int:
    """-1 is one thread for each core that this process may use."""
    count = as_count("n_jobs", n_jobs, _MOST_THREADS, least=-1)
    if count == 0:
        raise ValueError("n_jobs must be a number of threads, or -1 for every core; got 0")
    if count > 0:
        return count
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_on_threads(
    trials: Iterable[Trial], receive: Receiver, stop: StopSignal, threads: int
) -> None:
    if threads == 1:
        for trial in trials:
            receive(trial, run_trial(trial))
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="anyglm")
    try:
        run_on_executor(trials, receive, stop, pool, window=8 * threads)
    except BaseException:
        pool.shutdown(wait=False)  # a policy's Python code may be slow to return
        raise
    pool.shutdown()


def run_on_executor(
    trials: Iterable[Trial], receive: Receiver, stop: StopSignal, executor: Executor, window: int
) -> None:
    """Keep at most `window` trials submitted. `receive` is called in this thread."""
    submitted: dict[Future[Outcome | Failure], Trial] = {}
    finished: queue.SimpleQueue[Future[Outcome | Failure]] = queue.SimpleQueue()

    def submit(trial: Trial) -> None:
        try:
            future = executor.submit(run_trial, trial)
        except Exception as error:
            if isinstance(error, RuntimeError) and not isinstance(error, BrokenExecutor):
                raise  # it has been shut down
            future = Future()
            future.set_exception(error)
        submitted[future] = trial
        future.add_done_callback(finished.put)

    def collect(future: Future[Outcome | Failure]) -> None:
        trial = submitted.pop(future)
        try:
            result = future.result()
        except Exception as error:  # a dead worker, or a policy it cannot get
            result = trial.failure(error)
        receive(trial, result)

    try:
        for trial in trials:
            submit(trial)
            while len(submitted) >= window or not finished.empty():
                collect(_next(finished))
        while submitted:
            collect(_next(finished))
    except BaseException:
        stop.set(other_processes=not isinstance(executor, ThreadPoolExecutor))
        for future in submitted:
            future.cancel()
        raise


def _next(
    finished: "queue.SimpleQueue[Future[Outcome | Failure]]",
) -> Future[Outcome | Failure]:
    while True:
        try:
            return finished.get(timeout=_WAKE_SECONDS)
        except queue.Empty:
            continue
