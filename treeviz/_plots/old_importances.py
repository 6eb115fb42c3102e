"""Sorted bars of feature importance."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from treeviz import compute
from treeviz._plots.arguments import axes_or_current, result_from
from treeviz._plots.charts.row_chart import RowChart, Rows, TopN, refuse_shared_rows
from treeviz._plots.panel import Panel
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style, checked_colors, checked_keywords
from treeviz._plots.style.ticks import number_axis, percent_tick
from treeviz._text import number_format
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Importances
from treeviz.compute._common.checks import MAX_MEMORY

_DEFAULT_TOP = 15
_COLORS = {"permutation": 0, "impurity": 4, "shap": 2, "oob": 5, "prediction_change": 3}
_NAMES = {
    "impurity": "Impurity (MDI)",
    "permutation": "Permutation (MDA)",
    "oob": "Out-of-bag permutation",
    "shap": "Mean |SHAP|",
    "prediction_change": "CatBoost's prediction change",
}


def plot_importances(
    model_or_result: Any,
    /,
    X: Any = None,
    y: Any = None,
    *,
    method: str | Sequence[str] | None = None,
    scoring: Any = None,
    n_repeats: int = 5,
    groups: Mapping[Hashable, Sequence[Hashable]] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = MAX_MEMORY,
    progress: bool | None = None,
    normalize: bool = True,
    top: int | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    color: Any = None,
    palette: Any = None,
    bar_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw which features matter, as sorted bars.

    One method is drawn in its own unit. Several are each divided by the sum of their absolute
    values, so that they can be compared. Whiskers span the repeats.

    Parameters
    ----------
    model_or_result : fitted model, or Importances
    X, y, method, scoring, n_repeats, groups
        As in `treeviz.compute.importances`.
    normalize : bool
        False draws impurity importance, when it is the only method, before it is scaled to sum to 1.
    bar_kws : dict, optional
        Properties of the bars.
    feature_names, target, sample_weight, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.
    top, feature_labels, class_labels, target_label, value_format, color, palette, ax
        See :doc:`/arguments`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_importances
    >>> model = DecisionTreeRegressor().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4])
    >>> ax = plot_importances(model, feature_names=["a", "b"])
    """
    arguments = dict(locals())
    words = Labels(feature_labels, class_labels, target_label, value_format)
    bar_kws = checked_keywords("bar_kws", bar_kws, Rectangle((0, 0), 1, 1))
    result = result_from(model_or_result, Importances, compute.importances, arguments)
    if not normalize and result._methods != ["impurity"]:
        raise ValueError("normalize=False is for impurity importance alone; pass method='impurity'")
    color, palette = checked_colors(color, palette, (), len(result._methods))
    refuse_shared_rows(ax)
    ax = axes_or_current(ax)
    return draw_importances(result, ax, Style.of(ax, words, color, palette), top, normalize, bar_kws).finish()


def draw_importances(
    result: Importances, ax: Axes, look: Style, top: int | None = None, normalize: bool = True, bar_kws: Any = None
) -> Panel:
    methods = result._methods
    is_share = len(methods) > 1 or (normalize and methods[0] in ("impurity", "prediction_change"))
    panel = Panel(ax, look, _axis_label(result, look.words, normalize))
    own_units = look.words.formatter(result._unit) if methods == ["shap"] else None
    written = _as_percents if is_share else partial((look.words if own_units else Labels()).amounts, signed=False)
    chart = _Bars(panel, result, top, normalize, written, bar_kws or {})
    number_axis(ax.xaxis, look.font, percent_tick if is_share else own_units)
    if len(methods) > 1:
        panel.header.notes.append("Sorted by the upper bar")
        names = _NAMES | ({"impurity": "Gain"} if result._is_gain else {})
        panel.header.entries = [
            (Patch(**style), names[name]) for name, style in zip(methods, chart.styles, strict=True)
        ]
    if not result.to_frame()[methods].any(axis=None):
        panel.header.notes.append("No feature matters to this model")
    if result._seen_rows:
        panel.header.notes.append(f"Shuffled on {result._seen_rows}")
    if n_shuffles := max((each.shape[1] for each in result.repeats.values() if each.shape[1] > 1), default=0):
        panel.header.notes.append(f"Whiskers: range of {n_shuffles} shuffles")
    return panel


def _axis_label(result: Importances, words: Labels, normalize: bool) -> str:
    (method, *more), gain = result._methods, "gain" if result._is_gain else "fall in impurity"
    if more:
        return "Share of total importance"
    if method == "impurity":
        return f"Share of total {gain}" if normalize else "Total gain" if result._is_gain else "Fall in impurity"
    if method == "shap":
        return f"Mean |SHAP| on {words.measure(result._targets, result._unit)}"
    if method == "prediction_change":
        return "Share of CatBoost's prediction value change"
    return f"{result._loss} when shuffled" + (", out of bag" if method == "oob" else "")


def _as_percents(shares: Sequence[float]) -> list[str]:
    return [f"{share:.1%}" if share >= 0.0005 else number_format.percent(max(share, 0)) for share in shares]


class _Bars(RowChart):
    def __init__(
        self,
        panel: Panel,
        result: Importances,
        top: int | None,
        normalize: bool,
        written: Callable[[Sequence[float]], list[str]],
        bar_kws: Any,
    ) -> None:
        self.written = written
        frame, methods, look = result.to_frame(), result._methods, panel.look
        self.folding = TopN.of(len(frame), top, _DEFAULT_TOP)
        super().__init__(panel, self.folding.most)
        self.least_pitch = max(self.least_pitch, 0.62 * len(methods))
        if not normalize and result.raw_impurity is not None:
            frame = result.raw_impurity.sort_values(ascending=False, kind="stable").to_frame("impurity")
        self.labels = [look.words.feature(name) for name in frame.index]
        totals = frame[methods].abs().sum().replace(0, 1) if len(methods) > 1 else dict.fromkeys(methods, 1)
        # Each method's repeats, (features, repeats); a method without any has one.
        self.repeats = [
            (result.repeats[name].reindex(frame.index) if name in result.repeats else frame[[name]]).to_numpy()
            / totals[name]
            for name in methods
        ]
        fills = [look.main] if len(methods) == 1 else [self._fill(*each) for each in enumerate(methods)]
        self.styles = [{"facecolor": fill, "linewidth": 0} | bar_kws for fill in fills]

    def _fill(self, position: int, method: str) -> Any:
        """A method keeps its colour, which is never the one that means "up"."""
        if self.look.palette is not None:
            return self.look.series(position)
        if self.look.color is not None:
            return colors.mix(self.look.color, self.look.axes_color, 1 - 0.55**position)
        return self.look.series(_COLORS[method])

    def rows(self, n_rows: int) -> Rows:
        means = self.folding.sums(self.repeats[0], n_rows).mean(axis=1).tolist()
        return Rows(self.folding.labels(self.labels, n_rows), self.written(means) if len(self.repeats) == 1 else [])

    def draw(self, n_rows: int, thickness: float) -> None:
        each = min(0.8, thickness * len(self.repeats)) / len(self.repeats)
        for position, (repeats, style) in enumerate(zip(self.repeats, self.styles, strict=True)):
            values = self.folding.sums(repeats, n_rows)
            places = np.arange(n_rows) + (position - (len(self.repeats) - 1) / 2) * each
            known = ~np.isnan(values[:, 0])
            places, values = places[known], values[known]
            bars = self.ax.barh(places, values.mean(axis=1), each, **style)
            if self.folding.n_own(n_rows) < self.folding.n_items:
                bars[-1].set_alpha(0.5)
            if values.shape[1] > 1:
                self.ax.hlines(places, values.min(axis=1), values.max(axis=1), color=self.look.text_color, linewidth=1)
        self.zero_line()
        if not any(np.nan_to_num(repeats).any() for repeats in self.repeats):
            self.ax.set_xlim(0, 1)
