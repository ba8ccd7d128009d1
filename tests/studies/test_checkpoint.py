import functools
import json

import anyglm as ag
import numpy as np
import pytest
from anyglm.studies.fingerprint import Digest
from studies.players import FAMILY, SPACE, Explorer, Scripted, assert_same, field, study_of

fingerprint = Digest().of


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "deep" / "saved"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_finished_runs_are_not_played_again(tmp_path, saved):
    policy = Scripted(tmp_path)
    first = study_of({**field(), "logged": policy}, checkpoint=saved)
    second = study_of({**field(), "logged": policy}, checkpoint=str(saved))
    assert_same(first, second)
    np.testing.assert_array_equal(first.seconds["OFUMix"], second.seconds["OFUMix"])
    assert policy.played() == list(range(6))


def test_repeats_and_policies_can_be_added(tmp_path, saved):
    policy = Scripted(tmp_path)
    study_of({"explorer": policy}, repeats=2, checkpoint=saved)
    assert_same(study_of({**field(), "explorer": policy}, checkpoint=saved), study_of(field()))
    assert policy.played() == list(range(6))


def test_without_a_seed_the_checkpoint_supplies_it(saved):
    first = study_of(field(), seed=None, repeats=2, checkpoint=saved)
    assert_same(study_of(field(), seed=None, checkpoint=saved), study_of(field(), seed=first.seed))


def test_failed_and_damaged_runs_are_played_again(tmp_path, saved):
    policy = Scripted(tmp_path)
    (tmp_path / "raise-5").touch()
    with pytest.warns(ag.FailedRunWarning):
        study_of({"a": policy}, checkpoint=saved)
    (tmp_path / "raise-5").unlink()
    files = sorted(saved.rglob("*.npz"))
    files[0].write_bytes(b"")
    files[1].write_bytes(files[1].read_bytes()[:-30])
    flipped = bytearray(files[2].read_bytes())
    flipped[300] ^= 1
    files[2].write_bytes(flipped)
    assert_same(study_of({"a": policy}, checkpoint=saved), study_of({"a": Explorer()}))
    assert policy.played()[6:] == [0, 1, 2, 5]


def trained():
    policy = ag.OFUMix(FAMILY, SPACE)
    policy.update([1.0, 0.0], 1)
    return policy


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 8}, "its seed"),
        ({"horizon": 301}, r"its horizon \(300 there, 301 here\)"),
        ({"points": 10}, "its points"),
        ({"bandit": ag.Bandit(FAMILY, ag.RandomDirection(2, 3.0), ag.RandomArms(6))}, "its bandit"),
        ({"policies": {"new": Explorer(), "OFUMix": ag.OFUMix(FAMILY, SPACE, 0.1)}}, "'OFUMix'"),
        ({"policies": {"OFUMix": ag.OFUGLB(FAMILY, SPACE)}}, "'OFUMix' differs"),
        ({"policies": {"OFUMix": trained()}}, "'OFUMix' differs"),
        ({"policies": {"explorer": Explorer(0.3)}}, "'explorer' differs"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_written(saved, change, message):
    study_of(field(), repeats=1, checkpoint=saved)
    before = contents(saved)
    with pytest.raises(ValueError, match=f"other settings.*{message}"):
        study_of(**{"policies": field(), "checkpoint": saved, **change})
    assert contents(saved) == before


def test_another_version_and_damaged_settings_are_refused(saved):
    study_of(field(), repeats=1, checkpoint=saved)
    shared = saved / "anyglm-study.json"
    shared.write_text(json.dumps({**json.loads(shared.read_text()), "version": "0.0.1"}))
    with pytest.raises(ValueError, match="version"):
        study_of(field(), checkpoint=saved)
    shared.write_text("{")
    with pytest.raises(ValueError, match="damaged"):
        study_of(field(), checkpoint=saved)
    with pytest.raises(NotADirectoryError, match="is a file"):
        study_of(field(), checkpoint=shared)
    shared.unlink()
    with pytest.raises(ValueError, match="has runs but no"):
        study_of(field(), checkpoint=saved)


def test_names_that_are_no_file_names_stay_apart_and_inside(tmp_path, saved):
    names = ["../a", "..\\a", "A", "a", "", "x" * 300]
    policies = {name: Explorer(i / 10) for i, name in enumerate(names)}
    first = study_of(policies, repeats=1, checkpoint=saved)
    assert_same(study_of(policies, repeats=1, checkpoint=saved), first)
    assert all(saved in path.parents for path in contents(tmp_path))


def define(source):
    scope = {"__name__": "__main__", "np": np, "functools": functools}
    exec(source, scope)
    return scope["it"]


@pytest.mark.parametrize(
    "template",
    [
        "it = lambda n: n * {}",
        "it = lambda n, scale={}: n * scale",
        "it = (lambda scale: lambda n: n * scale)({})",
        "SCALE = {}\nit = lambda n: n * SCALE",
        "TABLE = np.full(5000, {})\nit = lambda n: [TABLE[i] for i in n]",
        "def helper(n): return {} + it(n)\ndef it(n): return helper(n)",
        "@functools.cache\ndef it(n): return {}",
        "it = functools.partial(max, {})",
        "class P:\n  def select(self, arms): return {}\nit = P()",
        "class P:\n  rate = {}\nclass Q(P): pass\nit = Q()",
        "it = np.random.default_rng({})",
        "it = np.zeros(5000); it[2500] = {}",
        "it = np.array([None, {}])",
        "it = [{{'a', 'b', {}}}]; it.append(it)",
    ],
)
def test_the_fingerprint_follows_code_and_data(template):
    one, same, other = (fingerprint(define(template.format(value))) for value in (1, 1, 2))
    assert one == same != other


def test_the_fingerprint_ignores_counters_logs_and_queries():
    source = "calls, log = 0, []\ndef it():\n  global calls\n  calls += 1\n  log.append(calls)"
    function, policy = define(source), trained()
    before = fingerprint([function, policy])
    function()
    policy.select(np.eye(2))
    assert fingerprint([function, policy]) == before


def test_resuming_takes_each_digest_once(saved, monkeypatch):
    study_of({"a": Explorer()}, checkpoint=saved)
    taken, digest = [], Digest.with_helpers
    monkeypatch.setattr(Digest, "with_helpers", lambda *given: taken.append(0) or digest(*given))
    study_of({"a": Explorer()}, checkpoint=saved)
    assert len(taken) == 2  # of the bandit and of the policy
