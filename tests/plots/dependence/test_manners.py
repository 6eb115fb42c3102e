"""The plot draws in the Axes that it is given, and touches nothing else."""

import pytest
from drawing import CALLS, MODEL, X, draw
from habits import broken_habits
from legibility import texts
from manners import Manners
from matplotlib.figure import Figure
from scenes import scenes

import treeviz as tv
from treeviz import compute


class TestManners(Manners):
    call = CALLS["pdp"]


def test_curves_on_a_shared_axis_are_both_in_view():
    left, right = Figure().subplots(1, 2, sharey=True)
    tv.plot_pdp(MODEL, X, "width", n_curves=0, ax=left)
    tv.plot_pdp(MODEL, X, "depth", n_curves=0, ax=right)
    curve = compute.pdp(MODEL, X, "width").to_frame()["average"]
    assert left.get_ylim()[0] < curve.min() < curve.max() < left.get_ylim()[1]


def test_later_changes_by_the_user_stay():
    ax = draw("pdp", Figure().subplots(), band=True)
    ax.set(xlabel="My own label", xlim=(0.2, 0.6), title="My title")
    ax.tick_params(labelsize=13)
    ax.get_legend().remove()
    ax.figure.set_size_inches(5, 4)
    assert {"My own label", "My title"} <= set(texts(ax.figure))
    assert "Middle 80% of rows" not in texts(ax.figure)
    assert ax.get_xlim() == (0.2, 0.6)
    assert ax.get_xticklabels()[0].get_fontsize() == 13


def test_a_figure_with_a_lambda_as_its_format_is_drawn():
    assert any(text.endswith(" m") for text in texts(draw("pdp", value_format=lambda x: f"{x:.1f} m").figure))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pdp-observed", "pdp-groups-categories", "pdp-two-way-categories"])
def test_the_axes_is_an_ordinary_one(kind):
    assert broken_habits(lambda ax: scenes("penguins")[kind](ax=ax)) == []
