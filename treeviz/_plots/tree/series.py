"""Turns a TreeGraph into the texts, numbers and colours that the artist draws.

A tree can have a million nodes, of which a few dozen are shown, so each is described only when it is asked for.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz._models.splits.conditions import Condition
from treeviz._models.splits.splits import CategorySplits, Splits
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz.compute._tree.nodes import Regions, ValueKind
from treeviz.compute._tree.result import TreeGraph
from treeviz.compute._tree.wording import ValueWording, category_texts, edge_text, origin_sentences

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


@dataclass(frozen=True)
class EdgeLabel:
    """The condition on an edge, which can be worded with fewer or shorter categories."""

    labels: Labels
    splits: Splits
    condition: Condition

    @property
    def categories(self) -> list[str]:
        return category_texts(self.labels, self.splits.feature, self.condition.categories)

    @property
    def known_categories(self) -> list[str]:
        """All of the feature's, from which a shortened one must differ."""
        known = self.splits.labels if isinstance(self.splits, CategorySplits) else ()
        return category_texts(self.labels, self.splits.feature, known)

    def text(self, categories: Sequence[str] | None = None) -> str:
        return edge_text(self.labels, self.splits.feature, self.condition, categories)

    def bare_text(self) -> str:
        """Without "or missing" and the like."""
        bare = replace(self.condition, or_missing=False, or_value=None, but_not=None)
        return edge_text(self.labels, self.splits.feature, bare)


class TreeSeries:
    """Nodes are positions in `left`, which holds each one's first child, or -1."""

    def __init__(self, graph: TreeGraph, style: Style, shows_impurity: bool) -> None:
        self._graph, self._style, self._labels = graph, style, style.labels
        self._nodes, self._values = graph._nodes, graph._values
        self._wording = ValueWording(style.labels, graph._values)
        self._regions: dict[int, Regions] = {0: {}}
        self._shows_impurity = shows_impurity

        shape, n_rows = self._nodes.shape, self._nodes.n_rows
        self.left, self.parent, self.depth = shape.left, shape.parent, shape.depth
        self.n_leaves = shape.summed_upward(np.ones(len(shape), np.int64))
        self.sizes = n_rows if np.isfinite(n_rows).all() and n_rows[0] > 1 else self._nodes.weight
        self.path = graph._path
        self.names_class = self._values.names_class

        targets = self._values.shown_targets
        self.target_names = [self._labels.target(target) for target in targets]
        self.target_colors = [style.target(target, targets) for target in targets]
        # The target whose changes the path shows, and whose values tint the boxes.
        self._followed = self._values.all_targets.index(self._values.targets[0])
        if self.names_class and self.path:
            self._followed = int(self._values.array[self.path[-1]].argmax())

    @property
    def feature_names(self) -> list[str]:
        return [self._labels.feature(name) for name in dict.fromkeys(each.feature for each in self._nodes.splits)]

    def feature_name(self, node: int) -> str:
        return self._labels.feature(self._nodes.feature(node))

    def edge_label(self, node: int) -> EdgeLabel:
        parent = int(self.parent[node])
        condition = self._nodes.condition(node, self._regions_of(parent), as_spoken=True)
        return EdgeLabel(self._labels, self._nodes.split_at(parent)[0], condition)

    def _regions_of(self, node: int) -> Regions:
        if node not in self._regions:
            regions: Regions = {}
            for step in self._nodes.shape.path_to(node)[1:]:
                regions = self._regions.get(step) or self._nodes.regions_of(step, regions)
            self._regions[node] = regions
        return self._regions[node]

    def named_values(self, node: int) -> list[tuple[str | None, str]]:
        return self._wording.named_values(node)[:MAX_VALUES]

    def class_shares(self, node: int) -> np.ndarray:
        return np.asarray(self._values.array[node])

    def impurity(self, node: int) -> str | None:
        if not self._shows_impurity:
            return None
        impurity = self._nodes.impurity[node]
        if impurity <= 1e-12 * self._nodes.impurity[0]:  # rounding noise
            impurity = 0.0
        key = _CRITERIA.get(self._nodes.criterion or "", "tree.loss_impurity")
        return self._labels.say(key, value=self._labels.numbers.number(impurity))

    def size(self, node: int) -> str | None:
        """The node's rows or, where the model does not count them, its share of the weight."""
        n_rows, weight = self._nodes.n_rows, self._nodes.weight
        if np.isfinite(n_rows[node]):
            return self._labels.say("common.rows", count=int(n_rows[node]))
        if node != 0 and weight[0] > 0:
            return self._labels.say("tree.text_weight", share=self._labels.numbers.percent(weight[node] / weight[0]))
        return None

    def hidden_leaves(self, node: int) -> str:
        return self._labels.say("tree.text_leaves", count=int(self.n_leaves[node]))

    def skipped_splits(self, start: int, end: int) -> str:
        n_splits = int(self.depth[end] - self.depth[start])
        return self._labels.say("tree.text_skipped", count=n_splits, change=self.change(start, end))

    def change(self, start: int, end: int) -> str:
        """How the followed value changes from one node to another."""
        change = float(self._values.array[end, self._followed] - self._values.array[start, self._followed])
        if not self.names_class:
            return self._wording.amount(change, self._followed)
        points = self._labels.numbers.integer(100 * change)
        if points == "0":
            points = "±0"
        elif change > 0:
            points = "+" + points
        return self._labels.say("common.points", change=points)

    def marked_value(self, node: int) -> str | None:
        """The marked row's value of the node's feature, if the row passes the node."""
        rows, row = self._graph._rows, self._graph._row
        if rows is None or row is None or node not in self.path:
            return None
        column = rows.values[self._nodes.column_of[node]]
        if column is None:
            return None
        feature, cell = self._nodes.feature(node), column.iloc[row]
        if column.dtype == "category":
            (value,) = category_texts(self._labels, feature, [cell])
        else:
            value = self._labels.feature_value(feature, cell)
        return self._labels.say("tree.text_here", value=value)

    def fills(self, nodes: list[int]) -> list[Any]:
        """The colours of the boxes. Their scale spans these nodes."""
        values = self._values.array[nodes, self._followed]
        if self.names_class:
            shares, chance = self._values.array[nodes], 1 / len(self.target_colors)
            hues = [self.target_colors[commonest] for commonest in shares.argmax(axis=1)]
            strengths = np.clip((shares.max(axis=1) - chance) / (1 - chance), 0, 1)
        elif self._values.kind is ValueKind.INCREMENT:
            hues = [self._style.sign(value) for value in values]
            strengths = np.abs(values) / (np.abs(values).max() or 1)
        else:
            hues = [self.target_colors[0]] * len(nodes)
            strengths = (values - values.min()) / (np.ptp(values) or 1)
        background = self._style.axes_color
        return [colors.mix(background, hue, 0.07 + 0.53 * each) for hue, each in zip(hues, strengths, strict=True)]

    def caption(self, shown: Collection[int]) -> list[str]:
        """The sentences that say how to read the picture, when these nodes are shown."""
        labels, rows, row = self._labels, self._graph._rows, self._graph._row
        sentences = origin_sentences(labels, self._graph._origin, self._graph._fidelity_of(shown))
        sentences.append(self._wording.legend())
        if rows is None or row is None:
            return sentences
        name = labels.row(rows.index[row])
        if self.names_class:
            return [*sentences, labels.say("tree.legend_path_class", row=name, label=self.target_names[self._followed])]
        if len(self.target_names) > 1:
            return [*sentences, labels.say("tree.legend_path_target", row=name, label=self.target_names[0])]
        return [*sentences, labels.say("tree.legend_path", row=name)]
