"""No text is tiny, overlapping, cut off or faint, whatever the table, size and theme."""

import pytest
from canvases import THEMES, sizes_and_themes
from legibility import faults
from matplotlib.figure import Figure
from scenes import TABLES, fitted

import treeviz as tv

PAGES = [(8.27, 11.69), (6.4, 4.8), (11.69, 8.27)]
FIGURES = [(table, size, theme) for table in TABLES for size, theme in sizes_and_themes(table, PAGES)]


@pytest.mark.slow
@pytest.mark.parametrize(("table", "size", "theme"), FIGURES, ids=str)
def test_the_report_is_legible(table, size, theme):
    model, train, (X, y), _ = fitted(table)
    known = {} if table == "credit-booster" else {"train": train}
    with THEMES[theme]():
        assert faults(tv.plot_report(model, X, y, **known, fig=Figure(figsize=size))) == []


@pytest.mark.slow
@pytest.mark.parametrize(("table", "language"), [("ames", "ru"), ("credit-booster", "de"), ("penguins", "ru")])
def test_our_own_page_is_legible_in_each_language(table, language):
    model, train, (X, y), _ = fitted(table)
    with tv.config_context(language=language):
        page = tv.plot_report(model, X, y, train=train)
    assert faults(page) == []


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["constrained", "none"])
def test_the_report_keeps_to_its_subfigure(layout):
    model, _, (X, y), _ = fitted("penguins")
    figure = Figure(figsize=(16.5, 11.69), layout=layout)
    _, right = figure.subfigures(1, 2)
    assert tv.plot_report(model, X, y, fig=right) is right
    assert faults(figure) == []
    assert min(ax.get_tightbbox().x0 for ax in figure.axes) > figure.bbox.width / 2
