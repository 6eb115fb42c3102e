"""No text is tiny, overlapping, cut off or faint, whatever the table, size and theme."""

from itertools import cycle

import pytest
from canvases import THEMES
from legibility import faults
from matplotlib.figure import Figure
from scenes import fitted

import treeviz as tv

CASE = ["contributions", "counterfactuals", "neighbors"]
PAGES = [
    ("ames", (8.27, 11.69), "ru", None),
    ("credit-booster", (8.27, 11.69), "de", None),
    ("penguins", (11.69, 8.27), "en", None),
    ("credit", (6.4, 4.8), "en", None),
    ("credit", (8.27, 11.69), "ru", CASE),
]


@pytest.mark.slow
@pytest.mark.parametrize(("page", "theme"), list(zip(PAGES, cycle(THEMES))), ids=str)
def test_the_report_is_legible(page, theme):
    table, size, language, questions = page
    model, train, (X, y), _ = fitted(table)
    with THEMES[theme](), tv.config_context(language=language):
        assert faults(tv.plot_report(model, X, y, train=train, questions=questions, fig=Figure(figsize=size))) == []


@pytest.mark.slow
def test_the_report_keeps_to_its_subfigure():
    model, _, (X, y), _ = fitted("penguins")
    figure = Figure(figsize=(12, 4), layout="constrained")
    _, right = figure.subfigures(1, 2)
    assert tv.plot_report(model, X, y, questions=["importances", "rules"], fig=right) is right
    assert faults(figure) == []
    assert min(ax.get_tightbbox().x0 for ax in figure.axes) > figure.bbox.width / 2
