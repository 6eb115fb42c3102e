"""What each box of a tree says, how large that makes it, and the font that suits the room. Sizes are in points."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from treeviz._plots.style.fonts import SMALLEST, Font, count_lines
from treeviz._plots.tree.layout import Extent, Layout, NodeBox, Planner, Role
from treeviz._plots.tree.series import RowSeries, TreeSeries
from treeviz._text.conditions import category_texts, edge_text

_HINTING_SLACK = 1.06  # at a low resolution, letters are rounded up to whole pixels
_MAX_LINES = 3  # of a name, or of a condition
_MAX_CATEGORIES = 8
_CHART_ASPECT = 0.36
_MAX_LEAVES_SHOWN_WHOLE = 128
_FLAT_CHART_ASPECT = 0.24
_MAX_HIDDEN_SHARE = 0.3  # of the rows in one box, beyond which flat boxes are tried
_MIN_GAIN = 0.06  # in that share, for which they are worth it
_CHART_EMS = (18, 14, 11)  # the widths to try for a split's chart
_LARGE_ROOM = 350  # points

Line = tuple[str, Font]


@dataclass(frozen=True)
class Card:
    """A box's contents, and the label on the edge that leads to it."""

    label: str
    label_font: Font
    lines: list[Line]
    padding: float
    chart_size: tuple[float, float] = (0.0, 0.0)  # of the picture under the lines

    @property
    def label_size(self) -> tuple[float, float]:
        if not self.label:
            return 0.0, 0.0
        return _HINTING_SLACK * self.label_font.width(self.label), self.label_font.height(self.label) + 2

    @cached_property
    def size(self) -> tuple[float, float]:
        width = max(self.chart_size[0], *(font.width(text) for text, font in self.lines))
        height = self.chart_size[1] + sum(font.height(text) for text, font in self.lines)
        return width + 2 * self.padding, height + 1.3 * self.padding


@dataclass(frozen=True, kw_only=True)
class Widths:
    text: float  # at which a box's lines wrap
    label: float  # at which conditions wrap
    word: float  # up to which a box grows to keep a word on one line
    word_part: float  # and up to which it grows rather than break between two letters
    chart: float  # 0 without charts


class Cards:
    """The cards at one font size, each made when it is first needed."""

    def __init__(self, series: TreeSeries, rows: RowSeries | None, font: Font, widths: Widths, is_flat: bool) -> None:
        """Flat cards have one line, to save height."""
        self._is_flat, self._chart_height = is_flat, widths.chart * (_FLAT_CHART_ASPECT if is_flat else _CHART_ASPECT)
        self.series, self.rows, self.font, self.widths = series, rows, font, widths
        self.labels, self.small = series.labels, font.sized(0.9 * font.size)
        self._made: dict[NodeBox, Card] = {}

    def __getitem__(self, box: NodeBox) -> Card:
        if box not in self._made:
            self._made[box] = self._make(box)
        return self._made[box]

    def _make(self, box: NodeBox) -> Card:
        label_font = self.small.bolded if box.node in self.series.path else self.small
        label = "" if box.node == 0 or box.follows_skip else self._label(box.node, label_font)
        if box.role is Role.SKIP:
            n_splits = int(self.series.nodes.depth[box.resumes_at] - self.series.nodes.depth[box.node])
            text = self.labels.say(
                "tree.text_skipped", count=n_splits, change=self.series.change(box.node, box.resumes_at)
            )
            lines, chart_size = [(self._wrapped(text, self.small, 1.7 * self.widths.text), self.small)], (0.0, 0.0)
        elif box.role is Role.SPLIT:
            lines, chart_size = self._split_contents(box.node)
        else:
            lines, chart_size = self._leaf_contents(box)
        if self._is_flat:
            font = self.font.bolded if box.role is Role.LEAF else self.font
            lines = [(" · ".join(text.replace("\n", " ") for text, _ in lines), font)]
        return Card(label, label_font, lines, (0.3 if self._is_flat else 0.38) * self.font.size, chart_size)

    def _leaf_contents(self, box: NodeBox) -> tuple[list[Line], tuple[float, float]]:
        series, font = self.series, self.font
        value_font = font.bolded if box.role is Role.LEAF else font
        details = [series.impurity(box.node), series.size(box.node)]
        if box.role is Role.CLOSED and not self._is_flat:
            details.append(self.labels.say("tree.text_leaves", count=int(series.n_leaves[box.node])))
        lines = [(text, value_font) for text in self._values(box.node)]
        lines += [(text, self.small) for text in details if text]
        if series.names_class and not self._is_flat:
            return lines, (3.5 * font.size, 0.85 * font.size)
        if self.rows is not None and not self.rows.class_names:
            return lines, (3.5 * font.size, 0.7 * self._chart_height)
        return lines, (0.0, 0.0)

    def _split_contents(self, node: int) -> tuple[list[Line], tuple[float, float]]:
        series, chart_size = self.series, (0.0, 0.0)
        details = [*self._values(node), series.impurity(node)]
        if self.rows is not None and series.graph.feature_values(node) is not None:
            chart_size = self.widths.chart, self._chart_height + self.small.line
            details = details if node in series.path else details[-1:]
        elif node == 0 and not self._is_flat:  # elsewhere the edges' widths show the size
            details.append(series.size(node))
        return [(text, self.small) for text in details if text] + self._question(node), chart_size

    def _question(self, node: int) -> list[Line]:
        """What the branches answer, and the marked row's answer."""
        font, width = self.font.bolded, 1.7 * self.widths.text
        name = self.labels.say("tree.text_question", feature=self._feature_name(node))
        value = self.series.marked_value(node)
        if value is None:
            return [(name, font)]
        if self._is_flat or (count_lines(name) == 1 and font.width(f"{name} {value}") <= width):
            return [(f"{name} {value}", font)]
        return [(name, font), (font.fit(value, self._grown(value, font, width), 2), font)]

    def _feature_name(self, node: int) -> str:
        name = self.labels.feature(self.series.nodes.feature(node))
        wrapped = self._wrapped(name, self.font.bolded, max(1.25 * self.widths.text, self.widths.chart))
        return wrapped if count_lines(wrapped) <= _MAX_LINES else self._short_feature_names[name]

    @cached_property
    def _short_feature_names(self) -> dict[str, str]:
        names = self.series.feature_names
        width = max(1.25 * self.widths.text, self.widths.chart, self.widths.word)
        return dict(zip(names, self.font.bolded.fit_all(names, width, _MAX_LINES), strict=True))

    def _values(self, node: int) -> list[str]:
        texts = []
        for name, value in self.series.named_values(node):
            if name is None:
                texts.append(value)
                continue
            short = self._short_target_names[name] + ("" if self._names_need_no_colon else ":")
            fits_one_line = count_lines(short) == 1 and self.font.width(f"{short} {value}") <= 1.2 * self.widths.text
            texts.append(f"{short} {value}" if fits_one_line else f"{short}\n{value}")
        return texts

    @cached_property
    def _names_need_no_colon(self) -> bool:
        """A class and its share read well without one, unless as in "1 63%" they would run together."""
        return self.series.names_class and not any(name[-1:].isdigit() for name in self.series.target_names)

    @cached_property
    def _short_target_names(self) -> dict[str, str]:
        names = self.series.target_names
        width = max(self._grown(name, self.font, self.widths.text) for name in names)
        return dict(zip(names, self.font.fit_all(names, width, 2), strict=True))

    def _grown(self, text: str, font: Font, width: float) -> float:
        """The width, or as much more as keeps the text's words whole."""
        for_words = min(font.widest_word(text), self.widths.word)
        for_parts = min(font.widest_word_part(text), self.widths.word_part)
        return max(width, for_words, for_parts)

    def _wrapped(self, text: str, font: Font, width: float) -> str:
        return font.wrap(text, self._grown(text, font, width))

    def _label(self, node: int, font: Font) -> str:
        """The condition, and on the marked path the change that it brings."""
        label = self._condition(node, font)
        if node not in self.series.path:
            return label
        separator = " " if self._is_flat or font.width(label) < 0.8 * self.widths.text else "\n"
        return f"{label}{separator}({self.series.change(int(self.series.nodes.parent[node]), node)})"

    def _condition(self, node: int, font: Font) -> str:
        """A list of categories gives up members, and then letters, to stay within its lines."""
        split, condition = self.series.nodes.split(self.series.nodes.parent[node]), self.series.condition(node)
        words = partial(edge_text, self.labels, split.feature)
        categories = category_texts(self.labels, split.feature, condition.categories)
        if not categories:  # a sign stays on one line with its number
            bare = replace(condition, or_missing=False, or_value=None, but_not=None)
            return font.wrap(words(condition), max(self.widths.label, font.width(words(bare))))
        width, max_lines = max(self.widths.label, self.widths.text), _MAX_LINES
        if self._is_flat:
            width, max_lines = 1.8 * width, 1
        for n_shown in range(min(len(categories), _MAX_CATEGORIES), 0, -1):
            text = words(condition, categories[:n_shown])
            # Leave room for a sign before the widest word.
            wrapped = font.wrap(text, max(width, self._grown(text, font, 0) + 1.5 * font.size))
            if count_lines(wrapped) <= max_lines:
                return wrapped
        width = max(width, self.widths.word)
        known = category_texts(self.labels, split.feature, list(split.labels))
        short = dict(zip(known, font.fit_all(known, width - 2 * font.size), strict=True))
        return font.wrap(words(condition, [short[categories[0]]]), width)


@dataclass(frozen=True)
class FittedTree:
    cards: Cards
    planner: Planner
    layout: Layout
    stub: float  # how far an edge goes on after its label
    is_horizontal: bool


@dataclass(frozen=True, kw_only=True)
class TreeOptions:
    kind: str
    max_depth: float  # infinite for no limit
    is_horizontal: bool
    shows_data: bool
    shows_impurity: bool
    dot_properties: dict[str, Any]


class TreeFitter:
    def __init__(self, series: TreeSeries, rows: RowSeries | None, font: Font, options: TreeOptions) -> None:
        """`font` is the largest to use."""
        self.series, self.rows, self.font = series, rows, font
        self.max_depth, self.is_horizontal = options.max_depth, options.is_horizontal
        self._n_leaves = min(int(series.n_leaves[0]), 2 ** min(self.max_depth, 32))  # the most that could be shown

    def fit(self, width: float, height: float) -> FittedTree:
        """The largest type in which all of the tree fits; failing that, small type and as much as fits."""
        compact = self.font.size
        if compact > 8:
            compact = float(np.clip(min(width, height) / 38, SMALLEST, 0.85 * self.font.size))
        chart_ems = (0,) if self.rows is None else _CHART_EMS
        if self._n_leaves <= _MAX_LEAVES_SHOWN_WHOLE:
            smallest = min(SMALLEST, self.font.size)
            sizes = sorted({*np.linspace(smallest, self.font.size, 4), compact}, reverse=True)
            # Charts shrink before the type goes below the compact size.
            attempts = [(size, ems) for ems in chart_ems for size in sizes if size >= compact or ems == chart_ems[-1]]
            for size, ems in attempts:
                fitted = self._attempt(width, height, size, ems)
                if fitted.planner.shows_all(fitted.layout):
                    return fitted
        has_large_charts = self.rows is not None and min(width, height) > _LARGE_ROOM
        best = self._attempt(width, height, compact, _CHART_EMS[1] if has_large_charts else chart_ems[-1])
        for size, is_flat in ((SMALLEST, False), (compact, True), (SMALLEST, True)):
            if (hidden := self._hidden_share(best)) > _MAX_HIDDEN_SHARE:
                denser = self._attempt(width, height, size, chart_ems[-1], is_flat)
                best = denser if self._hidden_share(denser) < hidden - _MIN_GAIN else best
        return best

    def _hidden_share(self, fitted: FittedTree) -> float:
        """The most rows that one box hides for lack of room. Over 1 if even that much does not fit."""
        series, boxes = self.series, fitted.layout.children
        hiding = [box.node for box in boxes if box.role in (Role.CLOSED, Role.SKIP)]
        sizes = [series.sizes[node] for node in hiding if series.nodes.depth[node] < self.max_depth]
        return float(max(sizes, default=0) / (series.sizes[0] or 1)) + (not fitted.planner.fits(fitted.layout))

    def _extent(self, width: float, height: float) -> Extent:
        return Extent(height, width) if self.is_horizontal else Extent(width, height)

    def _attempt(self, width: float, height: float, size: float, chart_ems: float, is_flat: bool = False) -> FittedTree:
        font = self.font.sized(min(round(2 * size) / 2, self.font.size))
        cards = Cards(self.series, self.rows, font, self._widths(width, font.size, chart_ems), is_flat)
        # Sideways, an edge goes on after its label, which would else be read with the next box's feature.
        stub, label_margin = (1.3 * font.size, 4.0) if self.is_horizontal else (0.0, 0.0)

        @cache
        def measure(box: NodeBox) -> tuple[Extent, Extent]:
            card = cards[box]
            label = self._extent(*card.label_size)
            if card.label:
                label = Extent(label.breadth, label.length + stub + label_margin)
            return label, self._extent(*card.size)

        planner = Planner(
            left=self.series.nodes.left,
            depth=self.series.nodes.depth,
            sizes=self.series.sizes,
            measure=measure,
            spacing=Extent(0.55 * font.size, (1.8 if self.is_horizontal else 1.0 if is_flat else 1.25) * font.size),
            room=self._extent(width, height),
            max_depth=self.max_depth,
        )
        return FittedTree(cards, planner, planner.plan(self.series.path), stub, self.is_horizontal)

    def _widths(self, room_width: float, em: float, chart_ems: float) -> Widths:
        text = max(min(9 * em, 0.23 * room_width), 3 * em)
        # Sideways, every point of width costs levels.
        label_share, widest_share = (0.6, 0.4) if self.is_horizontal else (1.3, 0.9)
        widest = widest_share * room_width
        # A long word may take its split's share of the room, which in a small tree is much.
        word = max(min(14 * em, 0.5 * widest), widest / max(self._n_leaves - 1, 1))
        word_part = max(word, min(32 * em, 0.7 * room_width))
        return Widths(text=text, label=label_share * text, word=word, word_part=word_part, chart=chart_ems * em)
