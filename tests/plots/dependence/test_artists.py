"""What is drawn equals what compute gives for each series, on the shared grid."""

import warnings

import lightgbm
import numpy as np
import pandas as pd
import pytest
import seaborn
from baselines import BAND, GRADER, PRICE, PRICER, X
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

MODEL = compute.prepare(PRICER)
BOOSTER = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1).fit(X[["year", "area"]], PRICE)
DISTRICTS = ["centre", "harbour", "hills"]
IS_OLD = (X["year"] < 1960).rename("old")


def plot(*arguments, **options):
    return tv.plot_pdp(*arguments, **{"ax": Figure().subplots()} | options)


def average(*arguments, **options):
    return compute.pdp(*arguments, **options).to_frame()["average"]


def line(ax, label):
    (found,) = [each for each in ax.lines if each.get_label() == label]
    return found


def assert_curve(drawn, expected):
    expected = expected[expected.index.notna()]
    at_points = drawn.get_xydata()[slice(None) if drawn.get_markevery() is None else drawn.get_markevery()]
    assert len(at_points) == len(expected) or len(at_points) > 300  # a long grid is thinned
    assert_allclose(at_points[:, 1], expected[at_points[:, 0]], atol=1e-6)


def by_row(ax, dots):
    labels = [text.get_text() for text in ax.get_yticklabels()]
    return {labels[round(y)]: x for x, y in dots.get_xydata()}


def hollow(ax):
    return [each for each in ax.lines if each.get_markerfacecolor() == "none" and len(each.get_xdata())]


def test_the_curve_fills_the_axes_and_the_missing_value_has_a_point():
    ax, expected = plot(MODEL, X, "area"), average(MODEL, X, "area")
    curve, missing = ax.lines[:2]
    assert_curve(curve, expected)
    assert_allclose(missing.get_ydata(), expected.iloc[-1])
    assert np.ptp(expected) > 0.85 * np.ptp(ax.get_ylim())
    assert ax.get_legend() is None
    assert (len(ax.collections), len(plot(MODEL, X, "area", rug=False).collections)) == (1, 0)


def test_the_trend_sets_the_view_and_not_the_dots():
    y = PRICE + 1e6 * (-1) ** np.arange(len(X))
    ax = plot(MODEL, X, "year", y=y, scatter_kws={"color": "red"})
    dots = ax.collections[0]
    assert_allclose(dots.get_offsets(), np.c_[X["year"], y])
    assert to_hex(dots.get_facecolor()[0]) == "#ff0000"
    assert np.ptp(ax.get_ylim()) < 1e6


@pytest.mark.parametrize("kind", ["average", "both"])
def test_the_whole_grid_is_drawn_though_outliers_are_out_of_view(kind):
    x = np.r_[np.linspace(0, 1, 399), 1000][:, None]
    ax = plot(DecisionTreeRegressor().fit(x, np.arange(400)), x, 0, grid=[0, 0.5, 1, 1000], kind=kind)
    assert ax.get_xlim()[1] < 2
    assert ax.lines[0].get_xydata()[-1].tolist() == [1000, 399]


def test_the_band_and_the_individual_curves():
    result = compute.pdp(MODEL, X, "year", n_curves=20, grid=[1910, 1960, 2010])
    outline = plot(result, band=True).collections[0].get_paths()[0].vertices
    assert set(outline[:, 1]) == set(result.to_frame()[["lower", "upper"]].to_numpy().ravel())
    segments = plot(result, kind="individual").collections[0].get_segments()
    assert_allclose(np.array(segments)[..., 1], result.curves)


def test_the_strip_shows_weight():
    x = np.array([[0], [1]])
    ax = plot(DecisionTreeRegressor().fit(x, [0, 1]), x, 0, sample_weight=[1, 9])
    light, heavy = (path.vertices[:, 1].max() for path in ax.collections[0].get_paths())
    assert heavy > 4 * light


def test_ratios_get_a_log_axis_unless_one_is_zero():
    ax = plot(MODEL, X, "year", scale="ratio")
    assert_curve(ax.lines[0], average(MODEL, X, "year", scale="ratio"))
    assert ax.get_yscale() == "log"
    assert plot(GRADER, X, "area", scale="ratio", target="cheap", reference=45, kind="both").get_ylim()[0] <= 0


def test_categories_fall_by_value_or_follow_the_order():
    expected = average(MODEL, X, "district")
    ax = plot(MODEL, X, "district")
    assert by_row(ax, ax.lines[0]) == pytest.approx(expected.to_dict())
    assert ax.get_yticklabels()[0].get_text() == "hills"
    ax = plot(MODEL, X, "district", order=["harbour", "hills"], scatter_kws={"s": 100})
    assert [text.get_text() for text in ax.get_yticklabels()] == ["harbour", "hills"]
    assert ax.lines[0].get_markersize() == 10
    assert ax.texts[-1].get_text() == "1 other category not shown."


@pytest.mark.parametrize("method", ["pdp", "interaction"])
def test_the_heat_map_has_a_cell_for_each_point(method):
    result = compute.pdp(MODEL, X, ("year", "area"), method=method, grid_resolution=6)
    (mesh,) = [each for each in plot(result).collections if isinstance(each, QuadMesh)]
    cells = mesh.get_array().reshape(-1, 6)
    assert_array_equal(cells.mask.all(axis=1), [False] * 6 + [True, False])  # a blank row, then the missing values
    assert_allclose(np.delete(cells, 6, axis=0).T.ravel(), result.to_frame()["average"])


def test_the_heat_map_is_hatched_only_away_from_the_rows():
    x = np.random.default_rng(0).random((600, 2))
    x = x[x[:, 0] > x[:, 1]]
    hatched = plot(DecisionTreeRegressor().fit(x, x[:, 0]), x, (0, 1)).patches[0].get_path()
    assert hatched.contains_point((0.21, 0.81))
    assert not hatched.contains_points(x).any()


def test_models_may_differ_in_library_and_columns():
    ax = plot({"tree": MODEL, "booster": BOOSTER}, X, "year", reference=1950)
    assert_curve(line(ax, "tree"), average(MODEL, X, "year", reference=1950))
    assert_curve(line(ax, "booster"), average(BOOSTER, X, "year", reference=1950))
    assert line(ax, "tree").get_linestyle() != line(ax, "booster").get_linestyle()
    assert "booster" in plot({"tree": MODEL, "booster": BOOSTER}, X, "district").texts[-1].get_text()


@pytest.mark.slow
def test_probabilities_and_log_odds_are_not_compared():
    model = lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(X[["year"]], BAND == "steep")
    results = {scale: compute.pdp(model, X, "year", scale=scale) for scale in ("response", "raw")}
    with pytest.raises(ValueError, match=r"different units.*log-odds"):
        plot(results)
    with pytest.raises(ValueError, match="cannot be read together"):
        plot(results["raw"], ax=plot(results["response"]))


@pytest.mark.parametrize("second", ["year", "district", ("year", "area")])
def test_another_feature_is_refused_in_the_same_axes_and_otherwise_gets_a_new_figure(second):
    ax = tv.plot_pdp(MODEL, X, "area")
    with pytest.raises(ValueError, match="already shows"):
        plot(MODEL, X, second, ax=ax)
    assert tv.plot_pdp(MODEL, X, second).figure is not ax.figure
    assert ax.get_xlabel() == "area"


def test_repeated_calls_draw_as_a_dict_does():
    models = {"tree": MODEL, "booster": BOOSTER}
    together, apart = plot(models, X, "area"), Figure().subplots()
    with warnings.catch_warnings(action="error"):
        for label, model in models.items():
            plot(model, X, "area", label=label, ax=apart)
    for label in models:
        first, second = line(together, label), line(apart, label)
        assert_array_equal(first.get_xydata(), second.get_xydata())
        assert (first.get_color(), first.get_linestyle()) == (second.get_color(), second.get_linestyle())


def test_a_second_call_puts_each_dot_by_its_own_label():
    table = pd.DataFrame({"kind": pd.Categorical(["p", "q", "r"] * 20)})
    ax = Figure().subplots()
    expected = {"rising": {"p": 0, "q": 1, "r": 2}, "falling": {"p": 2, "q": 1, "r": 0}}
    for label, values in expected.items():
        model = lightgbm.LGBMRegressor(n_estimators=1, learning_rate=1, min_child_samples=1, verbose=-1)
        plot(model.fit(table, table["kind"].map(values).astype(float)), table, "kind", label=label, ax=ax)
    for label, values in expected.items():
        assert by_row(ax, line(ax, label)) == pytest.approx(values, abs=1e-6)


def test_a_second_class_curve_gets_another_colour():
    ax = plot(GRADER, X[:99], "year", target="cheap", ax=plot(GRADER, X, "year", target="cheap"))
    assert ax.lines[0].get_color() != ax.lines[1].get_color()


def test_a_list_is_its_mean_and_range():
    results = [compute.pdp(MODEL, X[first::3], "year", grid=[1910, 2010]) for first in range(3)]
    averages = pd.concat([result.to_frame()["average"] for result in results], axis=1)
    ax = plot(results)
    assert_curve(ax.lines[0], averages.mean(axis=1))
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {*averages.min(axis=1), *averages.max(axis=1)}


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"centered": True}, {"scale": "ratio"}, {"method": "ale"}])
def test_groups_share_the_grid_and_the_reference_of_all_rows(options):
    ax = plot(MODEL, X, "year", hue="district", grid_resolution=8, **options)
    grid = average(MODEL, X, "year", grid_resolution=8).index
    if "scale" in options:
        options = options | {"reference": np.quantile(X["year"], 0.5, method="lower")}
    for district in DISTRICTS:
        assert_curve(line(ax, district), average(MODEL, X[X["district"] == district], "year", grid=grid, **options))
    assert ax.get_legend().get_title().get_text() == "district"


def test_a_groups_local_effects_cover_only_its_own_rows():
    ax = plot(MODEL, X, "year", hue=IS_OLD, method="ale")
    drawn = line(ax, "True")
    assert set(drawn.get_xdata()) < set(average(MODEL, X, "year", method="ale").index)
    assert_curve(drawn, average(MODEL, X[IS_OLD], "year", method="ale", grid=drawn.get_xdata()))


def test_a_group_with_too_few_rows_is_named():
    hue = np.where(X["area"].isna(), "unmeasured", "measured")
    ax = plot(MODEL, X, "area", hue=hue, method="ale")
    assert ax.get_legend_handles_labels()[1] == ["measured"]
    assert "unmeasured" in ax.texts[0].get_text()


def test_actual_against_expected_by_group_uses_the_bins_of_all_rows():
    table = X.assign(year=np.arange(len(X)) / 10 + 1900)
    ax = plot(MODEL, table, "year", y=PRICE, hue="district", method="marginal")
    rows = pd.DataFrame({"expected": PRICER.predict(table), "actual": PRICE})
    means = rows.groupby([table["district"], np.arange(len(X)) // 90]).mean()
    for district, actual in zip(DISTRICTS, hollow(ax), strict=True):
        assert_allclose(line(ax, district).get_ydata(), means["expected"][district])
        assert_allclose(actual.get_ydata(), means["actual"][district])


@pytest.mark.parametrize("method", ["pdp", "marginal"])
def test_categories_by_group(method):
    ax = plot(MODEL, X, "district", y=PRICE, hue=IS_OLD, method=method)
    for is_old, actual in zip((False, True), hollow(ax), strict=True):
        rows = X[is_old == IS_OLD]
        expected = average(MODEL, rows, "district", method=method).to_dict()
        assert by_row(ax, line(ax, str(is_old))) == pytest.approx(expected)
        assert by_row(ax, actual) == pytest.approx(PRICE[rows.index].groupby(rows["district"]).mean().to_dict())


@pytest.mark.slow
def test_a_facet_grid_needs_no_wrapper():
    table = X.assign(old=IS_OLD, weight=np.arange(len(X)))
    grid = seaborn.FacetGrid(table, col="old", hue="district")
    grid.map_dataframe(tv.plot_pdp, model=MODEL, feature="area", sample_weight="weight").add_legend()
    assert [text.get_text() for text in grid.legend.get_texts()] == list(X["district"].unique())
    for is_old, ax in grid.axes_dict.items():
        rows = table[(table["old"] == is_old) & (table["district"] == "hills")]
        assert_curve(line(ax, "hills"), average(MODEL, rows, "area", sample_weight="weight"))
