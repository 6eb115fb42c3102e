"""The legend's entries for the layers that all series have in common."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from treeviz._plots.charts.curves import BAND_ALPHA
from treeviz._plots.charts.markers import add_key
from treeviz._plots.dependence.series import Series
from treeviz._plots.dependence.view import View
from treeviz._plots.dependence.words import curve_name
from treeviz._plots.style.style import Style


def add_shared_keys(ax: Axes, style: Style, series: Sequence[Series], view: View) -> None:
    labels, first = style.labels, series[0]
    is_categorical = first.grid.is_categorical
    color = first.style.color if len(series) == 1 else style.muted
    strip = {"color": color, "alpha": BAND_ALPHA, "linewidth": 0.7 * style.font.size, "solid_capstyle": "butt"}

    fold_counts = {len(each.folds) for each in series} - {1}
    if fold_counts:
        if len(fold_counts) == 1:
            text = labels.say("dependence.legend_range_counted", count=fold_counts.pop())
        else:
            text = labels.say("dependence.legend_range")
        if is_categorical:
            add_key(ax, text, color=color)
        else:
            add_key(ax, text, **strip)
    if view.band:
        add_key(ax, labels.say("dependence.legend_band"), **strip)
    if view.shows_individuals:
        text = labels.say("dependence.legend_individuals")
        if is_categorical:
            add_key(ax, text, color=color, marker="|", linestyle="none")
        else:
            add_key(ax, text, color=color, linewidth=style.line_width / 3)

    # Beside y, the series must be named as the model's, even where they have names of their own.
    if any(each.observed is not None for each in series) and view.shows_average and view.has_keys_for_y:
        mark = {"marker": "o", "linestyle": "none"} if is_categorical else {}
        add_key(ax, curve_name(first.result, labels), color=style.muted, **mark)
