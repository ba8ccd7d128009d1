import io
import sys

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path
from scipy import stats
from scipy.spatial import ConvexHull

FAMILY, SPACE = ag.Bernoulli(), ag.Ball(2, 6.0)
BANDIT = ag.Bandit(FAMILY, [3.0, 4.0], ag.RandomArms(10))
PATH = {"n": [1, 50, 100], "estimate": [0, 1, 1], "lower": [-50, 0, 0.5], "upper": [50, 2, 1.5]}


def new_axes():
    return Figure().add_subplot()


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def band_at(collection, x):
    vertices = collection.get_paths()[0].vertices
    heights = vertices[vertices[:, 0] == x, 1]
    return heights.min(), heights.max()


@pytest.fixture(scope="module")
def study():
    policies = [ag.OFUGLB, ag.OFUMix, ag.baselines.Uniform]
    return ag.compare([policy(FAMILY, SPACE) for policy in policies], BANDIT, 1000, 8, seed=0)


def test_regret_draws_the_mean_and_its_band(study):
    ax, final = new_axes(), study.regret["OFUMix"][:, -1]
    assert ag.plot.regret(study, ax, policies=["OFUMix"]) is ax
    np.testing.assert_allclose(ax.lines[0].get_ydata()[1:], study.regret["OFUMix"].mean(axis=0))
    expected = final.mean() + np.array([-2, 2]) * stats.sem(final)
    assert band_at(ax.collections[0], 1000) == pytest.approx(expected)
    ax = ag.plot.regret(study, new_axes(), policies="OFUMix", band="runs")
    assert band_at(ax.collections[0], 1000) == pytest.approx(np.percentile(final, [10, 90]))


def test_linear_regret_does_not_flatten_the_rest(study):
    def gap(ax):
        ends = [lines(ax)[name].get_xydata()[-1] for name in ("OFUMix", "OFUGLB")]
        ax.get_ylim()  # settles the view
        return np.diff((ax.transData - ax.transAxes).transform(ends)[:, 1]).item()

    assert gap(ag.plot.regret(study, new_axes())) > 0.05
    assert gap(ag.plot.regret(study, new_axes(), scale="linear")) < 0.02
    assert ag.plot.regret(study, new_axes(), policies=study.names[:2]).get_yscale() == "linear"


def test_a_policy_without_regret_stays_on_a_log_axis(study):
    altered = ag.Study(**study.__getstate__())
    altered.regret["OFUMix"] = np.zeros_like(study.regret["OFUMix"])
    ax = ag.plot.regret(altered, new_axes())
    assert (ax.get_yscale(), ax.get_ylim()[0]) == ("symlog", 0)


def test_failed_runs_are_left_out(study):
    altered = ag.Study(**study.__getstate__())
    altered.regret["Uniform"] = np.full_like(study.regret["Uniform"], np.nan)
    altered.regret["OFUMix"] = np.vstack([altered.regret["Uniform"][1:], study.regret["OFUMix"][0]])
    drawn = lines(ag.plot.regret(altered, new_axes()))
    assert list(drawn) == ["OFUGLB", "OFUMix"]
    np.testing.assert_array_equal(drawn["OFUMix"].get_ydata()[1:], study.regret["OFUMix"][0])


def test_a_policy_has_one_colour_throughout(study):
    curves = lines(ag.plot.regret(study, new_axes()))
    sets = lines(ag.plot.confidence_sets(ag.OFUMix(FAMILY, SPACE), new_axes()))
    assert curves["OFUMix"].get_color() == sets["OFUMix"].get_color()
    names = ["mine", "yours", "OFUMix", "OFULog+", "mine"]
    colours = [ag.plot.style(name)["color"] for name in names]
    assert len(set(colours)) == 4 and colours[0] == colours[-1]
    assert ag.plot.style("OFULogPlus") == ag.plot.style("OFULog+")
    chosen = ag.plot.regret(study, new_axes(), styles={"OFUMix": {"c": "red", "lw": 3}})
    assert lines(chosen)["OFUMix"].get_color() == "red"


def test_names_are_drawn_as_text():
    names = [r"$\broken{$", "_hidden", "two\nlines"]
    study = ag.compare({name: ag.OFUMix(FAMILY, SPACE) for name in names}, BANDIT, 5, 1)
    ax = ag.plot.regret(study, new_axes())
    ax.figure.savefig(io.BytesIO(), format="png")
    assert len(ax.get_legend().get_texts()) == 3


@pytest.mark.parametrize("kind", [ag.LikelihoodRatioSet, ag.EllipsoidalSet, ag.MixtureSet])
@pytest.mark.parametrize("space", [SPACE, ag.Box([0, 0], [3.3, 5])], ids=["ball", "box"])
def test_an_outline_separates_members_from_the_rest(kind, space):
    run = ag.simulate(ag.Optimistic(kind(FAMILY, space)), BANDIT, 1000, seed=0)
    ax = ag.plot.confidence_sets({"it": run}, new_axes())
    points = np.random.default_rng(0).uniform(
        *zip(ax.get_xlim(), ax.get_ylim(), strict=True), (3000, 2)
    )
    members = run.policy.confidence_set.contains(points)
    assert 0.1 < members.mean() < 0.9
    assert np.sum(Path(lines(ax)["it"].get_xydata()).contains_points(points) != members) <= 3
    np.testing.assert_array_equal(lines(ax)[r"$\theta^\star$"].get_xydata(), [[3, 4]])


def test_a_tiny_thin_set_has_its_exact_area():
    cs = ag.LikelihoodRatioSet(ag.Gaussian(), SPACE)
    cs.update([[1.0, 1.0], [1.0, -1.0]], [0, 0], exposure=[1e8, 1e3])
    outline = lines(ag.plot.confidence_sets({"it": cs}, new_axes()))["it"].get_xydata()
    area = np.pi * 2 * cs.squared_radius / np.sqrt(np.linalg.det(cs.hessian([0, 0])))
    assert ConvexHull(outline).volume == pytest.approx(area, rel=5e-3)


def test_the_view_can_be_fitted_to_some_of_the_sets():
    small, large = ag.MixtureSet(FAMILY, SPACE), ag.MixtureSet(FAMILY, SPACE)
    small.update(np.eye(2), [500, 500], exposure=1000)
    sets = {"small": small, "large": large}
    assert np.ptp(ag.plot.confidence_sets(sets, new_axes()).get_xlim()) > 12
    assert np.ptp(ag.plot.confidence_sets(sets, new_axes(), focus="small").get_xlim()) < 1


def test_a_rivals_ellipsoid_is_cut_by_the_space():
    policy = ag.baselines.OFUL(ag.Gaussian(), SPACE)
    policy.update([[1.0, 0.3]] * 30, [5.0] * 30)
    outline = lines(ag.plot.confidence_sets(policy, new_axes()))["OFUL"].get_xydata()
    points, ellipsoid = np.random.default_rng(0).uniform(-9, 9, (5000, 2)), policy.ellipsoid
    offsets = points - ellipsoid.centre
    inside = np.sum(offsets @ ellipsoid.matrix * offsets, axis=1) <= ellipsoid.radius**2
    members = inside & SPACE.contains(points)
    assert 100 < members.sum() < inside.sum() - 100
    assert np.sum(Path(outline).contains_points(points) != members) <= 3


def test_an_empty_set_is_named_and_leaves_a_gap():
    cs = ag.MixtureSet(ag.Gaussian(), ag.Ball(2, 1.0), prior_scale=10.0)
    path = ag.plot.interval_path(cs, [1, 0], [[1, 0], [1, 0]], [0.0, 100.0])
    assert np.isnan(path["upper"]).tolist() == [False, True]
    ag.plot.interval(path, new_axes())
    cs.update([1.0, 0.0], 50.0)
    assert "MixtureSet (empty)" in lines(ag.plot.confidence_sets(cs, new_axes()))


def test_a_path_has_the_intervals_of_its_first_rows():
    run, cs = (
        ag.simulate(ag.OFUMix(FAMILY, SPACE), BANDIT, 500, seed=0),
        ag.MixtureSet(FAMILY, SPACE),
    )
    path = ag.plot.interval_path(cs, [1, -1], run.features, run.rewards, exposure=2, points=20)
    assert (cs.n, len(set(path["n"])), path["n"][0], path["n"][-1]) == (0, 20, 1, 500)
    n = int(path["n"][12])
    cs.update(run.features[:n], run.rewards[:n], exposure=2)
    expected = [cs.mle @ [1, -1], cs.lower([1, -1]), cs.upper([1, -1])]
    assert [path[key][12] for key in ("estimate", "lower", "upper")] == pytest.approx(expected)


@pytest.mark.parametrize("path", [PATH, pd.DataFrame(PATH)[::-1]], ids=["dict", "frame"])
def test_an_interval_is_drawn_with_its_later_part_in_view(path):
    ax = ag.plot.interval(path, new_axes(), truth=-1, label="a")
    np.testing.assert_array_equal(lines(ax)["a"].get_xdata(), PATH["n"])
    assert band_at(ax.collections[0], 50) == (0, 2)
    assert -2 < ax.get_ylim()[0] < -1 and 2 < ax.get_ylim()[1] < 3
    ag.plot.interval({**PATH, "upper": [50, 9, 9]}, ax)
    assert ax.get_ylim()[0] < -1 and ax.get_ylim()[1] > 9


def test_bad_input_is_refused_before_anything_is_drawn(study):
    ax, cs = new_axes(), ag.MixtureSet(FAMILY, SPACE)
    uniform = ag.baselines.Uniform(FAMILY, SPACE)
    for call, message in [
        (lambda: ag.plot.regret(study, ax, policies=["OFUMix", "x"]), "no policy 'x'"),
        (lambda: ag.plot.regret(study, ax, band="sd"), "band must be"),
        (lambda: ag.plot.regret(study, ax, scale="sqrt"), "scale must be"),
        (lambda: ag.plot.regret(study, [ax]), "one matplotlib Axes"),
        (lambda: ag.plot.confidence_sets([cs, uniform], ax), "'Uniform' has none"),
        (lambda: ag.plot.confidence_sets([cs, cs], ax), "name them"),
        (lambda: ag.plot.confidence_sets(ag.OFUMix(FAMILY, ag.Ball(3, 1.0)), ax), "has 3"),
        (lambda: ag.plot.confidence_sets(cs, ax, theta=[1]), "theta must be"),
        (lambda: ag.plot.interval(pd.DataFrame(PATH).drop(columns="n"), ax), r"lacks \['n'\]"),
        (lambda: ag.plot.interval({**PATH, "n": [1]}, ax), "one length"),
        (lambda: ag.plot.interval_path(cs, [1, 0], np.ones((9, 2)), [0] * 7 + [7, 0]), "row 7"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert not ax.has_data()


def test_without_matplotlib_the_extra_is_named(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(ImportError, match="'plot' extra"):
        ag.plot.regret(study)
