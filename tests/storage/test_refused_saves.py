"""`save` leaves a good file alone rather than write one that `load` would refuse."""

import dataclasses

import anyglm as ag
import numpy as np
import pytest


def model_whose_set_has_an_extra_row():
    model = ag.AnytimeGLM("y ~ 1", ag.Gaussian(), bound=3).update({"y": [1.0, 2.0]})
    model._set.update([1.0], 3.0)
    return model


def run_with_short_rewards():
    bandit = ag.Bandit(ag.Gaussian(), [1.0], ag.RandomArms(2))
    run = ag.simulate(ag.OFUMix(ag.Gaussian(), ag.Ball(1, 2.0)), bandit, 5, seed=0)
    return dataclasses.replace(run, rewards=run.rewards[:2])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (model_whose_set_has_an_extra_row, "was not written, .* AnytimeGLM .* do not agree"),
        (run_with_short_rewards, "was not written, .* Run .* do not agree"),
        (lambda: np.random.SeedSequence(0, pool_size=2000), "was not written, .* too large"),
        (lambda: np.empty((0, 2**30)), "cannot save an empty array"),
    ],
)
def test_the_good_file_stays(tmp_path, make, message):
    ag.save("good", tmp_path / "file")
    with pytest.raises(ag.StorageError, match=message):
        ag.save({"state": make()}, tmp_path / "file")
    assert ag.load(tmp_path / "file") == "good"
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
