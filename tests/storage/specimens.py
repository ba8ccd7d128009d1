"""One trained object of every kind that a file can hold, and ways to question and continue them."""

import anyglm as ag
import numpy as np
from anyglm import baselines

DIM = 3
ARMS = np.array([[0.6, 0.0, 0.3], [0.0, -0.7, 0.2], [-0.4, 0.4, 0.4], [0.1, 0.2, -0.9]])
THETA = np.array([0.8, -0.5, 0.3])


def radius(n, exposure, dim, S, delta, log_lipschitz):
    return dim * np.log(2 + exposure) - np.log(delta)


def clock():
    return 100.0


def kernel(A, B):
    return np.exp(-((A[:, None] - B) ** 2).sum(axis=2) / 50)


def half_exp(z):
    return np.exp(z) / 2


CUSTOM = ag.CustomFamily(half_exp, half_exp, half_exp, self_concordance=1.0)
SUPPLIED = {
    "family": CUSTOM,
    "functions": {"squared_radius": radius, "clock": clock, "kernel": kernel},
}


def rows(count, seed):
    """Fresh and repeated rows, with responses that suit every family."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-0.55, 0.55, (count, DIM))
    x[::3] = ARMS[rng.integers(len(ARMS), size=len(x[::3]))]
    return x, 1.0 * (rng.random(count) < 1 / (1 + np.exp(-x @ THETA)))


def frame(count, seed):
    x, r = rows(count, seed)
    return {"y": r, "x": x[:, 0], "group": np.where(x[:, 1] > 0, "Zürich", "Bern").tolist()}


def specimens(count=90):
    bernoulli, gaussian, poisson = ag.Bernoulli(), ag.Gaussian(0.7), ag.Poisson()
    ball, box = ag.Ball(DIM, 4.0), ag.Box([-2, -2, -1], [2, 1, 3])
    polytope = ag.Polytope([[-1, 1, 0], [0, 0, -1]], [0, 2], 4.0)
    learners = {
        "LikelihoodRatioSet": ag.LikelihoodRatioSet(bernoulli, ball, 0.1, lipschitz="paper"),
        "own radius": ag.LikelihoodRatioSet(poisson, box, squared_radius=radius),
        "custom family": ag.LikelihoodRatioSet(CUSTOM, ball),
        "EllipsoidalSet": ag.EllipsoidalSet(poisson, polytope),
        "MixtureSet": ag.MixtureSet(bernoulli, box, prior_scale=1.5),
        "Gaussian mixture": ag.MixtureSet(gaussian, ball),
        "overdispersed": ag.MixtureSet(ag.NegativeBinomial(2.0), ball),
        "no bound": ag.MixtureSet(bernoulli, ag.Unbounded(DIM)),
        "heavy rows": ag.MixtureSet(poisson, ball),
        "FocusedInterval": ag.FocusedInterval(bernoulli, ball, [0, 1, -1]),
        "Optimistic": ag.Optimistic(ag.EllipsoidalSet(gaussian, ball)),
        "OFUGLB": ag.OFUGLB(bernoulli, ball),
        "OFUGLBe": ag.OFUGLBe(bernoulli, ball),
        "OFUMix": ag.OFUMix(poisson, ball),
        "Sieved": ag.Sieved(ag.EllipsoidalSet(gaussian, ball), alpha=0.5, optimism=0.1),
        "SievedMix": ag.SievedMix(bernoulli, ball),
        "Exploring": ag.Exploring(ag.OFUMix(bernoulli, ball), 0.3, seed=4),
        "Tracking": ag.Tracking(ag.SievedMix(bernoulli, ball)),
        "BestArmSearch": ag.BestArmSearch(ag.MixtureSet(bernoulli, ball), slack=0.5),
        "RunningFit": ag.RunningFit(bernoulli, ag.Unbounded(DIM)),
        "KernelSet": ag.KernelSet(poisson, kernel, ARMS, 4.0),
        "on a kernel": ag.Sieved(ag.KernelSet(bernoulli, kernel, ARMS[:3], 4.0)),
        "LGPUCB": baselines.LGPUCB(bernoulli, kernel, ARMS, 4.0),
        "OFULogPlus": baselines.OFULogPlus(bernoulli, ball),
        "EMK": baselines.EMK(bernoulli, ball, weights="bias"),
        "ECOLog": baselines.ECOLog(bernoulli, ball),
        "RSGLinCB": baselines.RSGLinCB(bernoulli, ball, horizon=500, preset="tuned"),
        "GLMUCB": baselines.GLMUCB(bernoulli, ball),
        "OFUL": baselines.OFUL(gaussian, ball),
        "GLBOMD": baselines.GLBOMD(poisson, ball, preset="tuned"),
        "GLOC": baselines.GLOC(bernoulli, ball),
        "OL2M": baselines.OL2M(bernoulli, ball),
        "LogisticUCB1": baselines.LogisticUCB1(bernoulli, ball),
        "DiscountedThompson": baselines.DiscountedThompson(bernoulli, ball, 0.99, seed=0),
        "SlidingWindow": baselines.SlidingWindow(ag.OFUMix(bernoulli, ball), 20),
        "Restarting": baselines.Restarting(ag.OFUMix(bernoulli, ball), 20),
        "Thompson": baselines.Thompson(bernoulli, ball, seed=1),
        "EVILL": baselines.EVILL(poisson, ball, seed=2),
        "Greedy": baselines.Greedy(bernoulli, box),
        "Uniform": baselines.Uniform(bernoulli, ball, seed=3),
    }
    learners["heavy rows"].update(ARMS[0], 1.5e9, exposure=1e9)
    for learner in learners.values():
        learner.update(*rows(count, seed=0))

    learners["PerAction"] = ag.PerAction(ag.SievedMix(bernoulli, ball), actions=3)
    learners["PerAction"].add_action()
    learners["PerAction"].update(*rows(count, seed=0), action=np.arange(count) % 4)

    now = [0.0]
    feedback = ag.DelayedFeedback(ag.OFUMix(bernoulli, ball), 95.0, clock=lambda: now[0])
    for now[0] in np.linspace(0, 99, 30):  # noqa: B020
        feedback.report(feedback.select(ARMS).ticket, now[0] % 2 > 1)
    feedback._clock = clock

    model = ag.AnytimeGLM("y ~ x + group", bernoulli, bound=6, levels={"group": ["Zürich", "Bern"]})
    model.update(frame(count, seed=0))
    test = ag.Experiment(
        "y", arm="group", control="Bern", arms=["Zürich", "Bern"], covariates=["x"]
    )
    test.update(frame(count, seed=0))
    bandit = ag.Bandit(bernoulli, ag.RandomDirection(DIM, 2.0), ag.RandomArms(4))
    players = {"ours": ag.OFUMix(bernoulli, ball), "random": baselines.Uniform(bernoulli, ball)}
    return learners | {
        "DelayedFeedback": feedback,
        "AnytimeGLM": model,
        "Experiment": test,
        "Leaderboard": ag.Leaderboard().update(["a", 2], "Zürich", [1, 0.5], 40, [1, 0], ["p", 7]),
        "Study": ag.compare(players, bandit, horizon=20, repeats=2, seed=2**100, points=4),
        "Run": ag.simulate(players["ours"], bandit, 20, seed=0),
        "Bandit": ag.Bandit(gaussian, THETA, ARMS),
        "LabelledData": ag.LabelledData(ARMS, ["Bern", "Zürich", "Bern", "Chur"]),
        "amounts": ag.Bandit(ag.Gamma(3.0), THETA, ARMS),
    }


def answers(obj):
    """What the public interface says of an object, as a flat list of numbers."""
    if isinstance(obj, ag.ConfidenceSet):
        found = [obj.n, obj.mle, obj.squared_radius, obj.upper(ARMS[:2]), obj.lower(ARMS[2])]
    elif isinstance(obj, ag.KernelSet):
        found = [obj.n, obj.allowance, obj.upper(ARMS[:2]), obj.lower(THETA)]
    elif isinstance(obj, ag.RunningFit):
        found = [obj.n, obj.theta, obj.covariance]
    elif isinstance(obj, ag.Policy):
        offer = ARMS[: obj.actions]
        found = [obj.scores(offer), obj.select(offer)]
    elif isinstance(obj, ag.DelayedFeedback):
        found = [obj.pending, obj.released, obj.release(), answers(obj.policy)]
    elif isinstance(obj, ag.AnytimeGLM):
        found = [obj.n, obj.conf_int()[["estimate", "lower", "upper"]].to_numpy()]
    elif isinstance(obj, ag.FocusedInterval):
        found = [obj.n, obj.interval()]
    elif isinstance(obj, ag.Leaderboard):
        found = [obj.n, obj.summary().table.to_numpy()]
    elif isinstance(obj, ag.Experiment):
        found = [obj.n, obj.difference(obj.arms[1])[1:], obj.lift(obj.arms[1])[1:]]
    elif isinstance(obj, ag.Study):
        found = [obj.rounds, *obj.regret.values(), obj.theta, obj.seed.generate_state(1)]
    elif isinstance(obj, ag.Run):
        found = [obj.regret, obj.choices, obj.constants().kappa, answers(obj.policy)]
    elif isinstance(obj, ag.Bandit):
        player = ag.baselines.Uniform(obj.family, ag.Ball(obj.dim, 4.0))
        found = [ag.simulate(player, obj, 10, seed=0).regret]
    else:
        found = [obj.X, obj.labels == "Bern"]
    return np.concatenate([np.ravel(part) for part in found], dtype=float).tolist()


def go_on(obj, count):
    """Teach an object further, and return its choices on the way and its final answers."""
    x, r = rows(count, seed=1)
    choices = []
    if isinstance(obj, ag.ConfidenceSet | ag.FocusedInterval | ag.KernelSet | ag.RunningFit):
        obj.update(x, r)
    elif isinstance(obj, ag.PerAction):
        for context, reward in zip(x, r, strict=True):
            choices.append(obj.select(context))
            obj.update(context, reward, action=choices[-1])
    elif isinstance(obj, ag.Policy):
        for extra, reward in zip(x, r, strict=True):
            arms = np.vstack([ARMS, extra])
            choices.append(obj.select(arms))
            obj.update(arms[choices[-1]], reward)
    elif isinstance(obj, ag.DelayedFeedback):
        arm, ticket = obj.select(ARMS)
        choices = [arm, ticket, obj.report(ticket)]
    elif isinstance(obj, ag.Leaderboard):
        obj.update("a", 2, r > 0.5, cluster="p")
    elif isinstance(obj, ag.AnytimeGLM | ag.Experiment):
        obj.update(frame(count, seed=1))
    return choices + answers(obj)
