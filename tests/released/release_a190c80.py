"""What is kept of the release at commit a190c80, and the script that wrote it.

    PYTHONPATH=$(python bench/builds.py a190c80):tests python tests/released/release_a190c80.py

The files stand for what users have on their disks. If a change makes their test fail, mend the
change: they are never written again.
"""

import dataclasses
import itertools
import json
import pickle
from pathlib import Path

import anyglm as ag
import numpy as np
from anyglm import baselines
from storage.specimens import ARMS, CUSTOM, answers, frame, rows, specimens

FOLDER = Path(__file__).with_name("a190c80")
PACKAGES = ["anyglm", *(f"anyglm.{name}" for name in ("baselines", "studies", "tables", "plot"))]
PACKAGES += ["anyglm.preferences"]
FAMILIES = [ag.Bernoulli(), ag.Gaussian(0.7), ag.Poisson()]
SPACES = [
    ag.Ball(3, 4.0),
    ag.Box([-2, -2, -1], [2, 1, 3]),
    ag.Polytope([[-1, 1, 0], [0, 0, -1]], [0, 2], 4.0),
]


def objects():
    """An instance of every public class that is not abstract."""
    kept = specimens()
    model, study, ball = kept["AnytimeGLM"], kept["Study"], SPACES[0]
    sets = [baselines.OFULogPlusSet(FAMILIES[0], ball), baselines.EMKSet(FAMILIES[0], ball)]
    for each in sets:
        each.update(*rows(90, seed=0))
    others = [
        *FAMILIES,
        CUSTOM,
        *SPACES,
        *sets,
        ag.RandomArms(4),
        ag.RandomDirection(3, 2.0),
        kept["MixtureSet"].maximize(ARMS[0]),
        kept["OFUGLB"].best_arm(ag.Ball(3, 1.0)),
        kept["OFUL"].ellipsoid,
        kept["Run"].constants(),
        ag.DelayedFeedback(kept["Greedy"], 10.0).select(ARMS),
        ag.replay(kept["OFUGLB"], ARMS, np.arange(200) % 4, rows(200, seed=2)[1], seed=0),
        model.summary(),
        model.contrast({"group": "Bern"}, {"group": "Zürich"}),
        study.summary(),
        study.summary()["ours"],
        ag.studies.Failure("ours", 1, "ZeroDivisionError: unlucky", "Traceback"),
        *(kind("a cause") for kind in (ag.EmptySetError, ag.StorageError, ag.tables.TableError)),
        *(kind("a cause") for kind in (ag.GuaranteeWarning, ag.FailedRunWarning)),
    ]
    return kept | {type(each).__name__: each for each in others}


def facts(obj):
    """What an object says of itself, by name. Each is text or a flat list of numbers."""
    stateful = ag.ConfidenceSet | ag.Policy | ag.DelayedFeedback | ag.AnytimeGLM
    if isinstance(obj, stateful | ag.Study | ag.Run | ag.Bandit):
        return {"answers": answers(obj)}
    if isinstance(obj, ag.Family):
        return {"mean": obj.mean(ARMS[0]).tolist()}
    if isinstance(obj, ag.Space):
        return {"contains": (1.0 * obj.contains(4.5 * ARMS)).tolist(), "radius": [obj.radius]}
    if isinstance(obj, Exception):
        return {"text": str(obj)}
    if isinstance(obj, ag.Summary):
        return {"table": obj.table[["estimate", "lower", "upper"]].to_numpy().ravel().tolist()}
    if isinstance(obj, ag.studies.StudySummary):
        return {name: [row.regret, row.runs] for name, row in obj.items()}
    names = getattr(obj, "_fields", None) or [field.name for field in dataclasses.fields(obj)]
    values = {name: getattr(obj, name) for name in names}
    return {
        name: value if isinstance(value, str) else np.ravel(value).astype(float).tolist()
        for name, value in values.items()
        if isinstance(value, str | int | float | np.ndarray)
    }


def fresh_answers():
    """Answers worked out anew. None rests on a choice of arm, which rounding could tip."""
    found = {}
    kinds = [ag.LikelihoodRatioSet, ag.EllipsoidalSet, ag.MixtureSet]
    for kind, family, space in itertools.product(kinds, FAMILIES, SPACES):
        cs = kind(family, space)
        cs.update(*rows(300, seed=3))
        name = " ".join(type(each).__name__ for each in (cs, family, space))
        found[name] = answers(cs)
        if kind is not ag.EllipsoidalSet:
            found[name].append(cs.p_value(ARMS[0], -0.5))
    for family in FAMILIES:
        levels = {"group": ["Zürich", "Bern"]}
        model = ag.AnytimeGLM("y ~ I(x ** 2) + x * group", family, bound=6, levels=levels)
        found[f"AnytimeGLM {type(family).__name__}"] = answers(model.update(frame(300, seed=3)))
        bandit = ag.Bandit(family, ag.RandomDirection(3, 2.0), ag.RandomArms(4))
        run = ag.simulate(baselines.Uniform(family, SPACES[0]), bandit, 8, seed=5)
        found[f"streams {type(family).__name__}"] = [*run.theta, *run.rewards, *run.regret]
    return found


def study(checkpoint, repeats=1):
    """Its policies are all built in, as the digest of Python code depends on Python's version."""
    (bernoulli, gaussian, poisson), (ball, box, _) = FAMILIES, SPACES
    policies = {
        "OFUGLB": ag.OFUGLB(bernoulli, ball),
        "OFUGLBe": ag.OFUGLBe(bernoulli, ball),
        "OFUMix": ag.OFUMix(poisson, box),
        "Optimistic": ag.Optimistic(ag.EllipsoidalSet(gaussian, ball)),
        "Gaussian OFUMix": ag.OFUMix(gaussian, ball),
        "RSGLinCB": baselines.RSGLinCB(bernoulli, ball, horizon=30),
    }
    rivals = "OFULogPlus EMK ECOLog GLMUCB OFUL GLBOMD Thompson EVILL Greedy Uniform"
    policies |= {name: getattr(baselines, name)(bernoulli, ball) for name in rivals.split()}
    bandit = ag.Bandit(bernoulli, ag.RandomDirection(3, 1.0), ag.RandomArms(4))
    return ag.compare(policies, bandit, 30, repeats, seed=7, points=3, checkpoint=checkpoint)


def runs_of(played):
    return {name: [*played.regret[name][0], played.seconds[name][0]] for name in played.names}


if __name__ == "__main__":
    FOLDER.mkdir()
    pickles = {name: pickle.dumps(obj, protocol=4) for name, obj in objects().items()}
    (FOLDER / "objects.pickle").write_bytes(pickle.dumps(pickles, protocol=4))
    recorded = {
        "facts": {name: facts(pickle.loads(data)) for name, data in pickles.items()},
        "answers": fresh_answers(),
        "checkpoint": runs_of(study(FOLDER / "checkpoint")),
    }
    for name, record in recorded.items():
        (FOLDER / f"{name}.json").write_text(json.dumps(record, indent=1) + "\n")
