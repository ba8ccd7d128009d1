"""Saves objects under this platform's name, or checks those that other platforms saved.

python .ci/exchange.py save|open FOLDER PLATFORM
"""

import json
import sys
from pathlib import Path

import anyglm as ag
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from storage.specimens import SUPPLIED, answers, go_on, specimens  # noqa: E402

TOLERANCE = 2e-6  # each of two platforms may be off by a set's default tolerance


def sets_with_long_sums():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(20_000), rng.normal(size=(20_000, 2))])

    def taught(family, space, r, **exposure):
        cs = ag.MixtureSet(family, space)
        cs.update(X, r, **exposure)
        return cs

    clicks, counts = rng.random(len(X)) < 0.3, rng.poisson(1e9, len(X))
    return {
        "many rows": taught(ag.Bernoulli(), ag.Ball(3, 4.0), clicks),
        "many rows, no bound": taught(ag.Bernoulli(), ag.Unbounded(3), clicks),
        "a large mean": taught(ag.Gaussian(), ag.Ball(3, 2e4), 1e4 + rng.normal(size=len(X))),
        "huge counts": taught(ag.Poisson(), ag.Ball(3, 4.0), counts, exposure=1e9),
    }


def behaviour(obj):
    """What an object says now, and what it chooses and says as it goes on learning."""
    said = answers(obj) + go_on(obj, 20)
    return [part for part in said if not isinstance(part, str)]  # all but a ticket


def save(folder, platform):
    objects = specimens() | sets_with_long_sums()
    ag.save(objects, folder / f"{platform}.anyglm")
    expected = {name: behaviour(obj) for name, obj in objects.items()}
    (folder / f"{platform}.json").write_text(json.dumps(expected))


def open_others(folder, platform):
    for path in sorted(set(folder.glob("*.anyglm")) - {folder / f"{platform}.anyglm"}):
        expected, objects = (
            json.loads(path.with_suffix(".json").read_text()),
            ag.load(path, **SUPPLIED),
        )
        assert objects.keys() == expected.keys()
        for name, obj in objects.items():
            np.testing.assert_allclose(
                behaviour(obj),
                expected[name],
                rtol=1e-9,
                atol=TOLERANCE,
                err_msg=f"{name}, {path.name}",
            )
        print(f"{platform} opens {len(objects)} objects from {path.stem}, with the same answers")


if __name__ == "__main__":
    step, folder, platform = sys.argv[1:]
    {"save": save, "open": open_others}[step](Path(folder), platform)
