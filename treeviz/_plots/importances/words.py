"""What a picture of importances says: its rows' names, its axis label and its caveats."""

from collections.abc import Hashable, Sequence

import pandas as pd

from treeviz._plots.comparison import Comparison
from treeviz._text.labels import Labels
from treeviz.compute import Importances
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._importances.correlation import JOINT

_SEEN_ROWS = {
    SeenRows.TRAINING: "importances.note_training_rows",
    SeenRows.SOME_TRAINING: "importances.note_some_training_rows",
}
_REPLACEMENTS = {"oob": "importances.note_out_of_bag", "shap": "importances.note_shap_instead"}
_MAX_NAMED = 4


def row_names(labels: Labels, comparison: Comparison[Importances], features: Sequence[Hashable]) -> list[str]:
    """A group that is named after its members takes their labels."""
    joined: dict[Hashable, str] = {
        name: JOINT.join(map(labels.feature, members))
        for result in comparison.results
        for name, members in result.groups.items()
        if name == JOINT.join(map(str, members)) and name not in (labels.feature_labels or ())
    }
    return [joined.get(name) or labels.feature(name) for name in features]


def axis_label(labels: Labels, comparison: Comparison[Importances], measure: str, has_whiskers: bool) -> str:
    """The measure, and what the whiskers span."""
    if not comparison.has_folds:
        return labels.say("importances.axis_interval", measure=measure) if has_whiskers else measure
    counts = {len(entry.results) for entry in comparison.entries}
    if len(counts) == 1:
        return labels.say("importances.axis_folds", measure=measure, count=counts.pop())
    return labels.say("importances.axis_range", measure=measure)


def method_notes(labels: Labels, comparison: Comparison[Importances], methods: Sequence[str]) -> list[str]:
    """What the reader must know of the method and the rows. A note that holds for some series only names them."""
    by_series = [
        [note for result in entry.results for note in _notes_of(labels, result, methods)]
        for entry in comparison.entries
    ]
    notes = []
    for note in dict.fromkeys(note for each in by_series for note in each):
        affected = [name or "" for name, each in zip(comparison.names(labels), by_series, strict=True) if note in each]
        if len(affected) == len(by_series):
            notes.append(note)
        else:
            notes.append(labels.say("chart.note_series", series=labels.listing(affected), note=note))
    return notes


def _notes_of(labels: Labels, result: Importances, methods: Sequence[str]) -> list[str]:
    notes = []
    is_default = result._is_default and result._methods == list(methods)
    if list(methods) == ["impurity"]:
        notes.append(labels.say("importances.note_impurity"))
        if is_default:
            notes.append(labels.say("importances.note_pass_rows"))
    if result._seen_rows is not None:
        if {"permutation", "conditional"} & set(methods):
            notes.append(labels.say(_SEEN_ROWS[result._seen_rows]))
        elif is_default and methods[0] in _REPLACEMENTS:
            notes.append(labels.say(_REPLACEMENTS[methods[0]]))
    if "shap" in methods and result._n_sampled is not None:
        notes.append(labels.say("importances.note_sample", count=result._n_sampled))
    return notes


def chance_notes(labels: Labels, tables: Sequence[pd.DataFrame], shown: Sequence[int]) -> list[str]:
    """What pale bars mean, or that no feature passed the test."""
    if pd.concat([table["unclear"] for table in tables]).min() == 1:
        return [labels.say("importances.note_none_clear")]
    has_pale = any((table["unclear"].iloc[list(shown)] == 1).any() for table in tables)
    return [labels.say("importances.note_pale")] if has_pale else []


def correlation_notes(labels: Labels, comparison: Comparison[Importances], drawn: Sequence[Hashable]) -> list[str]:
    """Names the leading set of correlated features among the bars."""
    for result in comparison.results:
        for members in result._correlated:
            names = [labels.feature(name) for name in drawn if name in members]
            if len(names) > 1:
                listed = names if len(names) <= _MAX_NAMED else [*names[: _MAX_NAMED - 1], "…"]
                return [labels.say("importances.note_correlated", features=labels.listing(listed))]
    return []
