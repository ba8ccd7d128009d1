"""Older states of the rivals and the studies."""

from anyglm.storage.upgrade import State, on_load
from anyglm.studies import StudySummary


@on_load(StudySummary)
def _with_later_columns(state: State) -> State:
    return {"median_stop": {}, "measures": {}} | state
