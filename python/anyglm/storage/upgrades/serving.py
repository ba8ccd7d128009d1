"""Release 0.1 kept the waiting decisions of a `DelayedFeedback` in one array for each field."""

import numpy as np

from anyglm.serving.delayed import DelayedFeedback
from anyglm.storage.upgrade import State, on_load


@on_load(DelayedFeedback)
def _decisions_in_one_table(state: State) -> State:
    if "learned" in state:
        return state
    times = np.asarray(state["times"], dtype=np.float64)
    zeros = np.zeros(len(times))
    if "tickets" in state:
        serials, marks = np.asarray(state["tickets"], dtype=np.uint64).T
    else:  # they were the last serial numbers, marked with their times
        serials, marks = state["issued"] + np.arange(-len(times), 0), times.view(np.uint64)
    columns = [serials, *np.divmod(marks, np.uint64(2**32)), times, state["exposures"]]
    columns += [state["rewards"], state.get("actions", zeros), zeros]
    names = ("time", "offset", "set_back", "issued", "released", "late_reports", "lost")
    learned = {name: state.get(name, 0.0) for name in names}
    learned |= {"decisions": np.column_stack(columns), "features": state["features"]}
    return state | {
        "count_pending": "count_pending" in state,
        "columns": state.get("columns"),
        "saved_at": learned["time"] - learned["offset"],  # the save came at or after this reading
        "learned": learned,
    }
