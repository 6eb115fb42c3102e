"""The beeswarm, the scatter and the strips show each row's own numbers."""

import numpy as np
import pandas as pd
import pytest
from contribution_pictures import X, classifier, clouds, legend_texts, plot, points, regressor, row_labels, trends
from legibility import texts
from matplotlib.dates import date2num
from matplotlib.legend import Legend
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute
from treeviz._plots.charts.series import MAX_VECTOR_DOTS
from treeviz._plots.contributions.dots import swarm
from treeviz._plots.style.colors import luminance

RESULT = compute.contributions(regressor(), X)
FRAME = RESULT.to_frame()


def on_row(ax, label):
    return [cloud for cloud in clouds(ax) if row_labels(ax)[round(points(cloud)[0, 1])] == label]


def keys(ax):
    return [artist for artist in ax.artists if isinstance(artist, Legend)]


def test_a_beeswarm_has_every_contribution_on_its_features_row():
    ax = plot(RESULT, top=2)
    shown = FRAME.abs().mean().nlargest(2).index
    expected = FRAME[shown].assign(**{"2 other features": FRAME.drop(columns=shown).sum(axis=1)})
    assert row_labels(ax) == list(expected)
    for label in expected:
        drawn = np.concatenate([points(cloud)[:, 0] for cloud in on_row(ax, label)])
        np.testing.assert_allclose(np.sort(drawn), np.sort(expected[label]), atol=1e-12)


def test_the_colour_bar_is_labelled_and_monotone_in_lightness():
    ax = plot(RESULT)
    (cloud,), (bar,) = on_row(ax, "age"), ax.child_axes
    assert bar.get_ylabel() == "Feature value"
    assert (np.diff(cloud.get_array()[np.argsort(X["age"].to_numpy())]) >= 0).all()
    assert (np.diff([luminance(color) for color in cloud.cmap(np.linspace(0, 1, 20))]) < 0).all()
    assert on_row(plot(RESULT, palette="magma"), "age")[0].cmap.name == "magma"


def test_a_key_names_each_category_by_its_colour_and_hides_no_dot():
    ax = plot(RESULT)
    (key,) = keys(ax)
    names = [text.get_text() for text in key.get_texts()]
    assert names == list(FRAME["job"].groupby(X["job"], observed=True).mean().sort_values().index)
    assert len({handle.get_marker() for handle in key.legend_handles}) == 3
    by_color = {tuple(cloud.get_facecolor()[0, :3]): cloud for cloud in on_row(ax, "job")}
    ax.figure.draw_without_rendering()
    for name, handle in zip(names, key.legend_handles, strict=True):
        drawn = points(by_color[tuple(value / 255 for value in bytes.fromhex(handle.get_color()[1:]))])
        np.testing.assert_allclose(drawn[:, 0], FRAME["job"][X["job"] == name])
        assert key.get_window_extent().count_contains(ax.transData.transform(drawn)) == 0


def test_a_category_looks_the_same_in_every_row():
    answers = np.where(np.random.default_rng(0).random((300, 2)) < [0.2, 0.8], "yes", "no")
    table = pd.DataFrame(answers, columns=["a", "b"], dtype="category")
    model = HistGradientBoostingRegressor(max_iter=5).fit(table, (answers == "yes").sum(axis=1))
    # Against these rows only "yes" contributes in one feature, and only "no" in the other.
    background = table[(table["a"] == "no") & (table["b"] == "yes")]
    first, second = (
        {text.get_text(): mark.get_color() for text, mark in zip(key.get_texts(), key.legend_handles, strict=True)}
        for key in keys(plot(model, table, background=background))
    )
    assert first == second
    assert first["yes"] != first["no"]


def test_categories_with_equal_contributions_do_not_hide_each_other():
    flat = HistGradientBoostingRegressor(max_iter=1, categorical_features=["job"]).fit(X, np.zeros(len(X)))
    ax = plot(flat, X, order=["job"])
    bands = sorted((points(cloud)[:, 1].min(), points(cloud)[:, 1].max()) for cloud in clouds(ax))
    assert len(bands) == 3
    assert (np.diff(np.ravel(bands)) > 0).all()


@pytest.mark.parametrize("options", [{"legend": False}, {"scatter_kws": {"color": "red", "s": 3}}])
def test_a_beeswarm_can_go_without_its_colour_bar_and_keys(options):
    ax = plot(RESULT, **options)
    assert (ax.child_axes, keys(ax)) == ([], [])


def test_factors_are_drawn_on_a_log_axis():
    result = compute.contributions(classifier(), X, scale="ratio")
    ax = plot(result, feature="age")
    assert ax.get_yscale() == "log"
    np.testing.assert_allclose(points(clouds(ax)[0]), np.c_[X["age"], result.to_frame()["age"]])
    np.testing.assert_allclose(points(on_row(plot(result), "age")[0])[:, 0], result.to_frame()["age"])


def test_outliers_are_drawn_out_of_view_and_the_trend_stops_before_them():
    x = np.r_[np.linspace(0, 1, 400), 3, 50, np.nan, np.inf][:, np.newaxis]
    model = HistGradientBoostingRegressor(max_iter=5).fit(x[:400], x[:400, 0])
    ax = plot(model, x, feature=0)
    assert points(clouds(ax)[0])[:, 0].max() == 50 > ax.get_xlim()[1]
    assert trends(ax)[0].get_xdata().max() == 1
    words = " ".join(texts(ax.figure))
    assert "missing" in words
    assert "rows with outlying x0 are out of view. 1 row with infinite x0 is not shown." in words


def test_dense_dots_are_rasterised_and_few_are_not():
    x = np.random.default_rng(0).random((MAX_VECTOR_DOTS // 2 + 1, 2))
    result = compute.contributions(DecisionTreeRegressor(max_depth=3).fit(x, x[:, 0]), x)
    assert all(cloud.get_rasterized() for cloud in clouds(plot(result)))
    assert not any(cloud.get_rasterized() for cloud in clouds(plot(RESULT, feature="age")))


def test_a_number_as_hue_gets_a_colour_bar():
    ax = plot(RESULT, feature="age", hue="debt")
    np.testing.assert_array_equal(clouds(ax)[0].get_array(), X["debt"])
    assert ax.child_axes[0].get_ylabel() == "debt"


def test_a_skewed_feature_is_coloured_by_rank():
    data = pd.DataFrame({"income": [1, 2, 3, 4, 1e6], "owns": [0, 0, 0, 0, 1]})
    ax = plot(compute.Contributions.from_values(np.tile([2.0, 1], (5, 1)), 0, data))
    assert [cloud.get_array().tolist() for cloud in clouds(ax)] == [[0, 0.25, 0.5, 0.75, 1], [0, 0, 0, 0, 1]]


@pytest.mark.parametrize("steps", [[0, 1, 2, 3, 40], pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True)])
def test_a_few_ordered_values_share_one_ramp_and_one_trend(steps):
    hue = pd.Series(steps).iloc[np.arange(len(X)) % len(steps)].set_axis(X.index)
    ax = plot(RESULT, feature="age", hue=hue)
    assert (len(clouds(ax)), len(trends(ax)), ax.get_legend()) == (1, 1, None)
    assert [text.get_text() for text in ax.child_axes[0].get_yticklabels()] == list(map(str, steps))
    assert len(trends(plot(RESULT, feature="age", hue=hue, palette=dict(zip(steps, "rgbkc", strict=False))))) > 1


@pytest.mark.parametrize("hue", ["day", "auto"])
def test_dates_get_a_colour_bar(hue):
    table = X[["age"]].assign(day=pd.date_range("2020-01-01", periods=len(X)))
    numbers = FunctionTransformer(lambda days: days.astype("int64"), feature_names_out="one-to-one")
    steps = make_column_transformer((numbers, ["day"]), remainder="passthrough")
    model = make_pipeline(steps, DecisionTreeRegressor(max_depth=4)).fit(table, X["age"] * np.arange(len(X)))
    ax = plot(model, table, feature="age", hue=hue)
    np.testing.assert_array_equal(clouds(ax)[0].get_array(), date2num(table["day"]))
    assert {"day", "2020-04"} <= set(texts(ax.figure))


def test_auto_is_the_strongest_partner_unless_a_column_has_that_name():
    pairs = compute.interactions(regressor(), X).to_frame().index
    assert next(pair for pair in pairs if "age" in pair) == ("age", "debt")
    assert plot(regressor(), X, feature="age", hue="auto").child_axes[0].get_ylabel() == "debt"
    ax = plot(regressor(), X.assign(auto=np.resize(["no", "yes"], len(X))), feature="age", hue="auto")
    assert legend_texts(ax) == ["no", "yes"]


def test_auto_says_so_when_there_is_no_partner():
    ax = plot(regressor(1), X, feature="age", hue="auto")
    assert "No feature interacts with age. Line: smoothed trend." in texts(ax.figure)


def test_a_partner_with_many_categories_keeps_its_commonest():
    codes = np.r_[np.arange(240) % 12, np.arange(160) % 4]
    table = pd.DataFrame({"x": np.random.default_rng(0).random(400), "c": pd.Categorical(codes)})
    model = HistGradientBoostingRegressor(max_iter=9, categorical_features=["c"]).fit(table, table["x"] * (codes % 2))
    assert legend_texts(plot(model, table, feature="x", hue="auto")) == ["0", "1", "2", "3", "8 others"]


def test_strips_are_sorted_by_their_weighted_means_unless_ordered():
    weights = X["debt"]
    ax = plot(regressor(), X, feature="job", sample_weight=weights)
    totals = pd.DataFrame({"sum": FRAME["job"] * weights, "weight": weights}).groupby(X["job"], observed=True).sum()
    means = (totals["sum"] / totals["weight"]).sort_values(ascending=False)
    assert row_labels(ax) == list(means.index)
    drawn = {row_labels(ax)[round(ends[0, 1])]: ends[0, 0] for ends in ax.collections[-1].get_segments()}
    assert drawn == pytest.approx(means.to_dict())

    ax = plot(RESULT, feature="job", order=["cook", "pilot"])
    assert row_labels(ax) == ["cook", "pilot"]
    assert "1 other category not shown. Upright lines mark averages." in texts(ax.figure)


def test_ordered_categories_keep_their_order_even_if_a_group_lacks_some():
    table = X.assign(job=X["job"].cat.as_ordered())
    ax = plot(regressor(), table, feature="job", hue=table["job"] == "clerk")
    assert row_labels(ax) == ["clerk", "cook", "pilot"]


def test_amounts_that_differ_by_rounding_share_a_pile():
    amounts = np.array([0.0, 0.3, 0.1 + 0.2])
    assert len(set(swarm(amounts, (0.0, amounts.max()), 1.0)[1:])) == 2
