"""What each box of a tree says, and how large that makes it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.tree.layout import Slot
from treeviz._text import number_format
from treeviz._text.labels import value_in_words
from treeviz.compute import TreeGraph

_CRITERIA = {"gini": "Gini", "entropy": "entropy", "log_loss": "entropy", "squared_error": "sq. error"}
_CRITERIA |= {"friedman_mse": "sq. error", "absolute_error": "abs. error", "poisson": "deviance"}
_MOST_VALUES = 3


@dataclass(frozen=True)
class Card:
    """Sizes are in points."""

    label: str
    label_font: Font
    lines: list[tuple[str, Font]]
    chart: tuple[float, float]  # the size of the picture under the lines
    pad: float

    @cached_property
    def label_size(self) -> tuple[float, float]:
        return (self.label_font.width(self.label), self.label_font.height(self.label) + 2) if self.label else (0.0, 0.0)

    @cached_property
    def size(self) -> tuple[float, float]:
        width = max(self.chart[0], *(font.width(text) for text, font in self.lines))
        return width + 2 * self.pad, sum(font.height(text) for text, font in self.lines) + self.chart[
            1
        ] + 1.3 * self.pad


class Describer:
    """The words and fills of the nodes, which do not depend on the room."""

    def __init__(self, graph: TreeGraph, look: Style, impurity: bool) -> None:
        self.graph, self.look, self.impurity = graph, look, impurity
        self.path = graph._path
        self.n_leaves = graph._shape.summed_upward(np.ones(len(graph._n), np.int64))
        self.sizes = graph._n if np.isfinite(graph._n).all() and graph._n[0] > 1 else graph._weight
        self.targets = graph._all_targets if graph._shows_classes else graph._targets
        self.followed = graph._targets[0]  # the target whose changes a path shows
        if graph._shows_classes and self.path:
            self.followed = self.targets[graph._values[self.path[-1]].argmax()]
        self.values = graph._value_of(self.followed)
        self.class_colors = [look.target(target, self.targets) for target in self.targets]

    def value_lines(self, node: int) -> list[str]:
        graph, words = self.graph, self.look.words
        if graph._shows_classes:
            best = int(graph._values[node].argmax())
            share = graph._values[node, best]
            return [f"{words.target(self.targets[best])} {min(share, 0.99 if share < 1 - 1e-9 else 1):.0%}"]
        lines, noise = [], 1e-15 if node else 1e-6  # a booster's root is often 0, but for float32 rounding
        for target in self.targets[:_MOST_VALUES]:
            value = float(graph._value_of(target)[node])
            text = (
                self.amount(value, noise) if graph._is_additive else words.level(value, 10 * self._range, graph._unit)
            )
            lines.append(text if len(self.targets) == 1 else f"{words.target(target)}: {text}")
        return lines

    def amount(self, value: float, noise: float = 1e-15) -> str:
        return self.look.words.amounts([value * (abs(value) > noise * self._range)], self.graph._unit)[0]

    @cached_property
    def _range(self) -> float:
        return float(np.ptp(self.values))

    def step(self, start: int, end: int) -> str:
        change = float(self.values[end] - self.values[start])
        if not self.graph._shows_classes:
            return self.amount(change)
        points = round(100 * change)
        return f"{points:+d} pts".replace("-", "−") if points else "±0 pts"

    def rows_value(self, node: int) -> str | None:
        """The marked row's value of the node's feature."""
        graph = self.graph
        values = None if graph._rows is None else graph._rows.values[graph._split_of[node, 0]]
        if values is None or graph._row is None or node not in self.path:
            return None
        return f"(here {value_in_words(values, graph._row, graph._feature(node)).partition(' ')[2]})"

    def details(self, node: int, role: str) -> list[str]:
        graph, lines = self.graph, []
        if self.impurity:
            impurity = graph._impurity[node] * (graph._impurity[node] > 1e-12 * graph._impurity[0])  # else it is noise
            lines.append(f"{_CRITERIA.get(graph._criterion or '', 'impurity')} {number_format.number(impurity)}")
        if role != "split" or node == 0:
            if np.isfinite(graph._n[node]):
                lines.append(number_format.count(graph._n[node], "row"))
            elif node and graph._weight[0] > 0:
                lines.append(f"{number_format.percent(graph._weight[node] / graph._weight[0])} of weight")
        return lines + [f"{self.n_leaves[node]:,} leaves"] * (role == "closed")

    def fills(self, nodes: list[int]) -> list[Any]:
        """The scale spans the nodes that are shown."""
        graph, look, values = self.graph, self.look, self.values[nodes]
        if graph._shows_classes:
            shares, chance = graph._values[nodes], 1 / len(self.targets)
            hues, strengths = (
                [self.class_colors[k] for k in shares.argmax(axis=1)],
                (shares.max(axis=1) - chance) / (1 - chance),
            )
        elif graph._is_additive:
            hues, strengths = [look.sign(value) for value in values], np.abs(values) / (np.abs(values).max() or 1)
        else:
            hues, strengths = [self.class_colors[0]] * len(nodes), (values - values.min()) / (np.ptp(values) or 1)
        return [colors.mix(look.axes_color, hue, 0.07 + 0.53 * each) for hue, each in zip(hues, strengths, strict=True)]


class Cards:
    """The cards at one font size."""

    def __init__(
        self, describer: Describer, font: Font, text_width: float, label_width: float, chart_width: float
    ) -> None:
        self.describer, self.font, self.text_width, self.chart_width = describer, font, text_width, chart_width
        self.label_width = label_width
        self.small = font.sized(font.size * 0.9)
        words, graph = describer.look.words, describer.graph
        names = [words.feature(splits.feature) for splits in graph._splits]
        # A name that is one word is better wide than broken.
        self.names = font.strong.fit_all(names, max(1.25 * text_width, chart_width), 2)
        classes = [words.target(target) for target in describer.targets]
        self.short_class = dict(zip(classes, font.fit_all(classes, text_width), strict=True))
        self._made: dict[Slot, Card] = {}

    def __getitem__(self, slot: Slot) -> Card:
        if slot not in self._made:
            self._made[slot] = self._make(slot)
        return self._made[slot]

    def _make(self, slot: Slot) -> Card:
        describer, node, font, small = self.describer, slot.node, self.font, self.small
        graph, on_path = describer.graph, slot.node in describer.path
        label_font = small.strong if on_path else small
        label = self._label(node, label_font) if node and not slot.follows_skip else ""
        pad = 0.38 * font.size
        values = [self._shortened(text) for text in describer.value_lines(node)]
        if on_path and label:
            step = f"({describer.step(graph._shape.parent[node], node)})"
            label += (" " if label_font.width(label) < 0.8 * self.text_width else "\n") + step
        if slot.role == "skip":
            n_steps = graph._shape.depth[slot.resumes_at] - graph._shape.depth[node]
            text = f"{number_format.count(n_steps, 'more split')} ({describer.step(node, slot.resumes_at)})"
            return Card(label, label_font, [(text, small)], (0, 0), pad)
        details = [(text, small) for text in describer.details(node, slot.role)]
        if slot.role != "split":
            lines = [(text, font.strong if slot.role == "leaf" else font) for text in values] + details
            return Card(label, label_font, lines, self._leaf_chart(), pad)
        lines = [(self.names[graph._split_of[node, 0]], font.strong)]
        if (own := describer.rows_value(node)) is not None:
            joined = f"{lines[0][0]} {own}"
            is_short = font.strong.width(joined) <= 1.7 * self.text_width
            lines = (
                [(joined, font.strong)]
                if is_short
                else [*lines, (font.strong.fit(own, 1.7 * self.text_width), font.strong)]
            )
        has_chart = (
            self.chart_width and graph._rows is not None and graph._rows.values[graph._split_of[node, 0]] is not None
        )
        if has_chart:
            lines += [(text, small) for text in values] * on_path + details[: describer.impurity]
            return Card(label, label_font, lines, (self.chart_width, self._chart_height + small.line), pad)
        return Card(label, label_font, lines + [(text, small) for text in values] + details, (0, 0), pad)

    @property
    def _chart_height(self) -> float:
        return 0.36 * self.chart_width

    def _leaf_chart(self) -> tuple[float, float]:
        if self.describer.graph._shows_classes:
            return 3.5 * self.font.size, 0.75 * self.font.size
        return (3.5 * self.font.size, 0.7 * self._chart_height) if self.chart_width else (0.0, 0.0)

    def _shortened(self, text: str) -> str:
        name, _, number = text.rpartition(" ")
        short = self.short_class.get(name.removesuffix(":"))
        if short is None:
            return text
        joined = f"{short}{':' * name.endswith(':')} {number}"
        return joined if self.font.width(joined) <= 1.2 * self.text_width else "\n".join(joined.rsplit(" ", 1))

    def _label(self, node: int, font: Font) -> str:
        """A list of categories gives up members, and then letters, to stay within three lines."""
        graph = self.describer.graph
        condition = graph._condition(node)
        if condition.operator in ("≤", ">", "<", "≥"):
            return font.wrap(condition.text(), max(self.label_width, font.width(condition.text().split(" or ")[0])))
        width = max(self.label_width, self.text_width)
        for most in range(min(len(condition.operands), 8), 0, -1):
            wrapped = font.wrap(condition.text(most).replace(" more", "\u00a0more"), width)
            if wrapped.count("\n") < 3:
                return wrapped
        known = [number_format.label(label) for label in graph._splits_at(graph._shape.parent[node])[0].labels or ()]
        short = dict(zip(known, font.fit_all(known, width - 2 * font.size), strict=True))
        return font.wrap(replace(condition, operands=tuple(short[each] for each in condition.operands)).text(1), width)
