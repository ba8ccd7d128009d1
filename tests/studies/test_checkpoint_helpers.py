"""A checkpoint notices an edited helper, whatever stands between the policy and its code."""

import json
import sys
import types

import anyglm as ag
import pandas as pd
import pytest

BANDIT = ag.Bandit(ag.Gaussian(), [1.0, 0.0], [[1.0, 0.0], [0.0, 1.0]])
SCRIPT = """
import functools, numpy as np

class Mine:
    def select(self, arms):
        return int({call})
    def update(self, x, reward):
        pass

{helper}
"""
HELPERS = {
    "cache": ("pick()", "@functools.cache\ndef pick(): return ARM"),
    "two deep": ("pick()", "def deep(): return ARM\npick = functools.lru_cache(lambda: deep())"),
    "partial": ("pick()", "pick = functools.partial(lambda arm: arm, ARM)"),
    "vectorize": ("pick(0)", "pick = np.vectorize(lambda _: ARM)"),
    "ufunc": ("pick(0, 1)", "pick = [np.minimum, np.maximum][ARM]"),
    "object": ("it.pick()", "class It:\n    def pick(self): return ARM\nit = It()"),
    "bound method": ("pick()", "class It:\n    def pick(self): return ARM\npick = It().pick"),
    "cached method": ("self.pick()", "Mine.pick = functools.cache(lambda self: ARM)"),
    "cached property": (
        "It().arm",
        "class It:\n    @functools.cached_property\n    def arm(self): return ARM",
    ),
    "module": ("mine.pick()", "import my_script as mine\ndef pick(): return ARM"),
    "module's constant": ("mine.chosen", "import my_script as mine\nchosen = ARM"),
}


@pytest.fixture
def script(monkeypatch):
    def run(kind, arm):
        call, helper = HELPERS[kind]
        monkeypatch.setitem(sys.modules, "my_script", module := types.ModuleType("my_script"))
        exec(SCRIPT.format(call=call, helper=helper.replace("ARM", str(arm))), vars(module))
        return module

    return run


def study(policy, folder, bandit=BANDIT):
    return ag.compare([policy], bandit, 5, repeats=1, seed=0, checkpoint=folder)


@pytest.mark.parametrize("kind", HELPERS)
def test_an_edit_is_refused_and_a_warm_cache_is_not(script, tmp_path, kind):
    policy = script(kind, 0).Mine()
    first = study(policy, tmp_path)
    assert not first.failures
    for same in (policy, script(kind, 0).Mine()):
        assert study(same, tmp_path).seconds["Mine"] == first.seconds["Mine"]
    with pytest.raises(ValueError, match="'Mine' differs in its arguments, data or code"):
        study(script(kind, 1).Mine(), tmp_path)


def test_an_edited_helper_of_the_bandit_is_refused(script, tmp_path):
    def bandit(arm):
        arms = eval("lambda round, rng: [[1.0, pick()]]", vars(script("cache", arm)))
        return ag.Bandit(ag.Gaussian(), [1.0, 0.0], arms)

    policy = ag.OFUMix(ag.Gaussian(), ag.Ball(2, 2.0))
    study(policy, tmp_path, bandit(0))
    with pytest.raises(ValueError, match="differs in its bandit"):
        study(policy, tmp_path, bandit(1))


def test_a_folder_without_the_record_of_helpers_resumes_and_gains_it(script, tmp_path):
    first = study(script("cache", 0).Mine(), tmp_path)
    for file in tmp_path.rglob("*.json"):
        record = json.loads(file.read_text())
        del record["helpers"]
        file.write_text(json.dumps(record))
    assert study(script("cache", 0).Mine(), tmp_path).seconds["Mine"] == first.seconds["Mine"]
    with pytest.raises(ValueError, match="differs"):
        study(script("cache", 1).Mine(), tmp_path)


def test_the_names_of_columns_are_no_part_of_a_policy(tmp_path):
    named, plain = (ag.OFUMix(ag.Gaussian(), ag.Ball(2, 2.0)) for _ in range(2))
    named.update(pd.Series({"a": 1.0, "b": 0.0}), 1.0)
    plain.update([1.0, 0.0], 1.0)
    assert study(plain, tmp_path).seconds["OFUMix"] == study(named, tmp_path).seconds["OFUMix"]
