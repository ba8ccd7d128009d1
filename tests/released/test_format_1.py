"""The kept file of format 1 still opens, and its objects answer as they did."""

import json
from pathlib import Path

import anyglm as ag
import numpy as np
import pytest
from storage.specimens import SUPPLIED, answers, go_on, specimens

KEPT = Path(__file__).with_name("format_1.anyglm")
RECORDED = json.loads(KEPT.with_suffix(".json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_the_recorded_answers(name):
    # Kernels round differently, and bounds are solved to 1e-6.
    found = answers(ag.load(KEPT, **SUPPLIED)[name])
    np.testing.assert_allclose(found, RECORDED[name], rtol=1e-5, atol=1e-5)


def test_the_kept_objects_go_on_learning():
    fresh = specimens()
    for name, obj in ag.load(KEPT, **SUPPLIED).items():
        go_on(obj, 100)
        assert np.isfinite(answers(obj)).all(), name
        if isinstance(obj, ag.ConfidenceSet):
            go_on(fresh[name], 100)
            np.testing.assert_allclose(obj.mle, fresh[name].mle, atol=1e-5, err_msg=name)
