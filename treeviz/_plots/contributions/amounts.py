"""Puts contributions on an axis and into words, as amounts that add up or as factors."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from treeviz._checks import listing
from treeviz._data.categories import is_categorical, readable
from treeviz._data.table import Rows
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.rows import Row, RowChoice, choose_rows
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import cell_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, odds_axis, ratio_axis
from treeviz._text.labels import Labels, capital
from treeviz._text.series import series_names, series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions
from treeviz.results.measure import Quantity, Unit

_DEFAULT_TOP = 12
_MAX_DECIMALS = 6
_METHODS = {"path": "contributions.method_path", "shap": "contributions.method_shap"}
# By aggregate
_AGGREGATED_AMOUNTS = {
    "mean_abs": "contributions.axis_mean_abs",
    "mean": "contributions.axis_mean",
    "sum": "contributions.axis_sum",
}
_AGGREGATED_FACTORS = {"mean_abs": "contributions.axis_factor_size", "mean": "contributions.axis_factor_mean"}


def amount_axis(axis: Axis, style: Style, result: Contributions) -> None:
    """Sets the scale and the ticks, and draws the line of no contribution."""
    if result.scale == "ratio":
        ratio_axis(axis, style)
        neutral = 1.0
    else:
        number_axis(axis, style, style.labels.change_formatter(result.measure.unit, result.targets))
        neutral = 0.0
    reference_line(axis.axes, style, **{"x" if axis is axis.axes.xaxis else "y": neutral})


def amount_texts(labels: Labels, result: Contributions, amounts: np.ndarray, signed: bool = True) -> list[str]:
    """A column of contributions, such as "+0.21", or "×1.23" for factors."""
    if result.scale != "ratio":
        return labels.amounts(amounts.tolist(), result.measure.unit, result.targets, signed=signed)
    return factor_texts(labels, amounts)


def factor_texts(labels: Labels, amounts: np.ndarray) -> list[str]:
    """The factors whose logs are these amounts."""
    largest = float(np.abs(amounts).max()) or 1.0
    decimals = int(np.clip(1 - math.floor(math.log10(largest)), 2, _MAX_DECIMALS))
    texts = []
    for factor in np.exp(amounts):
        is_moderate = 0.1 <= factor < 10
        digits = labels.numbers.fixed(factor, decimals) if is_moderate else labels.numbers.number(factor)
        texts.append("×" + digits)
    return texts


def values_of(result: Contributions, name: Hashable, rows: Rows = slice(None)) -> pd.Series | None:
    """Plain numbers or a category. None for a group, even one named after a member, and for what `data` lacks."""
    data = result.tables.get("data")
    if data is None or name not in data or name in result.group_of.values():
        return None
    column = data[name].iloc[rows]
    return readable(column, is_categorical(column))


def choose_features(
    ax: Axes, style: Style, drawing: Drawing, names: Sequence[Hashable], one_rows: Sequence[Contributions], **how: Any
) -> RowChoice:
    """`names` come most important first. A label has the feature's value if the results in `one_rows` agree on it."""
    labels = drawing.labels
    texts = [labels.feature(name) for name in names]
    tails = {}
    # A wide table's other features can get no row, and reading their values would be slow.
    candidates = drawing.check_order(names) or range(min(len(names), drawing.top or _DEFAULT_TOP + 1))
    for position in candidates:
        name, bare = names[position], texts[position]
        columns = [column for result in one_rows if (column := values_of(result, name)) is not None]
        with_values = {labels.feature_equals(name, column.iloc[0], column.dtype == "category") for column in columns}
        # In a small Axes, a whole name says more than half a name and a value.
        if len(with_values) == 1 and not (style.is_small and style.font.width(*with_values) > 0.38 * cell_size(ax)[0]):
            texts[position] = with_values.pop()
            tail = texts[position].removeprefix(bare)
            # A long category gives way before the feature's name does, but a number never.
            if columns[0].dtype != "category" or len(tail) <= len(bare):
                tails[position] = tail
    choice = choose_rows(ax, style, drawing, names, texts, _DEFAULT_TOP, **how)
    own = [Row(texts[position], tail=tails.get(position, "")) for position in choice.shown]
    return replace(choice, rows=own + choice.rows[len(own) :])


def _measure(labels: Labels, results: Sequence[Contributions]) -> str:
    """What the contributions add up to, or the factors multiply to."""
    first = results[0]
    distinct = {(each.output, each.label, each.alpha, each.time): each for result in results for each in result.targets}
    targets = list(distinct.values())
    if first.scale == "raw" and first.measure.unit is Unit.RESPONSE:  # the scale is not known
        is_named = len(targets) == 1 and (targets[0].class_position is not None or targets[0].n_outputs > 1)
        key = "contributions.text_output_for" if is_named or labels.target_label else "contributions.text_output"
        return labels.say(key, subject=labels.subject(targets))
    if first.scale != "ratio":
        text = labels.measure(targets, first.measure.unit)
    else:
        text = labels.odds(targets) if first.measure.unit is Unit.LOG_ODDS else labels.measure(targets)
    return _with_rival(labels, text, first)


def reads_as_odds(result: Contributions) -> bool:
    """Whether a waterfall gives its log-odds as probabilities and odds factors, as it does unless "raw" was asked."""
    is_log_odds = result.measure.unit is Unit.LOG_ODDS and result.scale == "raw"
    return is_log_odds and len(result.index) == 1 and result.settings.get("scale") != "raw"


def _with_rival(labels: Labels, text: str, result: Contributions) -> str:
    if result.versus is None:
        return text
    return labels.say("contributions.text_versus", measure=text, rival=_class_name(labels, result, result.versus))


def _class_name(labels: Labels, result: Contributions, label: Hashable) -> str:
    return replace(labels, target_label=None).subject([replace(result.targets[0], label=label)])


def amount_label(
    labels: Labels, results: Sequence[Contributions], aggregate: str | None = None, names_row: bool = False
) -> str:
    """The label of an axis of contributions, with the reference if all the series share it."""
    is_ratio = results[0].scale == "ratio"
    text = labels.say(
        "contributions.text_factor" if is_ratio else "contributions.text_amount", measure=_measure(labels, results)
    )
    if aggregate is not None:
        aggregated = _AGGREGATED_FACTORS if is_ratio else _AGGREGATED_AMOUNTS
        text = labels.say(aggregated[aggregate], amount=text)
    if names_row:
        text = _with_row(labels, text, results)
    return capital(_with_reference(labels, text, results))


def waterfall_label(labels: Labels, result: Contributions) -> str:
    """The label of a waterfall's axis. Log-odds are labelled with probabilities."""
    if result.measure.unit is Unit.LOG_ODDS and result.scale != "ratio":
        text = _with_rival(labels, labels.measure(result.targets), result)
    else:
        text = _measure(labels, [result])
    return capital(_with_reference(labels, _with_row(labels, text, [result]), [result]))


def average_label(labels: Labels, result: Contributions) -> str:
    """The label of an axis of many rows' mean. Under a link, that is the mean margin, or a geometric mean."""
    key = "contributions.axis_typical" if result.scale == "ratio" else "contributions.axis_average"
    return labels.say(key, measure=_measure(labels, [result]))


def level_axis(axis: Axis, style: Style, result: Contributions) -> None:
    """Sets the scale and the ticks for the base and what the contributions add up to."""
    if result.scale == "ratio":
        ratio_axis(axis, style, style.labels.formatter() if is_in_responses(result) else None)
    elif result.measure.unit is Unit.LOG_ODDS and len(result.index) == 1:  # a mean of log-odds is no mean probability
        odds_axis(axis, style)
    else:
        number_axis(axis, style, style.labels.formatter(result.measure.unit, result.targets))


def is_in_responses(result: Contributions) -> bool:
    """Whether the axis has the prediction's own units, as it also has for factors under a log link."""
    return result.scale == "response" or (result.scale == "ratio" and result.measure.unit is Unit.LOG)


def level_text(labels: Labels, result: Contributions, level: float, largest_step: float) -> str:
    if reads_as_odds(result):
        return labels.prediction(float(np.exp(-np.logaddexp(0, -level))), result.targets)
    if result.scale != "ratio":
        return labels.level(level, largest_step, result.measure.unit, result.targets)
    unit = Unit.RESPONSE if is_in_responses(result) else result.measure.unit
    return labels.level(np.exp(level), np.exp(level) * min(10 * largest_step, 1), unit)


def by_size(result: Contributions, sizes: Any) -> tuple[np.ndarray, list[Hashable]]:
    """The features' positions and their names, from the largest size down."""
    ranking = np.argsort(-np.abs(np.asarray(sizes)), kind="stable")
    return ranking, [result.features[position] for position in ranking.tolist()]


def _with_row(labels: Labels, text: str, results: Sequence[Contributions]) -> str:
    rows = {labels.row(result.index[0]) for result in results}
    if len(rows) > 1 or results[0].index[0] is None:
        return text
    return labels.say("contributions.axis_of_row", label=text, row=rows.pop())


def _backgrounds(results: Sequence[Contributions]) -> set[tuple[int, Hashable]]:
    """The distinct backgrounds, each as its number of rows and, if it is one row, its label."""
    return {
        (each.baseline.get("n_background", 0), next(iter(each.tables.get("background_row", {}).get("label", [])), None))
        for each in results
    }


def _with_reference(labels: Labels, text: str, results: Sequence[Contributions]) -> str:
    (n_rows, label), *others = _backgrounds(results)
    if others or not n_rows:
        return text
    if label is not None:
        return labels.say("contributions.axis_against_row", label=text, row=labels.row(label))
    return labels.say("contributions.axis_against_rows", label=text, count=int(n_rows))


def waterfall_notes(labels: Labels, result: Contributions) -> list[str]:
    """The result's notes, and what the model predicts where the waterfall's end does not show it."""
    notes, row = [], result.tables["rows"].iloc[0]
    if "rival_response" in row:
        name, rival = (_class_name(labels, result, label) for label in (result.targets[0].label, result.versus))
        value, other = (labels.prediction(row[column], result.targets) for column in ("response", "rival_response"))
        notes.append(labels.say("contributions.note_versus", name=name, value=value, rival=rival, rival_value=other))
    elif "response" in row and result.baseline.get("mixes_margins"):
        value = labels.prediction(row["response"], result.targets)
        notes += [labels.say("contributions.note_margins"), labels.say("contributions.note_prediction", value=value)]
    if "cutoff" in result.baseline and np.isnan(result.baseline.get("cutoff_position", 0)):
        probability = labels.numbers.percent(result.baseline["cutoff"])
        notes.append(labels.say("contributions.note_cutoff_not_reached", probability=probability))
    if result.measure.unit is Unit.LOG_ODDS and result.scale != "ratio":
        notes.append(labels.say("contributions.note_odds" if reads_as_odds(result) else "contributions.note_log_odds"))
    return result_notes(labels, Comparison.of(result), *notes)


def result_notes(labels: Labels, comparison: Comparison[Contributions], *own: str) -> list[str]:
    """The results' caveats, then a picture's `own`, and last the methods unless all have the usual one."""
    notes = [*series_notes(comparison, labels), *own]
    if len(_backgrounds(comparison.results)) > 1:
        notes.insert(0, labels.say("contributions.note_backgrounds_differ"))
    methods = [result.method for result in comparison.results]
    for method in filter(None, dict.fromkeys(methods)) if set(methods) != {"shap"} else ():
        text = labels.say("contributions.note_method", method=labels.say(_METHODS[method]))
        if len(set(methods)) > 1:
            names = [
                name for name, each in zip(series_names(comparison, labels), methods, strict=True) if each == method
            ]
            text = labels.say("chart.note_series", series=labels.listing(map(str, names)), note=str(text))
        notes.append(text)
    return notes


def measure_in_english(result: Contributions) -> str:
    """Equal for the results of calls that can share an Axes, whatever words the user chooses."""
    keys = listing(target.key for target in result.targets)
    return f"{unit_in_english(result)} for target {keys}"


def unit_in_english(result: Contributions) -> str:
    """Equal for results that can share an axis."""
    if result.scale == "raw" and result.measure.unit is Unit.RESPONSE:
        return "contributions on an unstated scale"
    quantity = result.targets[0].quantity
    if quantity in (Quantity.QUANTILE, Quantity.EXPECTILE):  # they are in the target's units
        quantity = Quantity.VALUE
    name = quantity.name.lower().replace("_", " ")
    if result.versus is not None:
        name += f" versus {result.versus!r}"
    if result.scale == "ratio":
        return f"factors on the {name}"
    if result.measure.unit is Unit.RESPONSE:
        return f"contributions to the {name}"
    return f"contributions to the {name} on the {result.measure.unit} scale"
