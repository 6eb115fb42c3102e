"""One row's curve, error bars, flat ends, log scales, long tails, and several models with several classes."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from treeviz import compute

RNG = np.random.default_rng(0)
X = pd.DataFrame({"time": np.arange(600.0), "income": RNG.lognormal(10, 1, 600), "a": RNG.normal(size=600)})
Y = X["time"] / 100 + np.log(X["income"]) + X["a"] * (X["time"] > 300)
MODEL = RandomForestRegressor(3, random_state=0).fit(X, Y)


def draw(*arguments, scales=None, **options):
    return tv.plot_pdp(*arguments, ax=Figure().subplots(subplot_kw=scales), **options)


def note(ax):
    return " ".join(" ".join(text.get_text() for text in ax.texts).split())


def test_a_row_has_its_own_curve_over_all_values_and_its_value_is_marked():
    result = compute.pdp(MODEL, X, "a", row=3)
    frame = result.to_frame()
    assert frame.index.tolist() == sorted(X["a"])
    assert_allclose(frame["average"], MODEL.predict(X.iloc[[3] * 600].assign(a=frame.index)))
    own = [X["a"][3], MODEL.predict(X[3:4])[0]]
    for ax in (draw(MODEL, X, "a", row=3), draw(result)):
        assert_allclose(ax.lines[-1].get_xydata(), [own])
        assert ax.get_legend_handles_labels()[1] == ["Row 3", "Its own value"]
    assert "One row" in note(draw(result.without_data()))
    assert_allclose(draw(MODEL, X, ("time", "a"), row=3).lines[-1].get_xydata(), [[3, own[0]]])


def test_a_row_in_the_tail_stays_in_view():
    assert draw(MODEL, X, "income", row=int(X["income"].argmax())).get_xlim()[1] > X["income"].max()


@pytest.mark.parametrize("options", [{"method": "ale"}, {"hue": X["a"] > 0}, {"kind": "both"}])
def test_a_row_refuses_what_needs_many(options):
    with pytest.raises(ValueError, match="row"):
        draw(MODEL, X, "a", row=3, **options)


def test_actual_against_expected_has_error_bars_along_a_column_that_the_model_does_not_read():
    table = X.assign(quarter=np.arange(600) // 150, shop=np.array(["p", "q"])[np.arange(600) % 2])
    ax = draw(MODEL, table, "quarter", y=Y, method="marginal", rug=False)
    parts = Y.to_numpy().reshape(4, 150)
    expected = stats.t.interval(0.95, 149, parts.mean(axis=1), stats.sem(parts, axis=1))
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 1].T, expected)
    assert_allclose(ax.lines[0].get_ydata(), MODEL.predict(X).reshape(4, 150).mean(axis=1))
    assert "95%" in note(draw(MODEL, table, "shop", y=Y, method="marginal", reference="q"))
    with pytest.raises(ValueError, match="quarter"):
        compute.pdp(MODEL, table, "quarter")


@pytest.mark.parametrize(("n_fitted", "is_shaded"), [(400, True), (500, False)])
def test_many_rows_past_the_last_split_are_shaded(n_fitted, is_shaded):
    model = RandomForestRegressor(3, random_state=0).fit(X[:n_fitted], Y[:n_fitted])
    ax = draw(model, X, "time")
    assert ("flat by construction" in note(ax)) == bool(ax.patches) == is_shaded
    if is_shaded:
        last = max(each.tree_.threshold[each.tree_.feature == 0].max() for each in model)
        assert_allclose(ax.patches[0].get_bbox().intervalx, [np.floor(last) + 1, 599])


def test_long_tails_are_out_of_view_unless_the_grid_is_given():
    assert draw(MODEL, X, "income").dataLim.x1 == X["income"].quantile(0.99, interpolation="lower")
    assert draw(MODEL, X, "time").dataLim.x1 == 599
    assert draw(MODEL, X, "a", grid=[-3, 0, 3]).dataLim.x1 == 3
    ax = draw(MODEL, X, ("income", "time"))
    assert "6 rows out of view" in note(ax)


def test_single_rows_are_grey_and_a_small_axes_says_so_without_a_legend():
    ax = tv.plot_pdp(MODEL, X, "time", kind="both", n_curves=3, ax=Figure((2.4, 2.4)).subplots())
    assert np.ptp(ax.collections[0].get_color()[0, :3]) == 0
    assert (ax.get_legend(), note(ax)) == (None, "Grey: single rows.")


def test_the_strip_and_the_map_follow_a_log_scale_and_count_what_it_hides():
    table = X.assign(income=X["income"].mask(X.index < 12, 0))
    ax = draw(MODEL, table, "income", scales={"xscale": "log"})
    boxes = np.array([path.vertices[:4] for path in ax.collections[0].get_paths()])
    assert np.ptp(np.log(boxes[:, 2, 0] / boxes[:, 0, 0])) < 1e-9
    assert abs(np.log(boxes[boxes[:, 1, 1].argmax(), 0, 0]) - 10) < 0.7
    for each in (ax, draw(MODEL, table, ("income", "a"), scales={"xscale": "log"})):
        assert "hidden by the log scale: 12." in note(each)
        assert each.get_xlim()[0] > 100


def test_colour_stands_for_the_class_and_dashes_for_the_model():
    classes = pd.qcut(Y, 4, labels=list("pqrs")).astype(str)
    models = {f"depth {depth}": DecisionTreeClassifier(max_depth=depth).fit(X, classes) for depth in (2, 3)}
    ax = draw(models, X, "time", grid_resolution=20)
    curves = [line for line in ax.lines if len(line.get_xdata()) and line.get_alpha() is None]
    alone = draw(models["depth 2"], X, "time").get_legend_handles_labels()[0]
    assert [to_hex(line.get_color()) for line in curves] == 2 * [to_hex(line.get_color()) for line in alone]
    assert [line.get_linestyle() for line in curves] == 4 * ["-"] + 4 * ["--"]
    assert ax.get_legend_handles_labels()[1] == [*models, *"pqrs"]
