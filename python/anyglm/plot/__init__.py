"""Pictures of studies and sets. Each function draws on matplotlib axes and returns them.

Drawing needs the `plot` extra.
"""

from anyglm.plot.bands import band
from anyglm.plot.curves import regret
from anyglm.plot.intervals import interval, interval_path
from anyglm.plot.sets import confidence_sets
from anyglm.plot.styles import style

__all__ = ["band", "confidence_sets", "interval", "interval_path", "regret", "style"]
