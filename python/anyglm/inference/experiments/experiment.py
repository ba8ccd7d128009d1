"""Named columns and blocks, over the core's betting bound for two groups."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np

from anyglm import _core
from anyglm._base.arguments import FloatArray, as_bounds, as_float, expect
from anyglm._base.extras import require
from anyglm._base.interrupts import uninterrupted
from anyglm._base.locks import new_lock
from anyglm._base.messages import quote, quote_all
from anyglm._base.text import counted
from anyglm.inference import wording
from anyglm.inference.columns import Columns, Table
from anyglm.inference.doubts import Doubt, Judge, doubt, kinds, texts, verdict
from anyglm.inference.effect import Effect, judged_effect
from anyglm.inference.experiments.blocks import Label, read_blocks
from anyglm.inference.experiments.results import ExperimentSummary
from anyglm.inference.experiments.rows import read_covariates, read_responses
from anyglm.inference.levels import Level, checked_levels, positions
from anyglm.plot.blocks import draw_blocks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Scale: TypeAlias = Literal["difference", "lift"]

_COLUMNS_OF_LOOK = {"difference": slice(1, 5), "lift": slice(5, 9)}  # after the count of units
_ONE_RESPONSE = (
    "If a row is one user's many trials, give one response for each user, or use cluster= in an "
    "AnytimeGLM. If rows are days or segments, name that column as the block or as a covariate."
)
_NAME_BLOCKS = "Name a column of periods, such as the day, as the block."


class Experiment:
    """Randomised arms against a control, with intervals that hold at every look. It has no model.

    The data come in blocks, such as days. Within a block, units must be assigned at random, in
    numbers that do not depend on that block's responses. Between blocks the baseline may drift
    and the allocation may adapt. With probability `1 - delta` no treatment's difference ever
    leaves its interval; the same holds for the lifts, if each is the same in every block.

    Args:
        response: The column of responses.
        arm: The column that names each row's arm.
        control: The arm that the others are compared with.
        arms: All the arms, the control among them. The treatments share `delta`.
        delta: The chance of ever being wrong.
        bounds: The least and the most that one unit's response can be, chosen in advance.
        covariates: Columns that were known before assignment. Predictions from them, fitted to
            earlier blocks, narrow the difference.
        levels: The levels of each categorical covariate.
        split: Each arm's planned share of the units, if it is fixed. There is then no verdict
            while the counts depart from it, as they do when one arm's units get lost.
        dismiss: The names of doubts that you have ruled out, such as "running totals".

    >>> import anyglm as ag
    >>> test = ag.Experiment("clicks", arm="variant", control="A", arms=["A", "B"])
    >>> today = {"variant": ["A", "B"], "clicks": [300, 450], "views": [10_000, 10_000]}
    >>> lift = test.update(today, trials="views").lift("B")
    >>> round(lift.estimate, 2), lift.significant
    (0.5, True)
    """

    def __init__(
        self,
        response: str,
        *,
        arm: str,
        control: Level,
        arms: Iterable[Level],
        delta: float = 0.05,
        bounds: tuple[float, float] = (0, 1),
        covariates: Iterable[str] | None = None,
        levels: Mapping[str, Iterable[Level]] | None = None,
        split: Mapping[Level, float] | None = None,
        dismiss: Iterable[str] = (),
    ) -> None:
        if isinstance(covariates, str):
            raise TypeError(f"covariates takes a list of columns, such as [{covariates!r}]")
        self._response, self._arm = response, arm
        self._covariates = [] if covariates is None else list(covariates)
        _check_roles([response, arm, *self._covariates])
        self._arms = _control_first(arm, arms, control)
        self._levels = {name: checked_levels(name, each) for name, each in (levels or {}).items()}
        if unused := [name for name in self._levels if name not in self._covariates]:
            raise ValueError(f"levels names {quote(unused[0])}, which is not among the covariates")
        self._delta, self._bounds = as_float("delta", delta), as_bounds(bounds)
        self._split = [] if split is None else _planned_shares(split, self._arms)
        self._native = _core.Experiment(
            len(self._arms),
            [len(self._levels.get(name, ())) for name in self._covariates],
            *self._bounds,
            self._delta,
            np.array(self._split) / sum(self._split),
        )
        self._judge = Judge(dismiss)
        self._grouped = False  # whether some row has held several units
        self._labels: list[Label | None] = []
        self._seen: set[str] = set()
        self._lock = new_lock(self)

    @property
    def arms(self) -> list[Level]:
        """The arms, the control first."""
        return list(self._arms)

    @property
    def control(self) -> Level:
        """The arm that the others are compared with."""
        return self._arms[0]

    @property
    def delta(self) -> float:
        """The chance of ever being wrong."""
        return self._delta

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that one unit's response can be."""
        return self._bounds

    @property
    def n(self) -> int:
        """The units so far, including those that wait for another arm."""
        return int(self._native.tallies()[:, 0].sum())

    @property
    def blocks(self) -> list[Label]:
        """The blocks so far. One that came without a label has its number, from 1."""
        with self._lock:
            labels = list(self._labels)
        return [number if label is None else label for number, label in enumerate(labels, 1)]

    def update(
        self, frame: Table, *, trials: str | None = None, block: str | None = None
    ) -> Experiment:
        """Add whole new blocks, never running totals, and return the experiment.

        A fault adds none of them. If a block lacks the control or a treatment, its units wait for
        that arm, so rows may also come one at a time.

        Args:
            frame: A DataFrame or a dict of columns, with a row for each unit or group of units.
            trials: The column that counts each row's units; the response is then their total.
            block: The column of block labels. Numbers and dates are taken in rising order, and
                other labels as they first appear. A label that was seen before is refused.
                Without it, the call is one block.
        """
        weights = [name for name in (trials, block) if name is not None]
        _check_roles([self._response, self._arm, *weights])
        columns = Columns(frame)
        arms = columns.codes(self._arm, self._arms).astype(np.float64)
        totals, units = read_responses(columns, self._response, trials, self._bounds)
        covariates = read_covariates(columns, self._covariates, self._levels)
        labels: list[Label | None] = [None] * bool(len(columns))
        block_of_row = np.zeros(len(columns), dtype=np.intp)
        if block is not None:
            labels[:], block_of_row = read_blocks(columns, block)
        order = np.argsort(block_of_row, kind="stable")
        ends = np.bincount(block_of_row).cumsum().tolist()
        grouped = bool((units > 1).any())
        rows = arms[order], totals[order], units[order], covariates[order], grouped
        with self._lock:
            seen = [label is not None and str(label) in self._seen for label in labels]
            columns.refuse(
                np.array(seen, dtype=bool)[block_of_row],
                lambda row: (
                    f"block {quote(labels[block_of_row[row]])} was added before, and would count "
                    "twice; give each block once, when it is complete"
                ),
            )
            with uninterrupted() as change:
                change.first(self._native.update, *rows, ends, block is not None)
                self._grouped |= grouped
                self._remember(labels)
        return self

    def difference(self, arm: Level) -> Effect:
        """The arm's mean less the control's.

        If that varies, it is the average over blocks, each weighted by n_A n_B / (n_A + n_B).
        """
        return self._effect(arm, "difference")

    def lift(self, arm: Level) -> Effect:
        """The arm's mean over the control's, less 1. It assumes one ratio for all blocks."""
        return self._effect(arm, "lift")

    def path(self, arm: Level, effect: Scale = "difference") -> pd.DataFrame:
        """The "difference" or the "lift" as it stood after each block.

        The columns are `block`, `n` (units of the arm and the control so far), `estimate`, `lower`,
        `upper` and `p_value`. The doubts about the latest are in `attrs["doubts"]`.
        """
        fields = self._columns_of(effect)
        with self._lock:
            looks, blocks = self._native.looks(self._position(arm), 1), self.blocks
            doubts = self._effect(arm, effect).doubts
        table: pd.DataFrame = require("pandas", "data").DataFrame(
            {"block": blocks, "n": [int(units) for units in looks[:, 0]]}
            | dict(zip(Effect._fields, looks[:, fields].T, strict=False))
        )
        table.attrs["doubts"] = doubts
        return table

    def plot(
        self, arm: Level | None = None, effect: Scale = "difference", ax: Axes | None = None
    ) -> Axes:
        """Draw `path` against the blocks, for one treatment or all. It needs the `plot` extra."""
        with self._lock:
            arms = self._arms[1:] if arm is None else [arm]
            paths = {str(each): self.path(each, effect) for each in arms}
        name = f"{effect} of {self._response} against {self.control}"
        return draw_blocks(paths, name, ax, percent=effect == "lift")

    def summary(self) -> ExperimentSummary:
        """Every arm's mean, difference and lift, as a table to print or to show in a notebook."""
        with self._lock:
            units, totals = self._native.tallies().T
            looks = np.array([self._latest(arm) for arm in self._arms[1:]])
            effects, doubts = self._judged(self._arms[1:], "difference")
            blocks, notes = self._native.blocks(), self._notes(effects, doubts)
        looks = np.vstack([np.full(looks.shape[1], np.nan), looks])
        with np.errstate(invalid="ignore"):
            columns = {"units": units, "mean": totals / units}
        for effect, fields in _COLUMNS_OF_LOOK.items():
            names = effect, f"{effect}_lower", f"{effect}_upper"
            columns |= zip(names, looks[:, fields].T, strict=False)
        pandas = require("pandas", "data")
        table = pandas.DataFrame(columns, index=pandas.Index(self._arms, name="arm")).assign(
            p_value=[np.nan, *(each.p_value for each in effects)],
            significant=[False, *(each.significant for each in effects)],
        )
        heading = (
            f"{self._response} by {self._arm}: {counted(int(units.sum()), 'unit')} in "
            + counted(blocks, "block"),
            f"{wording.confidence(self._delta)} anytime intervals against {self.control}"
            + ", for all arms at once" * (len(self._arms) > 2),
        )
        return ExperimentSummary(heading, table, notes, kinds(doubts), texts(doubts))

    def __repr__(self) -> str:
        return (
            f"<Experiment {self._response!r} by {self._arm!r}, arms={self._arms!r}, "
            f"blocks={self._native.blocks()}, n={self.n}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {
                "settings": {
                    "response": self._response,
                    "arm": self._arm,
                    "control": self.control,
                    "arms": self.arms,
                    "delta": self._delta,
                    "bounds": self._bounds,
                    "covariates": list(self._covariates),
                    "levels": dict(self._levels),
                    "split": list(zip(self._arms, self._split, strict=False)) or None,
                    "dismiss": list(self._judge.dismissed),
                },
                "labels": list(self._labels),
                "grouped": self._grouped,
                "learned": self._native.state(),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Experiment.__init__(self, **state["settings"])
        self._native.restore(state["learned"])
        self._grouped = bool(state["grouped"])
        self._remember(list(state["labels"]))
        if len(self._labels) != self._native.blocks():
            raise ValueError("the saved labels and blocks of this Experiment do not agree")

    def _remember(self, labels: list[Label | None]) -> None:
        self._labels += labels
        self._seen.update(str(label) for label in labels if label is not None)

    def _position(self, arm: Level) -> int:
        (position,) = positions([arm], self._arms)
        if position < 1:
            cause = "is the control" if position == 0 else "is no arm"
            raise ValueError(
                f"{quote(arm)} {cause}; the treatments are {quote_all(self._arms[1:])}"
            )
        return position

    def _latest(self, arm: Level) -> FloatArray:
        with self._lock:
            look: FloatArray = self._native.looks(self._position(arm), self._native.blocks())[0]
        return look

    def _columns_of(self, effect: Scale) -> slice:
        if effect not in get_args(Scale):
            raise ValueError(f"effect must be 'difference' or 'lift', got {effect!r}")
        if effect == "lift" and self._bounds[0] < 0:
            raise ValueError(
                f"a lift needs responses that cannot be negative, but bounds is {self._bounds}; "
                "use the difference"
            )
        return _COLUMNS_OF_LOOK[effect]

    def _effect(self, arm: Level, effect: Scale) -> Effect:
        with self._lock:
            return self._judged([arm], effect)[0][0]

    def _judged(self, arms: list[Level], effect: Scale) -> tuple[list[Effect], list[Doubt]]:
        """Each arm's effect, and all the doubts that stand against any."""
        effects, standing = [], []
        for arm in arms:
            estimate, lower, upper, p_value = self._latest(arm)[self._columns_of(effect)].tolist()
            doubts = self._judge.weigh(self._doubts(arm), lower > 0 or upper < 0)
            effects.append(judged_effect(estimate, lower, upper, p_value, doubts))
            standing += doubts
        return effects, standing

    def _doubts(self, arm: Level) -> list[Doubt]:
        ratio, varied, few, rates, repeats, shift, uneven = self._native.signs(self._position(arm))
        found = doubt("rate", rates) + doubt("running totals", repeats)
        found += doubt("changing split", shift, remedy=_NAME_BLOCKS)
        if all(each.faint for each in found):  # those also make rows vary too much
            limit = "independent units can"
            found += doubt("overdispersion", varied, ratio=ratio, limit=limit, remedy=_ONE_RESPONSE)
        found += doubt("unchecked variance", few, assumption="the independence of a row's trials")
        counts = " against ".join(f"{units:,.0f}" for units in self._native.tallies()[:12, 0])
        return found + doubt("split mismatch", uneven, counts=counts)

    def _notes(self, effects: list[Effect], doubts: list[Doubt]) -> tuple[str, ...]:
        control, pairs = self.control, list(zip(self._arms[1:], effects, strict=True))
        notes = [
            verdict((), f"{arm} is {'above' if each.lower > 0 else 'below'} {control}")
            for arm, each in pairs
            if each.significant
        ]
        notes += [verdict(kinds(doubts), None), *texts(doubts)] if doubts or not notes else []
        units, totals = self._native.tallies().T
        for position, (arm, each) in enumerate(pairs, 1):
            waiting, left_out = self._native.unused(position)
            if waiting:
                notes.append(
                    f"For {arm} against {control}, the latest {counted(int(waiting), 'unit')} "
                    "will count once the other arm has some."
                )
            if left_out:
                notes.append(
                    f"{arm} is compared without {counted(int(left_out), 'unit')} from periods that "
                    f"lacked it or {control}."
                )
            with np.errstate(invalid="ignore"):
                pooled = totals[position] / units[position] - totals[0] / units[0]
            least = (each.upper - each.lower) / (20 if pooled * each.estimate < 0 else 4)
            if abs(pooled - each.estimate) > least:
                notes.append(
                    f"The means of {arm} and {control} differ by {wording.number(pooled)}, but "
                    "they pool all blocks, whose split and baseline may differ. The difference "
                    "compares the arms within each block"
                    + ", and corrects for the covariates" * bool(self._covariates)
                    + ", so rely on it."
                )
        if self._covariates and self._native.blocks() < 2:
            notes.append("The covariates help only from the second block on.")
        if self._grouped and (numbers := [x for x in self._covariates if x not in self._levels]):
            notes.append(
                f"Rows of several units are not adjusted for {quote_all(numbers)}, since a number "
                "may be a mean over them. Declare levels for a covariate that they all share."
            )
        return tuple(notes)


def _planned_shares(split: Mapping[Level, float], arms: list[Level]) -> list[float]:
    """In the order of the arms. They may be fractions, percentages or ratios."""
    try:
        given = dict(split)
    except (TypeError, ValueError):
        raise TypeError(
            "split must map each arm to its share, as in {'A': 0.5, 'B': 0.5}"
        ) from None
    order = positions(given, arms)
    if sorted(order) != list(range(len(arms))):
        raise ValueError(
            f"split names {quote_all(list(given))}, but the arms are {quote_all(arms)}"
        )
    shares = [
        as_float("split", share) for _, share in sorted(zip(order, given.values(), strict=True))
    ]
    if not all(0 < share < np.inf for share in shares):
        raise ValueError(f"split must give every arm a positive share, got {quote_all(shares)}")
    if max(shares) < 1 and abs(sum(shares) - 1) > 0.02:
        raise ValueError(f"the shares of split sum to {sum(shares):g}; fractions must sum to 1")
    return shares


def _check_roles(names: list[str]) -> None:
    for position, name in enumerate(names):
        expect("a column", name, str, "named by a string")
        if name in names[:position]:
            raise ValueError(f"column {quote(name)} is named twice; each can have one role")


def _control_first(column: str, arms: Iterable[Level], control: Level) -> list[Level]:
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        raise TypeError(f"arms must be a list of all the arms, got {arms!r}")
    declared = checked_levels(column, sorted(arms, key=str) if isinstance(arms, set) else arms)
    (first,) = positions([control], declared)
    if first < 0:
        raise ValueError(
            f"the control {quote(control)} is not among the arms {quote_all(declared)}"
        )
    return [declared.pop(first), *declared]
