# The types of the compiled module. Each stub declares what its namesake in cpp/bindings binds.

# ruff: noqa: F403
from anyglm._core.baselines import *
from anyglm._core.betting import *
from anyglm._core.focused import *
from anyglm._core.kernels import *
from anyglm._core.model import *
from anyglm._core.module import *
from anyglm._core.policies import *
from anyglm._core.ranking import *
from anyglm._core.serving import *
from anyglm._core.sets import *
from anyglm._core.sieve import *
from anyglm._core.simulation import *
from anyglm._core.tracking import *
