"""`anyglm fit`, from file to answer."""

import gzip
import json
import os
import subprocess
import sys

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from anyglm.cli import main

MODEL = ["--formula", "bought ~ shop + price", "--family", "bernoulli", "--bound", "10"]


@pytest.fixture(scope="module")
def sales():
    rng = np.random.default_rng(0)
    shop, price = rng.choice(["Zürich", "Bern", "Genève"], 600), rng.uniform(0, 3, 600).round(2)
    bought = rng.random(600) < np.where(shop == "Zürich", 0.7, 0.3) - price / 20
    return pd.DataFrame({"shop": shop, "price": price, "bought": bought.astype(int)})


@pytest.fixture
def fit(tmp_path, capsys):
    def run(content, *options, status=0):
        path = tmp_path / "sales.csv"
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        assert (main(["fit", str(path), *options]) != 0) == (status != 0)
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in options else out

    return run


def test_json_matches_statsmodels_and_the_library(fit, sales):
    report = fit(sales, *MODEL, "--json")
    terms = pd.DataFrame(report["terms"]).T
    reference = smf.logit(MODEL[1], sales).fit(disp=False).params
    assert list(terms.index) == list(reference.index)
    np.testing.assert_allclose(terms["estimate"].astype(float), reference, atol=1e-6)
    model = ag.AnytimeGLM(MODEL[1], ag.Bernoulli(), bound=10, levels=report["levels"])
    expected = model.update(sales).conf_int()
    np.testing.assert_allclose(terms[list(expected)].astype(float), expected, atol=1e-9)
    assert (report["n"], report["method"], report["warnings"]) == (600, "exact", [])


def test_a_spreadsheet_gives_the_clean_result(fit, sales):
    typed = sales.assign(bought=sales["bought"].map({0: "No", 1: "Yes"})).rename(columns=str.upper)
    text = "Sales;;\r\n;;\r\n" + typed.to_csv(index=False, sep=";", decimal=",")
    clean = fit(sales, *MODEL, "--json")
    assert fit(text.encode("utf-16"), *MODEL, "--json") == clean
    assert fit(text.encode("mac_roman"), *MODEL, "--json", "--encoding", "mac_roman") == clean
    legacy = fit(text.encode("cp1252"), *MODEL, "--json")
    assert legacy["terms"] == clean["terms"] and "Windows-1252" in legacy["warnings"][0]
    compared = fit(text, *MODEL, "--json", "--formula", "I(bought == 'Yes') ~ shop + price")
    assert compared["terms"] == clean["terms"]


def test_levels_come_from_the_whole_file(fit, sales):
    late = pd.concat([sales] * 5 + [sales.assign(shop="Chur")])
    assert "shop[T.Chur]" in fit(late, *MODEL, "--json")["terms"]


@pytest.mark.parametrize("slip", ["bern", "Bern.", "Ｂｅｒｎ"])
def test_a_misspelt_level_never_splits_a_group_silently(fit, sales, slip):
    typed = pd.concat([sales, sales.assign(shop=slip)])
    message = f"line 602: {slip!r} in column 'shop' looks like 'Bern'"
    assert message in fit(typed, *MODEL, status=1)
    report = fit(typed, *MODEL, "--formula", "bought ~ C(shop)", "--json")
    assert message in report["warnings"][0] and slip in report["levels"]["shop"]


def test_trials_exposure_and_sigma(fit):
    text = "slot,y,w\n10,30,100\n2,10,100\n"
    options = ["--formula", "y ~ C(slot)", "--bound", "8", "--json"]

    def effect(*more):
        return fit(text, *options, *more)["terms"]["C(slot)[T.10]"]

    odds_ratio = np.exp(effect("--family", "bernoulli", "--trials", "w")["estimate"])
    assert odds_ratio == pytest.approx(30 / 70 / (10 / 90))
    assert np.exp(effect("--family", "poisson", "--exposure", "w")["estimate"]) == pytest.approx(3)
    gaussian = ["--family", "gaussian", "--exposure", "w"]
    assert effect(*gaussian, "--sigma", "0.1")["lower"] > 0 > effect(*gaussian)["lower"]


def test_references_and_contrasts(fit, sales):
    options = ["--reference", "shop=Genève", "--contrast", "shop", "Zürich", "Genève"]
    report = fit(sales, *MODEL, *options, "--contrast", "price", "2", "0", "--json")
    shops, prices = report["contrasts"]
    assert report["levels"] == {"shop": ["Genève", "Bern", "Zürich"]}
    assert shops["lower"] == pytest.approx(report["terms"]["shop[T.Zürich]"]["lower"])
    assert prices["estimate"] == pytest.approx(2 * report["terms"]["price"]["estimate"])
    table = fit(sales, *MODEL, *options, "--method", "asymptotic")
    assert "shop[T.Bern]" in table and "approximate" in table and "you may stop" in table
    crossed = ["--formula", "bought ~ shop * price", "--at", "price=1.5"]
    assert "at price=1.5" in fit(sales, *MODEL, *options, *crossed)


def test_an_empty_set_is_valid_json(fit):
    options = ["--formula", "y ~ 1", "--family", "poisson", "--bound", "1", "--json"]
    report = fit("y\n5000\n", *options)
    assert report["terms"]["Intercept"]["upper"] is None and "empty" in report["warnings"][0]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\n\nshop,price,bought\nA,1,0\nB,2,7\n", [], "line 5: the response 'bought' is 7"),
        ("shop,price,bought\nA,1,0\nB,,1\n", [], "line 3: column 'price' has no value"),
        ("shop,price,bought\nA,$1,0\nB,$2,1\n", [], "line 2: '$1' in column 'price'"),
        ("shop;price;bought\nA;1.200;0\nB;2;1\n", [], "line 2: '1.200'"),
        ("shop,price,bought\nA,1,0\nA,2,1\n", [], "at least two levels"),
        ("shop,price,bought\nA,1,0\nB,2,1\n", ["--reference", "shop=C"], "no level 'C'"),
        ("shop,price,bought\nA,1,0\nB,2,1\n", ["--reference", "town=C"], "not a predictor"),
        ("shop,price,bought\nA,1,0\nB,2,1\n", ["--trials", "views"], "no column is named 'views'"),
        ("", ["--plot", "figure.docx"], "must end in"),
        ("", ["--sigma", "2"], "--family gaussian"),
    ],
)
def test_a_fault_is_one_line_with_its_cause(fit, content, options, message):
    error = fit(content, *MODEL, *options, status=1)
    assert message in error and error.count("\n") == 1


def test_cells_stay_text_in_the_table_and_the_plot(fit, sales, tmp_path):
    names = {"Bern": "A", "Genève": r"B$\nomath{$", "Zürich": "print(1 + 1)\x1b[0m"}
    plot = tmp_path / "intervals.svg"
    table = fit(sales.assign(shop=sales["shop"].map(names)), *MODEL, "--plot", str(plot))
    assert r"shop[T.print(1 + 1)\x1b[0m]" in table and "\x1b" not in table
    assert plot.read_text().count(r"shop[T.B$\nomath{$]") == 2  # among the terms, and over time


def test_nothing_is_significant_beside_a_doubt(fit):
    counts = np.random.default_rng(0).negative_binomial(20, 20 / (20 + np.array([500, 900] * 30)))
    frame = pd.DataFrame({"v": ["A", "B"] * 30, "y": counts})
    options = ["--formula", "y ~ v", "--family", "poisson", "--bound", "10"]
    report = fit(frame, *options, "--contrast", "v", "B", "A", "--json")
    (result,) = report["contrasts"]
    assert result["doubts"] == ["overdispersion"] and result["significant"] is False
    assert (report["scale"], result["scale"]) == ("log rate", "log rate ratio")
    assert result["inexact"] is False and report["terms"]["Intercept"]["inexact"] is False


def test_a_contrast_of_numbered_arms_suggests_categories(fit):
    text = "v,c,n\n0,1,10\n1,3,10\n2,1,10\n"
    options = ["--family", "bernoulli", "--bound", "10", "--trials", "n", "--json"]
    options += ["--contrast", "v", "1", "0"]
    assert "C(v)" in fit(text, "--formula", "c ~ v", *options)["warnings"][0]
    assert not fit(text, "--formula", "c ~ C(v)", *options)["warnings"]


def test_a_plot_that_refutes_the_model_withholds_the_verdict(fit, tmp_path):
    rates = np.tile([0.2, 0.2], 3000) + np.r_[np.zeros(3000), np.tile([0, 0.6], 1500)]
    frame = pd.DataFrame({"v": ["A", "B"] * 3000, "y": np.random.default_rng(1).binomial(1, rates)})
    options = ["--formula", "y ~ v", "--contrast", "v", "B", "A", "--plot", str(tmp_path / "a.svg")]
    text = fit(frame, *MODEL, *options)
    assert "no point in common" in text and "you may stop" not in text


def test_clusters_choose_the_asymptotic_method(fit, sales):
    frame = sales.assign(user=[str(10**18 + row // 5) for row in range(600)])
    report = fit(frame, *MODEL, "--cluster", "user", "--json")
    reference = smf.logit(MODEL[1], sales).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": np.arange(600) // 5}
    )
    errors = [term["standard_error"] for term in report["terms"].values()]
    np.testing.assert_allclose(errors, reference.bse, rtol=1e-6)
    assert report["method"] == "asymptotic" and list(report["levels"]) == ["shop"]
    exact = fit(frame, *MODEL, "--cluster", "user", "--method", "exact", status=1)
    assert "does not apply to clustered rows" in exact


@pytest.mark.parametrize(
    ("cells", "word", "first"),
    [("1.0 2.0", "2.0", 2), ("1.0 2.0", "2", 2), ("0.25 0.50", "0.5", "0.50"), ("1 01", "1", "1")],
)
def test_a_reference_is_spelt_as_in_the_file_or_as_its_number(fit, cells, word, first):
    text = "yr,y\n" + "".join(f"{cell},1\n" for cell in cells.split())
    report = fit(text, *MODEL, "--formula", "y ~ yr", "--reference", f"yr={word}", "--json")
    assert report["levels"]["yr"][0] == first


@pytest.mark.parametrize("options", [[], ["--contrast", "shop", "Zürich", "Bern"]])
def test_dropping_gives_the_clean_result_and_says_so(fit, sales, options):
    gaps = sales.to_csv(index=False) + "NA,1,1\nBern,?,0\nChur,1,\n"
    assert "--drop-missing" in fit(gaps, *MODEL, *options, status=1)
    report = fit(gaps, *MODEL, *options, "--drop-missing", "--json")
    assert report["terms"] == fit(sales, *MODEL, "--json")["terms"]
    assert "dropped 3 of 603 rows" in report["warnings"][0]


def test_na_becomes_a_level_only_with_a_warning_or_by_name(fit, sales):
    regions = sales.replace("Genève", "NA")
    assert (
        "counts as a level"
        in fit(regions, *MODEL, "--reference", "shop=Bern", "--json")["warnings"][0]
    )
    report = fit(regions, *MODEL, "--reference", "shop=NA", "--drop-missing", "--json")
    assert (report["n"], report["warnings"]) == (600, [])


def test_a_gzipped_pipe_to_an_ascii_terminal(sales):
    done = subprocess.run(
        [sys.executable, "-m", "anyglm", "fit", "-", *MODEL],
        input=gzip.compress(sales.to_csv(index=False).encode()),
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert b"600 rows" in done.stdout and rb"shop[T.Z\xfcrich]" in done.stdout


def test_dates_saved_as_serial_numbers_are_pointed_out(fit):
    text = "Start Date,income,y\n45316,45316,1\n45317,45319,0\n"
    options = [*MODEL, "--json", "--formula"]
    assert "serial numbers" in fit(text, *options, "y ~ start_date")["warnings"][0]
    for formula in ("y ~ C(start_date)", "y ~ income"):
        assert "serial" not in str(fit(text, *options, formula)["warnings"])


def test_an_inexact_solve_shows_in_json(fit):
    x = np.linspace(-8.8, -3.1, 82)  # the design of NIST's Filip problem
    frame = pd.DataFrame({"x": x, "y": 0.85 + 0.05 * np.tanh(2 * (x + 6.5))})
    formula = "y ~ " + " + ".join(f"I(x**{power})" for power in range(1, 11))
    options = ["--family", "gaussian", "--sigma", "0.0033", "--bound", "1e5", "--json"]
    terms = fit(frame, "--formula", formula, *options)["terms"]
    assert any(term["inexact"] for term in terms.values())
