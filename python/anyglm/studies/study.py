"""The results of `compare`."""

import copy
import csv
import io
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from anyglm._base.arguments import FloatArray
from anyglm._base.atomic import export_file
from anyglm._base.extras import require
from anyglm._base.seed_record import seed_from_record
from anyglm._base.text import counted, spreadsheet_text
from anyglm.studies.summary import PolicySummary, StudySummary
from anyglm.studies.trial import Failure

if TYPE_CHECKING:
    import pandas as pd

PER_RUN = ("covered", "first_miss", "seconds")
# The columns of a study's tables, whose names a measure may not take.
COLUMNS = {"policy", "repeat", "stopped_at", *PER_RUN, *(f.name for f in fields(PolicySummary))}


class Study:
    """Every policy's runs on one bandit, as `compare` returns them. It prints as its summary.

    Each dict is keyed by the policies' names. A failed run is NaN in all of them.

    Attributes:
        rounds: the rounds at which regret was kept, counted from 1; the last is the horizon.
        regret: cumulative regret, shape (repeats, len(rounds)).
        covered: 1 if the policy's set held theta in every round, 0 if not, and NaN if it has no
            set; shape (repeats,).
        first_miss: each run's `Run.first_miss`, with NaN for None; shape (repeats,).
        seconds: each run's processor time, shape (repeats,).
        stopped_at: only for each `BestArmSearch`, the rows that it had seen when it found its
            winner, and infinity if it found none; shape (repeats,).
        measures: the numbers that `compare`'s measures gave, as ``measures[measure][policy]``;
            shape (repeats,).
        theta: each repeat's true parameter in its first round, shape (repeats, d); NaN if the
            environment has none.
        failures: a `Failure` for each run that raised.
        settings: what produced the study, as plain data: "policies", "bandit", "horizon",
            "repeats", "seed", and the "version" and "kernel" of the workers. If the workers
            differed in these, all are named.

    >>> import anyglm as ag
    >>> bandit = ag.Bandit(ag.Bernoulli(), [3.0, 4.0], ag.RandomArms(10))
    >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> study = ag.compare({"ours": policy}, bandit, horizon=100, repeats=3, seed=0, points=4)
    >>> study.rounds.tolist(), study.regret["ours"].shape, study.settings["horizon"]
    ([25, 50, 75, 100], (3, 4), 100)
    """

    def __init__(
        self,
        *,
        rounds: NDArray[np.int64],
        regret: dict[str, FloatArray],
        covered: dict[str, FloatArray],
        first_miss: dict[str, FloatArray],
        seconds: dict[str, FloatArray],
        theta: FloatArray,
        failures: list[Failure],
        settings: dict[str, Any],
        stopped_at: dict[str, FloatArray] | None = None,
        measures: dict[str, dict[str, FloatArray]] | None = None,
    ) -> None:
        self.rounds = rounds
        self.regret = regret
        self.covered = covered
        self.first_miss = first_miss
        self.seconds = seconds
        self.stopped_at = stopped_at or {}
        self.measures = measures or {}
        self.theta = theta
        self.failures = failures
        self.settings = settings
        self._check_shapes()

    @property
    def names(self) -> list[str]:
        """The policies' names, in the order given."""
        return list(self.regret)

    @property
    def horizon(self) -> int:
        """The number of rounds in each run."""
        return int(self.rounds[-1])

    @property
    def repeats(self) -> int:
        """The number of runs of each policy."""
        return len(self.theta)

    @property
    def seed(self) -> np.random.SeedSequence:
        """The seed, even if none was given: `simulate` plays any run again from it."""
        return seed_from_record(self.settings["seed"])

    def summary(self) -> StudySummary:
        """Final regret, the paired difference from the best policy, coverage and time per round."""
        return StudySummary(
            {name: curves[:, -1] for name, curves in self.regret.items()},
            self.covered,
            {name: seconds / self.horizon for name, seconds in self.seconds.items()},
            self.stopped_at,
            self.measures,
        )

    def to_frame(self, per: Literal["round", "run"] = "round") -> "pd.DataFrame":
        """A tidy DataFrame.

        With ``per="round"`` the columns are policy, repeat, round and regret. With ``per="run"``
        they are policy, repeat, the final regret, covered, first_miss and seconds;
        stopped_at if some policy is a search; and each measure.
        """
        pandas = require("pandas", "data")
        blocks = [self._columns(name, slice(None), per) for name in self.names]
        codes = np.repeat(np.arange(len(blocks)), len(blocks[0]["repeat"]))
        frame: pd.DataFrame = pandas.DataFrame(
            {
                "policy": pandas.Categorical.from_codes(codes, self.names),
                **{key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]},
            }
        )
        return frame

    def to_csv(self, path: str | os.PathLike[str], per: Literal["round", "run"] = "round") -> None:
        """Write the table of `to_frame` with every digit, and NaN as an empty cell.

        It needs no pandas. A name that a spreadsheet would take for a formula gets a leading
        apostrophe. If the write fails, an earlier file at `path` stays whole.
        """
        header = ["policy", *map(spreadsheet_text, self._columns(self.names[0], slice(0), per))]

        def pieces() -> Iterator[bytes]:
            yield _csv_lines([header])
            for name in self.names:
                label = spreadsheet_text(name)
                for repeat in range(self.repeats):
                    columns = self._columns(name, slice(repeat, repeat + 1), per).values()
                    rows = zip(*(column.tolist() for column in columns), strict=True)
                    yield _csv_lines(
                        [label, *("" if math.isnan(v) else v for v in r)] for r in rows
                    )

        export_file(path, pieces())

    def _columns(self, name: str, runs: slice, per: str) -> dict[str, NDArray[Any]]:
        repeats, regret = np.arange(*runs.indices(self.repeats)), self.regret[name][runs]
        if per == "round":
            return {
                "repeat": np.repeat(repeats, len(self.rounds)),
                "round": np.tile(self.rounds, len(repeats)),
                "regret": regret.ravel(),
            }
        if per == "run":
            facts = {key: getattr(self, key)[name][runs] for key in PER_RUN}
            if self.stopped_at:
                facts["stopped_at"] = self.stopped_at.get(name, np.full(self.repeats, np.nan))[runs]
            facts |= {title: arrays[name][runs] for title, arrays in self.measures.items()}
            return {"repeat": repeats, "regret": regret[:, -1], **facts}
        raise ValueError(f"per must be 'round' or 'run', got {per!r}")

    def _check_shapes(self) -> None:
        def has_shape(array: object, *shape: int) -> bool:
            return isinstance(array, np.ndarray) and array.shape == shape and array.size > 0

        points = np.size(self.rounds)
        if not (has_shape(self.rounds, points) and np.ndim(self.theta) == 2 and self.regret):
            raise ValueError("a study needs its rounds, its parameters and at least one policy")
        own = [(key, getattr(self, key)) for key in ("regret", *PER_RUN)]
        for key, arrays in [*own, *self.measures.items()]:
            shape = (self.repeats, points) if key == "regret" else (self.repeats,)
            if list(arrays) != self.names or not all(has_shape(a, *shape) for a in arrays.values()):
                raise ValueError(f"a study's {key} must have shape {shape} for each policy")
        for name, stops in self.stopped_at.items():
            if name not in self.regret or not has_shape(stops, self.repeats):
                raise ValueError(f"a study's stopped_at must have shape ({self.repeats},)")

    def __getstate__(self) -> dict[str, Any]:
        return {
            "rounds": self.rounds,
            **{key: dict(getattr(self, key)) for key in ("regret", *PER_RUN)},
            **({"stopped_at": dict(self.stopped_at)} if self.stopped_at else {}),
            **({"measures": copy.deepcopy(self.measures)} if self.measures else {}),
            "theta": self.theta,
            "failures": [asdict(failure) for failure in self.failures],
            "settings": copy.deepcopy(self.settings),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        failures = [Failure(**failure) for failure in state["failures"]]
        Study.__init__(self, **{**state, "failures": failures})

    def __repr__(self) -> str:
        return f"{self._caption()}\n{self.summary()}"

    def _repr_html_(self) -> str:
        return f"<p>{self._caption()}</p>{self.summary()._repr_html_()}"

    def _caption(self) -> str:
        return f"{counted(self.repeats, 'repeat')} of {counted(self.horizon, 'round')}"


def _csv_lines(rows: Iterable[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
