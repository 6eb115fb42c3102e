"""An arrow for each option, from the row's prediction to its new one, with the changes to the left."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.drawing import AxesInUseError, Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import PAD, axes_size, cell_size
from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text.labels import Labels
from treeviz._text.number_format import is_number
from treeviz._text.series import note_text, value_text
from treeviz.results.counterfactuals import Counterfactuals
from treeviz.results.measure import Target

_LABEL_FRACTION = 0.48  # of the cell's width
_GAP_LINES = 0.5
_AMOUNT_GAP = 5  # points between a mark and its amount
_MIN_DATA_FRACTION = 0.25  # of the Axes' width, between the amounts on both sides
_NONE_FOUND = {
    (1, False): "counterfactuals.none_of_one",
    (2, False): "counterfactuals.none_of_two",
    (1, True): "counterfactuals.none_allowed_of_one",
    (2, True): "counterfactuals.none_allowed_of_two",
}


@dataclass(frozen=True)
class _Row:
    """The row as it is, or one option."""

    label: str
    predicted: float
    amount: str = ""


def draw_options(ax: Axes, style: Style, drawing: Drawing, result: Counterfactuals) -> None:
    labels, font, small = style.labels, Font.of_ticks(ax.yaxis), style.small_font
    (goal,) = result.tables["goal"].to_dict("records")
    all_rows = _rows(labels, font, result, _LABEL_FRACTION * cell_size(ax)[0])
    rows = all_rows[: 1 + (drawing.top or len(all_rows))]
    heights = [max(font.height(row.label), small.height(row.amount)) + _GAP_LINES * font.line for row in rows]
    heights[0] = max(heights[0], 2.5 * small.line)  # for the goal's label
    note = small.wrap(" ".join(_notes(result, labels, 0)), 0.85 * cell_size(ax)[0])
    room = axes_size(ax)[1] - (small.line if style.is_small else small.height(note)) - PAD
    rows = rows[: max(2, int((np.cumsum(heights) <= room).sum()))]
    heights = heights[: len(rows)]

    for other in ax.get_shared_y_axes().get_siblings(ax):
        texts = [text.get_text() for text in other.get_yticklabels()]
        if other is not ax and history_of(other).picture and texts != [row.label for row in rows]:
            raise AxesInUseError("this Axes shares its y axis with other rows than these changes; leave out sharey=")
    axis_label = labels.axis_label(result.targets)
    begin(ax, style, Picture("counterfactuals", axis_label, is_alone=True))

    # The y axis counts points, stretched to fill the Axes.
    places = np.cumsum(heights) - np.array(heights) / 2
    bottom = sum(heights) if len(rows) > 1 else max(room, 3 * heights[0])
    now, level = goal["predicted"], goal["level"]
    side = -1 if (rows[-1].predicted if np.isnan(level) else level) < now else 1  # on which the goal lies
    ax.plot(now, places[0], "o", color=style.text_color, markersize=style.marker_size, zorder=3, clip_on=False)
    ax.plot([now, now], places[[0, -1]], color=style.grey, linewidth=0.5 * style.line_width)
    if rows[0].amount:
        _write(ax, style, rows[0].amount, now, places[0], -side)
    for row, place in zip(rows[1:], places[1:], strict=True):
        sign = -1 if row.predicted < now else 1
        head = [(0, 0), (-sign, 0.45), (-sign, -0.45), (0, 0)]  # its tip lies at the prediction
        arrow = {"color": style.sign(sign), "marker": head, "markersize": 2 * style.marker_size, "markevery": [1]}
        arrow |= {"solid_capstyle": "butt", "markeredgewidth": 0.5, "zorder": 2.5}
        ax.plot([now, row.predicted], [place, place], **(arrow | drawing.line_kws))
        _write(ax, style, row.amount, row.predicted, place, sign)

    words = [(now, -side, rows[0].amount)]
    words += [(row.predicted, -1 if row.predicted < now else 1, row.amount) for row in rows[1:]]
    if not np.isnan(level):
        line = {"color": style.muted, "linewidth": 0.6 * style.line_width, "linestyle": "--"}
        ax.plot([level, level], [0, bottom if len(rows) > 1 else heights[0]], **line)
        words.append((level, side, _goal_text(labels, result, rows)))
        _write(ax, style, words[-1][2], level, places[0], side)
    # A neighbour in a grid may have labels as wide as ours can be, and they narrow this Axes too.
    width = min(axes_size(ax)[0], (0.96 - _LABEL_FRACTION) * cell_size(ax)[0] - 2 * font.size)
    if len(rows) == 1:
        message = font.wrap_evenly(_message(labels, result), width)
        middle = (1 - heights[0] / bottom) / 2
        ax.text(0.5, middle, message, transform=ax.transAxes, ha="center", va="center", size=font.size)

    _leave_room(ax, small, words, width)
    ax.set_yticks(places, [row.label for row in rows], linespacing=1.1)
    ax.set_yticks([], minor=True)
    ax.set_ylim(bottom, 0)
    ax.tick_params(axis="y", which="both", length=0)
    ax.grid(False, axis="y")
    is_probability = _is_probability(result.targets[0])
    number_axis(ax.xaxis, style, labels.formatter(targets=result.targets), within=(0, 1) if is_probability else None)
    finish(ax, style, drawing, axis_label, notes=_notes(result, labels, len(all_rows) - len(rows)))


def _write(ax: Axes, style: Style, text: str, x: float, y: float, side: int) -> None:
    ax.annotate(
        text,
        (x, y),
        (side * _AMOUNT_GAP, 0),
        textcoords="offset points",
        ha="left" if side > 0 else "right",
        va="center",
        color=colors.legible(style.text_color, style.axes_color),
        fontsize=style.small_font.size,
        linespacing=1.1,
    ).set_in_layout(False)


def _leave_room(ax: Axes, font: Font, words: Sequence[tuple[float, int, str]], width: float) -> None:
    """Widens the view for `words`, each with the x and the side on which it is written."""
    scale = ax.xaxis.get_transform()
    xs = scale.transform([x for x, _, _ in words])
    reaches = np.array([side * (font.width(text) + _AMOUNT_GAP) / width for _, side, text in words])
    span = np.ptp(xs) or 0.2 * abs(xs[0]) or 1.0
    view = span
    for _ in range(20):  # a wider view makes the words wider in the data's units
        ends = np.r_[xs, xs + reaches * view]
        view = np.clip(np.ptp(ends), span, span / _MIN_DATA_FRACTION)
    ax.update_datalim([(x, 0) for x in scale.inverted().transform([ends.min(), ends.max()])], updatey=False)
    ax.autoscale_view(scaley=False)


def _rows(labels: Labels, font: Font, result: Counterfactuals, width: float) -> list[_Row]:
    (goal,) = result.tables["goal"].to_dict("records")
    options, target = result.tables["options"], result.targets[0]
    step = np.nanmax([0, *np.abs(np.r_[options["predicted"], goal["level"]] - goal["predicted"])])

    def amount(number: float) -> str:
        return labels.prediction(number, [target]) if _is_probability(target) else labels.level(number, step)

    outcome, beside_dot = amount(goal["predicted"]), ""
    if target.class_position is not None:
        outcome, beside_dot = _class_name(labels, result, goal["decision"]), outcome
    rows = [_Row(font.fit(labels.say("counterfactuals.now", outcome=outcome), width, 2), goal["predicted"], beside_dot)]

    names = dict(zip(result.feature_names, map(labels.feature, result.feature_names), strict=True))
    numbers = options.index.get_level_values("option")
    for number in numbers.unique():
        positions = np.flatnonzero(numbers == number).tolist()
        lines: list[str] = []
        for position in positions:
            feature = options.index[position][1]
            name = labels.say("counterfactuals.and", feature=names[feature]) if lines else names[feature]
            lines.append(_change_text(labels, font, result, position, name, width))
        predicted, decision = options["predicted"].iloc[positions[0]], options["decision"].iloc[positions[0]]
        text = amount(predicted)
        if np.isnan(goal["level"]):  # no line shows the decision
            text += "\n" + font.fit(f"→ {_class_name(labels, result, decision)}", width / 2)
        rows.append(_Row("\n".join(lines), predicted, text))
    return rows


def _change_text(labels: Labels, font: Font, result: Counterfactuals, position: int, name: str, width: float) -> str:
    """One line if it fits. Otherwise the name is set above the values, so that it is never they that are cut."""
    if "values" not in result.tables:
        return font.fit(name, width, 2)
    values = result.tables["values"]
    feature, (old, new, is_category) = values.index[position][1], values[["old", "new", "is_category"]].iloc[position]
    texts = [value_text(labels, feature, value, is_category) for value in (old, new)]
    if texts[0] == texts[1] and is_number(old) and is_number(new):
        texts = [labels.numbers.exact(value, feature) for value in (old, new)]
    change = "{} → {}".format(*texts)
    if font.width(f"{name}: {change}") <= width:
        return f"{name}: {change}"
    if font.width(change) > width:
        change = "{}\n→ {}".format(*font.fit_all(texts, width - font.width("→ "), 2))
    return f"{font.fit(name, width, 2)}:\n{change}"


def _class_name(labels: Labels, result: Counterfactuals, label: Hashable) -> str:
    return labels.target(replace(result.targets[0], label=label, n_outputs=1))


def _goal_text(labels: Labels, result: Counterfactuals, rows: Sequence[_Row]) -> str:
    goal: Any = result.tables["goal"].iloc[0]
    if not _is_probability(result.targets[0]):
        level = labels.level(goal["level"], max(abs(row.predicted - goal["level"]) for row in rows))
    else:
        level = labels.prediction(goal["level"], result.targets)
    if pd.isna(goal["wanted"]):
        return f"{labels.say('counterfactuals.goal')}\n{level}"
    return f"{labels.say('counterfactuals.cut_off')}\n{level}"


def _message(labels: Labels, result: Counterfactuals) -> str:
    """Why there is no option."""
    (goal,), (search,) = (result.tables[name].to_dict("records") for name in ("goal", "search"))
    if goal["is_met"]:
        return labels.say("counterfactuals.already_met")
    if not search["is_exhaustive"]:
        return labels.say("counterfactuals.none_on_grid")
    return labels.say(_NONE_FOUND[search["max_changes"], search["is_restricted"]])


def _notes(result: Counterfactuals, labels: Labels, n_hidden: int) -> list[str]:
    notes = [note_text(note, labels, result.targets) for note in result.notes]
    if n_hidden:
        notes.append(labels.say("counterfactuals.note_more", number=n_hidden))
    return [*notes, labels.say("counterfactuals.note_not_causal")] if len(result.tables["options"]) else notes


def _is_probability(target: Target) -> bool:
    return target.class_position is not None or target.time is not None
