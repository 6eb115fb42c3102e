"""What plot_effects draws and says, and what it leaves alone."""

import io
import pickle

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from drawing import pixels
from hypothesis import given
from hypothesis import strategies as st
from languages import untranslated
from legibility import problems
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz import compute
from treeviz._plots.interactions.panels import along_axis, number_cells

X = pd.MultiIndex.from_product([[0, 1, np.nan], [0, 1], ["p", "q"]], names=["a", "b", "c"]).to_frame(index=False)
A, B, C = X["a"].fillna(2) - 1, 2 * X["b"] - 1, np.where(X["c"] == "p", 1, -1)
Y = 10 * A + 6 * C + 4 * B * C + 2 * A * B
X["c"] = X["c"].astype("category")


def fitted(y, tree=DecisionTreeRegressor):
    steps = make_column_transformer(
        (OneHotEncoder(), ["c"]), (SimpleImputer(strategy="constant", fill_value=2), ["a", "b"])
    )
    return make_pipeline(steps, tree(random_state=0)).fit(X, y)


MODEL = fitted(Y)
RESULT = compute.effects(MODEL, X)


def draw(*arguments, **options):
    return tv.plot_effects(*arguments, **options, fig=Figure(figsize=(8, 6), layout="constrained"))


def words(text):
    return " ".join(text.split())


def ticks(axis):
    return [words(text.get_text()) for text in axis.get_ticklabels()]


def marked(ax):
    """The points of the lines that have a name in the legend."""
    return {line.get_label(): line.get_xydata() for line in ax.lines if not line.get_label().startswith("_")}


def made(data, effects):
    terms = pd.Index(list(effects), tupleize_cols=False)
    by_row = pd.DataFrame(np.column_stack(list(effects.values())).astype(float), columns=terms)
    scores = pd.DataFrame({"strength": 1.0, "fidelity": np.linspace(0.5, 0.9, len(terms))}, terms)
    return compute.Effects({"terms": scores, "by_row": by_row, "data": data}, compute.Measure("effect"))


def test_each_panel_shows_its_term_and_its_own_share():
    figure = draw(MODEL, X, target_label="y")
    curve, categories, two_dots, two_curves = figure.axes
    assert words(figure.get_suptitle()) == "These explain 100% of how predictions differ"
    assert [ax.get_title("left") for ax in figure.axes] == ["a: 55%", "c: 30%", "c × b: 13%", "a × b: 2%"]
    assert [words(ax.get_xlabel()) for ax in figure.axes] == ["a", "Change in predicted y", "Extra effect", "a"]
    assert_allclose(curve.lines[1].get_xydata(), [[0, -10], [0, -10], [0.5, 0], [1, 0]], atol=1e-12)
    assert_allclose(curve.lines[2].get_ydata(), [10])
    assert ticks(categories.yaxis) == ticks(two_dots.yaxis) == ["p", "q"]
    assert_allclose(categories.lines[1].get_xdata(), [6, -6])
    assert_allclose([marked(two_dots)[level][:, 0] for level in "01"], [[-4, 4], [4, -4]])
    assert_allclose([marked(two_curves)[level][:, 1] for level in "01"], [[2, 0], [-2, 0]], atol=1e-12)
    assert curve.get_ylim() == two_curves.get_ylim()
    assert categories.get_xlim() == two_dots.get_xlim() == pytest.approx((-11, 11))


def test_heat_maps_share_a_balanced_scale_and_an_empty_cell_is_grey():
    data = pd.MultiIndex.from_product([[0, 1, 2], [0, 1, 2], list("pqr")], names=list("abc")).to_frame(index=False)
    data = data[data["a"] + data["b"] > 0].astype({"c": "category"}).reset_index(drop=True)
    figure = draw(made(data, {("a", "b"): data["a"] * data["b"], ("c", "a"): -data["a"]}))
    first, second = (ax.collections[0] for ax in figure.axes)
    assert_allclose(first.get_array().filled(9), [[9, 0, 0], [0, 1, 2], [0, 2, 4]])
    assert first.get_clim() == second.get_clim() == (-4, 4)
    assert first.cmap.get_bad()[3] == 1
    assert first.cmap.get_bad()[0] < first.cmap(0.5)[0] - 0.2
    assert ticks(figure.axes[1].yaxis) == ["p", "q", "r"]
    assert "Grey: no rows." in words(figure.get_supxlabel())


def test_a_large_category_without_effect_is_named_and_the_small_ones_are_pooled():
    names = pd.Series(["plain"] * 20 + [f"k{k}" for k in range(40)] * 2, dtype="category")
    effect = np.r_[np.zeros(20), np.tile(np.arange(40) - 19.5, 2)]
    (ax,) = draw(made(names.to_frame("kind"), {("kind",): effect})).axes
    *named, rest = ticks(ax.yaxis)
    assert "plain" in named
    assert rest == f"{41 - len(named)} others"
    expected = [*(effect[names == name].mean() for name in named), effect[~names.isin(named)].mean()]
    assert_allclose(ax.lines[1].get_xdata(), expected, atol=1e-12)


def test_dates_lie_on_a_date_axis_also_without_the_data():
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=100).repeat(3)})
    step = 10.0 * (days["day"] >= "2020-03-01")
    to_numbers = FunctionTransformer(lambda table: table.astype("int64"))
    result = compute.effects(make_pipeline(to_numbers, DecisionTreeRegressor()).fit(days, step), days)
    for each in (result, result.without_data()):
        x, y = draw(each).axes[0].lines[1].get_xydata().T
        assert_allclose(y, np.where(x >= date2num(np.datetime64("2020-03-01")), 6, -4))
        assert x[0] == date2num(np.datetime64("2020-01-01"))


@pytest.mark.slow
def test_the_stated_fidelity_is_that_of_the_drawn_panels():
    assert words(draw(RESULT, top=1).get_suptitle()).startswith("This explains 55%")
    small = tv.plot_effects(RESULT, fig=Figure(figsize=(4, 2)))
    assert words(small.get_suptitle()).startswith("These explain 85%")
    assert len(tv.plot_effects(RESULT, top=4, fig=Figure(figsize=(4, 2))).axes) == 4


@pytest.mark.slow
def test_a_result_gives_the_same_picture_as_its_model_and_a_pickled_one_too():
    figure = draw(RESULT)
    copy = pickle.loads(pickle.dumps(figure))
    assert pixels(figure) == pixels(draw(MODEL, X)) == pixels(copy)
    figure.savefig(io.BytesIO(), format="pdf", bbox_inches="tight")


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["constrained", None])
def test_a_subfigure_holds_it_all_and_nothing_else_changes(layout):
    figure = Figure(figsize=(10, 5), layout=layout)
    ours, theirs = figure.subfigures(1, 2)
    other = theirs.subplots()
    before = other.get_position().bounds, figure.get_layout_engine(), dict(matplotlib.rcParams)
    assert tv.plot_effects(RESULT, note="Our own note.", fig=ours) is ours
    assert (other.get_position().bounds, figure.get_layout_engine(), dict(matplotlib.rcParams)) == before
    assert problems(figure) == []
    assert all(ax.get_tightbbox().x1 <= ours.bbox.x1 + 1 for ax in figure.axes if ax is not other)
    assert tuple(figure.get_size_inches()) == (10, 5)
    assert not plt.get_fignums()


@pytest.mark.parametrize("layout", ["constrained", None])
def test_a_rows_x_labels_line_up(layout):
    figure = tv.plot_effects(RESULT, fig=Figure(figsize=(8, 6), layout=layout))
    figure.draw_without_rendering()
    tops = [ax.xaxis.label.get_window_extent().y1 for ax in figure.axes]
    assert_allclose(tops[::2], tops[1::2], atol=0.5)
    assert tops[0] > tops[2]


def test_notes():
    assert draw(MODEL, X, n_rows=10, top=1).get_supxlabel() == "A sample of 10 of 12 rows."
    assert draw(MODEL, X, n_rows=10, note=False).get_supxlabel() == ""
    assert draw(RESULT, note="Costs $1 or $2.").get_supxlabel() == r"Costs \$1 or \$2."


def test_extra_notes_follow_the_caveats():
    assert draw(MODEL, X, n_rows=10, top=1, note=["More."]).get_supxlabel() == "A sample of 10 of 12 rows. More."


@pytest.mark.slow
def test_without_its_data_a_result_draws_its_main_effects_as_before():
    bare = RESULT.without_data()
    with pytest.raises(ValueError, match=r"data=False.*pass top=2"):
        draw(bare)
    assert pixels(draw(bare, top=2)) == pixels(draw(RESULT, top=2))


def test_a_constant_model_says_so():
    (ax,) = draw(fitted(0 * Y), X).axes
    assert words(ax.texts[0].get_text()).startswith("No single feature or pair explains")


@pytest.mark.slow
def test_given_terms_are_drawn_even_if_flat():
    figure = draw(fitted(A), X, terms=["b", ("b", "c"), "a"])
    assert [ax.get_title("left") for ax in figure.axes] == ["b: 0%", "c × b: 0%", "a: 100%"]
    assert problems(figure) == []


def test_infinite_values_are_said_to_be_out_of_view():
    table = X[["a", "b"]].fillna(np.inf)
    model = HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=1).fit(table, A)
    assert draw(model, table).get_supxlabel() == "Far outliers of a are out of view."


@pytest.mark.slow
def test_every_word_is_translated():
    assert untranslated(lambda: draw(MODEL, X, n_rows=11), names=[*X.columns, "p", "q"]) == []


@given(st.integers(0, 10_000), st.sampled_from([1, 3, 40, 300]), st.sampled_from([0, 3]), st.booleans(), st.booleans())
def test_each_row_lies_in_its_cell(seed, n_rows, decimals, has_missing, has_outliers):
    rng = np.random.default_rng(seed)
    numbers = (rng.standard_cauchy(n_rows) if has_outliers else rng.uniform(0, 30, n_rows)).round(decimals)
    if has_missing:
        numbers[::3] = np.nan
    cells = number_cells(*along_axis("x", pd.Series(numbers)), 8)
    places = np.where(np.isnan(numbers), cells.span.missing_at, numbers)
    assert (np.diff(cells.edges) > 0).all()
    assert (cells.edges[cells.of_rows] <= places).all()
    assert (places <= cells.edges[cells.of_rows + 1]).all()


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((compute.effects(MODEL, X, top=2),), {"top": 3}, TypeError, "would need computing again"),
        ((MODEL, X), {"feature_labels": {"A": "age"}}, ValueError, "did you mean 'a'"),
        ((RESULT,), {"top": 0}, ValueError, "top must be"),
        ((RESULT,), {"palette": "no such map"}, ValueError, "is not known"),
        ((RESULT,), {"fig": Figure().subplots()}, TypeError, "Figure or SubFigure"),
        ((fitted(A, DecisionTreeClassifier), X), {}, ValueError, "pass target="),
    ],
)
def test_bad_calls_draw_nothing(arguments, options, error, message):
    with pytest.raises(error, match=message):
        tv.plot_effects(*arguments, **options)
    assert not plt.get_fignums()


def test_a_y_label_fits_the_height_that_the_title_and_the_note_leave():
    figure = Figure(figsize=(7.6, 1.75), layout="constrained")
    tv.plot_effects(RESULT, top=4, fig=figure, note="A note.", target_label="claims")
    figure.draw_without_rendering()
    first = figure.axes[0]
    assert first.yaxis.label.get_window_extent().height < 1.15 * first.bbox.height
