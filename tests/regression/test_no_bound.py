"""A model without a bound: columns in any units, and infinite ends where the data set none."""

import json

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from anyglm.cli import main

pytestmark = pytest.mark.filterwarnings("error")

METHODS = pytest.mark.parametrize("method", ["exact", "focused", "asymptotic"])
NO_CLICKS = {"v": ["A", "B", "C"], "y": [300, 0, 450], "n": [10_000] * 3}


def new_model(formula="y ~ v"):
    return ag.AnytimeGLM(formula, ag.Bernoulli(), levels={"v": ["A", "B", "C"]})


@METHODS
def test_raw_columns_give_the_intervals_of_scaled_ones(method):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"v": rng.choice(list("ABC"), 1500), "x": rng.normal(size=1500)})
    rows["y"] = 1 * (rng.logistic(size=1500) < rows["x"] + (rows["v"] == "B"))
    raw = rows.assign(x=2 + rows["x"] / 1000)
    scaled, found = (new_model("y ~ v + x").update(each).conf_int(method) for each in (rows, raw))
    np.testing.assert_allclose(
        found.to_numpy()[1:] / [[1], [1], [1000]], scaled[1:], rtol=0.02, atol=0.01
    )
    expected = smf.logit("y ~ v + x", rows).fit(disp=False).params
    np.testing.assert_allclose(scaled["estimate"], expected, atol=1e-6)


@METHODS
def test_an_arm_with_no_clicks_has_one_infinite_end_and_a_verdict(method):
    model = new_model().update(NO_CLICKS, trials="n")
    result = model.contrast("B", "A", method=method)
    assert result.lower == -np.inf and result.significant and not result.lower_set_by_bound
    assert (
        result.ratio[1] == 0
        and "-inf" in str(result)
        and "An infinite end" in str(model.summary(method))
    )
    assert model.predict({"v": "B"}, method).iloc[0]["lower"] == 0


@METHODS
def test_no_rows_leave_everything_open(method):
    assert np.isinf(new_model().conf_int(method)[["lower", "upper"]]).all(axis=None)
    assert new_model().contrast("B", "A", method=method).p_value == 1


def test_it_is_saved_without_a_bound(tmp_path):
    model = new_model().update(NO_CLICKS, trials="n")
    ag.save(model, tmp_path / "model.anyglm")
    twin = ag.load(tmp_path / "model.anyglm")
    assert (
        twin.bound is None
        and "bound" not in repr(twin)
        and twin.conf_int().equals(model.conf_int())
    )


def test_a_prior_scale_needs_a_bound():
    with pytest.raises(ValueError, match="prior_scale"):
        ag.AnytimeGLM("y ~ 1", ag.Bernoulli(), prior_scale=1)


def test_the_command_writes_null_and_draws_an_open_end(tmp_path, capsys):
    pd.DataFrame(NO_CLICKS).to_csv(tmp_path / "rows.csv", index=False)
    options = f"--family bernoulli --trials n --json --plot {tmp_path / 'ends.svg'}".split()
    assert main(["fit", str(tmp_path / "rows.csv"), "--formula", "y ~ v", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    term = report["terms"]["v[T.B]"]
    assert report["bound"] is term["lower"] is None and term["upper"] < 0 and not report["warnings"]
    assert "A triangle marks" in (tmp_path / "ends.svg").read_text()
