"""Contributions as bars: one row's waterfall, and sorted bars for one row or many."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.row_chart import RowChart, Rows, TopN
from treeviz._plots.panel import Panel
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, odds_axis
from treeviz._text import number_format
from treeviz._text.labels import Labels, capital, row_name, value_in_words
from treeviz.compute import Contributions

DEFAULT_TOP = 12
_MOST_TARGETS = 12


def method_name(result: Contributions) -> str:
    return "SHAP value" if result.method == "shap" else "path contribution"


def contribution_label(result: Contributions, words: Labels, prefix: str = "") -> str:
    link = "for" if result.method == "shap" else "to"
    return capital(f"{prefix}{method_name(result)} {link} {words.measure(result._targets, result._unit)}")


def _values_in_words(result: Contributions, order: np.ndarray) -> dict[int, str]:
    """For one row, what follows each feature's name. Some of a Pipeline's own columns have no value to show."""
    columns = ((name, result._data.of(name)) for name in (result._features[position] for position in order))
    return {k: value_in_words(values, 0, name) for k, (name, values) in enumerate(columns) if values is not None}


def draw_waterfall(
    result: Contributions, ax: Axes, look: Style, top: int | None, bar_kws: Any = None, names_row: bool = True
) -> Panel:
    words, unit = look.words, result._unit
    if unit == "log-odds":
        label = f"{capital(words.measure(result._targets))}, by {method_name(result)}s"
        odds_axis(ax.xaxis, look.font)
    else:
        label = f"{capital(words.measure(result._targets, unit))}, by {method_name(result)}s"
        number_axis(ax.xaxis, look.font, words.formatter(unit))
    panel = Panel(ax, look, label)
    panel.header.notes += [f"Row {row_name(result._index[0])}"] * names_row
    if unit:
        scale = "log-odds, which space the axis" if unit == "log-odds" else f"on the {unit} scale"
        panel.header.notes.append(f"The amounts on the right are {scale}")
    if look.color is None and "facecolor" not in (bar_kws or {}):
        directions = ((1, "Raises it"), (-1, "Lowers it"))
        panel.header.entries = [(Patch(facecolor=look.sign(sign), linewidth=0), name) for sign, name in directions]
    _Waterfall(panel, result, top, bar_kws or {})
    return panel


class _Waterfall(RowChart):
    fewest = 4

    def __init__(self, panel: Panel, result: Contributions, top: int | None, bar_kws: Any) -> None:
        self.folding = TopN.of(len(result._features), top, DEFAULT_TOP)
        super().__init__(panel, self.folding.most + 2)
        words = self.look.words
        order = np.argsort(-np.abs(result._values[0, 0]), kind="stable")
        self.amounts, self.unit, self.bar_kws = result._values[0, 0, order], result._unit, bar_kws
        self.labels = [words.feature(result._features[position]) for position in order[: self.folding.most]]
        self.values = _values_in_words(result, order[: self.folding.most])
        self.ends = float(result.base[0]), float(result.prediction[0])
        self.end_labels = ["Average", "Prediction"]
        if (
            result._responses is not None and result._base.start_response is not None
        ):  # the raw scale alone would say little
            is_class = result._targets[0].class_position is not None
            ends = np.hstack([result._base.start_response, result._responses[0]])
            texts = [number_format.percent(each) if is_class else words.value(each) for each in ends]
            self.end_labels = [f"{label} ({text})" for label, text in zip(self.end_labels, texts, strict=True)]

    def rows(self, n_rows: int) -> Rows:
        words, amounts = self.look.words, self.folding.sums(self.amounts, n_rows - 2)
        first, last = (words.level(end, np.abs(amounts).max(), self.unit) for end in self.ends)
        labels = [self.end_labels[0], *self.folding.labels(self.labels, n_rows - 2), self.end_labels[1]]
        values = {k + 1: text for k, text in self.values.items() if k < self.folding.n_own(n_rows - 2)}
        column = [first, *words.amounts(amounts.tolist(), self.unit), last]
        return Rows(labels, column, frozenset((0, n_rows - 1)), values=values)

    def draw(self, n_rows: int, thickness: float) -> None:
        ax, look, amounts = self.ax, self.look, self.folding.sums(self.amounts, n_rows - 2)
        levels = self.ends[0] + np.r_[0, np.cumsum(amounts)]
        style = {"color": [look.sign(amount) for amount in amounts], "linewidth": 0, "zorder": 2} | self.bar_kws
        for bar in ax.barh(np.arange(1, n_rows - 1), amounts, thickness, levels[:-1], **style):
            bar.sticky_edges.x.clear()
        starts = np.arange(n_rows - 1.0)
        reach = np.r_[0, np.full(n_rows - 2, thickness / 2)]
        ax.vlines(levels, starts - reach, starts + 1 + reach[::-1], color=look.muted, linewidth=0.7, zorder=2.5)
        ax.plot(
            self.ends[:1],
            [0],
            "o",
            color=look.text_color,
            markerfacecolor=look.axes_color,
            markersize=6,
            markeredgewidth=1.2,
            zorder=3,
        )
        ax.plot(self.ends[1:], [n_rows - 1], "o", color=look.text_color, markersize=6.5, zorder=3)
        self.guides(n_rows)
        ax.update_datalim([(end, 0) for end in widened(levels.min(), levels.max())])


def draw_bars(result: Contributions, ax: Axes, look: Style, top: int | None, aggregate: str, bar_kws: Any) -> Panel:
    n_rows, targets = len(result._index), result._targets
    values = (result._values[:, 0] if n_rows == 1 else result._totals[aggregate]).T
    prefix = "" if n_rows == 1 else {"mean_abs": "mean absolute ", "mean": "mean ", "sum": "summed "}[aggregate]
    panel = Panel(ax, look, contribution_label(result, look.words, prefix))
    panel.header.notes.append(f"Row {row_name(result._index[0])}" if n_rows == 1 else f"Over {n_rows:,} rows")
    fills = [look.target(target, targets) for target in targets]
    names = [look.words.target(target) for target in targets]
    if len(targets) > _MOST_TARGETS:
        by_size = np.argsort(-np.abs(values).sum(axis=0), kind="stable")
        kept = np.sort(by_size[: _MOST_TARGETS - 1])
        values = np.c_[values[:, kept], values[:, by_size[len(kept) :]].sum(axis=1)]
        fills, names = (
            [*(fills[k] for k in kept), look.grey],
            [*(names[k] for k in kept), f"{len(targets) - len(kept)} others"],
        )
    if len(targets) > 1:
        panel.header.entries = [
            (Patch(facecolor=fill, linewidth=0), name) for fill, name in zip(fills, names, strict=True)
        ]
    _Bars(panel, result, values, fills, top, n_rows == 1 or aggregate != "mean_abs", bar_kws)
    number_axis(ax.xaxis, look.font, look.words.formatter(result._unit))
    return panel


class _Bars(RowChart):
    def __init__(
        self,
        panel: Panel,
        result: Contributions,
        values: np.ndarray,
        fills: list[Any],
        top: int | None,
        signed: bool,
        bar_kws: Any,
    ) -> None:
        self.folding = TopN.of(len(values), top, DEFAULT_TOP)
        super().__init__(panel, self.folding.most)
        order, words = np.argsort(-np.abs(values).sum(axis=1), kind="stable"), self.look.words
        self.values, self.fills, self.signed, self.unit, self.bar_kws = (
            values[order],
            fills,
            signed,
            result._unit,
            bar_kws,
        )
        self.labels = [words.feature(result._features[position]) for position in order[: self.most]]
        self.rows_values = _values_in_words(result, order[: self.most]) if len(result._index) == 1 else {}

    def rows(self, n_rows: int) -> Rows:
        totals = self.folding.sums(self.values, n_rows)[:, 0].tolist()
        column = self.look.words.amounts(totals, self.unit, signed=self.signed) if len(self.fills) == 1 else []
        values = {k: text for k, text in self.rows_values.items() if k < self.folding.n_own(n_rows)}
        return Rows(self.folding.labels(self.labels, n_rows), column, values=values)

    def draw(self, n_rows: int, thickness: float) -> None:
        values = self.folding.sums(self.values, n_rows)
        ups, downs = np.zeros((2, n_rows))
        for amounts, fill in zip(values.T, self.fills, strict=True):
            by_sign = self.signed and len(self.fills) == 1
            style = {
                "color": [self.look.sign(each) for each in amounts] if by_sign else fill,
                "edgecolor": self.look.axes_color,
            }
            style["linewidth"] = 0.5 * (len(self.fills) > 1)
            self.ax.barh(range(n_rows), amounts, thickness, np.where(amounts < 0, downs, ups), **style | self.bar_kws)
            ups, downs = ups + np.maximum(amounts, 0), downs + np.minimum(amounts, 0)
        self.zero_line()
