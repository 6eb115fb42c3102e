"""Chooses and labels the rows of a chart. They lie at y = 0, 1, 2 from the top."""

import enum
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import axes_size, cell_size, is_small, legend_height, note_height
from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.style import Style
from treeviz._text.catalogue import short_form
from treeviz._text.labels import Labels

TIMES = " × "  # between the names of a pair

_LABEL_FRACTION = 0.45  # Of the cell's width.
_SMALL_LABEL_FRACTION = 0.37  # In a small Axes.
_MAX_WIDENING = 1.2  # Labels get this much more of the width before any is shortened.
_MAX_LABEL_FRACTION = 0.54
_MIN_NAME_EMS = 6.5
_MAX_LINES = 3
_MIN_ROWS = 3
_MIN_WRAPPED_ROWS = 5  # Rather than show fewer rows, we shorten the labels.
_LINES_KEPT_FREE = 2  # for a note, a legend or a second line of the axis label
_MIN_LANE_EMS = 0.6


class Rest(enum.Enum):
    """What becomes of the items that get no row of their own."""

    FOLD = enum.auto()  # they share a last row, unless order= leaves them out
    ALWAYS_FOLD = enum.auto()
    DROP = enum.auto()


@dataclass(frozen=True)
class Row:
    """A row's label. `tail` is an ending of it that stays if it is shortened."""

    label: str
    bold: bool = False
    tail: str = ""
    is_rest: bool = False  # the row that other items share
    pair: tuple[str, ...] = ()  # the two names in the label, which can each be shortened


@dataclass(frozen=True)
class RowChoice:
    """The positions of the items that get a row, in the rows' order, and of the rest."""

    shown: list[int]
    rest: list[int]
    is_folded: bool
    rows: list[Row]
    is_ordered: bool = False  # by the user
    notes: list[str] = field(default_factory=list)

    def take(self, values: Any) -> np.ndarray:
        """One entry of the first axis per row. The last row has the sum of the rest, or NaN if all are NaN."""
        values = np.asarray(values, dtype=float)
        if not self.is_folded:
            return np.asarray(values[self.shown])
        rest = values[self.rest]
        total = np.where(np.isnan(rest).all(axis=0), np.nan, np.nansum(rest, axis=0))
        return np.concatenate([values[self.shown], total[np.newaxis]])

    def sorted_by(self, ranks: Any) -> "RowChoice":
        """With the lowest of the items' `ranks` at the top, unless the user gave an order."""
        if self.is_ordered:
            return self
        order = np.argsort(np.asarray(ranks)[self.shown], kind="stable")
        rows = [self.rows[position] for position in order] + self.rows[len(order) :]
        return replace(self, shown=[self.shown[position] for position in order], rows=rows)


def choose_rows(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    names: Sequence[Hashable],
    texts: Sequence[str],
    default_top: int = 15,
    n_series: int = 1,
    n_extra: int = 0,
    rest: Rest = Rest.FOLD,
) -> RowChoice:
    """Which items get a row, given their `names` and labels, the most important first.

    Each row holds `n_series` marks side by side, and the chart has `n_extra` rows of its own.
    """
    is_ordered = drawing.order is not None
    folds = rest is Rest.ALWAYS_FOLD or (rest is Rest.FOLD and not is_ordered)
    if is_ordered:
        shown = drawing.check_order(names)[: drawing.top]
    else:
        n_shown = drawing.top or _count_that_fit(ax, texts, default_top, n_series, n_extra, folds)
        shown = list(range(min(n_shown, len(names))))
        if rest is not Rest.ALWAYS_FOLD:
            shown = _join_earlier_rows(ax, drawing, texts, shown, folds)

    left = sorted(set(range(len(names))) - set(shown))
    history_of(ax).hidden_rows = [texts[position] for position in left]
    rows = [Row(texts[position]) for position in shown]
    notes = []
    if left and folds:
        label = style.labels.say("chart.row_other_features", count=len(left))
        rows.append(Row(short_form(label) if style.is_small else label, is_rest=True))
    elif left and rest is Rest.FOLD:
        notes.append(style.labels.say("chart.note_features_left_out", count=len(left)))
    return RowChoice(shown, left, bool(left) and folds, rows, is_ordered, notes)


def _join_earlier_rows(ax: Axes, drawing: Drawing, texts: Sequence[str], chosen: list[int], folds: bool) -> list[int]:
    """The items that have a row already, then as many of the chosen ones as may be added."""
    earlier = _earlier_rows(ax)
    labels = {row.label for row in earlier}
    matched = [position for position, text in enumerate(texts) if text in labels]
    if not matched:
        return chosen
    new = [position for position in chosen if texts[position] not in labels]
    if folds and any(row.is_rest for row in earlier):
        # The earlier series may hold these in its last row, so a row of their own would show it as empty.
        return matched
    if drawing.top is None:
        new = new[: max(0, _max_rows(ax, Font.of_ticks(ax.yaxis).line) - len(earlier))]
    return matched + new


def _count_that_fit(ax: Axes, texts: Sequence[str], max_count: int, n_series: int, n_extra: int, folds: bool) -> int:
    """How many items can have a row of their own, with labels that are wrapped but not shortened."""
    font = Font.of_ticks(ax.yaxis)
    if folds and len(texts) == max_count + 1:
        max_count += 1  # A single item is not folded into a row that would hold it anyway.
    max_lines = 1 if is_small(ax) else _MAX_LINES  # A small Axes shortens names rather than lose rows.
    lines = [count_lines(font.fit(text, _label_width(ax, font), max_lines)) for text in texts[:max_count]]
    if n_series > 1:
        n_extra += 1  # for the legend
    for count in range(len(lines), _MIN_ROWS, -1):
        n_rows = count + n_extra
        if folds and count < len(texts):
            n_rows += 1
        pitch = max(1.1 * font.line, n_series * _MIN_LANE_EMS * font.size)
        if count > _MIN_WRAPPED_ROWS:
            pitch = max(pitch, _pitch_for(font, lines[:count]))
        elif max(lines[:count]) > 1:
            pitch = max(pitch, min(_pitch_for(font, lines[:count]), 2 * font.line))
        if n_rows <= _max_rows(ax, pitch):
            return count
    return _MIN_ROWS


def _rows_height(ax: Axes) -> float:
    height = axes_size(ax)[1]
    kept_free = _LINES_KEPT_FREE * Font.of_ticks(ax.yaxis).line - note_height(ax) - legend_height(ax)
    return max(height - max(kept_free, 0), height / 2)


def _max_rows(ax: Axes, pitch: float) -> int:
    return int(_rows_height(ax) / pitch)


def _pitch_for(font: Font, lines: Sequence[int]) -> float:
    """The distance between rows at which labels of that many lines do not touch."""
    n_lines = max((above + below for above, below in pairwise(lines)), default=2) / 2
    # The lines of one label must be closer together than two labels are.
    return font.line if n_lines == 1 else (n_lines + 0.15) * font.line


def _label_width(ax: Axes, font: Font) -> float:
    fraction = _SMALL_LABEL_FRACTION if is_small(ax) else _LABEL_FRACTION
    return max(fraction * cell_size(ax)[0] - font.size, 4 * font.size)


def _earlier_rows(ax: Axes) -> list[Row]:
    """The rows of this Axes, or of one that shares its y axis."""
    return max((history_of(other).rows for other in ax.get_shared_y_axes().get_siblings(ax)), key=len)


def _keys(rows: Sequence[Row]) -> list[Hashable]:
    """What rows are matched by: the label, and a count in case two have the same."""
    seen: Counter[str | None] = Counter()
    keys: list[Hashable] = []
    for row in rows:
        label = None if row.is_rest else row.label
        keys.append((label, seen[label]))
        seen[label] += 1
    return keys


def place_rows(ax: Axes, style: Style, rows: Sequence[Row]) -> np.ndarray:
    """Labels the y axis, and returns each row's y. A row whose label is there already takes that place."""
    earlier = _earlier_rows(ax)
    all_rows = list(earlier)
    place_of = {key: place for place, key in enumerate(_keys(earlier))}
    places = []
    for key, row in zip(_keys(rows), rows, strict=True):
        if key not in place_of:
            place_of[key] = len(all_rows)
            all_rows.append(row)
        elif all_rows[place_of[key]].label != row.label:  # the series fold different numbers of features
            all_rows[place_of[key]] = Row(style.labels.say("chart.row_other_features_uncounted"), is_rest=True)
        places.append(place_of[key])

    if all_rows != earlier:
        _label_rows(ax, all_rows)
    for other in ax.get_shared_y_axes().get_siblings(ax):
        history_of(other).rows = all_rows
    ax.tick_params(axis="y", which="both", length=0)
    ax.grid(False, axis="y")
    return np.array(places, dtype=float)


def _label_rows(ax: Axes, rows: Sequence[Row]) -> None:
    font = Font.of_ticks(ax.yaxis)
    tails, hidden = [row.tail for row in rows], history_of(ax).hidden_rows
    usual = _label_width(ax, font)
    pitch = _rows_height(ax) / len(rows)
    # A name keeps some letters beside its tail.
    with_tail = min(max(map(font.width, tails)) + _MIN_NAME_EMS * font.size, _MAX_LABEL_FRACTION * cell_size(ax)[0])
    widest = max(_MAX_WIDENING * usual, with_tail)
    attempts = [(widest, n_lines) for n_lines in range(_MAX_LINES, 0, -1)]
    if all(font.fits(row.label, usual, _MAX_LINES) for row in rows):
        attempts.insert(0, (usual, _MAX_LINES))
    for width, n_lines in attempts:
        fitted = font.fit_all(_with_short_pairs(font, rows, width, n_lines), width, n_lines, tails, hidden)
        # A label may use some of the lines that were kept free.
        if _pitch_for(font, [count_lines(text) for text in fitted]) <= 1.08 * pitch:
            break
    ax.set_yticks(range(len(rows)), fitted, linespacing=1.0)
    ax.set_yticks([], minor=True)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    if any(row.bold for row in rows):
        # Ticks are reused by position, and new ones copy the first, so each weight is set.
        for tick, row in zip(ax.yaxis.get_major_ticks(len(rows)), rows, strict=True):
            tick.label1.set_fontweight("bold" if row.bold else "normal")


def _with_short_pairs(font: Font, rows: Sequence[Row], width: float, n_lines: int) -> list[str]:
    """The rows' labels. A pair that does not fit gives each of its names half a line, or a line of its own."""
    room = width - font.width(TIMES)
    if n_lines == 1:
        room /= 2
    names = [name for row in rows for name in row.pair]
    short = dict(zip(names, font.fit_all(names, room), strict=True))
    texts = []
    for row in rows:
        if row.pair and font.width(row.pair[1]) > room and not font.fits(row.label, width, n_lines):
            joint = TIMES if n_lines == 1 else TIMES.rstrip() + "\n"
            texts.append(joint.join(short[name] for name in row.pair))
        else:
            texts.append(row.label)
    return texts


def categories_note(n_left_out: int, is_ordered: bool, labels: Labels) -> list[str]:
    """`is_ordered`: the user chose the categories."""
    if not n_left_out:
        return []
    key = "chart.note_other_categories" if is_ordered else "chart.note_rarer_categories"
    return [labels.say(key, count=n_left_out)]
