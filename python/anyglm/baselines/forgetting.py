"""Rivals for a world that changes, which show any policy the latest rows alone."""

import copy
import zlib
from abc import abstractmethod
from typing import Any

from numpy.typing import ArrayLike

from anyglm import _core
from anyglm._base.adapter import check_plays, native_of
from anyglm._base.arguments import as_count
from anyglm._base.column_order import column_order_of
from anyglm._base.copies import copier
from anyglm.policies.per_action import update_by_action
from anyglm.policies.policy import Policy


class Forgetting(Policy[_core.Window]):
    """Plays copies of a policy, each of which knows what it knew at first, and the latest rows."""

    def _start(self, policy: Any, **settings: Any) -> None:
        check_plays(policy)
        pattern = copy.deepcopy(policy)
        if hasattr(pattern, "reseed"):
            pattern.reseed(0)
        self._configure(policy=pattern, **settings)
        # The policy's state holds its random stream, so its seed decides this one's.
        state = native_of(policy).state().values()
        self.reseed(zlib.crc32(b"".join(values.tobytes() for values in state)))

    @abstractmethod
    def _sizes(self) -> tuple[int, int]:
        """How many rows are kept, and how many are dropped at a time."""

    def _build(self) -> _core.Window:
        pattern = self._settings["policy"]
        self._column_order = copy.deepcopy(column_order_of(pattern))
        new_copy = copier(pattern)

        def made() -> tuple[Any, _core.Policy]:
            player = new_copy()
            return player, native_of(player)

        return _core.Window(made, *self._sizes())

    def _count_setting(self, name: str) -> int:
        return as_count(name, self._settings[name], _core.MAX_HORIZON)

    @property
    def actions(self) -> int | None:  # type: ignore[override]
        """The policy's number of actions, if it has a model for each."""
        return self._native.actions() or None

    def current(self) -> Any:
        """A new copy of the policy that has learned the rows now held, to look at or to keep."""
        player = copy.deepcopy(self._settings["policy"])
        column_order_of(player).restore(self._column_order.names)
        self._native.teach(native_of(player))
        return player

    def _update_actions(
        self, x: Any, r: ArrayLike, exposure: ArrayLike | None, action: Any
    ) -> None:
        if self.actions is None:
            super()._update_actions(x, r, exposure, action)
        update_by_action(self, self._native.update_actions, x, r, exposure, action)


class SlidingWindow(Forgetting):
    """Plays a policy that knows only the latest rows.

    A policy cannot unlearn a row, so every `step` rows a new copy learns the last `window`. It
    therefore knows from `window` to ``window + step - 1`` rows.

    Args:
        policy: any object with `select` and `update`. It is copied, with what it has learned.
        window: the number of rows.
        step: by default a tenth of the window, so that each row is learned 11 times.

    >>> import anyglm as ag
    >>> policy = ag.baselines.SlidingWindow(ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 4.0)), 100)
    >>> policy.update([[1.0]] * 1103, [1] * 1000 + [0] * 103)
    >>> policy.select([[1.0], [-1.0]]), policy.current().confidence_set.n
    (1, 103)
    """

    def __init__(self, policy: Any, window: int, *, step: int | None = None) -> None:
        window = as_count("window", window, _core.MAX_HORIZON)
        step = max(1, window // 10) if step is None else as_count("step", step, _core.MAX_HORIZON)
        self._start(policy, window=window, step=step)

    def _sizes(self) -> tuple[int, int]:
        return self._count_setting("window"), self._count_setting("step")


class Restarting(Forgetting):
    """Plays a policy that starts again after every `period` rows.

    Args:
        policy: any object with `select` and `update`. It is copied, with what it has learned.
        period: the number of rows.

    >>> import anyglm as ag
    >>> policy = ag.baselines.Restarting(ag.OFUMix(ag.Bernoulli(), ag.Ball(1, 4.0)), 100)
    >>> policy.update([[1.0]] * 230, [1] * 200 + [0] * 30)
    >>> policy.select([[1.0], [-1.0]]), policy.current().confidence_set.n
    (1, 30)
    """

    def __init__(self, policy: Any, period: int) -> None:
        self._start(policy, period=as_count("period", period, _core.MAX_HORIZON))

    def _sizes(self) -> tuple[int, int]:
        return 0, self._count_setting("period")
