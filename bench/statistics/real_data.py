"""Five public data sets, from file to answer, beside statsmodels. See docs/benchmarks/inference.md.

python bench/statistics/real_data.py FOLDER [--quick]
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import anyglm as ag
import formulaic
import numpy as np
import pandas as pd
import statsmodels.api as sm
from anyglm._base.errors import GuaranteeWarning
from scipy import stats

WALD_Z = stats.norm.ppf(0.975)
METHODS = ["exact", "focused", "Experiment", "asymptotic"]


def beside_statsmodels(model: ag.AnytimeGLM, frame: pd.DataFrame, trials: str | None = None):
    """One row for each term but the intercept: widths over Wald's, and what each method decides."""
    typed = frame.astype({name: pd.CategoricalDtype(each) for name, each in model.levels.items()})
    response, features = (
        each.to_numpy(float) for each in formulaic.model_matrix(model.formula, typed)
    )
    if trials is not None:
        response = np.column_stack([response, frame[trials] - response[:, 0]])
    poisson = isinstance(model.family, ag.Poisson)
    family = sm.families.Poisson() if poisson else sm.families.Binomial()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # one row for each arm is a perfect fit
        reference = sm.GLM(response, features, family).fit(tol=1e-12)
    exact, asymptotic = model.conf_int(), model.conf_int("asymptotic", details=True)
    focused, wald = model.conf_int("focused"), 2 * WALD_Z * reference.bse
    inside = np.linalg.norm(reference.params) < model.bound
    table = pd.DataFrame(
        {
            "error": (exact["estimate"] - reference.params).abs() if inside else np.nan,
            "exact_width": (exact["upper"] - exact["lower"]) / wald,
            "focused_width": (focused["upper"] - focused["lower"]) / wald,
            "asymptotic_width": ((asymptotic["upper"] - asymptotic["lower"]) / wald).where(
                asymptotic["approximate"]
            ),
            "wald": np.abs(reference.params) > wald / 2,
            "asymptotic": asymptotic["lower"] * asymptotic["upper"] > 0,
            "exact": exact["lower"] * exact["upper"] > 0,
            "focused": focused["lower"] * focused["upper"] > 0,
        }
    )
    return table.drop(index="Intercept", errors="ignore")


def as_experiments(test: pd.DataFrame) -> pd.DataFrame:
    """Each headline against the first, at its own delta. Widths are of the difference in rates."""
    rates = (test["clicks"] / test["impressions"]).to_numpy()
    variances = rates * (1 - rates) / test["impressions"].to_numpy()
    found = []
    for arm in range(1, len(test)):
        pair = ag.Experiment("clicks", arm="arm", control=0, arms=[0, arm])
        effect = pair.update(test.iloc[[0, arm]], trials="impressions").difference(arm)
        wald = 2 * WALD_Z * np.sqrt(variances[0] + variances[arm])
        found.append(((effect.upper - effect.lower) / wald if wald else np.nan, effect.significant))
    return pd.DataFrame(found, columns=["Experiment_width", "Experiment"])


def upworthy(folder: Path, quick: bool) -> pd.DataFrame:
    rows = ag.read_table(folder / "upworthy_exploratory.csv")
    rows = rows[~rows["test_week"].between(201325, 201402)]  # randomisation was faulty
    tests = [test for _, test in rows.groupby("clickability_test_id", sort=False)]
    tables = []
    for test in tests[:: 100 if quick else 4]:
        test = test.assign(arm=range(len(test)))
        model = ag.AnytimeGLM("clicks ~ arm", ag.Bernoulli(), bound=10, levels={"arm": test["arm"]})
        table = beside_statsmodels(model.update(test, trials="impressions"), test, "impressions")
        tables.append(table.join(as_experiments(test).set_axis(table.index)))
    inside = sum(table["error"].notna().all() for table in tables)
    print(f"{len(tables)} of {len(tests)} tests; the MLE is inside the ball in {inside}")
    return pd.concat(tables)


def open_bandit(folder: Path, quick: bool) -> pd.DataFrame:
    columns = ["item_id", "position", "click", "propensity_score"]
    log = ag.read_table(folder / "obd_bts_men.csv", columns)
    uniform = np.full(len(log), 1 / log["item_id"].nunique())
    print("random play:", ag.policy_value(log["click"], log["propensity_score"], uniform))
    items = ag.read_table(folder / "obd_item_context_men.csv", ["item_id", "item_feature_0"])
    log = log.merge(items, on="item_id")
    formula = "click ~ position + item_feature_0"
    model = ag.AnytimeGLM(formula, ag.Bernoulli(), bound=10, levels={"position": [1, 2, 3]})
    print(model.update(log).summary())
    return beside_statsmodels(model, log)


def football(folder: Path, quick: bool) -> pd.DataFrame:
    games = ag.read_table(folder / "football_results.csv")
    games = games[games["tournament"] == "UEFA Nations League"]
    home = games.assign(goals=games["home_score"], at_home=~games["neutral"])
    away = games.assign(goals=games["away_score"], at_home=False)
    goals = pd.concat([home, away]).sort_index(kind="stable")
    model = ag.AnytimeGLM("goals ~ at_home", ag.Poisson(), bound=3).update(goals)
    print(model.summary())
    for method in ("exact", "focused", "asymptotic"):
        path = model.path("at_home", method=method, looks=range(2, model.n + 1, 2))
        print(f"{method}: first above zero after {path['n'][path['lower'] > 0].min() / 2:g} games")
    return beside_statsmodels(model, goals)


def language_models(folder: Path, quick: bool) -> pd.DataFrame:
    votes = ag.read_table(folder / "llmfao_crowd_comparisons.csv", ["left", "right", "winner"])
    names = sorted({*votes["left"], *votes["right"]} - {"GPT 4"})  # GPT 4 is the reference
    duels = pd.DataFrame({n: 1 * (votes["left"] == n) - (votes["right"] == n) for n in names})
    duels["won"] = votes["winner"].map({"left": 1, "tie": 0.5, "right": 0})
    formula = "won ~ 0 + " + " + ".join(f"`{name}`" for name in names)
    model = ag.AnytimeGLM(formula, ag.Bernoulli(), bound=15).update(duels)
    if not quick:
        strengths = np.vstack([np.eye(len(names)), np.zeros(len(names))])
        first, second = np.triu_indices(len(strengths), k=1)
        pairs = pd.DataFrame(strengths[first] - strengths[second], columns=names)
        for method in ("exact", "asymptotic"):
            wins = model.predict(pairs, method)
            decided = ((wins["lower"] > 0.5) | (wins["upper"] < 0.5)).sum()
            print(f"{method}: separates {decided} of {len(pairs)} pairs")
    return beside_statsmodels(model, duels)


def randhie(folder: Path, quick: bool) -> pd.DataFrame:
    visits = sm.datasets.randhie.load_pandas().data
    formula = "mdvis ~ " + " + ".join(visits.columns.drop("mdvis"))
    model = ag.AnytimeGLM(formula, ag.Poisson(), bound=5).update(visits)
    print(model.summary("asymptotic"))
    return beside_statsmodels(model, visits)


STUDIES: list[Callable[[Path, bool], pd.DataFrame]] = [
    upworthy,
    open_bandit,
    football,
    language_models,
    randhie,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files of docs/guides/real-data.md")
    parser.add_argument("--quick", action="store_true", help="fewer headline tests and pairs")
    args = parser.parse_args()
    warnings.simplefilter("ignore", GuaranteeWarning)  # the summaries show them
    results = {}
    for study in STUDIES:
        print(f"\n== {study.__name__}")
        table = study(args.folder, args.quick)
        comparable = table[table["error"].notna()]
        results[study.__name__] = {
            "effects": len(comparable),
            "largest error": f"{comparable['error'].max():.0e}",
            "wald decides": comparable["wald"].sum(),
        }
        for name in comparable.columns.intersection(METHODS):
            results[study.__name__] |= {
                f"{name} / Wald": f"{comparable[f'{name}_width'].median():.1f}",
                f"{name} decides": comparable[name].sum(),
            }
    print("\nWhere the MLE is inside the ball (widths are medians):")
    print(pd.DataFrame(results).to_string(na_rep="-"))


if __name__ == "__main__":
    main()
