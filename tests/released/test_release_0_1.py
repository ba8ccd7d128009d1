"""What release 0.1 wrote still opens, and what it answered is still the answer."""

import importlib
import inspect
import json
import pickle
import pkgutil
import shutil

import anyglm as ag
import numpy as np
import pytest
from released.release_0_1 import FOLDER, facts, fresh_answers, runs_of, study
from storage.specimens import go_on

PICKLES = pickle.loads((FOLDER / "objects.pickle").read_bytes())
CLOSE = {"rtol": 1e-5, "atol": 1e-5}  # kernels round differently, and bounds are solved to 1e-6


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def exported():
    for package, names in recorded("exports").items():
        yield from (pkgutil.resolve_name(f"{package}:{name}") for name in names)


def test_every_module_still_imports():
    for name in recorded("modules"):
        assert name == "anyglm.__main__" or importlib.import_module(name)


def test_every_public_class_has_a_pickle():
    kept = {type(pickle.loads(data)) for data in PICKLES.values()}
    classes = {each for each in exported() if inspect.isclass(each)}
    assert classes - kept == {ag.Family, ag.Space, ag.ConfidenceSet, ag.Policy}


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickle_says_what_it_said(name):
    obj = pickle.loads(PICKLES[name])
    assert repr(obj) and str(obj)
    for each in (pickle.loads(pickle.dumps(obj)), obj):
        found = facts(each)
        for key, value in recorded("facts")[name].items():
            if isinstance(value, str):
                assert found[key] == value
            else:
                np.testing.assert_allclose(found[key], value, **CLOSE, err_msg=key)
    if "answers" in found:
        go_on(obj, 30)
        assert np.isfinite(facts(obj)["answers"]).all()


def test_the_same_rows_give_the_same_answers():
    found = fresh_answers()
    for name, value in recorded("answers").items():
        np.testing.assert_allclose(found[name], value, **CLOSE, err_msg=name)


def test_a_checkpoint_is_resumed_and_not_played_again(tmp_path):
    resumed = study(shutil.copytree(FOLDER / "checkpoint", tmp_path / "runs"), repeats=2)
    assert runs_of(resumed) == recorded("checkpoint")  # with the seconds that each run took
    assert resumed.repeats == 2 and not resumed.failures
