"""The drawn artists hold the numbers that compute gives."""

import numpy as np
import pandas as pd
import pytest
import seaborn
from exposures import claims, poisson_booster
from legibility import texts
from made_intervals import made_intervals
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from zoo import KINDS

from treeviz import compute, plot_intervals
from treeviz.results.binned import equal_weight_edges

(TRAIN, TRAIN_Y, _), (HELD, HELD_Y, HELD_OFFSET), (X, Y, OFFSET) = claims(0), claims(1, 99), claims(2, 300)
LINEAR = LinearRegression().fit(TRAIN, TRAIN_Y)
CLASSIFIER = LogisticRegression().fit(TRAIN, TRAIN_Y > 2)
REGION = pd.Series(np.where(X["c"] > 0.5, "north", "south"), name="region")


def drawn(*arguments, **options):
    return plot_intervals(*arguments, **options, ax=Figure().subplots())


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label() == label)
    return found


def dots(ax):
    """The points of each scatter that has some."""
    scatters = [each.get_offsets() for each in ax.collections if isinstance(each, PathCollection)]
    return [points for points in scatters if len(points)]


def segments(ax):
    """The segments of each collection in data coordinates, (segments, ends, x and y)."""
    found = [each for each in ax.collections if isinstance(each, LineCollection)]
    return [np.array(each.get_segments()) for each in found if each.get_transform() == ax.transData]


def coverage_in_bins(frame, pooled):
    """From the highest bin to the lowest, and then of all rows."""
    edges = equal_weight_edges(np.ravel(pooled), 5)
    by_bin = (
        frame["covered"].astype(float).groupby(pd.cut(frame["predicted"], [-np.inf, *edges, np.inf]), observed=True)
    )
    return [*by_bin.mean()[::-1], frame["covered"].mean()]


def test_a_few_rows_each_get_a_labelled_range():
    result = made_intervals(8, width=0.5, index=pd.Index(list("abcdefgh")))
    frame, ax = result.to_frame(), drawn(result)
    assert [label.get_text() for label in ax.get_yticklabels()] == list("abcdefgh")
    assert_allclose([bar.get_bbox().intervalx for bar in ax.patches], frame[["lower", "upper"]])
    assert_allclose(ax.lines[0].get_xdata(), frame["predicted"])
    for points, rows in zip(dots(ax), (frame["covered"], ~frame["covered"]), strict=True):
        assert_allclose(points, np.c_[frame["true"][rows], np.flatnonzero(rows)])


@pytest.mark.parametrize("n_rows", [50, 2000])
def test_sorted_rows_show_who_falls_outside(n_rows):
    result = made_intervals(n_rows)
    frame, ax = result.to_frame().sort_values("predicted"), drawn(result)
    for points, rows in zip(dots(ax), (frame["covered"], ~frame["covered"]), strict=True):
        assert_allclose(points, np.c_[np.flatnonzero(rows) + 1, frame["true"][rows]])
    rank, predicted = ax.lines[0].get_data()
    assert_allclose(predicted, frame["predicted"].iloc[rank - 1])
    keys = [text.get_text() for text in ax.get_legend().get_texts()]
    assert keys == ["Expected to hold 9 in 10", f"True value outside: {100 * (1 - result.coverage):.3g}%"]
    assert ("smoothed" in " ".join(texts(ax.figure))) == (n_rows > 50)
    if n_rows == 50:
        assert_allclose(segments(ax)[0][:, :, 1], frame[["lower", "upper"]])


def test_a_classifiers_bounds_stand_against_its_own_probability():
    result = compute.intervals(CLASSIFIER, X, Y > 2, calibration=(HELD, HELD_Y > 2))
    frame, ax = result.to_frame().sort_values("predicted"), drawn(result)
    assert_allclose(ax.lines[0].get_xydata(), frame[["predicted", "lower"]])
    assert_allclose(ax.lines[1].get_xydata(), frame[["predicted", "upper"]])
    assert_allclose(dots(ax)[0], frame[["predicted", "true"]].to_numpy().reshape(5, 60, 2).mean(axis=1))


def test_a_dict_of_models_results_and_quantile_tuples_shares_its_bins():
    quantiles = tuple(
        HistGradientBoostingRegressor(loss="quantile", quantile=alpha, max_iter=9).fit(TRAIN, TRAIN_Y)
        for alpha in (0.05, 0.5, 0.95)
    )
    models, known = {"linear": LINEAR, "quantiles": quantiles}, {"calibration": (HELD, HELD_Y)}
    results = {name: compute.intervals(model, X, Y, **known) for name, model in models.items()}
    pooled = np.concatenate([result.to_frame()["predicted"] for result in results.values()])
    for ax in (drawn(models, X, Y, **known, kind="coverage"), drawn(results, kind="coverage")):
        assert_allclose(line(ax, "linear").get_xdata(), coverage_in_bins(results["linear"].to_frame(), pooled))
        assert line(ax, "quantiles").get_xdata()[-1] == results["quantiles"].coverage
        assert line(ax, "linear").get_marker() != line(ax, "quantiles").get_marker()
    assert "Line: 50% quantile." in " ".join(texts(drawn(quantiles, X, Y).figure))


def test_groups_have_binomial_error_bars_and_a_small_one_is_named():
    model, _ = poisson_booster("lightgbm")
    region = REGION.mask(X.index < 2, "isle")
    known = {"calibration": (HELD.assign(log=HELD_OFFSET), HELD_Y), "offset": "log"}
    result = compute.intervals(model, X.assign(log=OFFSET), Y, **known)
    frame = result.to_frame()
    table = X.assign(log=OFFSET, n=Y, region=region)
    from_model = drawn(model=model, data=table, y="n", hue="region", **known, kind="coverage")
    for ax in (from_model, drawn(result, hue=region, kind="coverage")):
        for name, bars in zip(("north", "south"), segments(ax), strict=True):
            own = frame[region == name]
            assert_allclose(line(ax, name).get_xdata(), coverage_in_bins(own, frame["predicted"][2:]))
            expected = binomtest(int(own["covered"].sum()), len(own)).proportion_ci(method="wilson")
            assert_allclose(bars[-1, :, 0], expected, atol=1e-7)
        assert {"region", "Too few rows to show: isle."} <= set(texts(ax.figure))


def test_folds_give_a_mean_and_a_range():
    folds = [made_intervals(200, width) for width in (0.6, 1, 1.2)]
    each = np.array([coverage_in_bins(fold.to_frame(), fold.matrix("predicted")) for fold in folds])
    ax = drawn(folds, kind="coverage")
    assert_allclose(line(ax, "Observed").get_xdata(), each.mean(axis=0))
    assert_allclose(segments(ax)[0][:, :, 0], np.c_[each.min(axis=0), each.max(axis=0)])
    assert "mean and range" in ax.get_xlabel()


def test_a_second_call_uses_the_firsts_rows_and_keeps_the_label_true():
    first, second = made_intervals(), made_intervals(width=0.7, step=5**0.5, method="split")
    ax = drawn(first, kind="coverage", label="old")
    plot_intervals(second, kind="coverage", label="new", ax=ax)
    assert len(ax.get_yticks()) == 6
    assert_allclose(line(ax, "new").get_xdata(), coverage_in_bins(second.to_frame(), first.matrix("predicted")))
    assert (line(ax, "old").get_ydata() < line(ax, "new").get_ydata()).all()
    assert "conformal" not in ax.get_xlabel()
    assert "old: adaptive conformal. new: split conformal." in texts(ax.figure)


def test_reliability_by_group():
    result = compute.intervals(CLASSIFIER, X, Y > 2, calibration=(HELD, HELD_Y > 2))
    frame, ax = result.to_frame(), drawn(result, hue=REGION, kind="coverage")
    expected = frame.groupby([REGION, pd.qcut(frame["predicted"], 5)], observed=True)[["predicted", "true"]].mean()
    for name in ("north", "south"):
        assert_allclose(line(ax, name).get_xydata(), expected.loc[name])


def test_a_bin_with_next_to_no_rows_of_a_series_is_left_empty():
    result = made_intervals(100)
    rank = result.matrix("predicted")[:, 0].argsort().argsort()
    ax = drawn(result, hue=np.where(rank < 22, "low", "high"), kind="coverage")
    assert np.round(line(ax, "low").get_ydata()).tolist() == [4, 5]
    assert "Points with fewer than 5 rows are left out." in texts(ax.figure)


@pytest.mark.slow
def test_a_facet_grid_shares_its_rows():
    table = X.assign(n=Y, region=REGION, half=np.resize(["odd", "even"], len(X)))
    grid = seaborn.FacetGrid(table, col="region", hue="half")
    grid.map_dataframe(plot_intervals, model=LINEAR, y="n", calibration=(HELD, HELD_Y), kind="coverage").add_legend()
    covered = compute.intervals(LINEAR, X, Y, calibration=(HELD, HELD_Y)).to_frame()["covered"]
    for (region, half), expected in covered.groupby([table["region"], table["half"]]).mean().items():
        assert line(grid.axes_dict[region], half).get_xdata()[-1] == pytest.approx(expected)
        assert len(grid.axes_dict[region].get_yticks()) == 6
    assert [text.get_text() for text in grid.legend.get_texts()] == ["odd", "even"]


def test_a_second_outputs_band_differs_in_colour_from_its_misses():
    model, X, y = KINDS["forest-values"].fit(0)
    ax = plot_intervals(model, X, y, target=1, ax=Figure().subplots())
    assert to_hex(ax.lines[0].get_color()) == to_hex("C0")


def test_coverage_shows_the_groups_of_by_and_names_a_pooled_one():
    region = REGION.mask(X.index < 6, "isle")
    known = {"calibration": (HELD.assign(region=np.where(HELD["c"] > 0.5, "north", "south")), HELD_Y), "by": "region"}
    covered = compute.intervals(LINEAR, X.assign(region=region), Y, **known).to_frame()["covered"]
    ax = drawn(LINEAR, X.assign(region=region), Y, **known, kind="coverage")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["isle", "north", "south", "All rows"]
    assert_allclose(line(ax, "Observed").get_xdata(), [*covered.groupby(region).mean(), covered.mean()])
    assert {"region", "Too few rows for bounds of their own: isle."} <= set(texts(ax.figure))


def test_of_many_groups_the_largest_are_shown_and_the_others_named():
    groups = pd.Series([*np.repeat(list("abcdefghijk"), 20), *[None] * 70, *"yyyyyzzzzz"], name="shop")
    ax = drawn(made_intervals(tables={"groups": groups.to_frame()}), kind="coverage")
    assert [label.get_text() for label in ax.get_yticklabels()] == [*"abcdefghijk", "missing", "All rows"]
    assert "Smaller groups not shown: y, z." in texts(ax.figure)


def test_a_classifier_gets_a_band_for_each_group_of_by():
    result = compute.intervals(CLASSIFIER, X, Y > 2, by=REGION)
    frame, ax = result.to_frame(), drawn(result)
    for name in ("north", "south"):
        assert_allclose(
            line(ax, name).get_xydata(), frame[name == REGION].sort_values("predicted")[["predicted", "lower"]]
        )


def test_class_sets_show_their_size_and_coverage_by_class():
    known, true = {"calibration": (HELD, HELD_Y > 2), "method": "sets"}, np.asarray(Y > 2)
    result = compute.intervals(CLASSIFIER, X, true, **known)
    sets = result.to_frame()
    sizes, held = sets.sum(axis=1), pd.Series(np.where(true, sets[True], sets[False]))
    coverage = [*held.groupby(true).mean(), held.mean()]
    ax = drawn(result)
    assert_allclose([bar.get_width() for bar in ax.patches], [*sizes.groupby(true).mean(), sizes.mean()])
    assert {f"{share:.1%}" for share in coverage} <= set(texts(ax.figure))
    assert_allclose(line(drawn(result, kind="coverage"), "Observed").get_xdata(), coverage)
    without_y = drawn(CLASSIFIER, X, **known)
    assert_allclose([bar.get_width() for bar in without_y.patches][:2], sizes.groupby(CLASSIFIER.predict(X)).mean())
