"""The pictures that are lines or dots in a plane: fit, calibration, cut-offs and gain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.charts.axis_range import limited_view, widened, without_outliers
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.series import SeriesStyle, next_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import axes_size
from treeviz._plots.performance import words
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz._text.labels import Labels
from treeviz._text.series import legend_title, series_names, series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.measure import Quantity, Target
from treeviz.results.performance import Performance, best_line, by_target

DASHED = (0, (4, 3))
_MAX_STATED_SERIES = 3
_TOP_SHARE = 0.1
_RATES = {"precision": "-", "recall": "--", "selection_rate": ":"}
_GAIN_AXES = {
    "rows": ("performance.axis_rows_taken", "performance.note_top_rows"),
    "weight": ("performance.axis_weight_taken", "performance.note_top_weight"),
    "exposure": ("performance.axis_exposure_taken", "performance.note_top_exposure"),
}


@dataclass(frozen=True)
class Line:
    """One fold of one series, or one class of a lone result. Only a series' first fold has its label."""

    result: Performance
    position: int  # of its target
    style: SeriesStyle
    name: str | None

    def table(self, name: str) -> pd.DataFrame:
        return by_target(self.result, name)[self.position]


def styles_of(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> list[SeriesStyle]:
    """A style for each series. A lone one about one class has that class's colour."""
    first, *others = comparison.first.targets
    target = None if others or first.class_position is None else first
    return next_styles(ax, style, drawing, comparison.keys, series_names(comparison, style.labels), target=target)


def lines_of(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> list[Line]:
    styles = styles_of(ax, style, drawing, comparison)
    names = series_names(comparison, style.labels)
    return [
        Line(result, 0, replace(each, label=None) if fold else each, name)
        for folds, each, name in zip(comparison.series.values(), styles, names, strict=True)
        for fold, result in enumerate(folds)
    ]


def _lines_by_target(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> list[Line]:
    """With several targets there is one result, and they are the series."""
    targets = comparison.first.targets
    if len(targets) == 1:
        return lines_of(ax, style, drawing, comparison)
    names = [style.labels.target(target) for target in targets]
    colors = None if drawing.palette is not None else [style.target(target, targets) for target in targets]
    styles = next_styles(ax, style, drawing, [target.key for target in targets], names, colors)
    return [Line(comparison.first, k, each, name) for k, (each, name) in enumerate(zip(styles, names, strict=True))]


def _stated(lines: Sequence[Line], sentences: Sequence[str], labels: Labels) -> list[str]:
    """A sentence for each line, under its name. Many would crowd out the picture, and folds have no names."""
    if len(lines) == 1:
        return list(sentences)
    if len(lines) > _MAX_STATED_SERIES or len({line.name for line in lines}) < len(lines):
        return []
    pairs = zip(lines, sentences, strict=True)
    return [labels.say("chart.note_series", series=line.name or "", note=text) for line, text in pairs]


def _keywords(series: SeriesStyle, drawing: Drawing, **own: Any) -> dict[str, Any]:
    return (
        {"color": series.color, "linestyle": series.linestyle, "label": series.label, "zorder": 3}
        | own
        | drawing.line_kws
    )


def _key(ax: Axes, style: Style, phrase: str) -> str | None:
    """The legend's entry for a mark that the axis labels nearly explain. A small Axes does without."""
    return None if style.is_small else once(ax, style.labels.say(phrase))


def draw_means(ax: Axes, style: Style, table: pd.DataFrame, keywords: dict[str, Any], **marks: Any) -> None:
    """Observed against predicted means, with the former's intervals."""
    table = table.dropna(subset="observed")
    marks = {"markersize": 0.75 * style.marker_size} | marks | keywords
    ax.plot(table["predicted"].to_numpy(), table["observed"].to_numpy(), **marks)
    whiskers = table.dropna(subset="lower")[["predicted", "lower", "upper"]].to_numpy().T
    ax.vlines(*whiskers, color=marks["color"], linewidth=0.6 * style.line_width, zorder=2.9)


def reference_keywords(ax: Axes, style: Style, name: str | None, **own: Any) -> dict[str, Any]:
    """For a thin line that the data are judged against."""
    look = {"color": style.muted, "linewidth": 0.6 * style.line_width, "linestyle": DASHED, "marker": "", "zorder": 2}
    return look | {"label": name and once(ax, name)} | own


def draw_fit(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> None:
    labels, first = style.labels, comparison.first
    targets = first.targets
    begin(ax, style, Picture("observed against predicted values", x=labels.measure(targets)))
    lines = _lines_by_target(ax, style, drawing, comparison)
    is_alone = len(lines) == 1 and lines[0].style.label is None
    notes = []
    if len(targets) == 1:
        score = "root_mean_squared_error" if "r2" in first.tables["scores"].index else first.tables["scores"].index[0]
        notes = _stated(lines, [words.beside_guessing(score, line.result, labels) for line in lines], labels)
    if len(lines) == 1:
        notes += words.explained_notes(first, labels)

    notes += _draw_rows(ax, style, drawing, [line for line in lines if "rows" in line.result.tables], is_alone)
    edge = style.axes_color if is_alone else style.text_color
    for line in lines:
        if "calibration" in line.result.tables:
            keywords = _keywords(line.style, drawing, marker=line.style.marker, linestyle="none")
            if is_alone:
                is_quantile = targets[0].quantity is Quantity.QUANTILE
                name = _key(ax, style, "performance.legend_quantiles" if is_quantile else "performance.legend_means")
                keywords |= {"color": style.text_color, "label": name} | drawing.line_kws
            draw_means(ax, style, line.table("calibration"), keywords, markeredgecolor=edge, markeredgewidth=0.5)
    if targets[0].is_on_y_scale:
        ends = ax.dataLim.intervalx.copy()
        diagonal = _key(ax, style, "performance.legend_equal") if is_alone else None
        ax.plot(ends, ends, **reference_keywords(ax, style, diagonal))

    number_axis(ax.xaxis, style, labels.formatter() if targets[0].is_on_y_scale else None)
    number_axis(ax.yaxis, style, labels.formatter())
    ylabel = labels.say("performance.axis_observed", subject=labels.subject(targets))
    notes = series_notes(comparison, labels) + notes
    finish(ax, style, drawing, labels.axis_label(targets), ylabel, notes, legend_title(comparison, labels))


def _draw_rows(ax: Axes, style: Style, drawing: Drawing, lines: Sequence[Line], is_alone: bool) -> list[str]:
    """A dot per row. Returns the notes on those that are not seen."""
    if not lines:
        return []
    labels, tables = style.labels, [line.table("rows") for line in lines]
    observed = np.concatenate([table["observed"] for table in tables])
    low, high = without_outliers(observed)
    reach = high - low  # the worst errors belong in the picture, unless they would flatten all the rest
    is_seen = (observed >= low - reach) & (observed <= high + reach)
    alpha = float(np.clip(12 / np.sqrt(len(observed)), 0.15, 0.7)) * (1 if is_alone else 0.6)
    with limited_view(ax, y=widened(observed[is_seen].min(), observed[is_seen].max())):
        for line, table in zip(lines, tables, strict=True):
            look = {"color": line.style.color, "alpha": alpha, "linewidth": 0, "s": (0.55 * style.marker_size) ** 2}
            label = None if "calibration" in line.result.tables else line.style.label
            keywords = drawing.scatter_keywords(**look, marker=line.style.marker, label=label, zorder=1.5)
            ax.scatter(table["predicted"].to_numpy(), table["observed"].to_numpy(), **keywords)
    notes = []
    if sampled := [
        len(t) for line, t in zip(lines, tables, strict=True) if len(t) < line.result.tables["summary"]["count"].iloc[0]
    ]:
        notes.append(labels.say("performance.note_dots", count=sampled[0]))
    if n_hidden := int((~is_seen).sum()) // len(lines[0].result.targets):
        notes.append(labels.say("performance.note_dots_out_of_view", count=n_hidden))
    return notes


def draw_calibration(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> None:
    labels, targets = style.labels, comparison.first.targets
    begin(ax, style, calibration_picture(targets))
    series = [(line.table("calibration"), line.style) for line in _lines_by_target(ax, style, drawing, comparison)]
    ylabel = labels.say("performance.axis_observed_share")
    notes = [*series_notes(comparison, labels), labels.say("performance.note_whiskers")]
    draw_shares(ax, style, drawing, series, targets, ylabel, notes, legend_title(comparison, labels))


def calibration_picture(targets: Sequence[Target]) -> Picture:
    return Picture("calibration", x=", ".join(str(target.key) for target in targets))


def draw_shares(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    series: Sequence[tuple[pd.DataFrame, SeriesStyle]],
    targets: Sequence[Target],
    ylabel: str,
    notes: Sequence[str],
    title: str | None,
) -> None:
    """How often a class occurred, in bins of its predicted probability, from tables as `binned` makes them."""
    labels = style.labels
    for table, each in series:
        name = each.label or (_key(ax, style, "performance.legend_observed") if len(series) == 1 else None)
        draw_means(ax, style, table, _keywords(each, drawing, marker=each.marker, label=name))
    highest = max(table["predicted"].max() for table, _ in series)
    view = widened(min(table["predicted"].min() for table, _ in series), highest)
    # A legend's title is about the groups, and the diagonal is none of them.
    name = _key(ax, style, "performance.legend_equal") if title is None else None
    with limited_view(ax, x=view, y=view):
        ax.plot([0, 1], [0, 1], **reference_keywords(ax, style, name))
    for axis in (ax.xaxis, ax.yaxis):
        percent_axis(axis, style, within=(0, 1))
    xlabel = labels.say("performance.axis_predicted_chance", subject=labels.subject(targets))
    finish(ax, style, drawing, xlabel, ylabel, notes, title)


def draw_threshold(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> None:
    labels, targets = style.labels, comparison.first.targets
    has_payoff = comparison.first.best_threshold is not None
    xlabel = labels.say("performance.axis_cut_off", subject=labels.subject(targets))
    ylabel = labels.say("performance.score_payoff" if has_payoff else "performance.axis_share")
    begin(ax, style, Picture("cut-offs", x=xlabel, y=ylabel))
    lines = lines_of(ax, style, drawing, comparison)
    if has_payoff:
        notes = _stated(lines, [_draw_payoff(ax, style, drawing, line) for line in lines], labels)
        number_axis(ax.yaxis, style, labels.formatter())
    else:
        _draw_rates(ax, style, drawing, lines)
        notes = []
        percent_axis(ax.yaxis, style, within=(0, 1))
    cut_offs = {line.result.tables["summary"]["threshold"].iloc[0] for line in lines}
    if len(cut_offs) == 1 and not np.isnan(cut_off := cut_offs.pop()):
        reference_line(ax, style, x=cut_off)
        notes.append(labels.say("performance.note_cut_off_line"))
    percent_axis(ax.xaxis, style, within=(0, 1))
    finish(
        ax, style, drawing, xlabel, ylabel, series_notes(comparison, labels) + notes, legend_title(comparison, labels)
    )


def _steps(table: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
    """A line of the table holds for the cut-offs above the one before it, up to its own."""
    cut_offs = table.index.to_numpy(float)
    end = min(1.05 * cut_offs[np.isfinite(cut_offs)].max(), 1)
    return np.r_[0, np.minimum(cut_offs, end)], np.r_[table[column].iloc[0], table[column]]


def _draw_rates(ax: Axes, style: Style, drawing: Drawing, lines: Sequence[Line]) -> None:
    """Dashes tell the rates apart. Colours do too, unless they are needed for the series."""
    labels = style.labels
    is_alone = all(line.style.label is None for line in lines)
    for position, (rate, dashes) in enumerate(_RATES.items()):
        name = words.score_name(rate, lines[0].result, labels)
        for line in lines:
            look = {"color": style.color or style.series(position, 3), "label": once(ax, name)} if is_alone else {}
            series = replace(line.style, linestyle=dashes, label=None if position else line.style.label)
            ax.plot(
                *_steps(line.table("thresholds"), rate), **_keywords(series, drawing, drawstyle="steps-pre", **look)
            )
    for rate, dashes in () if is_alone else _RATES.items():
        name = once(ax, words.score_name(rate, lines[0].result, labels))
        ax.plot([], [], color=style.muted, linestyle=dashes, label=name)


def _draw_payoff(ax: Axes, style: Style, drawing: Drawing, line: Line) -> str:
    """Returns the sentence on its best cut-off."""
    labels, table = style.labels, line.table("thresholds")
    best = table.iloc[best_line(table["payoff"].to_numpy())]
    x, y = _steps(table, "payoff")
    # Flagging all rows can lose far more than the best cut-off gains, which would flatten the part that matters.
    nobody = y[-1]
    floor = max(y.min(), nobody - (y.max() - nobody)) if y.max() > nobody else y.min()
    with limited_view(ax, y=widened(floor, y.max())):
        (drawn,) = ax.plot(x, y, **_keywords(line.style, drawing, drawstyle="steps-pre"))
    threshold = line.result.best_threshold or 0.0
    name = None if line.style.label or line.name else once(ax, labels.say("performance.legend_best"))
    look = {"color": drawn.get_color(), "markeredgecolor": style.text_color, "label": name, "zorder": 4}
    ax.plot([min(threshold, x[-1])], [best["payoff"]], marker=line.style.marker, linestyle="none", **look)
    if best["selection_rate"] == 0:
        return labels.say("performance.note_best_is_none")
    percent = labels.numbers.percent
    amount = words.score_texts("payoff", [best["payoff"]], labels)[0]
    return labels.say(
        "performance.note_best", threshold=percent(threshold), share=percent(best["selection_rate"]), amount=amount
    )


def draw_gain(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> None:
    labels, targets = style.labels, comparison.first.targets
    axis_key, note_key = _GAIN_AXES.get(str(comparison.first.tables["gain"].index.names[-1]), _GAIN_AXES["rows"])
    xlabel = labels.say(axis_key)
    ylabel = labels.say("performance.axis_caught", subject=labels.subject(targets))
    begin(ax, style, Picture("gain", x=xlabel, y=ylabel))
    lines = _lines_by_target(ax, style, drawing, comparison)
    tables = [line.table("gain") for line in lines]
    for line, table in zip(lines, tables, strict=True):
        keywords = _keywords(line.style, drawing)
        ax.plot(table.index.to_numpy(), table["caught"].to_numpy(), **keywords)
    ax.plot([0, 1], [0, 1], **reference_keywords(ax, style, None))
    _name_line(ax, style, labels.say("performance.legend_chance"), (0.5, 0.5), ha="left", va="top")
    # Groups and classes differ in what a perfect order would catch.
    if all(table["perfect"].equals(tables[0]["perfect"]) for table in tables):
        taken, perfect = tables[0].index.to_numpy(), tables[0]["perfect"].to_numpy()
        ax.plot(taken, perfect, **reference_keywords(ax, style, None, linestyle=":"))
        knee = np.argmax(perfect - taken)
        side = "left" if perfect[knee] > 0.99 else "right"
        _name_line(
            ax, style, labels.say("performance.legend_perfect"), (taken[knee], perfect[knee]), ha=side, va="bottom"
        )

    notes = []
    caught = [np.interp(_TOP_SHARE, table.index, table["caught"]) for table in tables]
    texts = [labels.numbers.percent(share, 0) for share in caught]
    if len(lines) > 1:
        named = zip(lines, texts, strict=True)
        texts = [labels.say("performance.text_of_series", value=text, series=line.name or "") for line, text in named]
    if _stated(lines, texts, labels):
        notes.append(labels.say(note_key, share=labels.numbers.percent(_TOP_SHARE), caught=labels.listing(texts)))
    if len(lines) == 1:
        ax.plot([_TOP_SHARE], caught, "o", color=keywords["color"], markersize=0.75 * style.marker_size, zorder=4)
    for axis in (ax.xaxis, ax.yaxis):
        percent_axis(axis, style, within=(0, 1))
    finish(
        ax, style, drawing, xlabel, ylabel, series_notes(comparison, labels) + notes, legend_title(comparison, labels)
    )


def _name_line(ax: Axes, style: Style, text: str, point: tuple[float, float], **alignment: Any) -> None:
    """Writes a reference line's name beside it, unless an earlier call has."""
    if text in (each.get_text() for each in ax.texts):
        return
    font = style.small_font
    ax.annotate(text, point, color=style.muted, fontsize=font.size, **alignment)
    # A name above a line at the top needs room.
    ax.update_datalim([(point[0], point[1] + font.line / axes_size(ax)[1])])
    ax.autoscale_view()
