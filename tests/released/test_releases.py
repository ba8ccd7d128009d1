"""What the releases wrote still opens, and what they answered is still the answer."""

import inspect
import json
import pickle
import pickletools
import pkgutil
import shutil
import subprocess
import sys
from types import SimpleNamespace

import anyglm as ag
import numpy as np
import pytest
from anyglm.studies.checkpoint import RELEASED
from released import release_a190c80 as first
from released import release_d5977d0 as second
from storage.specimens import SUPPLIED, go_on

PICKLES = {
    release: pickle.loads((release.FOLDER / "objects.pickle").read_bytes())
    for release in (first, second)
}
CLOSE = {"rtol": 1e-5, "atol": 1e-5}  # kernels round differently, and bounds are solved to 1e-6
PUBLIC_MODULES = {"anyglm", "anyglm.baselines", "anyglm.studies", "anyglm.tables"}

# What the changelog says has changed on purpose. These objects' other facts must still hold.
SIEVED = ("Sieved", "SievedMix", "on a kernel", "PerAction", "counting pending")
SEARCHES = ("BestArmSearch", "search on a kernel", "search for each action")
NEW_RULES = {*SIEVED, "BestArmSearch", "search", "sieved on a kernel", "LGPUCB"} - {"on a kernel"}
CHANGED = {(name, "scores") for name in (*SIEVED, *SEARCHES, "LGPUCB")}

each_pickle = pytest.mark.parametrize(
    ("release", "name"),
    [pytest.param(r, name, id=f"{r.FOLDER.name} {name}") for r in PICKLES for name in PICKLES[r]],
)


def recorded(release, name):
    return json.loads((release.FOLDER / f"{name}.json").read_text())


def check_facts(release, name, obj):
    assert repr(obj) and str(obj)
    found = release.facts(obj)
    for key, value in recorded(release, "facts")[name].items():
        if isinstance(value, str):
            assert found[key] == value
        elif (name, key) not in CHANGED:
            np.testing.assert_allclose(found[key], value, **CLOSE, err_msg=f"{name}: {key}")


def check_it_goes_on(name, obj):
    learners = ag.ConfidenceSet | ag.KernelSet | ag.FocusedInterval | ag.Policy | ag.DelayedFeedback
    if name not in second.NEED_OTHER_ROWS and isinstance(
        obj, learners | ag.AnytimeGLM | ag.Experiment
    ):
        assert all(each == each for each in go_on(obj, 10))  # no NaN


def test_every_released_class_has_a_pickle():
    kept = {type(pickle.loads(data)) for data in PICKLES[second].values()}
    exports = recorded(second, "exports").items()
    names = [
        pkgutil.resolve_name(f"{package}:{name}") for package, all_ in exports for name in all_
    ]
    classes = {each for each in names if inspect.isclass(each)}
    assert classes - kept == {ag.Family, ag.Space, ag.ConfidenceSet, ag.Policy}


@each_pickle
def test_a_pickle_says_what_it_said(release, name):
    obj = pickle.loads(PICKLES[release][name])
    again = pickle.dumps(obj, protocol=2)
    named = {arg.split()[0] for op, arg, _ in pickletools.genops(again) if op.name == "GLOBAL"}
    assert {module for module in named if module.startswith("anyglm")} <= PUBLIC_MODULES
    check_facts(release, name, pickle.loads(again))
    check_facts(release, name, obj)
    check_it_goes_on(name, obj)


def test_a_pickle_opens_before_anyglm_is_imported():
    script = "import pickle, sys; print(pickle.loads(sys.stdin.buffer.read()).label)"
    data = PICKLES[second]["Contrast"]
    done = subprocess.run([sys.executable, "-c", script], input=data, capture_output=True)
    assert done.stdout.startswith(b"group"), done.stderr


def test_a_saved_file_says_what_it_said():
    for name, obj in ag.load(second.FOLDER / "objects.anyglm", **SUPPLIED).items():
        check_facts(second, name, obj)
        check_it_goes_on(name, obj)


def test_the_same_rows_give_the_same_answers():
    found = first.fresh_answers()
    for name, value in recorded(first, "answers").items():
        np.testing.assert_allclose(found[name], value, **CLOSE, err_msg=name)


def test_the_first_release_s_checkpoint_is_resumed_and_not_played_again(tmp_path):
    folder = shutil.copytree(first.FOLDER / "checkpoint", tmp_path / "runs")
    for repeats in (2, 3):  # the second call reads the records as the first left them
        resumed = first.study(folder, repeats)
        assert first.runs_of(resumed) == recorded(first, "checkpoint")  # with each run's seconds
        assert resumed.repeats == repeats and not resumed.failures


def runs_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.npz")}


def test_the_second_release_s_checkpoints_open_whole_and_pool_no_two_rules(tmp_path):
    folder = shutil.copytree(second.FOLDER / "checkpoints", tmp_path / "runs")
    stored, files = recorded(second, "checkpoints"), runs_in(folder)
    fresh = second.studies(tmp_path / "fresh", 2)
    for _ in range(2):  # the second pass reads the records as the first left them
        for world, resumed in second.studies(folder, 1).items():
            assert first.runs_of(resumed) == stored[world]  # with each run's seconds
        for world, resumed in second.studies(folder, 2).items():
            for name, run in first.runs_of(resumed).items():
                np.testing.assert_allclose(resumed.regret[name], fresh[world].regret[name], **CLOSE)
                assert (run == stored[world][name]) != (name in NEW_RULES or world == "ball"), name
    assert files.items() < runs_in(folder).items()


class Late:
    def select(self, arms):
        return ag.SievedMix(second.BERNOULLI, second.BALL).select(arms)


def test_a_changed_rule_is_found_inside_a_user_s_policy():
    changed = RELEASED["0.1.0"].played_otherwise
    sieved, optimist = (each(second.BERNOULLI, second.BALL) for each in (ag.SievedMix, ag.OFUMix))
    assert changed(Late(), None) and changed(SimpleNamespace(inner=[sieved]), None)
    assert not changed(SimpleNamespace(inner=[optimist]), None)


def test_a_released_checkpoint_still_refuses_other_settings(tmp_path):
    folder = shutil.copytree(second.FOLDER / "checkpoints" / "rivals", tmp_path / "runs")
    bandit = ag.Bandit(ag.Bernoulli(), ag.RandomDirection(3, 1.0), ag.RandomArms(4))
    other = {"OFUGLB": ag.OFUGLB(ag.Bernoulli(), ag.Ball(3, 5.0))}
    with pytest.raises(ValueError, match="'OFUGLB' differs"):
        ag.compare(other, bandit, 30, 1, seed=7, points=3, checkpoint=folder)


@pytest.mark.parametrize("name", ["exploring and delayed", "delayed for each action"])
def test_a_queue_inside_a_user_s_policy_is_digested_in_the_released_layout(name, monkeypatch):
    def layout(value):
        if isinstance(value, dict):
            return [(key, layout(each)) for key, each in value.items()]
        return (value.dtype, value.shape[1:]) if isinstance(value, np.ndarray) else type(value)

    queue = pickle.loads(PICKLES[second][name])
    queue.discard_pending()
    found = RELEASED["0.1.0"].digest.own_state(queue, queue.__getstate__())
    monkeypatch.setattr(type(queue), "__setstate__", lambda self, state: vars(self).update(state))
    assert layout(found) == layout(vars(pickle.loads(PICKLES[second][name])))
