"""What makes a short run cheap changes none of its bits."""

import pickle

import anyglm as ag
import numpy as np
import pytest
from anyglm import _core
from anyglm._base.arguments import seed_words
from anyglm._base.copies import copier
from anyglm._base.streams import Stream, Streams
from anyglm.policies.policy import fresh_copy
from hypothesis import given, settings
from hypothesis import strategies as st
from storage.specimens import go_on, specimens

WORDS = st.integers(0, 2**200) | st.integers(0, 2**33) | st.sampled_from(["12", "0x1fffffffff"])


@settings(derandomize=True, max_examples=150)
@given(
    entropy=st.integers(0, 2**200) | st.lists(WORDS, max_size=9),
    key=st.lists(st.integers(0, 2**40), max_size=3),
    pool=st.integers(4, 11),
    repeat=st.integers(0, 2**32 - 1),
    stream=st.sampled_from(Stream),
)
def test_the_core_derives_the_seeds_that_numpy_does(entropy, key, pool, repeat, stream):
    root = np.random.SeedSequence(entropy, spawn_key=key, pool_size=pool)
    leaf = np.random.SeedSequence(entropy, spawn_key=(*key, repeat, int(stream)), pool_size=pool)
    assert Streams(root).native.seed(repeat, stream) == seed_words(leaf)


@pytest.mark.parametrize("dim", [1, 3, 9, 200])
def test_parameters_drawn_together_are_those_drawn_alone(dim):
    bandit = ag.Bandit(ag.Gaussian(), ag.RandomDirection(dim, 2.0), ag.RandomArms(1))
    player = ag.baselines.Uniform(ag.Gaussian(), ag.Ball(dim, 3.0))
    for repeat, theta in enumerate(ag.compare([player], bandit, 1, 6, seed=4).theta):
        normals = _core.normals(dim, seed_words(np.random.SeedSequence(4, spawn_key=(repeat, 0))))
        assert theta.tolist() == (normals * (2.0 / np.sqrt(np.sum(normals**2)))).tolist()


@pytest.mark.parametrize(("count", "dim"), [(1, 1), (20, 5), (70, 10)])
def test_random_arms_use_the_normals_in_turn(count, dim):
    normals = _core.normals(3 * count * (dim + 2), [1, 2, 3, 4]).reshape(-1, dim + 2)
    expected = normals[:, :dim] / np.linalg.norm(normals, axis=1, keepdims=True)
    np.testing.assert_allclose(
        _core.RandomArms(count, dim, False, False).replay(3, [1, 2, 3, 4]), expected, 1e-15
    )


@pytest.mark.parametrize("rows", [0, 30])
def test_a_quick_copy_is_a_deep_copy(rows):
    for name, policy in specimens(1 + rows).items():
        if not isinstance(policy, ag.Policy):
            continue
        if not rows and "family" in getattr(policy, "confidence_set", policy)._settings:
            policy = fresh_copy(policy, 1.0)
        before, make = pickle.dumps(policy), copier(policy)
        assert go_on(make(), 8) == go_on(make(), 8) == go_on(pickle.loads(before), 8), name
        assert pickle.dumps(policy) == before


def test_a_study_reports_when_each_search_stopped(tmp_path):
    family, space = ag.Gaussian(), ag.Ball(2, 3.0)
    policies = [ag.BestArmSearch(ag.MixtureSet(family, space)), ag.OFUMix(family, space)]
    bandit = ag.Bandit(family, [2.0, 0.0], np.eye(2))
    ag.compare(policies, bandit, 100, 2, seed=0, checkpoint=tmp_path / "runs")
    ag.save(ag.compare(policies, bandit, 100, 3, checkpoint=tmp_path / "runs"), tmp_path / "study")
    study = ag.load(tmp_path / "study")
    runs = [ag.simulate(policies[0], bandit, 100, seed=0, repeat=i) for i in range(3)]
    stops = [run.policy.stopped_at for run in runs]
    assert {name: [*rows] for name, rows in study.stopped_at.items()} == {"BestArmSearch": stops}
    np.testing.assert_array_equal(study.to_frame("run")["stopped_at"], stops + [np.nan] * 3)
    assert study.summary().median_stop == {"BestArmSearch": np.median(stops)}
    assert "never" in str(ag.compare(policies, bandit, 2, 2, seed=0))
    assert "stop" not in str(ag.compare(policies[1:], bandit, 2, 2, seed=0))
