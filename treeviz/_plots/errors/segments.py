"""A bar for each segment, with its rule to the left and how the model errs there above it."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.drawing import AxesInUseError, Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import PAD, axes_size, cell_size, has_engine
from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text.conditions import clause_texts
from treeviz._text.labels import Labels
from treeviz._text.series import note_text
from treeviz.results.errors import Errors, clauses_of
from treeviz.results.measure import find_target

_SIGN = re.compile("(?<= )([=≠<≤>≥]) ")  # stays on the line of its value
_RULE_FRACTION = 0.46  # of the cell's width
_CONDITION_LINES = 3  # a list of categories that needs more is cut short
_MAX_LISTED = 12
_BAR_LINES, _GAP_LINES = 0.85, 0.5
_MAX_STRETCH = 1.8  # in a tall Axes, bars grow no thicker than this
_AXES = {
    "squared_error": "errors.axis_squared_error",
    "brier": "errors.axis_brier",
    "pinball": "errors.axis_pinball",
    "expectile": "errors.axis_expectile",
}
_VERDICTS = {"too high": "errors.too_high", "too low": "errors.too_low", "too sure": "errors.too_sure"}


@dataclass(frozen=True)
class _Row:
    """A row's words, wrapped."""

    rule: str
    caption: str = ""

    def height(self, font: Font, small: Font) -> float:
        return max(font.height(self.rule), small.height(self.caption) + _BAR_LINES * font.line) + _GAP_LINES * font.line


def draw_segments(ax: Axes, style: Style, drawing: Drawing, result: Errors) -> None:
    labels, segments = style.labels, result.tables["segments"]
    font, small = Font.of_ticks(ax.yaxis), style.small_font
    rows = _rows_that_fit(ax, style, result, drawing.top)
    for other in ax.get_shared_y_axes().get_siblings(ax):
        if other is not ax and history_of(other).picture and _tick_texts(other) != [row.rule for row in rows]:
            raise AxesInUseError("this Axes shares its y axis with other rows than these rules; leave out sharey=")
    axis_label = _axis_label(result, labels)
    begin(ax, style, Picture("segments", axis_label, is_alone=True))

    shown = segments.iloc[: len(rows) - 1]
    power = 0.5 if result.measure.quantity == "squared_error" else 1
    values = np.r_[shown["loss"], result.tables["overall"]["loss"]] ** power
    # The y axis counts points, stretched to fill the Axes. Each bar lies under its caption.
    heights = np.array([row.height(font, small) for row in rows])
    message = "" if len(shown) else font.wrap_evenly(labels.say("errors.none_found"), 0.8 * _width(ax, rows))
    total = heights.sum() + (font.height(message) + 2 * font.line if message else 0)
    stretch = max(_height(ax, style, result, rows) / total, 1)
    middles = total - heights.sum() + np.cumsum(heights) - heights / 2
    places = middles + np.array([small.height(row.caption) for row in rows]) / 2 / stretch
    thickness = _BAR_LINES * font.line * min(1, _MAX_STRETCH / stretch)

    verdicts = result.tables["verdicts"]["verdict"].iloc[: len(shown)]
    fills = [*(_color(style, verdict) for verdict in verdicts), colors.mix(style.grey, style.axes_color, 0.55)]
    keywords: dict[str, Any] = {"height": thickness, "color": fills, "linewidth": None} | drawing.bar_kws
    ax.barh(places, values, **keywords)
    if message:
        ax.text(
            0.5, 0.62, message, transform=ax.transAxes, ha="center", va="center", size=font.size, c=style.text_color
        )
    else:
        ends = shown["lower"] ** power, shown["upper"] ** power
        ax.hlines(places[:-1], *ends, color=style.text_color, linewidth=0.7 * style.line_width, zorder=2.5)
        ax.axvline(values[-1], color=style.muted, linewidth=0.5 * style.line_width, linestyle="--", zorder=2)
    for row, place in zip(rows[:-1], places, strict=False):
        ax.annotate(
            row.caption,
            (0, place - thickness / 2),
            (PAD, 1.5),
            ax.get_yaxis_transform(),
            "offset points",
            va="bottom",
            color=style.text_color,
            fontsize=small.size,
            linespacing=1.1,
            bbox={"facecolor": style.axes_color, "linewidth": 0, "pad": 0.5},  # the line passes behind the words
            annotation_clip=True,
        ).set_in_layout(False)

    ax.set_yticks(middles, [row.rule for row in rows], linespacing=1.1)
    ax.set_yticks([], minor=True)
    ax.set_ylim(total, 0)
    ax.tick_params(axis="y", which="both", length=0)
    ax.grid(False, axis="y")
    in_units = result.measure.quantity in ("squared_error", "pinball")
    number_axis(ax.xaxis, style, labels.formatter() if in_units else None, within=(0, np.inf))
    finish(ax, style, drawing, axis_label, notes=_notes(result, labels, len(shown)))


def _tick_texts(ax: Axes) -> list[str]:
    return [label.get_text() for label in ax.get_yticklabels()]


def _color(style: Style, verdict: str) -> Any:
    if style.color is not None:
        return style.color
    if verdict == "noisy":
        return style.grey
    color = style.series(2, 3) if verdict == "too sure" else style.sign(1 if verdict == "too high" else -1)
    shows_whisker = colors.contrast(color, style.text_color) > 2
    return color if shows_whisker else colors.mix(color, style.axes_color, 0.4)


def _rows_that_fit(ax: Axes, style: Style, result: Errors, top: int | None) -> list[_Row]:
    """The first segments, at least one, and then all rows."""
    labels, font, small = style.labels, Font.of_ticks(ax.yaxis), style.small_font
    numbers = result.tables["segments"].index[: top or 5]
    rules = [_rule(labels, font, result, number, _RULE_FRACTION * cell_size(ax)[0]) for number in numbers]
    last = _Row(labels.say("errors.all_rows"))
    for n_shown in range(len(rules), 0, -1):
        width = _width(ax, [*map(_Row, rules[:n_shown]), last]) - 2 * PAD
        captions = _captions(labels, small, result, numbers[:n_shown], width)
        rows = [*map(_Row, rules, captions), last]
        if n_shown == 1 or sum(row.height(font, small) for row in rows) <= _height(ax, style, result, rows):
            return rows
    return [last]


def _width(ax: Axes, rows: Sequence[_Row]) -> float:
    """What the rules will leave of the Axes' width."""
    font = Font.of_ticks(ax.yaxis)
    beside_rules = cell_size(ax)[0] - max(font.width(row.rule) for row in rows) - 2.5 * font.size
    return min(axes_size(ax)[0], beside_rules - (0 if has_engine(ax) else 0.07 * cell_size(ax)[0]))


def _height(ax: Axes, style: Style, result: Errors, rows: Sequence[_Row]) -> float:
    """What the axis' label and the note will leave of the Axes' height."""
    small = style.small_font
    note = small.wrap(" ".join(_notes(result, style.labels, len(rows) - 1)), 0.85 * cell_size(ax)[0])
    return axes_size(ax)[1] - small.height(note) - PAD


def _rule(labels: Labels, font: Font, result: Errors, segment: Hashable, width: float) -> str:
    """Each condition starts a line."""
    clauses = clauses_of(result, segment)
    wordings = [clause_texts(clauses, labels, n_listed) for n_listed in range(_MAX_LISTED, 0, -1)]
    lines: list[str] = []
    for texts in zip(*wordings, strict=True):
        for text in texts:
            line = _SIGN.sub("\\1\u00a0", labels.say("errors.and", condition=text) if lines else text)
            if count_lines(font.wrap(line, width)) <= _CONDITION_LINES:
                break
        lines.append(font.fit(line, width, _CONDITION_LINES + 1))
    return "\n".join(lines)


def _captions(labels: Labels, font: Font, result: Errors, numbers: Sequence[Hashable], width: float) -> list[str]:
    """Each segment's verdict and size, and under them the two means, in the longest wording that fits."""

    def fitted(*wordings: str) -> str:
        fitting = (text for text in wordings if font.width(text) <= width)
        return next(fitting, font.wrap_evenly(wordings[-1].replace(" · ", "\n"), width))

    captions = []
    for number in numbers:
        line = result.tables["verdicts"].loc[[number]].to_dict("records")[0]
        target = result.targets[find_target(result.targets, line["target"])]
        share = labels.numbers.percent(result.tables["segments"]["share"].loc[number], 0)
        noisy = "errors.noisy" if target.class_position is None else "errors.uncertain"
        long, short = (labels.say(_VERDICTS.get(line["verdict"], key)) for key in (noisy, "errors.noisy_short"))
        heading = fitted(
            labels.say("errors.heading", verdict=long, share=share),
            labels.say("errors.heading", verdict=short, share=share),
        )
        is_biased, is_one_of_several = line["verdict"] in ("too high", "too low"), len(result.targets) > 1
        details = [""]
        if target.is_mean and (is_biased or not is_one_of_several):
            means = {name: _mean_text(labels, line[name], result) for name in ("predicted", "observed")}
            details = [labels.say(key, **means) for key in ("errors.means", "errors.means_short")]
            details.append(details[0].replace(", ", "\n"))
        if is_biased and is_one_of_several:
            name = labels.target(target)
            details = [labels.say("errors.of_subject", subject=name, text=text) if text else name for text in details]
        captions.append(f"{heading}\n{fitted(*details)}".rstrip())
    return captions


def _mean_text(labels: Labels, mean: float, result: Errors) -> str:
    """With about as many digits as the typical error has meaning."""
    if result.measure.quantity == "brier":
        return labels.numbers.percent(mean, 0 if 0.1 <= mean <= 0.9 else 1)
    return labels.level(mean, 10 * np.sqrt(result.tables["overall"]["loss"].iloc[0]))


def _axis_label(result: Errors, labels: Labels) -> str:
    is_named = len(result.targets) == 1 and (labels.target_label or result.targets[0].output_name)
    if result.measure.quantity == "squared_error" and is_named:
        return labels.say("errors.axis_squared_error_of", subject=labels.subject(result.targets))
    if result.measure.quantity == "brier" and len(result.targets) == 1:
        return labels.say("errors.axis_brier_of", subject=labels.subject(result.targets))
    return labels.say(_AXES[result.measure.quantity])


def _notes(result: Errors, labels: Labels, n_shown: int) -> list[str]:
    notes = [note_text(note, labels, result.targets) for note in result.notes]
    if n_more := len(result.tables["segments"]) - n_shown:
        notes.append(labels.say("errors.note_more", count=n_more))
    return [*notes, labels.say("errors.note_checked", count=int(result.tables["overall"]["n_checked"].iloc[0]))]
