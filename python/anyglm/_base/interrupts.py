"""All or nothing under Ctrl-C, for a change that takes more than one step.

Python raises `KeyboardInterrupt` between any two steps, even just after the core has taken a batch.
Inside ``with uninterrupted():`` a signal's handler waits until the block ends instead. Check the
arguments and take the object's lock first, and keep only the change itself in the block.

Only Python's own handlers wait. One that a library has installed in C is left as it is.
"""

import _signal  # type: ignore[import-not-found]  # `signal` converts to enums, which is slow
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from anyglm import _core

_get_handler = _signal.getsignal
_set_handler = partial(_core.set_python_handler, _signal.signal)

# Ctrl-C, and the signals whose handlers commonly raise to shut down or to time out.
_NAMES = "SIGINT SIGTERM SIGHUP SIGQUIT SIGALRM SIGVTALRM SIGPROF SIGUSR1 SIGUSR2"
_SIGNALS = [int(getattr(signal, name)) for name in _NAMES.split() if hasattr(signal, name)]
# A user's code in a block may never return, so a signal that is repeated this late gets through.
PATIENCE_SECONDS = 1.0


class _Gate:
    """Stands in for the signals' handlers. Only the main thread runs them, or touches this."""

    def __init__(self) -> None:
        self.is_closed = False
        self.handlers: dict[int, Callable[[int, FrameType | None], Any]] = {}
        self.waiting: dict[int, float] = {}  # since when

    def __call__(self, number: int, frame: FrameType | None) -> None:
        now = time.monotonic()
        if not self.is_closed or now - self.waiting.setdefault(number, now) > PATIENCE_SECONDS:
            self.waiting.pop(number, None)
            self.handlers[number](number, frame)

    def deliver(self) -> None:
        if self.waiting:
            number, _ = self.waiting.popitem()
            try:
                self.handlers[number](number, sys._getframe())
            finally:
                self.deliver()


_gate = _Gate()


def _open_in_child() -> None:
    """The thread that would have opened the gate may not exist in a forked process."""
    _gate.is_closed = False
    _gate.waiting.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open_in_child)


class uninterrupted:
    """A block that signals wait for. Blocks may nest, and any thread may enter one.

    >>> earlier = signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
    >>> with uninterrupted():
    ...     signal.raise_signal(signal.SIGINT)
    ...     print("finished")
    finished
    interrupted
    >>> _ = signal.signal(signal.SIGINT, earlier)
    """

    __slots__ = ("_is_outermost",)

    def __enter__(self) -> "uninterrupted":
        self._is_outermost = (
            not _gate.is_closed and threading.get_ident() == threading.main_thread().ident
        )
        if self._is_outermost:
            # An open gate passes signals on, so one that cuts this loop short does no harm.
            for number in _SIGNALS:
                handler = _get_handler(number)
                if callable(handler) and handler is not _gate:
                    _gate.handlers[number] = handler
                    _set_handler(number, _gate)
            _gate.is_closed = True
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_outermost:
            try:
                _gate.is_closed = False
                for number, handler in _gate.handlers.items():
                    if _get_handler(number) is _gate:
                        _set_handler(number, handler)
            finally:
                _gate.deliver()

    def first(self, native_method: Callable[..., Any], *arguments: Any) -> Any:
        """Call a method of the core, which a signal may stop, as the block's first change.

        The core undoes a call that it stops, so the block then has changed nothing. Once the call
        has returned, the rest of the block runs.
        """
        if not self._is_outermost:
            return native_method(*arguments)
        _gate.deliver()
        steps = (
            partial(setattr, _gate, "is_closed", False),
            partial(native_method, *arguments),
            partial(setattr, _gate, "is_closed", True),
        )
        try:
            # `map` runs no bytecode between the steps, and so no handler.
            return list(map(partial.__call__, steps))[1]
        finally:
            _gate.is_closed = True
