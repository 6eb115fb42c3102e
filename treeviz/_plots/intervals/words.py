"""What a picture of intervals says: the name of the bounds, the axis of values, and the caveats."""

from collections.abc import Sequence
from dataclasses import replace

from treeviz._models.outputs import Target
from treeviz._models.quantities import Quantity
from treeviz._plots.comparison import Comparison
from treeviz._text.labels import Labels, capital
from treeviz.compute import Intervals
from treeviz.compute._common.training_rows import SeenRows

_METHODS = {
    "trees": "intervals.method_trees",
    "oob": "intervals.method_oob",
    "split": "intervals.method_split",
    "adaptive": "intervals.method_adaptive",
    "quantile": "intervals.method_quantile",
    "venn-abers": "intervals.method_venn_abers",
}
_SEEN_ROWS = {
    SeenRows.TRAINING: "intervals.note_training_rows",
    SeenRows.SOME_TRAINING: "intervals.note_some_training_rows",
    SeenRows.CALIBRATION: "intervals.note_calibration_rows",
}


def method_name(labels: Labels, result: Intervals) -> str:
    if result.method == "quantile" and result._is_calibrated:
        return labels.say("intervals.method_conformal_quantile")
    return labels.say(_METHODS[result.method])


def bounds_name(labels: Labels, result: Intervals) -> str:
    """The level and the method. The trees' spread is not called an interval, as it need not hold y."""
    method = method_name(labels, result)
    if result.level is None:
        return capital(method)
    key = "intervals.text_spread" if result.method == "trees" else "intervals.text_interval"
    return labels.say(key, level=labels.numbers.percent_tick(result.level), method=method)


def prediction_name(labels: Labels, result: Intervals) -> str:
    """What the prediction is called in the legend."""
    target = result._targets[0]
    if target.alpha is not None:
        return capital(labels.level_name(target))
    if result._true is not None and not (target.is_on_y_scale or result._is_classifier):
        return labels.axis_label([target])
    return labels.say("intervals.legend_predicted")


def value_axis(labels: Labels, result: Intervals) -> str:
    """The label of an axis that holds predictions and bounds, and perhaps true values."""
    target = result._targets[0]
    # The trees' spread is that of predictions. Other bounds are on y itself.
    if result._is_classifier or (result.method == "trees" and result._true is None):
        return labels.axis_label([target])
    subject = labels.subject([_as_plain_value(target)])
    # A column's name keeps its spelling, and so does a word such as "pH".
    is_column_name = target.output_name and not labels.target_label
    return subject if is_column_name or not subject.partition(" ")[0].islower() else capital(subject)


def prediction_axis(labels: Labels, results: Sequence[Intervals]) -> str:
    """The label of an axis of the predictions of several regressors, which may be means or quantiles."""
    return labels.axis_label([_as_plain_value(result._targets[0]) for result in results])


def _as_plain_value(target: Target) -> Target:
    n_outputs = 1 if target.shares_y else target.n_outputs
    return replace(target, quantity=Quantity.VALUE, alpha=None, n_outputs=n_outputs)


def target_in_english(result: Intervals) -> str:
    """What is predicted, for an error. It is equal for results that can share an axis."""
    if result._is_classifier:
        return f"the probability of class {result._targets[0].label!r}"
    return "a number"


def with_error_bars(labels: Labels, comparison: Comparison[Intervals], measure: str) -> str:
    """An axis label that also says what the error bars span."""
    if not comparison.has_folds:
        return labels.say("intervals.axis_error_bars", measure=measure)
    if all(len(entry.results) > 1 for entry in comparison.entries):
        return labels.say("intervals.axis_folds", measure=measure)
    return labels.say("intervals.axis_folds_or_error_bars", measure=measure)


def caveats(labels: Labels, comparison: Comparison[Intervals]) -> list[str]:
    """Each caveat once, with the names of the series that it is about unless that is all of them."""
    series_of: dict[str, list[str]] = {}
    for name, entry in zip(comparison.names(labels), comparison.entries, strict=True):
        for note in _caveats_of(labels, entry.results):
            series_of.setdefault(note, []).append(name or "")
    sentences = []
    for note, names in series_of.items():
        if len(names) < len(comparison.entries):
            sentences.append(labels.say("chart.note_series", series=labels.listing(names), note=note))
        else:
            sentences.append(note)
    return sentences + comparison.notes(labels)


def _caveats_of(labels: Labels, folds: Sequence[Intervals]) -> list[str]:
    notes = [labels.say(key) for seen, key in _SEEN_ROWS.items() if any(fold._seen_rows is seen for fold in folds)]
    if any(fold._calibrated_on_training for fold in folds):
        notes.append(labels.say("intervals.note_calibrated_on_training"))
    if n_crossed := sum(fold._n_crossed for fold in folds):
        notes.append(labels.say("intervals.note_crossed", count=n_crossed))
    return notes
