"""An interrupt that the system sends after a delay. A thread of Python's would need the GIL."""

import contextlib
import ctypes
import math
import signal
import sys
import time


@contextlib.contextmanager
def default_handler(number=signal.SIGINT):
    earlier = signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(number, earlier)


@contextlib.contextmanager
def interrupt_timer():
    """Yields a function that sets the delay in seconds, or given None stops the timer."""
    on_windows = sys.platform == "win32"
    arm = _WindowsTimer() if on_windows else _set_alarm
    with default_handler(signal.SIGINT if on_windows else signal.SIGALRM):
        try:
            yield arm
        finally:
            arm(None)


def _set_alarm(seconds):
    signal.setitimer(signal.ITIMER_REAL, 0 if seconds is None else seconds + 1e-9)


class _WindowsTimer:
    """Raises SIGINT on a thread of the system's, which is where Windows delivers Ctrl-C too."""

    def __init__(self):
        self.system, self.send = ctypes.windll.kernel32, getattr(ctypes.cdll.ucrtbase, "raise")
        self.timers = []

    def __call__(self, seconds):
        while self.timers:  # -1 waits for a signal that is being sent
            self.system.DeleteTimerQueueTimer(None, self.timers.pop(), ctypes.c_void_p(-1))
        if seconds is None:
            return
        # The delay must be whole milliseconds, so the excess is spent here.
        timer, delay = ctypes.c_void_p(), math.ceil(1000 * seconds)
        start = time.perf_counter() + delay / 1000 - seconds
        self.timers.append(timer)
        assert self.system.CreateTimerQueueTimer(
            ctypes.byref(timer), None, self.send, int(signal.SIGINT), delay, 0, 0
        )
        while time.perf_counter() < start:
            pass
