"""Turns a TreeGraph into the texts, numbers and colours that the artist draws.

A tree can have a million nodes, of which a few dozen are shown, so each is described only when it is asked for.
"""

import heapq
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.times import axis_numbers, has_labels, time_of
from treeviz._plots.charts.axis_range import without_outliers
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._text.conditions import category_texts
from treeviz._text.series import value_text
from treeviz._text.tree import ValueWording, origin_sentences
from treeviz.results.conditions import Condition
from treeviz.results.derived_names import BinName
from treeviz.results.measure import Target
from treeviz.results.tree import TreeGraph

MAX_VALUES = 3  # in one box

_CRITERIA = {
    "gini": "tree.loss_gini",
    "entropy": "tree.loss_entropy",
    "log_loss": "tree.loss_entropy",
    "squared_error": "tree.loss_squared_error",
    "friedman_mse": "tree.loss_squared_error",
    "absolute_error": "tree.loss_absolute_error",
    "poisson": "tree.loss_deviance",
}


class TreeSeries:
    """What the boxes and edges show. Nodes are positions in the table of nodes."""

    def __init__(self, graph: TreeGraph, style: Style, shows_impurity: bool) -> None:
        self.graph, self.style, self.labels = graph, style, style.labels
        self.nodes, self.values, self.path = graph.nodes, graph.values, graph.path
        self.wording = ValueWording(style.labels, graph.values)
        self._shows_impurity = shows_impurity
        self._conditions: dict[int, Condition] = {}

        n_rows = self.nodes.n_rows
        self.n_leaves = self.nodes.summed_upward(np.ones(len(n_rows), np.int64))
        self.sizes = n_rows if np.isfinite(n_rows).all() and n_rows[0] > 1 else self.nodes.weight
        self.names_class = self.values.names_class
        self.compares_classes = self.names_class and len(graph.classes) > 2  # of two, one's share says it all

        targets = self.values.all_targets if self.names_class else self.values.targets
        self.target_names = [self.labels.target(target) for target in targets]
        self.target_colors = [style.target(target, targets) for target in targets]
        # The target whose changes the path shows, and whose values tint the boxes.
        self._followed = self.values.columns[0]
        if self.names_class and self.path:
            self._followed = int(self.values.array[self.path[-1]].argmax())

    def color_of(self, target: Target) -> Any:
        return self.style.target(target, self.graph.classes if self.names_class else self.values.targets)

    def cuts(self, max_depth: float) -> Iterator[list[int]]:
        """Ever finer sets of nodes that cover all rows. Each opens the node with the most rows of the one before."""
        cut, waiting = [0], [(0.0, 0)]
        yield cut
        while waiting:
            _, node = heapq.heappop(waiting)
            if (left := int(self.nodes.left[node])) >= 0 and self.nodes.depth[node] < max_depth:
                cut = [*(other for other in cut if other != node), left, left + 1]
                yield cut
                for child in (left, left + 1):
                    heapq.heappush(waiting, (-self.sizes[child], child))

    @property
    def feature_names(self) -> list[str]:
        features = self.graph.tables["splits"]["feature"].unique()
        names = dict.fromkeys(name.source if isinstance(name, BinName) else name for name in features)
        return [self.labels.feature(name) for name in names]

    def condition(self, node: int) -> Condition:
        """On the edge that leads to the node."""
        if node not in self._conditions:
            of_parent = self.nodes.regions(int(self.nodes.parent[node]))
            self._conditions[node] = self.nodes.condition(node, of_parent, as_spoken=True)
        return self._conditions[node]

    def named_values(self, node: int) -> list[tuple[str | None, str]]:
        return self.wording.named_values(node)[:MAX_VALUES]

    def impurity(self, node: int) -> str | None:
        if not self._shows_impurity:
            return None
        impurity = self.nodes.impurity[node]
        if impurity <= 1e-12 * self.nodes.impurity[0]:  # rounding noise
            impurity = 0.0
        key = _CRITERIA.get(self.graph.origin["criterion"], "tree.loss_impurity")
        return self.labels.say(key, value=self.labels.numbers.number(impurity))

    def size(self, node: int) -> str | None:
        """The node's rows or, where the model does not count them, its share of the weight."""
        n_rows, weight = self.nodes.n_rows, self.nodes.weight
        if np.isfinite(n_rows[node]):
            return self.labels.say("common.rows", count=int(n_rows[node]))
        if node != 0 and weight[0] > 0:
            return self.labels.say("tree.text_weight", share=self.labels.numbers.percent(weight[node] / weight[0]))
        return None

    def change(self, start: int, end: int) -> str:
        """How the followed value changes from one node to another."""
        change = float(self.values.array[end, self._followed] - self.values.array[start, self._followed])
        if not self.names_class:
            return self.wording.amount(change, self._followed)
        points = self.labels.numbers.integer(100 * change)
        if points == "0":
            points = "±0"
        elif change > 0:
            points = "+" + points
        return self.labels.say("common.points", change=points)

    def marked_value(self, node: int) -> str | None:
        """The marked row's value of the node's feature, if the row passes the node."""
        feature = self.nodes.feature(node)
        if node not in self.path or (column := self.graph.feature_values(node)) is None:
            return None
        cell = column.iloc[self.graph.row]
        if has_labels(column):
            (value,) = category_texts(self.labels, feature, [cell])
        else:
            value = value_text(self.labels, feature, cell)
        return self.labels.say("tree.text_here", value=value)

    def fills(self, nodes: list[int]) -> list[Any]:
        """The colours of the boxes. Their scale spans these nodes."""
        values = self.values.array[nodes, self._followed]
        if self.names_class:
            shares, chance = self.values.array[nodes], 1 / len(self.target_colors)
            hues = [self.target_colors[commonest] for commonest in shares.argmax(axis=1)]
            strengths = np.clip((shares.max(axis=1) - chance) / (1 - chance), 0, 1)
        elif self.values.quantity == "increment":
            hues = [self.style.sign(value) for value in values]
            strengths = np.abs(values) / (np.abs(values).max() or 1)
        else:
            hues = [self.target_colors[0]] * len(nodes)
            strengths = (values - values.min()) / (np.ptp(values) or 1)
        background = self.style.axes_color
        return [colors.mix(background, hue, 0.07 + 0.53 * each) for hue, each in zip(hues, strengths, strict=True)]

    def caption(self, shown: Collection[int]) -> list[str]:
        """The sentences that say how to read the picture, when these nodes are shown."""
        labels, graph = self.labels, self.graph
        sentences = origin_sentences(labels, graph, shown)
        sentences.append(self.wording.legend())
        if graph.row is None:
            return sentences
        name = labels.row(graph.index[graph.row])
        if self.names_class:
            return [*sentences, labels.say("tree.legend_path_class", row=name, label=self.target_names[self._followed])]
        if len(self.target_names) > 1:
            return [*sentences, labels.say("tree.legend_path_target", row=name, label=self.target_names[0])]
        return [*sentences, labels.say("tree.legend_path", row=name)]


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
    """The rows in each node, for the small charts of ``splits="data"``. All nodes share one scale for the target."""

    def __init__(self, graph: TreeGraph, style: Style, dot_properties: Mapping[str, Any]) -> None:
        self.graph, self._nodes, self.labels = graph, graph.nodes, style.labels
        self.dot_properties = dot_properties
        self._sample = graph.tables["sample"].index.to_numpy()
        self._weights = graph.tables["sample"]["weight"].to_numpy()
        self._leaves = graph.leaves("rows", self._sample)
        self._found: dict[int, np.ndarray] = {}

        classes = graph.classes
        self.class_names = [style.labels.target(each) for each in classes]
        self.class_colors: list[Any] = [style.target(each, classes) for each in classes]
        if classes:
            self.truth = self._y = graph.by_target("truth", classes).argmax(axis=1)
            self.caption = style.labels.say("tree.legend_bars")
        else:
            self.truth = y = graph.by_target("truth", graph.targets[:1])[:, 0]
            low, high = _usual_range(y)
            self._y = (y - low) / ((high - low) or 1)
            self.caption = style.labels.say(
                "tree.legend_dots", low=style.labels.value(low), high=style.labels.value(high)
            )

    def _members(self, node: int) -> np.ndarray:
        """Positions in the sample."""
        if node not in self._found:
            self._found[node] = np.flatnonzero(self._nodes.is_under(self._leaves, node))
        return self._found[node]

    def outcomes(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """The true values of the node's rows that have weight, or the positions of their classes; and the weights."""
        members = self._members(node)
        members = members[self._weights[members] > 0]
        return self.truth[members], self._weights[members]

    def class_shares(self, node: int) -> np.ndarray:
        """NaN for a node without rows."""
        totals = np.bincount(*self.outcomes(node), minlength=len(self.class_names))
        return totals / (totals.sum() or np.nan)

    def in_leaf(self, node: int) -> NodeRows:
        members = self._members(node)
        return NodeRows(
            x=_jitter(0.2, 0.8, len(members)),
            y=self._y[members],
            weights=self._weights[members],
            is_before_cut=np.ones(len(members), bool),
            cut=1.0,
        )

    def in_split(self, node: int) -> NodeRows:
        members, left = self._members(node), int(self._nodes.left[node])
        goes_left = self._nodes.is_under(self._leaves[members], left)
        y, weights = self._y[members], self._weights[members]
        split = self._nodes.split(node)
        threshold = self._nodes.threshold(node) if pd.isna(split.time) else split.cut
        if not np.isfinite(threshold):
            x = _jitter(0.08, 0.42, len(members)) + np.where(goes_left, 0, 0.5)
            first, second = (self.labels.say("common.rows", count=int(n)) for n in self._nodes.n_rows[left : left + 2])
            return NodeRows(x=x, y=y, weights=weights, is_before_cut=goes_left, cut=0.5, ends=(first, second))

        column = self.graph.feature_values(node)
        assert column is not None
        numbers, time = axis_numbers(column.iloc[self._sample[members]]), time_of(column)
        low, high = _usual_range(numbers[np.isfinite(numbers)])
        low, high = min(low, threshold), max(high, threshold)
        ends: Any = [float(f"{end:.4g}") for end in (low, high)]
        if time is not None:  # to the day, unless they lie close together
            ends = pd.Index(time.from_days(np.round([low, high]) if high - low > 3 else np.array([low, high])))
        first, second = (value_text(self.labels, split.feature, end) for end in ends)
        marked = axis_numbers(column.iloc[[self.graph.row]])[0] if node in self.graph.path else np.nan
        return NodeRows(
            x=_places(numbers, low, high),
            y=y,
            weights=weights,
            is_before_cut=goes_left == (split.side == "right"),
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
