"""What is kept of the release at commit d5977d0, and the script that wrote it.

    PYTHONPATH=$(python bench/builds.py d5977d0):tests python tests/released/release_d5977d0.py

The files stand for what users have on their disks. If a change makes their test fail, mend the
change: they are never written again.
"""

import json
import pickle
import pkgutil
from pathlib import Path

import anyglm as ag
import numpy as np
from anyglm import baselines
from released import release_a190c80 as earlier
from sklearn.gaussian_process.kernels import RBF
from storage.specimens import ARMS, answers, clock, frame, kernel, rows

FOLDER = Path(__file__).with_name("d5977d0")
BERNOULLI, BALL = ag.Bernoulli(), ag.Ball(3, 4.0)
GROUPS = ["Zürich", "Bern"]
# These cannot go on with the rows that the other specimens take.
NEED_OTHER_ROWS = {
    "amounts' set",
    "clustered",
    "daily totals",
    "search for each action",
    "delayed for each action",
}


def taught(learner, **more):
    learner.update(*rows(90, seed=0), **more)
    return learner


def waiting(policy, **options):
    """A queue with learned, reported and unreported decisions."""
    now = [0.0]
    feedback = ag.DelayedFeedback(policy, 60.0, clock=lambda: now[0], **options)
    shared = not isinstance(getattr(policy, "policy", policy), ag.PerAction)
    for now[0] in np.linspace(0, 99, 30):  # noqa: B020
        ticket = feedback.select(ARMS if shared else ARMS[0]).ticket
        if now[0] % 2 > 1:
            feedback.report(ticket)
    feedback._clock = clock
    return feedback


def savable():
    """What `save` takes: every class, and each way of wrapping one in another."""
    table = frame(90, seed=0) | {"user": np.arange(90) // 3, "day": np.arange(90) // 30}
    clustered = ag.AnytimeGLM("y ~ x + group", ag.Gaussian(None), bound=6, levels={"group": GROUPS})
    clustered.update(table, cluster="user")
    daily = ag.Experiment("clicks", arm="group", control="Bern", arms=GROUPS)
    totals = {"group": GROUPS * 2, "clicks": [30, 52, 41, 70], "n": [900] * 4, "day": [1, 1, 2, 2]}
    daily.update(totals, trials="n", block="day")
    actions = np.arange(90) % 3

    def each_action(policy):
        return taught(ag.PerAction(policy, 3), action=actions)

    more = {
        "unknown variance": taught(ag.MixtureSet(ag.Gaussian(None), BALL)),
        "amounts' set": ag.MixtureSet(ag.Gamma(3.0), BALL),
        "optimist on a kernel": taught(ag.Optimistic(ag.KernelSet(BERNOULLI, kernel, ARMS, 4.0))),
        "search on a kernel": taught(ag.BestArmSearch(ag.KernelSet(BERNOULLI, kernel, ARMS, 4.0))),
        "optimist for each action": each_action(ag.OFUGLB(BERNOULLI, BALL)),
        "rival for each action": each_action(baselines.Thompson(BERNOULLI, BALL, seed=1)),
        "search for each action": ag.BestArmSearch(each_action(ag.OFUMix(BERNOULLI, BALL))),
        "counting pending": waiting(ag.SievedMix(BERNOULLI, BALL), count_pending=True),
        "exploring and delayed": waiting(ag.Exploring(ag.OFUMix(BERNOULLI, BALL), 0.2, seed=1)),
        "delayed for each action": waiting(
            ag.PerAction(ag.OFUMix(BERNOULLI, BALL), 4), count_pending=True
        ),
        "clustered": clustered,
        "daily totals": daily,
        "NegativeBinomial": ag.NegativeBinomial(2.0),
        "Gamma": ag.Gamma(3.0),
    }
    more["amounts' set"].update(rows(90, seed=0)[0], 1 + rows(90, seed=0)[1])
    return more


def objects():
    """An instance of every public class that is not abstract."""
    kept = earlier.objects() | savable()
    test, rewards = kept["daily totals"], rows(200, seed=2)[1]
    results = [
        test.lift("Zürich"),
        test.summary(),
        ag.policy_value(rewards, np.full(200, 0.5), np.tile([0.2, 0.8], 100)),
    ]
    return kept | {type(each).__name__: each for each in results}


def facts(obj):
    """What an object says of itself, by name, and what the sets inside it say."""
    if isinstance(obj, ag.DelayedFeedback):
        return {"counts": [obj.pending, obj.released], **facts(obj.policy)}
    if isinstance(obj, ag.Exploring):
        return {"epsilon": [obj.epsilon], **facts(obj.policy)}
    if isinstance(obj, ag.Policy):
        members = getattr(getattr(obj, "per_action", None) or obj, "policies", [obj])
        sets = [getattr(each, "confidence_set", None) for each in members]
        found = [number for each in sets if each is not None for number in answers(each)]
        arms = ARMS[0] if getattr(obj, "actions", None) else ARMS
        return {"sets": found, "scores": obj.scores(arms).tolist()}
    if isinstance(obj, ag.AnytimeGLM) and isinstance(obj.family, ag.Gaussian):  # it has clusters
        table = obj.conf_int(method="asymptotic")
        return {"estimate": [obj.n, *table["estimate"]], "ends": [*table["lower"], *table["upper"]]}
    if isinstance(obj, ag.Experiment):
        effect = obj.difference("Zürich")
        return {"estimate": [obj.n, effect.estimate], "ends": [effect.lower, effect.upper]}
    if isinstance(obj, ag.KernelSet | ag.FocusedInterval | ag.LabelledData):
        return {"answers": answers(obj)}
    if isinstance(obj, ag.ExperimentSummary):
        return {"table": obj.table.select_dtypes("number").to_numpy(float).ravel().tolist()}
    return earlier.facts(obj)


def studies(folder, repeats=1):
    """They hold no code of ours, as the digest of Python code depends on Python's version."""
    counts = ag.CustomFamily(np.exp, np.exp, np.exp, self_concordance=1.0)
    box, polytope = earlier.SPACES[1:]

    def on_kernel():
        return ag.KernelSet(BERNOULLI, RBF(2.0), ARMS[:1], 4.0)

    on_arms = {
        "SievedMix": ag.SievedMix(BERNOULLI, BALL),
        "taught": taught(ag.OFUGLB(BERNOULLI, BALL)),
        "Sieved": ag.Sieved(ag.LikelihoodRatioSet(BERNOULLI, box), alpha=0.5, optimism=0.1),
        "Exploring": ag.Exploring(ag.OFUMix(ag.NegativeBinomial(2.0), polytope), 0.3),
        "BestArmSearch": ag.BestArmSearch(ag.MixtureSet(ag.Gaussian(None), BALL), slack=0.5),
        "custom": ag.OFUGLB(counts, BALL),
        "on a kernel": ag.Optimistic(on_kernel()),
        "sieved on a kernel": ag.Sieved(on_kernel()),
        "LGPUCB": baselines.LGPUCB(BERNOULLI, RBF(2.0), ARMS[:1], 4.0),
    }
    on_labels = {
        "PerAction": ag.PerAction(ag.SievedMix(BERNOULLI, BALL), 2),
        "rival": ag.PerAction(baselines.Thompson(BERNOULLI, BALL), 2),
        "search": ag.BestArmSearch(ag.PerAction(ag.OFUMix(BERNOULLI, BALL), 2)),
    }
    theta = [0.5, -0.5, 0.25]
    worlds = {
        "arms": (on_arms, ag.Bandit(BERNOULLI, theta, ARMS)),
        "labels": (on_labels, ag.LabelledData(np.tile(ARMS, (5, 1)), ["a", "b"] * 10)),
        "ball": ([ag.OFUMix(ag.Gamma(3.0), BALL)], ag.Bandit(ag.Gamma(3.0), theta, ag.Ball(3, 1))),
    }
    played = {
        name: ag.compare(*world, 12, repeats, seed=7, points=3, checkpoint=folder / name)
        for name, world in worlds.items()
    }
    return played | {"rivals": earlier.study(folder / "rivals", repeats)}


def can_be_saved(obj):
    try:
        ag.save(obj, FOLDER / "objects.anyglm")
    except TypeError:
        return False
    return True


if __name__ == "__main__":
    FOLDER.mkdir()
    kept = objects()
    pickles = {name: pickle.dumps(obj, protocol=4) for name, obj in kept.items()}
    (FOLDER / "objects.pickle").write_bytes(pickle.dumps(pickles, protocol=4))

    saved = {k: v for k, v in kept.items() if not isinstance(v, tuple) and can_be_saved(v)}
    ag.save(saved, FOLDER / "objects.anyglm")
    played = studies(FOLDER / "checkpoints")
    assert not any(study.failures for study in played.values())
    recorded = {
        "exports": {name: pkgutil.resolve_name(name).__all__ for name in earlier.PACKAGES},
        "facts": {name: facts(pickle.loads(data)) for name, data in pickles.items()},
        "checkpoints": {name: earlier.runs_of(study) for name, study in played.items()},
    }
    for name, record in recorded.items():
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
        (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
