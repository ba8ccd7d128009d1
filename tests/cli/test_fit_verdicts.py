"""What `anyglm fit` assumes of the variance."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from anyglm.cli import main


@pytest.fixture
def fit(tmp_path, capsys):
    def run(columns, *options):
        pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
        model = ["--formula", "y ~ v", "--bound", "100", "--contrast", "v", "B", "A"]
        assert main(["fit", str(tmp_path / "rows.csv"), *model, *options]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in options else out

    return run


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_two_totals_decide_nothing_without_a_sigma(fit, method):
    totals = {"v": ["A", "B"], "y": [50_000, 50_400], "n": [1000, 1000]}
    options = ["--family", "gaussian", "--exposure", "n", "--method", method]
    text = fit(totals, *options)
    assert "sigma unknown" in text and "Undecided" in text
    assert fit(totals, *options, "--json")["sigma"] is None
    declared = fit(totals, *options, "--sigma", "1", "--json")
    assert declared["sigma"] == 1 and "sigma = 1" in declared["contrasts"][0]["rests_on"]


def test_enough_rows_decide_without_a_sigma(fit):
    y = np.random.default_rng(0).normal([50, 50.4] * 30, 0.1)
    assert "you may stop" in fit({"v": ["A", "B"] * 30, "y": y}, "--family", "gaussian")


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("negative-binomial", sm.families.NegativeBinomial(alpha=1 / 3)),
        ("gamma", sm.families.Gamma(sm.families.links.Log())),
    ],
)
def test_families_with_a_shape_match_statsmodels(fit, name, twin):
    y = np.ceil(np.random.default_rng(1).gamma(3, [10, 20] * 200))
    frame = pd.DataFrame({"v": ["A", "B"] * 200, "y": y})
    report = fit(frame, "--family", name, "--shape", "3", "--json")
    expected = smf.glm("y ~ v", frame, family=twin).fit(tol=1e-12).params
    estimates = [term["estimate"] for term in report["terms"].values()]
    np.testing.assert_allclose(estimates, expected, atol=1e-6)
    assert report["shape"] == 3 and report["contrasts"][0]["significant"]
