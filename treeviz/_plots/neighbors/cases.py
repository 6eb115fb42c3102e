"""A table of one row and its neighbours, left of an axis with their outcomes and its prediction."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from treeviz._data.categories import is_categorical
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.drawing import AxesInUseError, Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import PAD, axes_size, cell_size
from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text.catalogue import short_form
from treeviz._text.labels import Labels
from treeviz._text.series import note_text
from treeviz.results.measure import Unit
from treeviz.results.neighbors import Neighbors

_TABLE_FRACTION = 0.68  # of the cell's width, with the rows' labels
_LABEL_FRACTION = 0.22
_MAX_COLUMN_EMS, _GAP_EMS = 9.0, 0.9
_MAX_FEATURES, _MIN_FEATURES_WITH_OUTCOMES = 6, 2
_HEADING_LINES = 2
_ROW_LINES = 1.15
_NOTE_LINES = 2
_MIDDLE = "center_baseline"  # keeps cells with and without descenders in line


@dataclass(frozen=True)
class _Column:
    """A heading, and a cell for each line from the top."""

    heading: str
    cells: list[str]
    width: float


def draw_cases(ax: Axes, style: Style, drawing: Drawing, result: Neighbors) -> None:
    labels, font, targets = style.labels, style.small_font, result.targets
    tick_font = Font.of_ticks(ax.yaxis)
    has_outcomes = "truth" in result.tables and targets[0].is_on_y_scale
    axis_label = labels.axis_label(targets)
    if has_outcomes and targets[0].class_position is None:
        axis_label = labels.subject(targets)

    height = axes_size(ax)[1] - (_NOTE_LINES + _HEADING_LINES) * font.line
    n_lines = int(height / (_ROW_LINES * tick_font.line))
    may_have_rest = has_outcomes and result.measure.quantity == "weight"
    cases = result.to_frame().iloc[: drawing.top].iloc[: max(n_lines - 1 - may_have_rest, 1)]
    prediction, n_all = result.tables["row"]["predicted"].iloc[0], int(result.tables["row"]["n"].iloc[0])
    names = [_row_name(labels, result), *map(labels.row, cases.index)]
    weights, values = list(cases["weight"]), [prediction, *cases["true" if has_outcomes else "predicted"]]
    if may_have_rest and n_all > len(cases):
        names.append(labels.say("neighbors.others", count=n_all - len(cases)))
        weights.append(1 - cases["weight"].sum())
        values.append((prediction - cases["weight"] @ cases["true"]) / weights[-1])

    texts = [labels.prediction(value, targets) for value in values]
    if has_outcomes and targets[0].class_position is not None:
        classes = result.tables["truth"]["label"].iloc[: len(cases)]
        texts[1 : len(cases) + 1] = [_class_name(labels, label) for label in classes]
    heading = labels.say("neighbors.actual" if has_outcomes else "neighbors.predicted")
    outcomes = _column(font, heading, ["", *texts[1:]])
    key = "neighbors.weight" if result.measure.quantity == "weight" else "neighbors.similarity"
    decimals = int(min(weights, default=1) < 0.1)
    shares = _column(font, labels.say(key), ["", *(labels.numbers.percent(w, decimals, trim=False) for w in weights)])

    width = cell_size(ax)[0]
    names = tick_font.fit_all(names, max(_LABEL_FRACTION * width, 7 * tick_font.size))
    room = _TABLE_FRACTION * width - max(map(tick_font.bolded.width, names)) - shares.width
    columns = _feature_columns(font, drawing, result, len(cases), room - outcomes.width)
    if len(columns) >= min(len(drawing.order or result.feature_names), _MIN_FEATURES_WITH_OUTCOMES):
        columns = [shares, *columns, outcomes]
    else:  # the dots alone tell the outcomes
        columns = [shares, *_feature_columns(font, drawing, result, len(cases), room)]
    for other in ax.get_shared_y_axes().get_siblings(ax):
        theirs = other.yaxis.get_major_formatter().format_ticks(list(other.get_yticks()))
        if other is not ax and history_of(other).picture and theirs != names:
            raise AxesInUseError("this Axes shares its y axis with other rows than these cases; leave out sharey=")
    begin(ax, style, Picture("neighbors", axis_label, is_alone=True))
    _write_table(ax, style, names, columns, height)
    _draw_outcomes(ax, style, drawing, result, values, len(cases))
    beside_table = axes_size(ax)[0] - sum(column.width for column in columns)
    _write_prediction(ax, style, prediction, texts[0], beside_table - 2 * PAD)
    notes = [*_notes(labels, result, cases), *(note_text(note, labels, targets) for note in result.notes)]
    finish(ax, style, drawing, Font.of(ax.xaxis.label).wrap_evenly(axis_label, beside_table), notes=notes)


def _row_name(labels: Labels, result: Neighbors) -> str:
    if "row_data" not in result.tables:
        return labels.say("neighbors.this_case")
    return labels.say("neighbors.this_row", label=labels.row(result.tables["row_data"].index[0]))


def _class_name(labels: Labels, label: Hashable) -> str:
    if labels.class_labels and label in labels.class_labels:
        return labels.user_text(labels.class_labels[label])
    return labels.category(label)


def _column(font: Font, heading: str, cells: list[str], others: Sequence[str] = ()) -> _Column:
    """As narrow as its cells and its heading's words allow. A shortened heading differs from the `others`."""
    widest = _MAX_COLUMN_EMS * font.size
    cells = font.fit_all(cells, widest)
    width = max(font.bolded.width(cells[0]), *map(font.width, cells), min(font.widest_word_part(heading), widest))
    while width < widest and not font.fits(heading, width, _HEADING_LINES):
        width += font.size / 2
    (heading,) = font.fit_all([heading], width, _HEADING_LINES, others=others)
    return _Column(heading, cells, width + _GAP_EMS * font.size)


def _feature_columns(font: Font, drawing: Drawing, result: Neighbors, n_cases: int, room: float) -> list[_Column]:
    """The leading features that fit, and at least one."""
    labels, names = drawing.labels, result.feature_names
    headings = [labels.feature(name) for name in names]
    columns: list[_Column] = []
    for position in drawing.check_order(names) or range(min(len(names), _MAX_FEATURES)):
        own, theirs = (result.tables[table].iloc[:, position] for table in ("row_data", "data"))
        values = [*own.array, *theirs.array[:n_cases]]
        cells = [labels.feature_value(names[position], value, is_categorical(own)) for value in values]
        column = _column(font, headings[position], cells, headings)
        room -= column.width
        if columns and room < 0:
            break
        columns.append(column)
    return columns


def _write_table(ax: Axes, style: Style, names: list[str], columns: list[_Column], height: float) -> None:
    """The table lies between the Axes and its tick labels, and its headings stay below the Axes' top."""
    font, depth = style.small_font, sum(column.width for column in columns)
    look: dict[str, Any] = {"ha": "right", "fontsize": font.size, "annotation_clip": False, "linespacing": 1.05}
    place = ax.get_yaxis_transform(), "offset points"
    right = -depth - PAD
    for column in columns:
        right += column.width
        ax.annotate(column.heading, (0, -0.5), (right, PAD), *place, va="baseline", color=style.muted, **look)
        for line, cell in enumerate(column.cells):
            if cell:
                weight = "normal" if line else "bold"
                ax.annotate(cell, (0, line), (right, 0), *place, c=style.text_color, weight=weight, va=_MIDDLE, **look)
    ax.tick_params(axis="y", which="both", length=0, pad=depth + PAD)
    ax.set_yticks(range(len(names)), names, va=_MIDDLE)
    ax.set_yticks([], minor=True)
    ax.yaxis.get_major_ticks()[0].label1.set_fontweight("bold")
    ax.grid(False, axis="y")
    headings = max(font.height(column.heading) for column in columns) + PAD
    ax.set_ylim(len(names) - 0.5, -0.5 - len(names) * headings / max(height, headings))


def _draw_outcomes(
    ax: Axes, style: Style, drawing: Drawing, result: Neighbors, values: list[float], n_cases: int
) -> None:
    """`values` are the row's prediction, the cases' outcomes, and perhaps the mean of the others."""
    targets, size = result.targets, style.marker_size**2
    color = style.target(targets[0], targets)
    ax.axhspan(-0.5, 0.5, color=colors.mix(style.axes_color, style.text_color, 0.07), linewidth=0, zorder=0)
    ax.hlines(range(1, len(values)), values[0], values[1:], color=style.grey, linewidth=0.6 * style.line_width)
    ax.plot([values[0]] * 2, [-0.5, len(values) - 0.5], color=style.text_color, linewidth=0.6 * style.line_width)
    ax.scatter(values[:1], [0], s=size, marker="D", color=style.text_color, zorder=3)
    ax.scatter(
        values[1 : n_cases + 1], range(1, n_cases + 1), **drawing.scatter_keywords(s=size, color=color, zorder=3)
    )
    if len(values) > n_cases + 1:
        ax.scatter(values[-1:], [n_cases + 1], s=size, facecolor=style.axes_color, edgecolor=color, zorder=3)
    is_share = targets[0].class_position is not None
    if is_share:
        ax.update_datalim([(0, 0), (1, 0)], updatey=False)
    ax.set_xmargin(0.1)
    number_axis(ax.xaxis, style, style.labels.formatter(Unit.RESPONSE, targets), within=(0, 1) if is_share else None)


def _write_prediction(ax: Axes, style: Style, prediction: float, amount: str, width: float) -> None:
    """Above its line, or at the Axes' edge if it would reach past that."""
    font = style.small_font.bolded
    text = style.labels.say("neighbors.prediction", value=amount)
    text = text if font.width(text) <= width else short_form(text)
    ax.get_xlim()  # applies the autoscaling
    fraction = (ax.transScale + ax.transLimits).transform((prediction, 0))[0]
    x, shift, side, coordinates = prediction, 0.0, "center", ax.transData
    if not min(fraction, 1 - fraction) * width >= font.width(text) / 2:
        x, shift, side = (1, -PAD, "right") if fraction > 0.5 else (0, PAD, "left")
        coordinates = ax.get_yaxis_transform()
    look: dict[str, Any] = {"ha": side, "va": "baseline", "fontsize": font.size, "weight": "bold"}
    label = ax.annotate(text, (x, -0.5), (shift, PAD), coordinates, "offset points", color=style.text_color, **look)
    label.set_in_layout(False)


def _notes(labels: Labels, result: Neighbors, cases: pd.DataFrame) -> list[str]:
    row = result.tables["row"].iloc[0]
    if not row["n"]:
        return [labels.say("neighbors.note_none")]
    share = min(cases["weight"].sum() / row["weight"], 1) if len(cases) < row["n"] else 1
    percent = labels.numbers.percent(share, int(share < 0.1))
    facts: dict[str, Any] = {"shown": len(cases), "count": int(row["n"]), "share": percent}
    if result.measure.quantity == "weight":
        return [labels.say("neighbors.note_weight", **facts)]
    return [labels.say("neighbors.note_similarity", **facts), labels.say("neighbors.note_trees")]
