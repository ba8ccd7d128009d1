"""Older states of the rivals and the studies."""

from anyglm.baselines import ECOLog
from anyglm.storage.upgrade import State, as_released, on_load
from anyglm.studies import StudySummary


@on_load(ECOLog)
def _with_preset(state: State) -> State:
    return state | {
        "settings": state["settings"] | {"preset": state["settings"].get("preset", "theory")}
    }


@as_released(ECOLog)
def _without_default_preset(state: State) -> State:
    settings = state["settings"].items()
    return state | {"settings": {k: v for k, v in settings if (k, v) != ("preset", "theory")}}


@on_load(StudySummary)
def _with_later_columns(state: State) -> State:
    return {"median_stop": {}, "measures": {}} | state
