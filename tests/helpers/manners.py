"""A plot draws in the Axes that it is given, and touches nothing else."""

import copy
import io
from xml.etree import ElementTree

import joblib
import matplotlib
import matplotlib.pyplot as plt
import pytest
from drawing import MODEL, X, Y, pixels
from legibility import texts
from matplotlib.figure import Figure

from treeviz import plot_tree_graph


class Manners:
    """The tests that every plot must pass. A family of plots subclasses it, and sets `call`."""

    call: tuple  # the plot, its compute function, and a function from (X, y) to their arguments

    def draw(self, ax=None, model=MODEL, X=X, y=Y):
        plot, _, arguments = self.call
        return plot(model, *arguments(X, y), ax=ax)

    def test_only_the_given_axes_changes(self):
        figure, (first, second) = plt.subplots(1, 2, figsize=(9, 4))
        (earlier,) = first.plot([0.2, 0.4], [1, 2], label="earlier")
        legend = first.legend()
        second.plot([1, 2])
        before = second.get_children(), second.get_position().bounds, dict(matplotlib.rcParams)
        assert self.draw(first) is first
        figure.canvas.draw()
        assert (second.get_children(), second.get_position().bounds, dict(matplotlib.rcParams)) == before
        assert earlier in first.lines
        assert first.get_legend() is legend
        assert figure.axes == [first, second]
        assert plt.gca() is second
        assert tuple(figure.get_size_inches()) == (9, 4)

    def test_the_current_axes_is_the_default(self):
        _, axes = plt.subplots(1, 2)
        assert self.draw() is axes[1]

    def test_another_picture_is_never_drawn_over(self):
        taken = plot_tree_graph(MODEL, max_depth=0)
        before = pixels(taken.figure)
        with pytest.raises(ValueError, match="already shows a tree"):
            self.draw(taken)
        assert self.draw().figure is not taken.figure
        assert pixels(taken.figure) == before

    def test_the_input_is_unchanged_and_the_picture_repeats(self):
        table, y, frozen, model = X.copy(), Y.copy(), X.to_numpy().copy(), copy.deepcopy(MODEL)
        frozen.flags.writeable = False
        stored = joblib.hash(model)  # of all that it holds, its trees' arrays included
        pictures = [pixels(self.draw(Figure().subplots(), model, each, y).figure) for each in (table, table, frozen)]
        assert pictures[0] == pictures[1] == pictures[2]
        assert table.equals(X)
        assert y.equals(Y)
        assert joblib.hash(model) == stored, "the model changed"

    def test_a_result_gives_the_same_picture_as_its_model(self):
        plot, computed, arguments = self.call
        from_result = plot(computed(MODEL, *arguments(X, Y)), ax=Figure().subplots())
        assert pixels(from_result.figure) == pixels(self.draw(Figure().subplots()).figure)

    def test_no_program_is_needed(self, monkeypatch):
        monkeypatch.setenv("PATH", "")
        assert "size" in " ".join(texts(self.draw().figure)) or "width" in texts(plt.gcf())

    def test_a_cleared_axes_is_an_ordinary_one(self):
        ax, fresh = self.draw(Figure().subplots()), Figure().subplots()
        ax.clear()
        assert texts(ax.figure) == texts(fresh.figure)
        assert ax.get_position().bounds == fresh.get_position().bounds

    def test_text_stays_text_in_pdf_and_svg(self):
        figure = self.draw(Figure().subplots()).figure
        svg, pdf = io.StringIO(), io.BytesIO()
        with plt.rc_context({"svg.fonttype": "none"}):
            figure.savefig(svg, format="svg", bbox_inches="tight")
        figure.savefig(pdf, format="pdf")
        written = " ".join(ElementTree.fromstring(svg.getvalue()).itertext())
        assert "size" in written or "width" in written
        assert b"/Font" in pdf.getvalue()


def assert_refused(call, error, message):
    """`call(ax)` raises the error and draws nothing, with an Axes and without one."""
    ax = Figure().subplots()
    blank = pixels(ax.figure)
    for given in (ax, None):
        with pytest.raises(error, match=message):
            call(given)
    assert pixels(ax.figure) == blank
    assert not plt.get_fignums()
