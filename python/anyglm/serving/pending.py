"""Choices that count the decisions still waiting for their rewards."""

from collections import OrderedDict, deque
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from anyglm import _core
from anyglm._base.arguments import FloatArray
from anyglm.policies.policy import Policy
from anyglm.serving.choices import has_own


@dataclass(slots=True)
class HeldRow:
    time: float
    x: FloatArray
    exposure: float
    reward: float
    action: int | None


class PendingCount:
    """The core's copy of a queue of rows, which catches up with the queue before each choice."""

    def __init__(self, policy: Any) -> None:
        if not (has_own(policy, "select", Policy) and policy._native.has_rule()):
            raise TypeError(
                "count_pending narrows the widths of a confidence set, so it needs an optimistic "
                f"or sieved policy, or a PerAction or Exploring of one; got {policy!r}"
            )
        self.native = _core.PendingChoice(policy._native)
        self._tickets: deque[str] = deque()
        self._is_whole = True  # no catching up was cut short

    def choose(self, rows: OrderedDict[str, HeldRow], arms: FloatArray, count: int) -> list[int]:
        was_whole, self._is_whole = self._is_whole, False
        if was_whole:
            self._catch_up(rows)
        if not was_whole or len(self._tickets) != len(rows):  # a row was taken back
            self.native.clear()
            self._tickets.clear()
            self._catch_up(rows)
        self._is_whole = True
        return self.native.choose(arms, count)

    def _catch_up(self, rows: OrderedDict[str, HeldRow]) -> None:
        tickets = self._tickets
        while tickets and tickets[0] not in rows:
            self.native.release_oldest()
            tickets.popleft()
        newest = tickets[-1] if tickets else None
        for ticket in reversed([*takewhile(lambda each: each != newest, reversed(rows))]):
            row = rows[ticket]
            self.native.hold(row.x, row.exposure, row.action or 0)
            tickets.append(ticket)
