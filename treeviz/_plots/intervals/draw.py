"""Chooses the picture that suits a kind of plot, the model and the number of rows."""

from matplotlib.axes import Axes

from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals.band import draw_band
from treeviz._plots.intervals.coverage import draw_coverage
from treeviz._plots.intervals.probability import draw_certainty, draw_reliability
from treeviz._plots.intervals.ranges import draw_ranges, labels_fit
from treeviz._plots.intervals.sets import draw_sets
from treeviz._plots.style.style import Style
from treeviz.compute import Intervals


def draw_intervals(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals], kind: str = "intervals"
) -> None:
    """Each result has one target or class sets, and for "coverage" true values."""
    result = comparison.first
    if result.method == "sets":
        draw = draw_coverage if kind == "coverage" else draw_sets
    elif kind == "coverage":
        draw = draw_reliability if result._is_classifier else draw_coverage
    elif labels_fit(ax, style, len(result._index)):
        draw = draw_ranges
    else:
        draw = draw_certainty if result._is_classifier else draw_band
    draw(ax, style, drawing, comparison)
