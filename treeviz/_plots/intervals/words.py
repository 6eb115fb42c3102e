"""What a picture of intervals says: the name of the bounds, the axis of values, and the caveats."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz._checks import listing
from treeviz._plots.comparison import Comparison
from treeviz._text.labels import Labels, capital
from treeviz.compute import Intervals
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._intervals.coverage import largest_groups
from treeviz.results.measure import Quantity, Target

_METHODS = {
    "trees": "intervals.method_trees",
    "oob": "intervals.method_oob",
    "split": "intervals.method_split",
    "adaptive": "intervals.method_adaptive",
    "quantile": "intervals.method_quantile",
    "observed": "intervals.method_observed",
    "sets": "intervals.method_sets",
    "venn-abers": "intervals.method_venn_abers",
}
_BOUNDS = {"trees": "intervals.text_spread", "observed": "intervals.text_observed", "sets": "intervals.text_sets"}
_MAX_NAMES = 5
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
    """The level and the method. Bounds that were not calibrated are not called an interval."""
    method = method_name(labels, result)
    if result._quantiles is not None:
        low, high = (labels.numbers.percent(alpha) for alpha in result._quantiles)
        return labels.say("intervals.text_quantiles", low=low, high=high)
    if result.level is None:
        return capital(method)
    key = _BOUNDS.get(result.method, "intervals.text_interval")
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
    if result.method == "observed":
        return labels.say("intervals.axis_share", subject=labels.subject([target]))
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
    if result.method == "sets":
        return f"sets of the classes {listing(target.key for target in result._targets)}"
    if result._is_classifier:
        return f"the probability of class {result._targets[0].label!r}"
    return "a number"


def percents(labels: Labels, shares: np.ndarray) -> list[str]:
    return ["" if np.isnan(share) else labels.numbers.percent(share, trim=False) for share in shares]


def group_names(labels: Labels, result: Intervals, keys: Sequence[Hashable]) -> list[str]:
    """Of some groups of `by`."""
    assert result._groups is not None
    name = result._groups.name
    return [
        labels.row(key) if isinstance(key, pd.Timestamp) else labels.feature_value(name, key, is_category=True)
        for key in keys
    ]


def groups_left_out(labels: Labels, results: Sequence[Intervals], n_shown: int) -> list[str]:
    """A note if only the largest groups of `by` are drawn."""
    _, others = largest_groups(results, n_shown)
    if not others:
        return []
    return [
        labels.say("intervals.note_largest_groups", groups=_few_names(labels, group_names(labels, results[0], others)))
    ]


def _few_names(labels: Labels, names: Sequence[str]) -> str:
    listed = labels.listing(names[:_MAX_NAMES])
    if len(names) <= _MAX_NAMES:
        return listed
    return labels.say("intervals.text_and_more", names=listed, number=len(names) - _MAX_NAMES)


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
    notes = list(dict.fromkeys(note for fold in folds for note in _caveats_of_one(labels, fold)))
    if n_crossed := sum(fold._n_crossed for fold in folds):
        notes.append(labels.say("intervals.note_crossed", count=n_crossed))
    return notes


def _caveats_of_one(labels: Labels, result: Intervals) -> list[str]:
    notes = []
    if result._is_self_calibrated:
        is_out_of_bag = result._seen_rows is SeenRows.TRAINING
        notes.append(labels.say("intervals.note_out_of_bag" if is_out_of_bag else "intervals.note_self_calibrated"))
    elif result._seen_rows is not None:
        notes.append(labels.say(_SEEN_ROWS[result._seen_rows]))
    if result._feature_beyond is not None:
        notes.append(labels.say("intervals.note_beyond", feature=labels.feature(result._feature_beyond)))
    if result._pooled_groups:
        names = _few_names(labels, group_names(labels, result, result._pooled_groups))
        notes.append(labels.say("intervals.note_pooled", groups=names))
    if result._rare_targets:
        names = _few_names(labels, [labels.target(target) for target in result._rare_targets])
        notes.append(labels.say("intervals.note_rare_classes", classes=names))
    return notes
