"""Ctrl-C loses no row and leaves no file that `load` refuses. bench/robustness has a long run."""

import sys

import numpy as np
import pytest
from soak import ctrl_c

pytestmark = pytest.mark.filterwarnings("ignore:The estimate is on the boundary")
each_scene = pytest.mark.parametrize("scene", ctrl_c.SCENES)


@each_scene
def test_at_random_moments(scene, tmp_path):
    if sys.platform == "win32" and issubclass(scene, ctrl_c.Release):
        pytest.skip("Windows' timers are too coarse to hit so short a call")
    ctrl_c.at_random_moments(scene(tmp_path, rows=2000), 12, np.random.default_rng(0))


@each_scene
def test_at_every_line(scene, tmp_path):
    modules = (".model", ".delayed", ".column_order", ".interrupts", ".storage", "ctrl_c")
    modules += (".experiment",)
    if scene is not ctrl_c.ReleaseToPython:  # the one scene that tries the mechanism's own lines
        modules = tuple(set(modules) - {".interrupts"})
    assert ctrl_c.at_every_line(scene(tmp_path, rows=2), *modules) >= 8
