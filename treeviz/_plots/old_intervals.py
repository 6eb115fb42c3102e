"""Each row's prediction, bounds and true value."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from treeviz._data.sampling import sample_rows
from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.row_chart import RowChart, Rows
from treeviz._plots.header import Entry, dot
from treeviz._plots.panel import Panel
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text import number_format
from treeviz._text.labels import capital, row_name
from treeviz.compute import Intervals

MOST_LABELLED_ROWS = 40
_MOST_ROWS_IN_BAND = 1000
_BAND_ALPHA = 0.35
_METHODS = {"oob": "out-of-bag interval", "split": "split conformal interval", "adaptive": "adaptive interval"}


def bounds_name(result: Intervals) -> str:
    if result.level is None:
        return "Venn–Abers bounds on the calibrated probability"
    level = number_format.percent(result.level)
    return f"Spread of the trees (middle {level})" if result.method == "trees" else f"{level} {_METHODS[result.method]}"


def statements(result: Intervals) -> list[str]:
    """The method, the level and how well it held."""
    coverage, n_rows = result.coverage, len(result._index)
    rows = f"{n_rows:,} {result._seen_rows}" if result._seen_rows else number_format.count(n_rows, "row")
    if coverage is not None:
        stated = [f"{bounds_name(result)}: holds the true value in {number_format.percent(coverage)} of {rows}"]
    else:
        stated = [f"{bounds_name(result)}, for {rows}"]
    return stated + ["Calibrated on training rows, so too narrow"] * result._calibrated_on_training


def _true_marks(
    result: Intervals, rows: np.ndarray, look: Style, size: float
) -> list[tuple[np.ndarray, dict[str, Any], str]]:
    """The rows in each group of true values, its style and its name."""
    if result._true is None:
        return []
    plain = {"color": look.text_color, "linestyle": "none", "zorder": 4}
    if (covered := result._covered) is None:
        return [
            (
                np.ones(len(rows), bool),
                plain | {"marker": "|", "markersize": 5, "markeredgewidth": size / 4},
                "Observed (1 = yes)",
            )
        ]
    inside = covered[rows, 0]
    hit = plain | {"marker": "o", "markersize": size, "markeredgewidth": 0}
    miss = plain | {
        "marker": "x",
        "markersize": 1.2 * size + 1,
        "markeredgewidth": 0.5 + size / 5,
        "color": look.series(1),
    }
    return [(inside, hit, "True, inside"), (~inside, miss, "True, outside")]


def draw_ranges(result: Intervals, ax: Axes, look: Style, line_kws: Any = None) -> Panel:
    target, n_rows = result._targets[0], len(result._index)
    is_class = target.class_position is not None
    color = look.target(target, [target]) if is_class else look.main
    measure = look.words.measure([target]) if is_class or result._true is None else look.words.subject([target])
    label = capital(measure) if is_class or result._true is None or measure == "value" else measure
    is_few = n_rows <= MOST_LABELLED_ROWS
    rows = sample_rows(n_rows, _MOST_ROWS_IN_BAND)
    rows = rows if is_few else rows[np.argsort(result._predicted[rows, 0], kind="stable")]
    marks = _true_marks(result, rows, look, 4 if is_few else float(np.clip(35 / np.sqrt(len(rows)), 1.5, 3.5)))
    if is_few:
        panel = Panel(ax, look, label, "Row")
        style = {
            "color": color,
            "marker": "|",
            "markersize": 9,
            "markeredgewidth": 2.2,
            "linestyle": "none",
            "zorder": 3,
        } | (line_kws or {})
        _Ranges(panel, result, style, marks)
    else:
        panel = Panel(ax, look, "Rows, sorted by prediction", label)
        style = {"color": color, "linewidth": 1.6, "zorder": 5} | (line_kws or {})
        _draw_band(result, ax, rows, style, marks)
        number_axis(ax.xaxis, look.font, whole=True)
    number_axis(
        ax.xaxis if is_few else ax.yaxis, look.font, look.words.formatter(), within=(0, 1) if is_class else None
    )
    entries: list[Entry] = [(Line2D([], [], **style), "Predicted")]
    entries.append(
        (
            Patch(facecolor=color, alpha=_BAND_ALPHA, linewidth=0),
            {"trees": "Spread", "venn-abers": "Calibrated"}.get(result.method, "Interval"),
        )
    )
    panel.header.entries = entries + [
        (dot(**{**own, "markersize": max(own["markersize"], 3.5)}), name) for _, own, name in marks
    ]
    panel.header.notes += statements(result) + [f"A sample of {len(rows):,} is drawn"] * (len(rows) < n_rows)
    return panel


def _draw_band(result: Intervals, ax: Axes, rows: np.ndarray, style: Any, marks: Any) -> None:
    x = (np.arange(len(rows)) + 1) * len(result._index) / len(rows)
    lower, upper = result._lower[rows, 0], result._upper[rows, 0]
    edge = 2 if result.method == "venn-abers" else 0  # its bounds can be thinner than a line
    ax.fill_between(x, lower, upper, step="mid", color=style["color"], alpha=_BAND_ALPHA, linewidth=edge)
    ax.plot(x, result._predicted[rows, 0], **style)
    for chosen, own, _ in marks:
        assert result._true is not None
        ax.plot(x[chosen], result._true[rows[chosen], 0], alpha=0.8, rasterized=len(rows) > 500, **own)
    ax.update_datalim([(1, end) for end in widened(lower.min(), upper.max())])
    ax.margins(x=0.015)


class _Ranges(RowChart):
    shows_all = True

    def __init__(self, panel: Panel, result: Intervals, style: Any, marks: Any) -> None:
        super().__init__(panel, len(result._index))
        self.result, self.style, self.marks = result, style, marks

    def rows(self, n_rows: int) -> Rows:
        return Rows([row_name(label) for label in self.result._index])

    def draw(self, n_rows: int, thickness: float) -> None:
        result, places = self.result, np.arange(n_rows)
        lower, upper = result._lower[:, 0], result._upper[:, 0]
        for bar in self.ax.barh(
            places, upper - lower, thickness * 0.8, lower, color=self.style["color"], alpha=_BAND_ALPHA, linewidth=0
        ):
            bar.sticky_edges.x.clear()
        self.ax.plot(result._predicted[:, 0], places, **self.style | ({"markersize": 4} if n_rows > 20 else {}))
        for chosen, own, _ in self.marks:
            assert result._true is not None
            self.ax.plot(result._true[chosen, 0], places[chosen], **own)
        self.ax.update_datalim([(end, 0) for end in widened(lower.min(), upper.max())])
