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
