"""What a picture of importances says: its axis label and its caveats."""

from collections.abc import Sequence

from treeviz._plots.comparison import Comparison
from treeviz._text.labels import Labels
from treeviz.compute import Importances
from treeviz.compute._common.training_rows import SeenRows

_SEEN_ROWS = {
    SeenRows.TRAINING: "importances.note_training_rows",
    SeenRows.SOME_TRAINING: "importances.note_some_training_rows",
}


def axis_label(labels: Labels, comparison: Comparison[Importances], methods: Sequence[str], measure: str) -> str:
    """The measure, and what the whiskers span."""
    if comparison.has_folds:
        counts = {len(entry.results) for entry in comparison.entries}
        if len(counts) == 1:
            return labels.say("importances.axis_folds", measure=measure, count=counts.pop())
    else:
        repeats = [result.repeats[name] for result in comparison.results for name in methods if name in result.repeats]
        counts = {each.shape[1] for each in repeats}
        if counts <= {1}:
            return measure
        if len(counts) == 1:
            return labels.say("importances.axis_shuffles", measure=measure, count=counts.pop())
    return labels.say("importances.axis_range", measure=measure)


def seen_rows_notes(labels: Labels, comparison: Comparison[Importances]) -> list[str]:
    """Which series were shuffled on rows that the model had seen."""
    notes = []
    names = comparison.names(labels)
    for seen, key in _SEEN_ROWS.items():
        affected = [
            name or ""
            for name, entry in zip(names, comparison.entries, strict=True)
            if any(result._seen_rows is seen for result in entry.results)
        ]
        if len(affected) == len(names):
            notes.append(labels.say(key))
        elif affected:
            notes.append(labels.say("chart.note_series", series=labels.listing(affected), note=labels.say(key)))
    return notes
