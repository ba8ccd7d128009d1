"""scikit-learn's digits as a bandit: reward and time against LinUCB and SquareCB.

python bench/statistics/digits.py [--shuffles N]

It needs scikit-learn and vowpalwabbit. The rows are Alpaydin and Kaynak's optical digits (UCI).
"""

import argparse
import time

import anyglm as ag
import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.preprocessing import add_dummy_feature, normalize
from threadpoolctl import threadpool_limits

FAMILY, ROUNDS, ACTIONS, RADIUS = ag.Bernoulli(), 1500, 10, 15.0


def data_sets():
    pixels, labels = load_digits(return_X_y=True)
    rows = {"5 components": PCA(5, svd_solver="full").fit_transform(pixels), "64 pixels": pixels}
    return {k: ag.LabelledData(add_dummy_feature(normalize(x)), labels) for k, x in rows.items()}


class LinUCB:
    """Li, Chu, Langford and Schapire (2010), disjoint, with all inverses in one matrix product."""

    def __init__(self, dim, actions=ACTIONS, alpha=1.0):
        self.actions, self.alpha = actions, alpha
        self.inverse = np.tile(np.eye(dim), (actions, 1))
        self.theta = np.zeros((actions, dim))

    def select(self, contexts):
        x = contexts[0]
        self.images = (self.inverse @ x).reshape(self.actions, -1)
        self.variances, self.means = self.images @ x, self.theta @ x
        return (self.means + self.alpha * np.sqrt(self.variances)).argmax()

    def update(self, x, reward, *, action):
        image = self.images[action]
        gain = image / (1 + self.variances[action])
        self.inverse[action * len(x) : (action + 1) * len(x)] -= gain[:, None] * image
        self.theta[action] += (reward - self.means[action]) * gain


class SquareCB:
    """Vowpal Wabbit's, with a weight for each pair of a feature and an action."""

    def __init__(self, actions=ACTIONS, options=""):
        self.actions, self.options, self.learner = actions, options, None

    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)

    def select(self, contexts):
        import vowpalwabbit

        if self.learner is None:
            flags = f"--cb_explore_adf --squarecb -q xa --quiet {self.options}"
            self.learner = vowpalwabbit.Workspace(flags)
        features = " ".join(f"f{j}:{v:.6g}" for j, v in enumerate(contexts[0].tolist()) if v)
        self.lines = [f"shared |x {features}", *(f"|a k{k}" for k in range(self.actions))]
        chances = np.array(self.learner.predict(self.lines))
        self.chances = chances / chances.sum()
        return self.rng.choice(self.actions, p=self.chances)

    def update(self, x, reward, *, action):
        self.lines[1 + action] = f"0:{-reward}:{self.chances[action]} |a k{action}"
        self.learner.learn(self.lines)


def each(make, data):
    return ag.PerAction(make(FAMILY, ag.Ball(data.dim, RADIUS)), ACTIONS)


def rewards(study, name):
    return 1 - study.regret[name][:, -1] / ROUNDS


def bare_loop_seconds(policy, data):
    """A round's time without the simulator's calls into Python, which are not LinUCB's cost."""
    rows, labels = data.X[:ROUNDS, None], data.labels.tolist()
    start = time.thread_time()
    for contexts, label in zip(rows, labels, strict=False):
        action = int(policy.select(contexts))
        policy.update(contexts[0], float(action == label), action=action)
    return (time.thread_time() - start) / ROUNDS


def rivals_table(shuffles):
    print("| policy |", " | ".join(f"{name}: reward | us a round" for name in data_sets()), "|")
    print("|---|--:|--:|--:|--:|")
    cells = {}
    for data in data_sets().values():
        policies = {
            "`PerAction(SievedMix)`": each(ag.SievedMix, data),
            "`PerAction(OFUMix)`": each(ag.OFUMix, data),
            "`PerAction(Thompson)`": each(ag.baselines.Thompson, data),
            "LinUCB, alpha = 1": LinUCB(data.dim),
            "SquareCB": SquareCB(),
            "SquareCB, `-l 5`": SquareCB(
                options="-l 5"
            ),  # the best of a grid of -l and --gamma_scale
        }
        study = ag.compare(policies, data, ROUNDS, shuffles, seed=0, points=1)
        for name, policy in policies.items():
            earned, seconds = rewards(study, name), study.seconds[name].mean() / ROUNDS
            if isinstance(policy, LinUCB):
                seconds = np.mean([bare_loop_seconds(LinUCB(data.dim), data) for _ in earned])
            error = earned.std(ddof=1) / np.sqrt(shuffles)
            cells.setdefault(name, []).append(
                f"{earned.mean():.3f} ± {error:.3f} | {1e6 * seconds:.0f}"
            )
    for name, row in cells.items():
        print(f"| {name} |", " | ".join(row), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shuffles", type=int, default=10)
    args = parser.parse_args()
    with threadpool_limits(1):
        rivals_table(args.shuffles)


if __name__ == "__main__":
    main()
