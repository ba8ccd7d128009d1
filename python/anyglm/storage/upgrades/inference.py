"""What models and experiments have gained since release 0.1."""

from anyglm.inference.experiments import Experiment
from anyglm.inference.regression import AnytimeGLM
from anyglm.storage.upgrade import State, on_load


@on_load(AnytimeGLM)
def _without_refuted_paths(state: State) -> State:
    return {"refuted": [], **state}


@on_load(Experiment)
def _without_grouped_rows(state: State) -> State:
    return {"grouped": False, **state}
