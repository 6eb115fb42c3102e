"""A tree as a table, with a row for each leaf: its rule, and then columns of numbers and marks. Sizes are in points."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from treeviz._plots.style import colors
from treeviz._plots.style.fonts import SMALLEST, Font
from treeviz._plots.style.ticks import round_ticks
from treeviz._plots.tree.painter import class_bar, make_bars, make_line, make_text
from treeviz._plots.tree.series import RowSeries, TreeSeries
from treeviz._text.conditions import clause_texts
from treeviz._text.labels import capital
from treeviz._text.tree import origin_sentences
from treeviz.results.conditions import merged_conditions
from treeviz.results.measure import Unit
from treeviz.results.survival import kaplan_meier

_MAX_RULES = 64
_MAX_RULES_IN_SMALL_TYPE = 32  # of a tree that has to be cut in any case
_CATEGORY_LIMITS = (12, 3)  # how many of a rule's categories to name, if there is room and if there is not
_HINTING_SLACK = 1.06  # at 72 dpi, hinting makes a text larger
_GAP_EMS = 1.5  # between columns
_MARKS_EMS = (8, 4)  # the width for a column's marks, likewise
_MIN_RULE_EMS = 15  # with less beside the columns, a rule stands above them
_QUANTILES = (0.1, 0.25, 0.75, 0.9)

Range = tuple[float, float]


class Column:
    """A column after the rule. Each of its cells has a short text and then, if there is room, marks."""

    header = ""
    note = ""  # how to read the marks
    stretch = 1.0  # its part of the width that is left for marks
    min_lines = 1.0  # the height that the marks need
    unit: Unit | None = None  # of the axis under the marks, if there is one
    is_like_y = True  # such columns share one range

    def __init__(self, series: TreeSeries) -> None:
        self.series, self.labels, self.style = series, series.labels, series.style

    @property
    def has_axis(self) -> bool:
        return self.unit is not None

    def text(self, node: int) -> str:
        raise NotImplementedError

    def numbers(self, node: int) -> Sequence[float]:
        """What the column's range must hold."""
        return (0.0, 1.0)

    def marks(self, node: int, cell: Bbox, view: Range) -> list[Artist]:
        """Artists in the cell, whose width stands for the range `view`."""
        raise NotImplementedError

    def tick_texts(self, ticks: np.ndarray) -> list[str]:
        formatter = self.labels.formatter(Unit.RESPONSE if self.unit is None else self.unit, self.series.values.targets)
        return (
            [formatter(tick) for tick in ticks]
            if formatter
            else self.labels.numbers.ticks(ticks.tolist(), compact=True)
        )


class _Size(Column):
    stretch = 0.0

    def __init__(self, series: TreeSeries) -> None:
        super().__init__(series)
        counts_rows = series.sizes is series.nodes.n_rows
        self.header = self.labels.say("tree.header_rows" if counts_rows else "tree.header_weight")

    def text(self, node: int) -> str:
        share = self.series.sizes[node] / (self.series.sizes[0] or 1)
        return self.labels.numbers.percent(share, 0)


class _Prediction(Column):
    """A dot, on a stem from the value of all rows."""

    def __init__(self, series: TreeSeries) -> None:
        super().__init__(series)
        values = series.values
        self.unit, self._column = values.unit, values.columns[0]
        self.is_like_y, self.note = values.is_like_y, self.labels.say("tree.legend_line")
        self.header = capital(self.labels.measure(values.targets[:1], values.unit))
        if values.quantity == "increment":
            self.header = self.labels.say("tree.header_increment")

    def text(self, node: int) -> str:
        return self.series.wording.value(node, self._column)

    def numbers(self, node: int) -> Sequence[float]:
        return self.series.values.array[[0, node], self._column].tolist()

    def marks(self, node: int, cell: Bbox, view: Range) -> list[Artist]:
        start, end = _places(self.numbers(node), cell, view)
        middle, color = _middle(cell), self.series.color_of(self.series.values.targets[0])
        return [
            make_line([start, start], cell.intervaly.tolist(), self.style.grey, 0.6),
            make_line([start, end], [middle, middle], color, 1.4),
            Line2D([end], [middle], marker="o", markersize=6, color=color, markeredgewidth=0),
        ]


class _Classes(Column):
    """The shares of several classes, as one bar."""

    def __init__(self, series: TreeSeries, rows: RowSeries | None = None) -> None:
        """The predicted shares, or with `rows` the observed ones."""
        super().__init__(series)
        self._rows = rows
        self.header = self.labels.say("tree.header_class" if rows is None else "tree.header_observed")

    def text(self, node: int) -> str:
        ((name, share),) = self.series.wording.named_values(node)
        return f"{name}: {share}" if self._rows is None else ""

    def marks(self, node: int, cell: Bbox, view: Range) -> list[Artist]:
        shares = self.series.values.array[node] if self._rows is None else self._rows.class_shares(node)
        height = min(0.7 * cell.height, 9)
        area = Bbox.from_bounds(cell.x0, _middle(cell) - height / 2, cell.width, height)
        return class_bar(shares, [self.series.color_of(each) for each in self.series.graph.classes], area, self.style)


class _ObservedShare(Column):
    """How many of the rows are of the class, as a bar."""

    unit = Unit.RESPONSE

    def __init__(self, series: TreeSeries, rows: RowSeries) -> None:
        super().__init__(series)
        self._rows, self.header = rows, self.labels.say("tree.header_observed")

    def _share(self, node: int) -> float:
        return float(self._rows.class_shares(node)[self.series.values.targets[0].class_position])

    def text(self, node: int) -> str:
        return "" if np.isnan(share := self._share(node)) else self.labels.numbers.percent(share, 0)

    def numbers(self, node: int) -> Sequence[float]:
        return 0.0, self._share(node)

    def marks(self, node: int, cell: Bbox, view: Range) -> list[Artist]:
        start, end = _places(np.nan_to_num(self.numbers(node)), cell, view)
        return [make_bars(start, _middle(cell) - 3, end - start, 6, [self.style.grey])]


class _ObservedValues(Column):
    """The mean of the true values, and a box plot of them."""

    unit = Unit.RESPONSE

    def __init__(self, series: TreeSeries, rows: RowSeries) -> None:
        super().__init__(series)
        self._rows = rows
        self.header, self.note = self.labels.say("tree.header_observed"), self.labels.say("tree.legend_observed")

    def text(self, node: int) -> str:
        truth, weights = self._rows.outcomes(node)
        return self.series.wording.level(float(np.average(truth, weights=weights))) if len(truth) else ""

    def numbers(self, node: int) -> Sequence[float]:
        truth, weights = self._rows.outcomes(node)
        if not len(truth):
            return []
        order = np.argsort(truth)
        shares = np.cumsum(weights[order]) / weights.sum()
        return [*truth[order][np.searchsorted(shares, _QUANTILES)], np.average(truth, weights=weights)]

    def marks(self, node: int, cell: Bbox, view: Range) -> list[Artist]:
        if not (numbers := self.numbers(node)):
            return []
        low, start, end, high, mean = _places(numbers, cell, view)
        middle, style = _middle(cell), self.style
        return [
            make_line([low, high], [middle, middle], style.grey, 0.9),
            make_bars(start, middle - 3, end - start, 6, [style.grey]),
            make_line([mean, mean], [middle - 4, middle + 4], style.text_color, 1.2),
        ]


class _Survival(Column):
    """The Kaplan–Meier curve of the rows, and its height at the time that the prediction is for."""

    stretch = 2.0
    min_lines = 2.2
    has_axis = True

    def __init__(self, series: TreeSeries) -> None:
        super().__init__(series)
        self.header, self.note = self.labels.say("tree.header_survival"), self.labels.say("tree.legend_survival")
        self._counts = series.graph.tables["survival"].reset_index()
        self._leaves = series.graph.tables["nodes"].index.get_indexer(self._counts["node"])
        self._time = series.values.targets[0].time
        self._curves: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def _curve(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """The times from 0 on, and the survival from each on. A node that is no leaf pools those under it."""
        if node not in self._curves:
            curve = kaplan_meier(self._counts[self.series.nodes.is_under(self._leaves, node)].assign(node=node))
            self._curves[node] = np.r_[0, curve.index.get_level_values("time")], np.r_[1, curve["survival"]]
        return self._curves[node]

    def text(self, node: int) -> str:
        times, survival = self._curve(node)
        if self._time is None or (self._time > times[-1] and survival[-1] > 0):  # no row was followed for that long
            return ""
        return self.labels.numbers.percent(survival[np.searchsorted(times, self._time, side="right") - 1], 0)

    def numbers(self, node: int) -> Sequence[float]:
        return 0.0, max(self._curve(node)[0][-1], self._time or 0)

    def marks(self, node: int, cell: Bbox, view: Range) -> list[Artist]:
        times, survival = self._curve(node)
        if len(times) == 1:
            return []
        low, height, style = cell.y0 + 0.1 * cell.height, 0.8 * cell.height, self.style
        curve = make_line(_places(times, cell, view), list(low + height * survival), style.text_color, 1.1)
        curve.set_drawstyle("steps-post")
        frame = make_bars(cell.x0, low, cell.width, height, [colors.mix(style.text_color, style.axes_color, 0.93)])
        if self._time is None:
            return [frame, curve]
        return [frame, make_line(_places([self._time] * 2, cell, view), [low, low + height], style.grey, 0.6), curve]

    def tick_texts(self, ticks: np.ndarray) -> list[str]:
        return self.labels.numbers.ticks(ticks.tolist())


def _columns(series: TreeSeries, rows: RowSeries | None) -> list[Column]:
    """Another kind of outcome needs only a `Column` of its own here."""
    columns: list[Column] = [_Size(series), _Classes(series) if series.compares_classes else _Prediction(series)]
    if "survival" in series.graph.tables:
        return [*columns, _Survival(series)]
    if rows is None:
        return columns
    if series.compares_classes:
        return [*columns, _Classes(series, rows)]
    return [*columns, _ObservedShare(series, rows) if series.graph.classes else _ObservedValues(series, rows)]


def _places(numbers: Any, cell: Bbox, view: Range) -> list[float]:
    return list(cell.x0 + cell.width * (np.asarray(numbers) - view[0]) / ((view[1] - view[0]) or 1))


def _middle(cell: Bbox) -> float:
    return float(cell.y0 + cell.height / 2)


@dataclass(frozen=True, kw_only=True)
class _Plan:
    font: Font
    rules: dict[int, str]  # wrapped
    headers: list[str]  # wrapped
    start: float  # of the columns; 0 if the rules stand above them
    text_widths: np.ndarray
    mark_widths: np.ndarray
    row_heights: np.ndarray
    is_tidy: bool  # the rules stand beside the columns, and no short clause is broken

    @property
    def header_height(self) -> float:
        return max(map(self.font.height, self.headers)) + 0.3 * self.font.size

    @property
    def height(self) -> float:
        return float(self.header_height + self.row_heights.sum() + self.font.line + 3)


class RuleTable:
    """A tree that is too big is cut where the fewest rows lose detail, so the rules always cover all rows."""

    closed_note = "tree.note_cut"

    def __init__(self, series: TreeSeries, rows: RowSeries | None, max_depth: float) -> None:
        self.series, self._labels, self._columns = series, series.labels, _columns(series, rows)
        self._cuts = list(islice(series.cuts(max_depth), _MAX_RULES))
        self._clauses: dict[tuple[int, int], list[str]] = {}

    def caption(self, shown: Collection[int]) -> list[str]:
        graph, labels = self.series.graph, self._labels
        sentences = origin_sentences(labels, graph, shown)
        if graph.values.quantity in ("increment", "uncalibrated"):
            sentences.append(self.series.wording.legend())
        sentences += [column.note for column in self._columns]
        if graph.row is not None:
            sentences.append(labels.say("tree.legend_rule", row=labels.row(graph.index[graph.row])))
        return sentences

    def lay_out(self, area: Bbox) -> tuple[Collection[int], list[Artist]]:
        plan = self._fitted(area)
        shown = {step for node in plan.rules for step in self.series.nodes.path_to(node)}
        return shown, list(self._artists(plan, area))

    def _fitted(self, area: Bbox) -> _Plan:
        """The largest type in which all rules fit; failing that, small type and as many as fit."""
        largest = self.series.style.font
        sizes = np.linspace(largest.size, min(SMALLEST, largest.size), 4)
        fonts = [largest.sized(min(round(2 * size) / 2, largest.size)) for size in sizes]
        if len(self._cuts) < _MAX_RULES:
            for limit, ems, font in product(_CATEGORY_LIMITS, _MARKS_EMS, fonts):
                plan = self._plan(self._cuts[-1], font, area.width, limit, ems)
                if plan.height <= area.height and (plan.is_tidy or (ems == _MARKS_EMS[-1] and font == fonts[-1])):
                    return plan

        def plan_of(cut: list[int]) -> _Plan:
            font = fonts[2 if min(area.size) > 200 else 3]
            return self._plan(cut, font, area.width, _CATEGORY_LIMITS[-1], _MARKS_EMS[-1])

        cuts = self._cuts[:_MAX_RULES_IN_SMALL_TYPE]
        return plan_of(cuts[max(bisect_left(cuts, True, key=lambda cut: plan_of(cut).height > area.height) - 1, 0)])

    def _plan(self, nodes: list[int], font: Font, width: float, max_categories: int, marks_ems: float) -> _Plan:
        em, columns = font.size, self._columns
        text_widths = np.array([max(self._font(n, font).width(each.text(n)) for n in nodes) for each in columns])
        text_widths[0] = max(text_widths[0], font.bolded.width(columns[0].header))
        stretches = np.array([each.stretch for each in columns])
        fixed = text_widths.sum() + em * (_GAP_EMS * (len(columns) - 1) + 0.8 * np.count_nonzero(stretches) + 0.5)

        # The rules get what they need, up to two thirds of the width, and the marks get the rest.
        room = width - fixed - marks_ems * em * stretches.sum() - em
        is_above = room < _MIN_RULE_EMS * em
        rule_width = width if is_above else min(room, max(0.65 * (width - fixed), 28 * em))
        rules = {
            node: self._rule(node, self._font(node, font), rule_width / _HINTING_SLACK, max_categories)
            for node in nodes
        }
        widest = _HINTING_SLACK * max(self._font(node, font).width(rule) for node, rule in rules.items())
        is_above |= widest > room + em  # a word is never broken
        start = 0.0 if is_above else max(widest, font.bolded.width(self._labels.say("tree.header_rule"))) + em
        mark_widths = max(width - start - fixed, 0) * stretches / stretches.sum()

        widest_clause = max(self._font(n, font).width(each) for n in nodes for each in self._clauses[n, max_categories])
        lines = max(each.min_lines for each in columns) * font.line
        heights = _HINTING_SLACK * np.array([font.height(rule) for rule in rules.values()])
        return _Plan(
            font=font,
            rules=rules,
            headers=[
                font.bolded.fit(each.header, text_width + mark_width + 1.2 * em, 3)
                for each, text_width, mark_width in zip(columns, text_widths, mark_widths, strict=True)
            ],
            start=start,
            is_tidy=not is_above and _HINTING_SLACK * min(widest_clause, 20 * em) <= rule_width,
            text_widths=text_widths,
            mark_widths=mark_widths,
            row_heights=(heights + lines if is_above else np.maximum(heights, lines)) + 0.45 * em,
        )

    def _font(self, node: int, font: Font) -> Font:
        return font.bolded if node in self.series.path else font

    def _rule(self, node: int, font: Font, width: float, max_categories: int) -> str:
        """Wrapped between its clauses, where they fit on a line."""
        if (node, max_categories) not in self._clauses:
            conditions = merged_conditions(self.series.nodes.regions(node))
            self._clauses[node, max_categories] = clause_texts(conditions, self._labels, max_categories)
        first, *others = self._clauses[node, max_categories]
        lines = [first]
        for clause in (self._labels.say("condition.and", condition=each) for each in others):
            if font.width(f"{lines[-1]} {clause}") <= width or font.width(clause) > width:
                lines[-1] += f" {clause}"
            else:
                lines.append(clause)
        return font.wrap("\n".join(lines), width)

    def _order(self, node: int) -> tuple[float, ...]:
        """The highest prediction first; or class by class, the largest first."""
        values = self.series.values
        if self.series.compares_classes:
            return int(values.array[node].argmax()), -self.series.sizes[node]
        return (-values.array[node, values.columns[0]],)

    def _view(self, column: Column, nodes: Collection[int]) -> Range:
        sharing = [each for each in self._columns if each.unit is column.unit and each.is_like_y == column.is_like_y]
        numbers = [number for each in sharing for node in nodes for number in each.numbers(node)]
        return float(np.nanmin(numbers or [0])), float(np.nanmax(numbers or [0]))

    def _artists(self, plan: _Plan, area: Bbox) -> Iterator[Artist]:
        style, font, em = self.series.style, plan.font, plan.font.size
        faint = colors.mix(style.text_color, style.axes_color, 0.85)
        spare = min(max(area.height - plan.height, 0) / len(plan.rules), 2.8 * em)
        heights = dict(zip(plan.rules, plan.row_heights + spare, strict=True))
        top = bottom = area.y1 - plan.header_height

        cells: dict[int, tuple[float, float]] = {}  # the bottom and the height of each row's cells
        for node in sorted(plan.rules, key=self._order):
            rule, height = plan.rules[node], heights[node]
            bottom -= height
            if node in self.series.path:
                yield make_bars(area.x0, bottom, area.width, height, [colors.mix(faint, style.axes_color, 0.5)])
            yield make_line([area.x0, area.x1], [bottom, bottom], faint, 0.5)
            middle = bottom + height / 2
            cells[node] = bottom, height
            if not plan.start:
                cells[node] = bottom + spare / 2, height - font.height(rule) - spare
                middle = bottom + height - (font.height(rule) + spare + 0.45 * em) / 2
            yield make_text(area.x0, middle, rule, self._font(node, font), style, ha="left")
        for level in (top, bottom):
            yield make_line([area.x0, area.x1], [level, level], style.text_color, 0.7)

        headers = [(area.x0, self._labels.say("tree.header_rule"))] if plan.start else []
        left = area.x0 + plan.start
        for position, column in enumerate(self._columns):
            headers.append((left, plan.headers[position]))
            text_end, width = left + plan.text_widths[position], plan.mark_widths[position]
            marks_start, view = text_end + 0.8 * em, self._view(column, plan.rules)
            has_marks = width >= 2 * em
            for node, (low, height) in cells.items():
                if text := column.text(node):
                    yield make_text(text_end, low + height / 2, text, self._font(node, font), style, ha="right")
                if has_marks:
                    yield from column.marks(node, Bbox.from_bounds(marks_start, low, width, height), view)
            if has_marks and column.has_axis:
                axis = Bbox.from_bounds(marks_start, bottom, width, 0)
                yield from self._ticks(column, axis, view, font.sized(0.9 * em), area.x1)
            left = (marks_start + width if column.stretch else text_end) + _GAP_EMS * em
        for x, header in headers:
            yield make_text(x, top + 0.25 * em, header, font.bolded, style, ha="left", va="bottom")

    def _ticks(self, column: Column, axis: Bbox, view: Range, font: Font, right: float) -> Iterator[Artist]:
        """The densest round numbers that stay well apart."""
        style = self.series.style
        choices = [ticks for ticks in round_ticks(*view) if len(ticks) > 1]
        for ticks in choices + [ticks[[0, -1]] for ticks in choices[::-1]]:
            texts, places = column.tick_texts(ticks), _places(ticks, axis, view)
            widest = max(map(font.width, texts))
            middles = np.minimum(places, right - font.width(texts[-1]) / 2)  # the last stays inside the Axes
            if np.diff(middles).min(initial=np.inf) > widest + 0.8 * font.size:
                for text, x, middle in zip(texts, places, middles, strict=True):
                    yield make_line([x, x], [axis.y0, axis.y0 - 2], style.text_color, 0.7)
                    yield make_text(middle, axis.y0 - 3.5, text, font, style, color=style.muted, va="top")
                return
