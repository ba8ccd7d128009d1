"""Every `SeedSequence` is a seed of its own, through studies, checkpoints and files."""

import anyglm as ag
import numpy as np
import pytest
from numpy.random import SeedSequence

POLICY = ag.OFUMix(ag.Gaussian(), ag.Ball(2, 2.0))
BANDIT = ag.Bandit(ag.Gaussian(), ag.RandomDirection(2, 1.0), ag.RandomArms(3))


def test_the_size_of_the_pool_counts(tmp_path):
    small, large = (SeedSequence(1, pool_size=size) for size in (4, 8))
    assert (
        ag.simulate(POLICY, BANDIT, 1, small).theta[0]
        != (ag.simulate(POLICY, BANDIT, 1, large).theta[0])
    )
    ag.compare([POLICY], BANDIT, 5, 1, small, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="differs in its seed"):
        ag.compare([POLICY], BANDIT, 5, 1, large, checkpoint=tmp_path)


@pytest.mark.parametrize(
    "seed",
    [
        SeedSequence([[1, 2], [3, [4, 2**70]]]),
        SeedSequence(np.arange(6).reshape(2, 3)),
        SeedSequence(range(3), spawn_key=((1, 2), np.uint8(3))),
        SeedSequence(7, pool_size=16).spawn(2)[1],
    ],
)
def test_an_unusual_seed_is_recorded_and_plays_again(seed, tmp_path):
    run = ag.simulate(POLICY, BANDIT, 5, seed)
    ag.compare([POLICY], BANDIT, 5, 1, seed, checkpoint=tmp_path / "runs")
    study = ag.compare([POLICY], BANDIT, 5, 2, checkpoint=tmp_path / "runs")
    ag.save([study, run, seed], tmp_path / "file")
    study, _, loaded = ag.load(tmp_path / "file")
    assert study.regret["OFUMix"][0].tolist() == run.regret.tolist()
    assert study.seed.pool.tolist() == loaded.pool.tolist() == seed.pool.tolist()


def test_a_pool_too_large_to_record_is_refused_before_any_run(tmp_path):
    with pytest.raises(ValueError, match="pool_size can be at most 1024"):
        ag.compare([POLICY], BANDIT, 5, 1, SeedSequence(1, pool_size=1025), checkpoint=tmp_path)
    assert not list(tmp_path.iterdir())
