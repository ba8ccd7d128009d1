"""The states of the policies in release 0.1."""

import numpy as np

from anyglm.policies.optimistic import Optimistic
from anyglm.policies.search import BestArmSearch
from anyglm.policies.sieved import Sieved
from anyglm.storage.upgrade import State, as_released


@as_released(Optimistic, Sieved)
def _with_the_flag_alone(state: State) -> State:
    """Whether the warning of an empty set had been given was always written, and no fit."""
    return state | {"learned": {"warned": state["learned"].get("warned", np.zeros(1))}}


@as_released(BestArmSearch)
def _without_the_fit(state: State) -> State:
    return state | {"learned": {name: state["learned"][name] for name in ("stopped", "stopped_at")}}
