"""A plot draws in the Axes that it is given, and touches nothing else."""

import copy
import io
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from legibility import faults, texts
from matplotlib.figure import Figure
from scenes import scenes
from sklearn.ensemble import RandomForestRegressor

import treeviz as tv
from treeviz import compute

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.random((60, 3)), columns=["width", "height", "depth"])
Y = pd.Series(3 * X["width"] + X["height"], name="size")
MODEL = RandomForestRegressor(5, max_depth=3, random_state=0).fit(X, Y)
CALLS = {
    "tree": (tv.plot_tree_graph, compute.tree_graph, lambda X, y: (X, y)),
    "importances": (tv.plot_importances, compute.importances, lambda X, y: (X, y)),
    "pdp": (tv.plot_pdp, compute.pdp, lambda X, y: (X, "width")),
    "contributions": (tv.plot_contributions, compute.contributions, lambda X, y: (X,)),
    "intervals": (tv.plot_intervals, compute.intervals, lambda X, y: (X, y)),
}
every_plot = pytest.mark.parametrize("name", CALLS)


def draw(name, ax=None, model=MODEL, X=X, y=Y, **options):
    plot, _, arguments = CALLS[name]
    return plot(model, *arguments(X, y), ax=ax, **options)


def pixels(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="rgba", dpi=60)
    return buffer.getvalue()


@every_plot
def test_only_the_given_axes_changes(name):
    figure, (first, second) = plt.subplots(1, 2, figsize=(9, 4))
    (earlier,) = first.plot([0.2, 0.4], [1, 2], label="earlier")
    legend = first.legend()
    second.plot([1, 2])
    before = second.get_children(), second.get_position().bounds, dict(matplotlib.rcParams)
    assert draw(name, first) is first
    figure.canvas.draw()
    assert (second.get_children(), second.get_position().bounds, dict(matplotlib.rcParams)) == before
    assert earlier in first.lines
    assert first.get_legend() is legend
    assert figure.axes == [first, second]
    assert plt.gca() is second
    assert tuple(figure.get_size_inches()) == (9, 4)


@every_plot
def test_the_current_axes_is_the_default(name):
    _, axes = plt.subplots(1, 2)
    assert draw(name) is axes[1]


@every_plot
def test_the_input_is_unchanged_and_the_picture_repeats(name):
    table, y, frozen, model = X.copy(), Y.copy(), X.to_numpy().copy(), copy.deepcopy(MODEL)
    frozen.flags.writeable = False
    stored = pickle.dumps(model.get_params())
    pictures = [pixels(draw(name, Figure().subplots(), model, each, y).figure) for each in (table, table, frozen)]
    assert pictures[0] == pictures[1] == pictures[2]
    assert table.equals(X)
    assert y.equals(Y)
    assert pickle.dumps(model.get_params()) == stored


@every_plot
def test_a_result_gives_the_same_picture_as_its_model(name):
    plot, computed, arguments = CALLS[name]
    from_result = plot(computed(MODEL, *arguments(X, Y)), ax=Figure().subplots())
    assert pixels(from_result.figure) == pixels(draw(name, Figure().subplots()).figure)


def test_row_selects_from_a_result():
    for plot, computed in ((tv.plot_contributions, compute.contributions), (tv.plot_tree_graph, compute.tree_graph)):
        selected = plot(computed(MODEL, X), row=7, ax=Figure().subplots())
        assert pixels(selected.figure) == pixels(plot(MODEL, X, row=7, ax=Figure().subplots()).figure)


@every_plot
def test_no_program_is_needed(name, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "size" in " ".join(texts(draw(name).figure)) or "width" in texts(plt.gcf())


BAD_CALLS = [
    (lambda ax: draw("intervals", ax, level=90), ValueError, r"level=0\.9"),
    (lambda ax: draw("tree", ax, RandomForestRegressor()), ValueError, "not fitted; call fit"),
    (lambda ax: tv.plot_pdp(MODEL, X, "widht", ax=ax), ValueError, "did you mean 'width'"),
    (lambda ax: draw("importances", ax, y=Y[:5]), ValueError, "60 rows but y has 5"),
    (lambda ax: draw("contributions", ax, X=X[:0]), ValueError, "no rows"),
    (lambda ax: draw("contributions", ax, kind="waterfall"), ValueError, "pass row="),
    (lambda ax: draw("contributions", ax, kind="dependence"), ValueError, "feature="),
    (lambda ax: draw("contributions", ax, feature="width", trend="spline"), ValueError, "'loess'"),
    (lambda ax: draw("pdp", ax, kind="ice"), ValueError, "'individual'"),
    (lambda ax: draw("pdp", ax, kind="both", method="ale"), ValueError, "own curves"),
    (lambda ax: draw("pdp", ax, color="blurple"), ValueError, "not a colour"),
    (lambda ax: draw("pdp", ax, palette="nope"), ValueError, "palette='nope'"),
    (lambda ax: draw("pdp", ax, line_kws={"thickness": 2}), ValueError, "line_kws"),
    (lambda ax: draw("pdp", ax, value_format="dollars"), ValueError, "value_format"),
    (lambda ax: draw("importances", ax, top=0), ValueError, "top must be"),
    (lambda ax: draw("importances", ax, normalize=False), ValueError, "method='impurity'"),
    (lambda ax: draw("importances", ax, feature_labels=["a"]), TypeError, "dict"),
    (lambda ax: draw("tree", ax, y=None, splits="data"), ValueError, "pass X and y"),
    (lambda ax: draw("tree", ax, orientation="sideways"), ValueError, "'horizontal'"),
    (lambda ax: draw("intervals", ax, y=None, kind="coverage"), ValueError, "pass y"),
    (lambda ax: tv.plot_intervals(compute.intervals(MODEL, X), level=0.5, ax=ax), TypeError, "level= would need"),
    (lambda ax: tv.plot_pdp(compute.pdp(MODEL, X, "width"), feature="depth", ax=ax), TypeError, "computing again"),
    (lambda ax: tv.plot_pdp(compute.intervals(MODEL, X), ax=ax), TypeError, "PartialDependence result"),
    (lambda ax: tv.plot_report(MODEL, X, level=90, fig=ax and ax.figure), ValueError, r"level=0\.9"),
    (lambda ax: tv.plot_report(MODEL, X, features=["widht"], fig=ax and ax.figure), ValueError, "did you mean"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    ax = Figure().subplots()
    blank = pixels(ax.figure)
    for given in (ax, None):
        with pytest.raises(error, match=message):
            call(given)
    assert pixels(ax.figure) == blank
    assert not plt.get_fignums()


def test_labelled_rows_refuse_a_shared_axis():
    with pytest.raises(ValueError, match="sharey=False"):
        draw("importances", Figure().subplots(1, 2, sharey=True)[0])


def test_curves_on_a_shared_axis_are_both_in_view():
    left, right = Figure().subplots(1, 2, sharey=True)
    tv.plot_pdp(MODEL, X, "width", n_curves=0, ax=left)
    tv.plot_pdp(MODEL, X, "depth", n_curves=0, ax=right)
    curve = compute.pdp(MODEL, X, "width").to_frame()["average"]
    assert left.get_ylim()[0] < curve.min() < curve.max() < left.get_ylim()[1]


def test_later_changes_by_the_user_stay():
    ax = draw("pdp", Figure().subplots())
    ax.set(xlabel="My own label", xlim=(0.2, 0.6), title="My title")
    ax.tick_params(labelsize=13)
    ax.get_legend().remove()
    ax.figure.set_size_inches(5, 4)
    assert {"My own label", "My title"} <= set(texts(ax.figure))
    assert "Rows per value" not in texts(ax.figure)
    assert ax.get_xlim() == (0.2, 0.6)
    assert ax.get_xticklabels()[0].get_fontsize() == 13


@every_plot
def test_a_cleared_axes_is_an_ordinary_one(name):
    ax, fresh = draw(name, Figure().subplots()), Figure().subplots()
    ax.clear()
    assert texts(ax.figure) == texts(fresh.figure)
    assert ax.get_position().bounds == fresh.get_position().bounds


@pytest.mark.parametrize(
    "kind", ["tree-data", "importances-both", "pdp-observed", "pdp-two-way", "waterfall", "intervals"]
)
def test_figures_survive_pickling_and_still_refit(kind):
    figure = Figure(layout="constrained")
    scenes("penguins")[kind](ax=figure.subplots())
    copied = pickle.loads(pickle.dumps(figure))
    assert texts(copied) == texts(figure)
    copied.set_size_inches(4, 3)
    assert faults(copied) == []


def test_a_figure_with_a_lambda_as_its_format_is_drawn():
    assert any(text.endswith(" m") for text in texts(draw("pdp", value_format=lambda x: f"{x:.1f} m").figure))


@every_plot
def test_text_stays_text_in_pdf_and_svg(name):
    figure = draw(name, Figure().subplots()).figure
    svg, pdf = io.StringIO(), io.BytesIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", bbox_inches="tight")
    figure.savefig(pdf, format="pdf")
    written = " ".join(ElementTree.fromstring(svg.getvalue()).itertext())
    assert "size" in written or "width" in written
    assert b"/Font" in pdf.getvalue()


@pytest.mark.parametrize("layout", ["constrained", None])
def test_mosaics_subfigures_and_insets(layout):
    figure = Figure(figsize=(15, 9), layout=layout)
    left, right = figure.subfigures(1, 2)
    axes = left.subplot_mosaic("AB;CC")
    for name, ax in zip(("importances", "pdp", "tree"), axes.values(), strict=True):
        draw(name, ax)
    assert tv.plot_report(MODEL, X, Y, fig=right) is right
    assert faults(figure) == []
    outer = Figure(figsize=(9, 7)).subplots()
    draw("contributions", outer.inset_axes((0.3, 0.3, 0.6, 0.6)))
    assert faults(outer.figure) == []


def test_tight_layout_makes_room():
    figure = Figure(figsize=(8, 3))
    for name, ax in zip(("importances", "contributions"), figure.subplots(1, 2), strict=True):
        draw(name, ax)
    figure.tight_layout()
    assert faults(figure) == []


def test_the_demo_command_writes_a_report(tmp_path):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "treeviz", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    assert run().stdout == "Wrote report.png\n"
    assert plt.imread(tmp_path / "report.png").shape[:2] == (1753, 1240)
    assert "end the name in .png" in run("report.txt").stderr


@pytest.mark.parametrize(("name", "options"), [("importances", {}), ("contributions", {"row": 0})])
def test_the_users_bar_keywords_win_and_are_not_changed(name, options):
    keywords = {"color": "red", "lw": 2}
    ax = draw(name, bar_kws=keywords, **options)
    assert {(bar.get_facecolor(), bar.get_linewidth()) for bar in ax.patches} == {((1, 0, 0, 1), 2)}
    assert keywords == {"color": "red", "lw": 2}
