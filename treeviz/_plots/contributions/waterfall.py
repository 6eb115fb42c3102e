"""The way from the base to one row's prediction, or to the mean of many."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.path import Path

from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.bars import draw_guides, new_lanes, write_column
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import Rest, Row, place_rows
from treeviz._plots.charts.series import next_styles
from treeviz._plots.contributions.amounts import (
    amount_texts,
    average_label,
    by_size,
    choose_features,
    factor_texts,
    is_in_responses,
    level_axis,
    level_text,
    reads_as_odds,
    result_notes,
    waterfall_label,
    waterfall_notes,
)
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range
from treeviz._text.catalogue import short_form
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions

_TIP = 0.45  # the length of a bar's point, as a share of its thickness


class PointedBar(Rectangle):
    """A horizontal bar whose end is a point. `tip` is the point's share of the bar's length."""

    def __init__(self, xy: tuple[float, float], width: float, height: float, tip: float) -> None:
        super().__init__(xy, width, height)
        self.tip = tip

    def get_path(self) -> Path:
        shoulder = 1 - self.tip
        return Path([(0, 0), (shoulder, 0), (1, 0.5), (shoulder, 1), (0, 1), (0, 0)], closed=True)


def draw_waterfall(ax: Axes, style: Style, drawing: Drawing, result: Contributions) -> None:
    """`result` has one target."""
    labels = style.labels
    begin(ax, style, Picture("a waterfall", is_alone=True))
    is_one_row = len(result.index) == 1
    if is_one_row:
        xlabel, notes = waterfall_label(labels, result), waterfall_notes(labels, result)
    else:
        xlabel, notes = average_label(labels, result), result_notes(labels, Comparison.of(result))
    start_row, *last_rows = _level_rows(style, result) if is_one_row else _group_rows(style, result)
    weights = None if is_one_row else result.weights
    means = np.average(result.values[0], 0, weights)
    row = {name: np.average(column, 0, weights) for name, column in result.tables["rows"].items()}
    # The steps are the offset, then the features from the largest amount down, then the rest as one.
    offsets = [row["offset"]] if "offset" in row else []
    ranking, names = by_size(result, means)
    n_extra = 1 + len(offsets) + len(last_rows)
    choice = choose_features(
        ax, style, drawing, names, [result] if is_one_row else [], n_extra=n_extra, rest=Rest.ALWAYS_FOLD
    )
    is_change = result.baseline.get("is_average")  # then the start has the background's own offsets
    offset_name = labels.say("contributions.row_offset_change" if is_change else "contributions.row_offset")
    step_rows = [Row(short_form(offset_name) if style.is_small else offset_name) for _ in offsets] + choice.rows
    amounts = np.r_[offsets, choice.take(means[ranking])]
    y = _place(ax, style, [start_row, *step_rows], last_rows)
    end = len(step_rows) + 1
    # An Axes that shares y may have fixed the order of some rows.
    amounts = amounts[np.argsort(y[1:end])]
    y[1:end] = np.sort(y[1:end])

    levels = row["base"] - row.get("offset", 0) + np.r_[0, np.cumsum(amounts)]
    marked = [levels[0], levels[-1]]
    if len(last_rows) > 1:
        marked.append(result.baseline["cutoff_position"])
    start_text, *last_texts = (level_text(labels, result, level, np.abs(amounts).max()) for level in marked)
    step_texts = factor_texts(labels, amounts) if reads_as_odds(result) else amount_texts(labels, result, amounts)
    texts = [start_text, *step_texts, *last_texts]
    if not style.is_small:
        write_column(ax, style, y, texts, bold=(0, end))

    level_axis(ax.xaxis, style, result)
    view = widened(min(*levels, *marked), max(*levels, *marked))
    ax.update_datalim([(x, 0) for x in result.on_scale(np.array(view))], updatey=False)
    draw_guides(ax, style, y)
    _draw_steps(ax, style, drawing, result, levels, y[: end + 1], view)
    if len(marked) > 2:
        cutoff = result.on_scale(np.array(marked))[-1]
        ax.axvline(cutoff, color=style.text_color, linestyle="--", linewidth=0.6 * style.line_width, zorder=2.6)
        ax.plot([cutoff], y[-1:], color=style.text_color, marker="^", linestyle="none", zorder=3)
    ax.autoscale_view()
    finish(ax, style, drawing, xlabel=xlabel, notes=notes)
    if style.is_small:
        spans = [(levels[0], levels[0]), *pairwise(levels), *((level, level) for level in marked[1:])]
        _write_beside(ax, style, y, result.on_scale(np.array(spans)), texts)


def _write_beside(ax: Axes, style: Style, y: np.ndarray, spans: np.ndarray, texts: list[str]) -> None:
    """Each row's text stands on the freer side of its bar, or on the bar if that leaves no room."""
    font, width = style.small_font, axes_size(ax)[0]
    to_share = ax.get_xaxis_transform() + ax.transAxes.inverted()
    for place, span, text in zip(y, np.sort(spans), texts, strict=True):
        start, end = to_share.transform([(x, 0) for x in span])[:, 0] * width
        pad = font.size * (0.3 if start < end else 0.7)  # a dot needs more
        is_right = width - end > start
        x, offset = (span[1], pad) if is_right else (span[0], -pad)
        if max(start, width - end) < font.width(text) + pad:
            offset = -offset
        backdrop = {"facecolor": style.axes_color, "linewidth": 0, "alpha": 0.85, "pad": 0.3}
        look: dict[str, Any] = {"ha": "left" if offset > 0 else "right", "va": "center_baseline", "fontsize": font.size}
        ax.annotate(
            text, (x, place), (offset, 0), "data", "offset points", color=style.text_color, bbox=backdrop, **look
        )


def _group_rows(style: Style, result: Contributions) -> list[Row]:
    """The first and the last row of a waterfall of many rows."""
    start = "contributions.row_training_rows" if result.baseline.get("is_average") else "contributions.row_baseline"
    if "n_background" in result.baseline and (
        result.baseline.get("is_average") or "offset" not in result.tables["rows"]
    ):
        start = "contributions.row_reference_rows"
    names = map(style.labels.say, (start, "contributions.row_these_rows"))
    return [Row(short_form(name) if style.is_small else name, bold=True) for name in names]


def _level_rows(style: Style, result: Contributions) -> list[Row]:
    """The rows of the base, of the prediction, and of a cut-off if there is one to mark."""
    labels, baseline, predicted = style.labels, result.baseline, result.tables["rows"].get("response")
    if not baseline.get("is_average"):
        start = labels.say("contributions.row_baseline")
    elif "n_background" not in baseline:
        start = labels.say("contributions.row_average")
    else:
        start = labels.say("contributions.row_background_average")
    names = [short_form(start) if style.is_small else start, labels.say("contributions.row_prediction")]
    responses = []
    if predicted is not None and "response" in baseline and not baseline.get("mixes_margins"):
        responses = [baseline["response"], predicted.iloc[0]]
    if "cutoff" in baseline and np.isfinite(baseline.get("cutoff_position", np.nan)):
        names.append(labels.say("contributions.row_cutoff"))
        responses.append(baseline["cutoff"])

    rows = [Row(name) for name in names]
    # A margin alone would say little, so its row names the prediction that it stands for.
    if predicted is not None and not (is_in_responses(result) or reads_as_odds(result)):
        for position, response in enumerate(responses):
            value = labels.prediction(response, result.targets)
            text = labels.say("contributions.row_with_prediction", name=names[position], value=value)
            rows[position] = Row(text, tail=text.removeprefix(names[position]))
    return [replace(row, bold=position < 2) for position, row in enumerate(rows)]


def _place(ax: Axes, style: Style, rows: list[Row], last_rows: list[Row]) -> np.ndarray:
    """Each row's y. The last rows are repeated if another waterfall on the same y axis has them further up."""
    all_rows = rows + last_rows
    while True:
        y = place_rows(ax, style, all_rows)
        first_y, last_y = y[: len(rows)], y[-len(last_rows) :]
        if last_y.min() > first_y.max():
            return np.r_[first_y, last_y]
        all_rows += last_rows


def _draw_steps(
    ax: Axes, style: Style, drawing: Drawing, result: Contributions, levels: np.ndarray, y: np.ndarray, view: Range
) -> None:
    """A hollow dot at the base, a full one at the prediction, and between them a bar from each level to the next."""
    keywords = dict(drawing.bar_kws)
    (lane,) = new_lanes(ax, style, 1)
    thickness = keywords.pop("height", lane.height)
    width, height = axes_size(ax)
    points_per_row = height / abs(np.diff(ax.get_ylim())[0])
    tip = min(_TIP * thickness * points_per_row, style.font.size) / width * (view[1] - view[0])
    for place, start, end in zip(y[1:-1], levels[:-1], levels[1:], strict=True):
        shoulder = end - np.clip(end - start, -tip, tip)
        start_x, shoulder_x, end_x = result.on_scale(np.array([start, shoulder, end]))
        length = end_x - start_x
        tip_share = (end_x - shoulder_x) / length if length else 0.0
        bar = PointedBar((start_x, place - thickness / 2), length, thickness, tip_share)
        bar.set(**{"facecolor": style.sign(end - start), "linewidth": 0, "zorder": 2} | keywords)
        ax.add_patch(bar)

    x, lower_ends = result.on_scale(levels), np.r_[y[1:-1] + lane.height / 2, y[-1]]
    ax.vlines(x, y[:-1], lower_ends, color=style.muted, linewidth=0.5 * style.line_width, zorder=2.5)
    (series,) = next_styles(ax, style, drawing, colors=[style.text_color])
    dot: dict[str, Any] = {"color": series.color, "marker": "o", "linestyle": "none", "zorder": 3}
    dot |= {"markeredgecolor": series.color, "markeredgewidth": 0.8 * style.line_width}
    ax.plot(x[:1], y[:1], markerfacecolor=style.axes_color, **dot)
    ax.plot(x[-1:], y[-1:], label=series.label, **dot)
