"""One row's way from the base to its prediction."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.path import Path

from treeviz._models.links import SIGMOID
from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.bars import draw_guides, new_lanes, write_column
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import Rest, Row, choose_rows, place_rows
from treeviz._plots.charts.series import next_styles
from treeviz._plots.contributions.amounts import DEFAULT_TOP, amount_texts, factor_texts, label_features
from treeviz._plots.contributions.words import waterfall_label, waterfall_notes
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, odds_axis, ratio_axis
from treeviz._text.labels import Labels
from treeviz.compute import Contributions
from treeviz.results.measure import Unit

_TIP = 0.45  # the length of a bar's point, as a share of its thickness


class PointedBar(Rectangle):
    """A horizontal bar whose end is a point. `tip` is the point's share of the bar's length."""

    def __init__(self, xy: tuple[float, float], width: float, height: float, tip: float) -> None:
        super().__init__(xy, width, height)
        self.tip = tip

    def get_path(self) -> Path:
        shoulder = 1 - self.tip
        return Path([(0, 0), (shoulder, 0), (1, 0.5), (shoulder, 1), (0, 1), (0, 0)], closed=True)


@dataclass(frozen=True)
class Steps:
    """The rows between the base and the prediction, and what each adds."""

    rows: list[Row]
    amounts: np.ndarray


def draw_waterfall(ax: Axes, style: Style, drawing: Drawing, result: Contributions) -> None:
    """`result` has one row and one target."""
    labels = style.labels
    begin(ax, style, Picture("a waterfall", is_alone=True))
    xlabel = waterfall_label(labels, result)
    cutoff = None if result._cutoffs is None else result._cutoffs[0]
    notes = waterfall_notes(labels, result)
    if cutoff is not None and cutoff.position is None:
        probability = labels.numbers.percent(cutoff.probability)
        notes.append(labels.say("contributions.note_cutoff_not_reached", probability=probability))

    start_row, *last_rows = _level_rows(labels, result)
    steps = _choose_steps(ax, style, drawing, result, n_extra=1 + len(last_rows))
    y = _place(ax, style, [start_row, *steps.rows], last_rows)
    end = len(steps.rows) + 1
    # An Axes that shares y may have fixed the order of some rows.
    amounts = steps.amounts[np.argsort(y[1:end])]
    y[1:end] = np.sort(y[1:end])

    levels = result._base.start[0] + np.r_[0, np.cumsum(amounts)]
    marked = [levels[0], levels[-1]]
    if cutoff is not None and cutoff.position is not None:
        marked.append(cutoff.position)
    start_text, *last_texts = (_level_text(labels, result, level, np.abs(amounts).max()) for level in marked)
    step_texts = factor_texts(labels, amounts) if result._reads_as_odds else amount_texts(labels, result, amounts)
    texts = [start_text, *step_texts, *last_texts]
    (lane,) = new_lanes(ax, style, 1)
    write_column(ax, style, y, texts, bold=(0, end))

    _set_scale(ax, style, result)
    view = widened(min(*levels, *marked), max(*levels, *marked))
    ax.update_datalim([(x, 0) for x in result._on_scale(np.array(view))], updatey=False)
    draw_guides(ax, style, y)
    _draw_bars(ax, style, drawing, result, levels, y[1:end], lane.height, view[1] - view[0])
    _draw_levels(ax, style, drawing, result._on_scale(levels), y[: end + 1], lane.height)
    if len(marked) > 2:
        _draw_cutoff(ax, style, result._on_scale(np.array(marked))[-1], y[-1])
    ax.autoscale_view()
    finish(ax, style, drawing, xlabel=xlabel, notes=notes)


def _choose_steps(ax: Axes, style: Style, drawing: Drawing, result: Contributions, n_extra: int) -> Steps:
    """The offset, then the features from the largest amount down, then the rest as one."""
    base = result._base
    offset = Steps([], np.empty(0))
    if base.has_offsets:
        offset = Steps([Row(style.labels.say("contributions.row_offset"))], base.by_row[0] - base.start[0])
    amounts = result._values[0, 0]
    ranking = np.argsort(-np.abs(amounts), kind="stable")
    names = [result._features[position] for position in ranking.tolist()]
    labelled = label_features(drawing, names, [result])
    n_extra += len(offset.rows)
    choice = choose_rows(ax, style, drawing, names, labelled.texts, DEFAULT_TOP, n_extra=n_extra, rest=Rest.ALWAYS_FOLD)
    return Steps(offset.rows + labelled.rows(choice), np.r_[offset.amounts, choice.take(amounts[ranking])])


def _level_rows(labels: Labels, result: Contributions) -> list[Row]:
    """The rows of the base, of the prediction, and of a cut-off if there is one to mark."""
    base = result._base
    if not base.is_average:
        start = labels.say("contributions.row_baseline")
    elif result._reference is None:
        start = labels.say("contributions.row_average")
    else:
        start = labels.say("contributions.row_background_average")
    names = [start, labels.say("contributions.row_prediction")]
    responses = []
    if base.start_response is not None and result._responses is not None and not result._mixes_margins:
        responses = [base.start_response[0], result._responses[0, 0]]
    if result._cutoffs is not None and result._cutoffs[0].position is not None:
        names.append(labels.say("contributions.row_cutoff"))
        responses.append(result._cutoffs[0].probability)

    rows = [Row(name) for name in names]
    # A margin alone would say little, so its row names the prediction that it stands for.
    if result._responses is not None and not (_is_in_responses(result) or result._reads_as_odds):
        for position, response in enumerate(responses):
            value = labels.prediction(response, result._targets)
            text = labels.say("contributions.row_with_prediction", name=names[position], value=value)
            rows[position] = Row(text, tail=text.removeprefix(names[position]))
    return [replace(row, bold=position < 2) for position, row in enumerate(rows)]


def _is_in_responses(result: Contributions) -> bool:
    """Whether the axis has the prediction's own units, as it also has for factors under a log link."""
    return result.scale == "response" or (result.scale == "ratio" and result._unit is Unit.LOG)


def _level_text(labels: Labels, result: Contributions, level: float, largest_step: float) -> str:
    if result._reads_as_odds:
        return labels.prediction(float(SIGMOID(np.array(level))), result._targets)
    if result.scale != "ratio":
        return labels.level(level, largest_step, result._unit, result._targets)
    unit = Unit.RESPONSE if _is_in_responses(result) else result._unit
    return labels.level(np.exp(level), np.exp(level) * min(10 * largest_step, 1), unit)


def _place(ax: Axes, style: Style, rows: list[Row], last_rows: list[Row]) -> np.ndarray:
    """Each row's y. The last rows are repeated if another waterfall on the same y axis has them further up."""
    all_rows = rows + last_rows
    while True:
        y = place_rows(ax, style, all_rows)
        first_y, last_y = y[: len(rows)], y[-len(last_rows) :]
        if last_y.min() > first_y.max():
            return np.r_[first_y, last_y]
        all_rows += last_rows


def _set_scale(ax: Axes, style: Style, result: Contributions) -> None:
    if result.scale == "ratio":
        ratio_axis(ax.xaxis, style, style.labels.formatter() if _is_in_responses(result) else None)
    elif result._unit is Unit.LOG_ODDS:
        odds_axis(ax.xaxis, style)
    else:
        number_axis(ax.xaxis, style, style.labels.formatter(result._unit, result._targets))


def _draw_bars(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    result: Contributions,
    levels: np.ndarray,
    y: np.ndarray,
    thickness: float,
    view_length: float,
) -> None:
    """A bar from each level to the next."""
    keywords = dict(drawing.bar_kws)
    thickness = keywords.pop("height", thickness)
    width, height = axes_size(ax)
    points_per_row = height / abs(np.diff(ax.get_ylim())[0])
    tip = min(_TIP * thickness * points_per_row, style.font.size) / width * view_length
    for place, start, end in zip(y, levels[:-1], levels[1:], strict=True):
        shoulder = end - np.clip(end - start, -tip, tip)
        start_x, shoulder_x, end_x = result._on_scale(np.array([start, shoulder, end]))
        length = end_x - start_x
        tip_share = (end_x - shoulder_x) / length if length else 0.0
        bar = PointedBar((start_x, place - thickness / 2), length, thickness, tip_share)
        bar.set(**{"facecolor": style.sign(end - start), "linewidth": 0, "zorder": 2} | keywords)
        ax.add_patch(bar)


def _draw_levels(ax: Axes, style: Style, drawing: Drawing, x: np.ndarray, y: np.ndarray, thickness: float) -> None:
    """A hollow dot at the base, a full one at the prediction, and a line from each bar's point to the next bar."""
    lower_ends = np.r_[y[1:-1] + thickness / 2, y[-1]]
    ax.vlines(x, y[:-1], lower_ends, color=style.muted, linewidth=0.5 * style.line_width, zorder=2.5)
    (series,) = next_styles(ax, style, drawing, colors=[style.text_color])
    dot: dict[str, Any] = {"color": series.color, "marker": "o", "linestyle": "none", "zorder": 3}
    dot |= {"markeredgecolor": series.color, "markeredgewidth": 0.8 * style.line_width}
    ax.plot(x[:1], y[:1], markerfacecolor=style.axes_color, **dot)
    ax.plot(x[-1:], y[-1:], label=series.label, **dot)


def _draw_cutoff(ax: Axes, style: Style, x: float, y: float) -> None:
    ax.axvline(x, color=style.text_color, linestyle="--", linewidth=0.6 * style.line_width, zorder=2.6)
    ax.plot([x], [y], color=style.text_color, marker="^", linestyle="none", zorder=3)
