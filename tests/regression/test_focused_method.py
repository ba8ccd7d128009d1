"""method="focused": every question gives the answers of a `FocusedInterval`."""

import json
import pickle

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from anyglm.cli import main
from scipy.special import expit

FORMULA = "y ~ arm + a + b + c"


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(4000, 3)), columns=list("abc"))
    frame["arm"] = rng.choice(["A", "B"], 4000)
    return frame.assign(y=1 * (rng.random(4000) < expit(0.4 * (frame.arm == "B") + frame.a / 3)))


def new_model(family=None, formula=FORMULA):
    return ag.AnytimeGLM(formula, family or ag.Bernoulli(), bound=6, levels={"arm": ["A", "B"]})


def alone(rows, contrast):
    X = np.column_stack([np.ones(len(rows)), rows.arm == "B", rows[list("abc")]])
    focus = ag.FocusedInterval(ag.Bernoulli(), ag.Ball(5, 6.0), contrast)
    focus.update(X, rows.y)
    return focus


def test_every_question_agrees_with_the_class(rows):
    model = new_model().update(rows)
    table, result = model.conf_int("focused"), model.contrast("B", "A", method="focused")
    for term, contrast in zip(model.terms, np.eye(5), strict=True):
        assert tuple(table.loc[term, ["lower", "upper"]]) == alone(rows, contrast).interval()
    focus, exact = alone(rows, np.eye(5)[1]), model.contrast("B", "A")
    assert (result.lower, result.upper, result.p_value) == (*focus.interval(), focus.p_value())
    assert result.significant and result.upper - result.lower < 0.65 * (exact.upper - exact.lower)
    assert not result.approximate and "each on its own" in str(result)
    assert "not all at once" in str(model.summary("focused"))
    np.testing.assert_allclose(model.ratios("focused"), np.exp(table))
    path = model.path("B", "A", method="focused", looks=[0, 700, 4000])
    assert path.loc[0, "upper"] == pytest.approx(6)
    for look, n in ((1, 700), (2, 4000)):
        assert tuple(path.loc[look, ["lower", "upper"]]) == alone(rows[:n], np.eye(5)[1]).interval()


def test_batches_other_questions_and_saving_change_nothing(rows):
    model = new_model()
    for start in range(0, 1200, 300):
        model.update(rows[start : start + 300]).contrast("B", "A", method="focused")
        for step in range(start // 150):
            model.contrast({"a": step}, {"a": -1}, method="focused")
    wanted = new_model().update(rows[:1200]).contrast("B", "A", method="focused")
    for twin in (model, pickle.loads(pickle.dumps(model))):
        assert twin.contrast("B", "A", method="focused") == wanted


def test_many_predictions_are_each_their_own(rows):
    model = new_model().update(rows[:300])
    together = model.predict(rows[:70], "focused")
    for row in (rows[:70].a.idxmax(), 0):
        assert together.loc[[row]].equals(model.predict(rows.loc[[row]], "focused"))


@pytest.mark.parametrize("columns", [["y"], ["arm", "y"]])
def test_rows_sorted_by_response_get_the_joint_interval(rows, columns):
    model = new_model().update(rows.sort_values(columns))
    result, exact = (model.contrast("B", "A", method=method) for method in ("focused", "exact"))
    assert result.doubts == () and result.lower < exact.lower < 0.4 < exact.upper < result.upper


def test_rows_sorted_by_arm_are_only_wide(rows):
    model = new_model().update(rows.sort_values("arm", kind="stable"))
    result, exact = (model.contrast("B", "A", method=method) for method in ("focused", "exact"))
    assert result.doubts == () and result.lower < 0.4 < result.upper
    assert result.upper - result.lower < 1.1 * (exact.upper - exact.lower)


def test_an_empty_set_gives_no_answer():
    model = ag.AnytimeGLM("y ~ 1", ag.Gaussian(), bound=1, prior_scale=10).update({"y": [50.0]})
    with pytest.warns(ag.GuaranteeWarning, match="empty"):
        table = model.conf_int("focused", details=True)
    assert table[["lower", "upper", "p_value"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("family", "cluster", "message"),
    [
        (ag.Bernoulli(), "c", "focused method does not apply to clustered"),
        (ag.Gaussian(sigma=None), None, "needs a known sigma"),
        (ag.NegativeBinomial(2), None, "no betting bound for NegativeBinomial"),
    ],
)
def test_refusals(rows, family, cluster, message):
    with pytest.raises(ValueError, match=message):
        new_model(family).update(rows[:50], cluster=cluster).conf_int("focused")


def test_the_command(rows, tmp_path, capsys):
    rows.to_csv(tmp_path / "rows.csv", index=False)
    options = "--family bernoulli --bound 6 --method focused --contrast arm B A --json"
    assert main(["fit", str(tmp_path / "rows.csv"), "--formula", FORMULA, *options.split()]) == 0
    report = json.loads(capsys.readouterr().out)
    for found in (report["terms"]["arm[T.B]"], report["contrasts"][0]):
        wanted = alone(rows, np.eye(5)[1]).interval()
        assert (found["lower"], found["upper"]) == pytest.approx(wanted)
    assert report["method"] == "focused"


def test_a_table_of_frequencies_is_pointed_out():
    table = {"arm": list("AABB"), "y": [0, 2690, 0, 2700], "n": [7310, 2690, 7300, 2700]}
    model = new_model(formula="y ~ arm").update(table, trials="n")
    with pytest.warns(ag.GuaranteeWarning, match="table of frequencies"):
        assert model.contrast("B", "A", method="focused").doubts == ("overdispersion",)
