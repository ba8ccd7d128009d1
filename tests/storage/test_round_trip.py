"""What is loaded goes on exactly as what was saved."""

import copy
import json
import math
import os
import pickle
import subprocess
import sys

import anyglm as ag
import numpy as np
import pytest
from anyglm.storage.kinds import KINDS
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from storage import by_hand
from storage.specimens import ARMS, CUSTOM, SUPPLIED, go_on, half_exp, radius, specimens

CONTINUE = """
import json, pickle, sys
import anyglm as ag
from storage.specimens import SUPPLIED, go_on
with open(sys.argv[2], "rb") as file:
    loaded = [ag.load(sys.argv[1], **SUPPLIED), pickle.load(file)]
print(json.dumps([{name: go_on(obj, 150) for name, obj in each.items()} for each in loaded]))
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.anyglm"


def round_trip(obj, path, **supplied):
    ag.save(obj, path)
    return ag.load(path, **supplied)


@pytest.mark.parametrize("rows", [1, 200])
def test_a_new_process_continues_bit_for_bit(path, rows):
    objects, pickled = specimens(rows), path.with_suffix(".pickle")
    ag.save(objects, path)
    pickled.write_bytes(pickle.dumps(objects))
    child = subprocess.run(
        [sys.executable, "-c", CONTINUE, path, pickled],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert child.returncode == 0, child.stderr
    never_saved = {name: go_on(obj, 150) for name, obj in specimens(rows).items()}
    after_saving = {name: go_on(obj, 150) for name, obj in objects.items()}
    assert json.loads(child.stdout) == [never_saved, never_saved]
    assert after_saving == never_saved


def test_saving_what_was_loaded_gives_the_same_bytes(path):
    loaded = round_trip(specimens(), path, **SUPPLIED)
    first = path.read_bytes()
    ag.save(loaded, path)
    assert path.read_bytes() == first


def test_deep_copies_are_equal_and_independent():
    objects = specimens(40)
    twins = copy.deepcopy(objects)
    for name, obj in objects.items():
        assert go_on(twins[name], 20) == go_on(obj, 20), name


def test_every_public_class_with_state_is_covered(path):
    ag.save(specimens(1), path)
    index, _ = by_hand.split(path.read_bytes())
    assert {record["class"] for record in index["objects"]} == set(KINDS)
    bases = {ag.Family, ag.Space, ag.ConfidenceSet, ag.Policy}
    public = [getattr(module, name) for module in (ag, ag.baselines) for name in module.__all__]
    stateful = {cls for cls in public if isinstance(cls, type) and issubclass(cls, tuple(bases))}
    assert stateful - bases <= {kind.cls for kind in KINDS.values()}


@pytest.mark.parametrize("make", [ag.OFUGLB, ag.OFUGLBe, ag.OFUMix])
@pytest.mark.parametrize("family", [ag.Bernoulli(), ag.Gaussian(), ag.Poisson()], ids=repr)
def test_a_restart_in_every_round_changes_nothing(path, make, family):
    rng = np.random.default_rng(0)
    steady, restarted = (make(family, ag.Ball(2, 3.0)) for _ in range(2))
    for _ in range(80):
        restarted = round_trip(restarted, path)
        arms, reward = rng.uniform(-0.7, 0.7, (6, 2)), float(rng.random() < 0.4)
        arm = steady.select(arms)
        assert restarted.select(arms) == arm
        steady.update(arms[arm], reward)
        restarted.update(arms[arm], reward)
    assert restarted.scores(arms).tolist() == steady.scores(arms).tolist()


def test_shared_objects_stay_shared(path):
    cs = ag.MixtureSet(ag.Bernoulli(), ag.Ball(3, 4.0))
    policy = ag.Optimistic(cs)
    saved = {"set": cs, "both": [ag.DelayedFeedback(policy, 5.0), policy, ag.Optimistic(cs)]}
    for loaded in (round_trip(saved, path), copy.deepcopy(saved)):
        feedback, first, second = loaded["both"]
        assert feedback.policy is first is not second
        first.update(ARMS[0], 1)
        assert second.confidence_set is loaded["set"]
        assert (loaded["set"].n, cs.n) == (1, 0)


def test_attributes_that_a_user_set_are_kept(path):
    policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(3, 4.0))
    policy.label = {"market": "Zürich", "since": 2020}
    assert round_trip(policy, path).label == policy.label


KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.floats(allow_nan=False)
PLAIN = st.recursive(
    KEYS | st.just(math.nan),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(KEYS | st.sampled_from(["dict", "object", (1, "a")]), inner)
    ),
    max_leaves=12,
)
DTYPES = st.sampled_from(["?", "i1", ">i2", "u4", "i8", "u8", "f4", "f8", ">f8"])
ARRAYS = npst.arrays(DTYPES, npst.array_shapes(min_dims=0, min_side=0, max_side=3))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(PLAIN, ARRAYS)
def test_plain_values_come_back_exactly(tmp_path_factory, value, array):
    path = tmp_path_factory.getbasetemp() / "plain.anyglm"
    loaded, same, transposed = round_trip([value, array, array.T], path)
    assert repr(loaded) == repr(value)
    for found, wanted in ((same, array), (transposed, array.T)):
        assert (found.dtype.name, found.shape) == (wanted.dtype.name, wanted.shape)
        np.testing.assert_array_equal(found, wanted)


def test_a_custom_family_is_asked_for_and_checked(path):
    ag.save(ag.OFUGLB(CUSTOM, ag.Ball(3, 2.0)), path)
    assert b"half_exp" not in path.read_bytes()
    with pytest.raises(ag.StorageError, match="supply 'log_partition', 'mean', 'slope' .* family="):
        ag.load(path)
    with pytest.raises(ag.StorageError, match="supply 'slope' again"):
        ag.load(path, functions={"log_partition": half_exp, "mean": half_exp})
    with pytest.raises(ag.StorageError, match="the log_partition supplied gives .* saved family's"):
        ag.load(path, family=ag.CustomFamily(np.exp, np.exp, np.exp))
    rewritten = dict.fromkeys(["log_partition", "mean", "slope"], lambda z: np.exp(z - np.log(2)))
    assert ag.load(path, functions=rewritten).family.self_concordance == 1.0


def test_a_family_on_a_half_line_loads_without_its_sampler(path):
    functions = {
        "log_partition": lambda z: -np.log(-z),
        "mean": lambda z: -1 / z,
        "slope": lambda z: z**-2,
    }
    family = ag.CustomFamily(**functions, sample=lambda z, rng: rng.exponential(-1 / z))
    assert round_trip(family, path, family=family) == family
    assert ag.load(path, functions=functions).mean(-2.0) == 0.5


def test_each_radius_function_has_its_own_name(path):
    def fixed(*_):
        return 7.0

    model = ag.Poisson(), ag.Ball(3, 2.0)
    sets = [ag.LikelihoodRatioSet(*model, squared_radius=f) for f in (radius, fixed, radius)]
    with pytest.raises(ag.StorageError, match="supply 'squared_radius_2' again"):
        round_trip(sets, path, functions={"squared_radius": radius})
    loaded = ag.load(path, functions={"squared_radius": radius, "squared_radius_2": fixed})
    assert [cs.squared_radius for cs in loaded] == [cs.squared_radius for cs in sets]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"family": "poisson"}, "family must be"),
        ({"functions": radius}, "functions must map"),
        ({"functions": {"squared_radius": 3}}, "must be a function"),
    ],
)
def test_wrong_arguments_of_load_are_named(path, arguments, message):
    with pytest.raises(TypeError, match=message):
        round_trip(1, path, **arguments)


def test_a_policy_with_very_many_actions_is_saved(tmp_path, monkeypatch):
    """The guard against objects that nest without end must not count honest ones against a file."""
    monkeypatch.setattr("anyglm.storage.decoder._MOST_NESTED_OBJECTS", 100)
    policy = ag.PerAction(ag.SievedMix(ag.Bernoulli(), ag.Ball(2, 3.0)), 300)
    ag.save(policy, tmp_path / "many.anyglm")
    assert ag.load(tmp_path / "many.anyglm").actions == 300


def test_saving_a_policy_for_each_action_copies_none_of_them(tmp_path, monkeypatch):
    policy = ag.PerAction(ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 3.0)), 3)
    monkeypatch.delattr("copy.deepcopy")
    monkeypatch.setattr("anyglm.storage.decode", lambda *_: None)
    ag.save([policy, policy.policies[1]], tmp_path / "file")
    monkeypatch.undo()
    loaded, member = ag.load(tmp_path / "file")
    assert loaded.policies[1] is member
