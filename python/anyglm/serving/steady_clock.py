"""Time that goes on when the clock that it is read from is set back."""

import math
from typing import NamedTuple


class SteadyTime(NamedTuple):
    """The time is the clock's reading plus an offset, and never falls."""

    time: float = -math.inf
    offset: float = 0.0
    set_back: float = 0.0  # the last long step backwards, until the clock has jumped forward again

    def after(self, reading: float, window: float) -> "SteadyTime":
        """The time at a new reading. A step backwards of up to `window` is waited out."""
        time = reading + self.offset
        step = time - self.time
        if step < -window:
            return SteadyTime(self.time, self.time - reading, -step)
        if self.set_back and step > max(window, self.set_back - window):
            # The low readings were the wrong ones. Counting this jump would close every window.
            return SteadyTime(max(self.time, time - self.set_back), self.offset - self.set_back)
        return self if step <= 0 else SteadyTime(time, self.offset, self.set_back)
