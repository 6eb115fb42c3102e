"""How often the bounds held, and how well a classifier's probabilities are calibrated."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from treeviz._plots.charts.row_chart import RowChart, Rows
from treeviz._plots.intervals.ranges import statements
from treeviz._plots.panel import Panel
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_tick
from treeviz._text import number_format
from treeviz.compute import Intervals

_Z = 1.96
_ERROR_BARS = "Margin of error (95%)"


def wilson(hits: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% Wilson interval of a share."""
    centre = (hits + _Z**2 / 2) / (counts + _Z**2)
    half = _Z * np.sqrt(hits * (counts - hits) / counts + _Z**2 / 4) / (counts + _Z**2)
    return centre - half, centre + half


def _bins(predicted: np.ndarray, n_bins: int) -> np.ndarray:
    """Groups of about equal size, numbered from 0. Equal predictions stay together, so there may be fewer."""
    cuts = np.quantile(predicted, np.arange(1, n_bins) / n_bins, method="inverted_cdf")
    bins = np.searchsorted(cuts, predicted)
    return np.asarray((np.cumsum(np.bincount(bins) > 0) - 1)[bins])


def draw_coverage(result: Intervals, ax: Axes, look: Style, line_kws: Any = None) -> Panel:
    target = result._targets[0]
    color = look.main if target.class_position is None else look.target(target, [target])
    style = {"color": color, "marker": "o", "markersize": 5.5, "linestyle": "none", "zorder": 3} | (line_kws or {})
    reference = {"color": look.muted, "linewidth": 1, "linestyle": (0, (4, 2))}
    if target.class_position is not None:
        return _draw_reliability(result, ax, look, style, reference)
    panel = Panel(ax, look, "Rows whose true value is inside", "Fifths by prediction")
    _Fifths(panel, result, style, reference)
    number_axis(ax.xaxis, look.font, percent_tick, within=(0, 1))
    panel.header.notes += statements(result)
    panel.header.entries = [
        (Line2D([], [], **style), "Observed"),
        (Line2D([], [], color=style["color"], linewidth=1.2), _ERROR_BARS),
        (Line2D([], [], **reference), f"Nominal {number_format.percent(result.level or 0)}"),
    ]
    return panel


class _Fifths(RowChart):
    shows_all = True

    def __init__(self, panel: Panel, result: Intervals, style: Any, reference: Any) -> None:
        predicted, covered, words = result._predicted[:, 0], result._covered, panel.look.words
        assert covered is not None
        bins = _bins(predicted, 5)
        groups = [bins == position for position in range(bins.max(), -1, -1)]
        super().__init__(panel, len(groups) + 1)
        ends = [(predicted[group].min(), predicted[group].max()) for group in groups]
        self.labels = [" to ".join(dict.fromkeys(words.value(_rough(end)) for end in pair)) for pair in ends] + [
            "All rows"
        ]
        self.counts = np.array([*(group.sum() for group in groups), len(bins)])
        self.hits = np.array([*(covered[group, 0].sum() for group in groups), covered.sum()])
        self.level, self.style, self.reference = result.level, style, reference

    def rows(self, n_rows: int) -> Rows:
        return Rows(self.labels, [f"{share:.1%}" for share in self.hits / self.counts], frozenset([n_rows - 1]))

    def draw(self, n_rows: int, thickness: float) -> None:
        self.ax.hlines(range(n_rows), *wilson(self.hits, self.counts), color=self.style["color"], linewidth=1.2)
        self.ax.plot(self.hits / self.counts, range(n_rows), **self.style)
        self.ax.axvline(self.level or 0, **self.reference)
        self.ax.update_datalim([(self.level or 0, 0), (1, 0)])


def _rough(value: float) -> float:
    return float(f"{value:.3g}")


def _draw_reliability(result: Intervals, ax: Axes, look: Style, style: Any, reference: Any) -> Panel:
    assert result._true is not None
    predicted, words = result._predicted[:, 0], look.words
    panel = Panel(
        ax, look, f"Predicted {words.measure(result._targets)}", f"Observed share of {words.subject(result._targets)}"
    )
    bins = _bins(predicted, 10 if len(predicted) >= 500 else 5)
    counts = np.bincount(bins)
    centres, shares, lower, upper = (
        np.bincount(bins, values) / counts
        for values in (predicted, result._true[:, 0], result._lower[:, 0], result._upper[:, 0])
    )
    ax.plot([0, 1], [0, 1], **reference)
    ax.fill_between(centres, lower, upper, color=style["color"], alpha=0.25, linewidth=0)
    ax.vlines(centres, *wilson(shares * counts, counts), color=style["color"], linewidth=1.2)
    ax.plot(centres, shares, **style)
    for axis in (ax.xaxis, ax.yaxis):
        number_axis(axis, look.font, within=(0, 1))
    panel.header.notes += statements(result)
    panel.header.entries = [
        (Line2D([], [], **style | {"linestyle": "-", "linewidth": 1.2}), "Observed, 95% range"),
        (
            Patch(facecolor=style["color"], alpha=0.25, linewidth=0),
            "Mean spread" if result.method == "trees" else "Calibrated",
        ),
        (Line2D([], [], **reference), "Perfect calibration"),
    ]
    return panel
