"""What an experiment reports."""

import math

from anyglm.inference import wording
from anyglm.inference.report import Report


class ExperimentSummary(Report):
    """What `Experiment.summary` returns. Print it, or let a notebook show it.

    Attributes:
        heading: The lines that describe the experiment.
        table: A DataFrame with a row for each arm, the control first: `units`, `mean`, `difference`
            and `lift` with their `_lower` and `_upper` ends, and the difference's `p_value` and
            `significant`.
        notes: The verdicts, and what was left out.
        doubts, warnings: The names of the signs that the guarantee may not hold for some arm, and
            the cause and remedy of each.

    >>> import anyglm as ag
    >>> test = ag.Experiment("clicks", arm="variant", control="A", arms=["A", "B"])
    >>> day = {"variant": ["A", "B"], "clicks": [300, 450], "views": [10_000, 10_000]}
    >>> test.update(day, trials="views").summary().table["mean"].tolist()
    [0.03, 0.045]
    """

    def _rows(self) -> list[list[str]]:
        rows = [["arm", "units", "mean", "difference", "interval", "lift", "interval", "p-value"]]
        for position, (arm, entry) in enumerate(self.table.to_dict("index").items()):
            cells = [str(arm), f"{entry['units']:,.0f}", wording.number(entry["mean"])]
            for name, show in (("difference", wording.number), ("lift", _percent)):
                lower, upper = entry[f"{name}_lower"], entry[f"{name}_upper"]
                ends = "-" if math.isnan(lower) else f"[{show(lower)}, {show(upper)}]"
                cells += [show(entry[name]), ends]
            cells.append(wording.probability(entry["p_value"]))
            rows.append(cells if position else cells[:3] + [""] * (len(cells) - 3))
        return rows


def _percent(value: float) -> str:
    return f"{value:+,.1%}" if math.isfinite(value) else wording.number(value)
