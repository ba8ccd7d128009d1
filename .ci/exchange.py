"""Saves sets under this platform's name, and checks those that other platforms left in the folder.

python .ci/exchange.py FOLDER PLATFORM
"""

import sys
from pathlib import Path

import anyglm as ag
import numpy as np

folder, platform = Path(sys.argv[1]), sys.argv[2]
rng = np.random.default_rng(0)
X = np.column_stack([np.ones(2000), rng.normal(size=(2000, 2))])
AXES = np.eye(3)


def ends(cs):
    return np.concatenate([cs.lower(AXES), cs.upper(AXES)])


def taught(family, space, r, **exposure):
    cs = ag.MixtureSet(family, space)
    cs.update(X, r, **exposure)
    return cs


clicks = rng.random(2000) < 0.3
sets = {
    "plain rows": taught(ag.Bernoulli(), ag.Ball(3, 4.0), clicks),
    "no bound": taught(ag.Bernoulli(), ag.Unbounded(3), clicks),
    "a large mean": taught(ag.Gaussian(), ag.Ball(3, 2e4), 1e4 + rng.normal(size=2000)),
    "huge counts": taught(ag.Poisson(), ag.Ball(3, 4.0), rng.poisson(1e9, 2000), exposure=1e9),
}
ag.save({name: (cs, ends(cs)) for name, cs in sets.items()}, folder / f"{platform}.anyglm")

for path in sorted(folder.glob("*.anyglm")):
    for name, (cs, saved) in ag.load(path).items():
        np.testing.assert_allclose(ends(cs), saved, rtol=0, atol=2 * cs.tolerance, err_msg=name)
    print(f"{platform} opens the file from {path.stem}, with the same ends")
