"""Plots of several families in matplotlib's layouts."""

import pytest
from drawing import MODEL, X, Y, draw
from legibility import faults
from matplotlib.figure import Figure

import treeviz as tv


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["constrained", None])
def test_mosaics_subfigures_and_insets(layout):
    figure = Figure(figsize=(15, 9), layout=layout)
    left, right = figure.subfigures(1, 2)
    axes = left.subplot_mosaic("AB;CC")
    for name, ax in zip(("importances", "pdp", "tree"), axes.values(), strict=True):
        draw(name, ax)
    if layout:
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
