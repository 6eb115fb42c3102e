"""The plot draws in the Axes that it is given, and touches nothing else."""

import pickle

import pytest
from drawing import CALLS, MODEL, X, Y, pixels
from habits import broken_habits
from legibility import drawn_text, problems
from manners import Manners
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from treeviz import compute


class TestManners(Manners):
    call = CALLS["tree"]


def test_a_plot_that_changed_a_tree_would_be_caught():
    def careless_plot(model, *arguments, ax):
        model[-1].tree_.impurity[0] = 99  # no picture shows this
        return tv.plot_tree_graph(model, max_depth=0, ax=ax)

    manners = Manners()
    manners.call = careless_plot, *CALLS["tree"][1:]
    with pytest.raises(AssertionError, match="the model changed"):
        manners.test_the_input_is_unchanged_and_the_picture_repeats()


def test_row_selects_from_a_result():
    selected = tv.plot_tree_graph(compute.tree_graph(MODEL, X), row=7, ax=Figure().subplots())
    assert pixels(selected.figure) == pixels(tv.plot_tree_graph(MODEL, X, row=7, ax=Figure().subplots()).figure)


CLASSES = compute.tree_graph(DecisionTreeClassifier(max_depth=2).fit(X, Y > 2), X[:30], Y[:30] > 2)


@pytest.mark.slow
def test_the_axes_keeps_every_habit():
    assert broken_habits(lambda ax: tv.plot_tree_graph(CLASSES, splits="data", row=1, ax=ax), has_axis=False) == []


@pytest.mark.slow
def test_rules_and_a_partition_keep_every_habit():
    assert broken_habits(lambda ax: tv.plot_tree_graph(CLASSES, kind="rules", row=1, ax=ax), has_axis=False) == []
    plane = compute.tree_graph(MODEL, X, Y, tree="surrogate", features=["width", "depth"])
    assert broken_habits(lambda ax: tv.plot_tree_graph(plane, kind="partition", row=1, ax=ax)) == []


def test_the_legend_and_the_note_are_ordinary_and_the_tree_avoids_them():
    ax = tv.plot_tree_graph(CLASSES, ax=Figure().subplots())
    (note,) = ax.texts
    assert note.get_text() == "Counts are of the 30 rows given."
    assert [text.get_text() for text in ax.legend(loc="center right", fontsize=20).texts] == ["False", "True"]
    assert problems(ax.figure) == []
    note.remove()
    ax.get_legend().remove()
    bare = tv.plot_tree_graph(CLASSES, legend=False, note=False, ax=Figure().subplots())
    assert pixels(ax.figure) == pixels(bare.figure)
    own = tv.plot_tree_graph(CLASSES, note="In $ and $", ax=Figure().subplots())
    assert [text.get_text() for text in own.texts] == [r"In \$ and \$"]


def test_a_tree_keeps_its_language_when_it_is_copied_and_laid_out_again():
    with tv.config_context(language="de"):
        figure = tv.plot_tree_graph(CLASSES, ax=Figure().subplots()).figure
    figure = pickle.loads(pickle.dumps(figure))
    figure.set_size_inches(9, 6)
    assert "30 Zeilen" in drawn_text(figure)


def test_arguments_that_agree_with_a_result_pass():
    graph = compute.tree_graph(MODEL, X, tree="surrogate", max_leaves=3)
    ax = tv.plot_tree_graph(graph, tree="surrogate", max_leaves=3, random_state=0, ax=Figure().subplots())
    assert "60 rows" in drawn_text(ax.figure)


def test_the_users_dot_keywords_win():
    ax = tv.plot_tree_graph(MODEL, X, Y, splits="data", scatter_kws={"s": 16, "c": "red"}, ax=Figure().subplots())
    dots = [line for line in ax.artists[0].findobj(Line2D) if line.get_marker() == "o"]
    assert {(line.get_markersize(), line.get_color()) for line in dots} == {(4, "red")}
