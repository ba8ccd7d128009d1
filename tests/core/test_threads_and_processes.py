import copy
import itertools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
from reference import families
from reference.problems import (
    FAMILIES,
    POLICIES,
    SPACES,
    each_family,
    each_policy,
    each_space,
    in_ball,
)


@each_family
@each_policy
@each_space
def test_eight_threads_on_one_policy_lose_no_row(family, make_policy, make_space):
    policy = make_policy(family, make_space(2, 3.0))
    cs = policy.confidence_set

    def work(seed):
        rng, played = np.random.default_rng(seed), []
        for t in range(30):
            arms = in_ball(rng, 5, 2)
            x = arms[policy.select(arms)]
            played.append([*x, families.sample(family, rng, x @ [0.5, -1.0])])
            (cs if t % 2 else policy).update(x, played[-1][2])
            if t % 8 == seed:
                assert copy.deepcopy(policy).confidence_set.n > t
                assert np.isfinite(cs.upper(x))
        return played

    with ThreadPoolExecutor(8) as pool:
        table = np.concatenate(list(pool.map(work, range(8))))
    assert cs.n == 240
    expected = families.loss(family, table[:, :2], table[:, 2], np.eye(2))
    np.testing.assert_allclose(cs.loss(np.eye(2)), expected, rtol=1e-12)


GO_ON = """
import pickle, sys, anyglm as ag
runs = [ag.simulate(*job, 120, seed=1) for job in pickle.load(sys.stdin.buffer)]
pickle.dump([(r.choices, r.policy.scores(r.features[:3])) for r in runs], sys.stdout.buffer)
"""


def test_a_policy_pickled_to_a_new_process_goes_on_exactly_as_the_original():
    jobs = []
    for family, make_policy, make_space, dim in itertools.product(
        FAMILIES, POLICIES, SPACES, (2, 4)
    ):
        arms = ag.RandomArms(5) if dim == 2 else in_ball(np.random.default_rng(0), 6, dim)
        bandit = ag.Bandit(family, np.full(dim, -0.5), arms)
        policy = ag.simulate(make_policy(family, make_space(dim, 3.0)), bandit, 90, seed=0).policy
        heavy = np.eye(dim)[0]
        policy.update(heavy, np.round(1e6 * family.mean(heavy @ bandit.theta)), exposure=1e6)
        jobs.append((policy, bandit))
    process = subprocess.run(
        [sys.executable, "-c", GO_ON], input=pickle.dumps(jobs), capture_output=True, timeout=120
    )
    assert process.returncode == 0, process.stderr.decode()

    for (policy, bandit), (choices, scores) in zip(jobs, pickle.loads(process.stdout), strict=True):
        policy.__deepcopy__ = lambda memo, policy=policy: policy  # play on with its warm caches
        run = ag.simulate(policy, bandit, 120, seed=1)
        assert run.policy is policy
        np.testing.assert_array_equal(run.choices, choices)
        np.testing.assert_array_equal(policy.scores(run.features[:3]), scores)
