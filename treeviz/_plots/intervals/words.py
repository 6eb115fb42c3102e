"""What a picture of intervals says: the name of the bounds, the axis of values, and the caveats."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd

from treeviz._checks import listing
from treeviz._plots.style.style import Style
from treeviz._text.catalogue import short_form
from treeviz._text.labels import Labels, capital
from treeviz._text.series import few_names, group_names, series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.intervals import Intervals
from treeviz.results.measure import Note, Quantity, Target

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
_CROSSED = "intervals.note_crossed"


def method_name(labels: Labels, result: Intervals) -> str:
    if result.method == "quantile" and "quantiles" not in result.tables:
        return labels.say("intervals.method_conformal_quantile")
    return labels.say(_METHODS[result.method])


def bounds_name(labels: Labels, result: Intervals) -> str:
    """What the bounds are meant to hold. Those that were not calibrated promise nothing."""
    if result.level is not None and "quantiles" in result.tables:
        low, high = (labels.numbers.percent(alpha) for alpha in result.tables["quantiles"][["lower", "upper"]].iloc[0])
        return labels.say("intervals.text_quantiles", low=low, high=high)
    if result.level is None:
        return capital(method_name(labels, result))
    name, odds = _BOUNDS.get(result.method, "intervals.text_interval"), Fraction(result.level).limit_denominator()
    level = labels.numbers.percent_tick(result.level)
    return labels.say(name, level=level, count=odds.numerator, total=odds.denominator)


def prediction_name(labels: Labels, result: Intervals) -> str:
    target = result.targets[0]
    return labels.measure([target]) if target.alpha is None else labels.level_name(target)


def key(style: Style, text: str) -> str:
    """A legend's entry."""
    return short_form(text) if style.is_small else text


def value_axis(labels: Labels, result: Intervals) -> str:
    """The label of an axis that holds predictions and bounds, and perhaps true values."""
    target = result.targets[0]
    if result.method == "observed":
        return labels.say("intervals.axis_share", subject=labels.subject([target]))
    # The trees' spread is that of predictions. Other bounds are on y itself.
    if result.is_classifier or (result.method == "trees" and "truth" not in result.tables):
        return labels.axis_label([target])
    subject = labels.subject([as_plain_value(target)])
    # A column's name keeps its spelling, and so does a word such as "pH".
    is_column_name = target.output_name and not labels.target_label
    return subject if is_column_name or not subject.partition(" ")[0].islower() else capital(subject)


def as_plain_value(target: Target) -> Target:
    n_outputs = 1 if target.shares_y else target.n_outputs
    return replace(target, quantity=Quantity.VALUE, alpha=None, n_outputs=n_outputs)


def target_in_english(result: Intervals) -> str:
    """What is predicted, for an error. It is equal for results that can share an axis."""
    if result.method == "sets":
        return f"sets of the classes {listing(target.key for target in result.targets)}"
    if result.is_classifier:
        return f"the probability of class {result.targets[0].label!r}"
    return "a number"


def percents(labels: Labels, shares: np.ndarray) -> list[str]:
    return ["" if np.isnan(share) else labels.numbers.percent(share, trim=False) for share in shares]


def groups_left_out(labels: Labels, groups: pd.Index) -> list[str]:
    """A note on the groups of `by` that are not drawn, if there are any."""
    names = few_names(group_names(list(groups), groups.name, labels), labels)
    return [labels.say("intervals.note_largest_groups", groups=names)] if len(groups) else []


def with_error_bars(labels: Labels, comparison: Comparison[Intervals], measure: str) -> str:
    """An axis label that also says what the error bars span."""
    if not comparison.has_folds:
        return labels.say("intervals.axis_error_bars", measure=measure)
    if all(len(folds) > 1 for folds in comparison.series.values()):
        return labels.say("intervals.axis_folds", measure=measure)
    return labels.say("intervals.axis_folds_or_error_bars", measure=measure)


def caveats(labels: Labels, comparison: Comparison[Intervals], instead: Mapping[str, str] | None = None) -> list[str]:
    """The notes, with crossed quantiles counted over all folds. `instead` replaces some codes, and "" drops one."""
    series = {}
    for key, folds in comparison.series.items():
        notes = [replace(note, code=(instead or {}).get(note.code, note.code)) for fold in folds for note in fold.notes]
        n_crossed = sum(note.values["count"] for note in notes if note.code == _CROSSED)
        notes = [note for note in notes if note.code not in ("", _CROSSED)]
        if n_crossed:
            notes.append(Note(_CROSSED, {"count": n_crossed}))
        series[key] = [replace(folds[0], notes=notes)]
    return series_notes(replace(comparison, series=series), labels)
