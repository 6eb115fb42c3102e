"""The names of the series in a picture, and the sentences for their notes."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.times import axis_numbers, time_of
from treeviz._text.catalogue import placeholders_of, read_catalogue
from treeviz._text.labels import Labels
from treeviz._text.number_format import time_texts
from treeviz.results.comparison import Comparison
from treeviz.results.measure import Note, Target

_MAX_NAMES = 5
_MAX_CLOCK_DAYS = 60  # Over a longer time, the hours are noise.
_PERIODS = {
    "h": "performance.axis_by_hour",
    "D": "performance.axis_by_day",
    "W": "performance.axis_by_week",
    **dict.fromkeys(("MS", "ME"), "performance.axis_by_month"),
    **dict.fromkeys(("QS", "QE"), "performance.axis_by_quarter"),
    **dict.fromkeys(("YS", "YE"), "performance.axis_by_year"),
}


def series_names(comparison: Comparison[Any], labels: Labels) -> list[str | None]:
    """Each series' name in the legend. A lone one has none."""
    if comparison.is_grouped:
        return [*_all_group_names(comparison, labels)[: len(comparison.keys)]]
    return [labels.user_text(key) if comparison.is_dict else None for key in comparison.keys]


def legend_title(comparison: Comparison[Any], labels: Labels) -> str | None:
    """Groups have a title even if it is empty, so that a lone group is named too."""
    if not comparison.is_grouped:
        return None
    return "" if comparison.hue_name is None else labels.feature(comparison.hue_name)


def series_notes(comparison: Comparison[Any], labels: Labels) -> list[str]:
    """The results' notes, each once, with the series' names if it holds for some only. Then the groups left out."""
    by_series = [
        [note_text(note, labels, result.targets) for result in folds for note in result.notes]
        for folds in comparison.series.values()
    ]
    sentences, all_names = [], series_names(comparison, labels)
    for text in dict.fromkeys(text for texts in by_series for text in texts):
        names = [name or "" for name, own in zip(all_names, by_series, strict=True) if text in own]
        if len(names) < len(by_series):
            text = labels.say("chart.note_series", series=labels.listing(names), note=text)
        sentences.append(text)
    if comparison.left_out:
        names = _all_group_names(comparison, labels)[len(by_series) :]
        sentences.append(labels.say("chart.note_groups_left_out", groups=labels.listing(names)))
    return sentences


def note_text(note: Note, labels: Labels, targets: Sequence[Target] = ()) -> str:
    """A note as a sentence. A value is worded by the name of its placeholder, and a list item by item."""
    phrase = read_catalogue("en").get(note.code)
    if phrase is None or not placeholders_of(phrase) <= set(note.values):
        raise ValueError(f"{note!r} does not fit a phrase; the manual lists the keys and their placeholders")
    about = [note.values["subject"]] if isinstance(note.values.get("subject"), Target) else targets

    def worded(name: str, value: Any) -> Any:
        if name == "features":
            return labels.listing(map(labels.feature, value))
        if name == "groups":  # "column" says whose groups they are
            return few_names(group_names(value, note.values.get("column"), labels), labels)
        if name == "classes":
            return few_names([labels.target(target) for target in value], labels)
        if name == "feature":
            return labels.feature(value)
        if name == "group":
            return labels.category(value)
        if name in ("predicted", "observed"):
            return labels.prediction(value, about)
        if name in ("share", "level"):
            return labels.numbers.percent(value)
        if isinstance(value, Note):
            return note_text(value, labels, targets)
        if isinstance(value, Target):
            return labels.subject([value])
        return value if isinstance(value, int | float) else labels.literal(value)

    return labels.say(note.code, **{name: worded(name, value) for name, value in note.values.items()})


def few_names(names: Sequence[str], labels: Labels) -> str:
    """The first names of a list that may be long, and how many more there are."""
    listed, n_more = labels.listing(names[:_MAX_NAMES]), len(names) - _MAX_NAMES
    return labels.say("intervals.text_and_more", names=listed, number=n_more) if n_more > 0 else listed


def _all_group_names(comparison: Comparison[Any], labels: Labels) -> list[str]:
    """Of the groups that are shown, then of those left out."""
    return group_names([*comparison.keys, *comparison.left_out], comparison.hue_name, labels)


def group_names(keys: Sequence[Any], column: Hashable, labels: Labels) -> list[str]:
    """What to call the groups of a column: its values, or the ranges of its quartiles."""
    ends = {end for key in keys if _is_quartile(key) for end in (key.left, key.right)}
    texts = _distinct_texts(labels, column, ends)
    names = []
    for key in keys:
        if not _is_quartile(key):
            names.append(value_text(labels, column, key, is_category=True))
        elif key.left == key.right:
            names.append(texts[key.left])
        else:
            names.append(labels.say("chart.legend_range", low=texts[key.left], high=texts[key.right]))
    return names


def value_text(labels: Labels, name: Hashable, value: Any, is_category: bool = False) -> str:
    """A feature's value, which may be a date or a duration."""
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return _distinct_texts(labels, name, {value})[value]
    return labels.feature_value(name, value, is_category)


def _is_quartile(key: Hashable) -> bool:
    return isinstance(key, pd.Interval) and key.closed == "both"


def _distinct_texts(labels: Labels, name: Hashable, numbers: set[Any]) -> dict[Any, str]:
    """The ends of the quartiles, with enough digits that each quartile's own two differ."""
    if time := time_of(ends := pd.Index(list(numbers))):
        days = axis_numbers(ends)
        if np.ptp(days) > _MAX_CLOCK_DAYS:
            days = np.floor(days)
        return dict(zip(ends, time_texts(time.from_days(days), labels.numbers), strict=True))
    texts = {number: labels.feature_value(name, number) for number in numbers}
    for digits in range(5, 17):
        if labels.feature_formatter(name) or 2 * len(set(texts.values())) > len(numbers):
            break
        texts = {number: labels.numbers.number(number, digits, compact=False) for number in numbers}
    return texts


def period_label(column: Hashable, freq: str | float | None, labels: Labels) -> str:
    """The label of an axis of periods, which says how long they are."""
    name = labels.say("performance.axis_period") if column is None else labels.feature(column)
    if freq is None:
        return name
    if isinstance(freq, str) and (key := _PERIODS.get(freq.partition("-")[0])):
        return labels.say(key, name=name)
    step = labels.literal(freq.partition("-")[0]) if isinstance(freq, str) else labels.feature_value(column, freq)
    return labels.say("performance.axis_by_step", name=name, step=step)
