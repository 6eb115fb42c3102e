"""The rows in each node, as the series that the small charts of ``splits="data"`` draw."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz._models.splits.splits import NumberSplits
from treeviz._plots.charts.axis_range import without_outliers
from treeviz._plots.style.style import Style
from treeviz.compute._tree.result import TreeGraph


@dataclass(frozen=True, kw_only=True)
class NodeRows:
    """Places run from 0 to 1, along the chart's width or height."""

    x: np.ndarray
    y: np.ndarray  # places, beyond which outliers lie; or the positions of the true classes
    weights: np.ndarray
    is_before_cut: np.ndarray
    cut: float  # 1 in a leaf
    is_ordered: bool = False  # x follows the feature; otherwise it only sets the two sides apart
    ends: tuple[str, str] = ("", "")  # what to write under the two ends
    marked: float = np.nan  # the marked row's x


class RowSeries:
    """All nodes share one scale for the target."""

    def __init__(self, graph: TreeGraph, style: Style, dot_properties: Mapping[str, Any]) -> None:
        rows = graph._rows
        assert rows is not None and rows.truth is not None
        self._graph, self._nodes, self._rows, self._labels = graph, graph._nodes, rows, style.labels
        self.dot_properties = dot_properties
        self._leaves = rows.leaves[rows.sample]

        first = graph._values.targets[0]
        classes = [each for each in rows.targets if each.output == first.output and each.class_position is not None]
        self.class_names = [style.labels.target(each) for each in classes]
        self.class_colors: list[Any] = [style.target(each, classes) for each in classes]
        if classes:
            self._y = rows.truth[:, [each.column for each in classes]].argmax(axis=1)
            self.caption = style.labels.say("tree.legend_bars")
        else:
            low, high = _usual_range(rows.truth[:, first.column])
            self._y = (rows.truth[:, first.column] - low) / ((high - low) or 1)
            self.caption = style.labels.say(
                "tree.legend_dots", low=style.labels.value(low), high=style.labels.value(high)
            )

    def has_values(self, node: int) -> bool:
        """Whether the rows' values of the node's feature are known."""
        return self._rows.values[self._nodes.column_of[node]] is not None

    def _members(self, node: int) -> np.ndarray:
        """Positions in the sample."""
        return np.flatnonzero(self._nodes.shape.is_under(self._leaves, node))

    def in_leaf(self, node: int) -> NodeRows:
        members = self._members(node)
        return NodeRows(
            x=_jitter(0.2, 0.8, len(members)),
            y=self._y[members],
            weights=self._rows.weights[members],
            is_before_cut=np.ones(len(members), bool),
            cut=1.0,
        )

    def in_split(self, node: int) -> NodeRows:
        members, left = self._members(node), int(self._nodes.shape.left[node])
        goes_left = self._nodes.shape.is_under(self._leaves[members], left)
        y, weights = self._y[members], self._rows.weights[members]
        splits, threshold = self._nodes.split_at(node)[0], self._nodes.threshold(node)
        if not isinstance(splits, NumberSplits) or np.isnan(threshold):
            x = _jitter(0.08, 0.42, len(members)) + np.where(goes_left, 0, 0.5)
            first, second = (self._labels.say("common.rows", count=int(n)) for n in self._nodes.n_rows[left : left + 2])
            return NodeRows(x=x, y=y, weights=weights, is_before_cut=goes_left, cut=0.5, ends=(first, second))

        column = self._rows.values[self._nodes.column_of[node]]
        assert column is not None
        numbers = column.iloc[self._rows.sample[members]].to_numpy(float)
        low, high = _usual_range(numbers[np.isfinite(numbers)])
        low, high = min(low, threshold), max(high, threshold)
        first, second = (self._labels.feature_value(splits.feature, float(f"{end:.4g}")) for end in (low, high))
        marked = float(column.iloc[self._graph._row]) if node in self._graph._path else np.nan
        return NodeRows(
            x=_places(numbers, low, high),
            y=y,
            weights=weights,
            is_before_cut=goes_left == splits.rises,
            cut=float(_places(threshold, low, high)),
            is_ordered=True,
            ends=(first, second),
            marked=float(_places(marked, low, high)),
        )


def _jitter(low: float, high: float, n_rows: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(low, high, n_rows)


def _usual_range(values: np.ndarray) -> tuple[float, float]:
    if not len(values):
        return np.inf, -np.inf
    low, high = without_outliers(values)
    return max(low, float(values.min())), min(high, float(values.max()))


def _places(values: Any, low: float, high: float) -> np.ndarray:
    """From 0 to 1, with outliers at the edge."""
    return np.asarray(np.clip((values - low) / ((high - low) or 1), 0, 1))
