"""Puts a tree's conditions into words: for frames, DOT and pictures alike."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from treeviz._config import Config
from treeviz._text.number_format import time_texts
from treeviz._text.plain_labels import PlainLabels
from treeviz.results.conditions import Condition, Limit, Relation

_ENGLISH = PlainLabels(config=Config())  # frames are the same in every language
# A label that is empty, has spaces at its ends, or holds what separates a rule's parts
_AMBIGUOUS = re.compile(r'^$|^\s|\s$|[,{}"]|\s(and|or)\s')
_RELATIONS = {
    Relation.IS_MISSING: "condition.is_missing",
    Relation.IS_PRESENT: "condition.is_present",
    Relation.IS_OTHER: "condition.is_other",
    Relation.IS_ANY: "condition.is_any",
}


def edge_text(
    labels: PlainLabels, feature: Hashable, condition: Condition, categories: Sequence[str] | None = None
) -> str:
    """A condition without its feature's name: "≤ 30". `categories` can stand in for the first of its own."""
    text = _values_text(labels, feature, condition, categories)
    if condition.relation is Relation.RANGE and condition.low is not None and condition.high is not None:  # a bin
        above = _values_text(labels, feature, Condition(Relation.RANGE, low=condition.low))
        text = f"{above} {labels.say('condition.and', condition=text)}"
    if not condition.or_missing:
        return text
    # After a negation, "or missing" could be read as negated too.
    is_negated = condition.relation is Relation.NOT_IN or condition.but_not is not None
    return labels.say("condition.missing_or" if is_negated else "condition.or_missing", condition=text)


def _values_text(
    labels: PlainLabels, feature: Hashable, condition: Condition, categories: Sequence[str] | None = None
) -> str:
    """What a condition says of the values that are present."""
    relation, low, high = condition.relation, condition.low, condition.high
    if relation in _RELATIONS:
        text = labels.say(_RELATIONS[relation])
    elif relation in (Relation.IN, Relation.NOT_IN):
        shown = category_texts(labels, feature, condition.categories) if categories is None else categories
        text = _membership_text(labels, condition, shown)
    elif relation is Relation.OUTSIDE:
        below, above = (Condition(Relation.RANGE, high=high), Condition(Relation.RANGE, low=low))
        text = labels.say(
            "condition.or_value",
            condition=_values_text(labels, feature, below),
            value=_values_text(labels, feature, above),
        )
    elif high is not None:
        text = f"{_less_sign(high)} {_limit(labels, feature, high)}"
    else:
        assert low is not None
        sign = "=" if relation is Relation.EQUALS else "≥" if low.is_included else ">"
        text = f"{sign} {_limit(labels, feature, low)}"

    if condition.or_value is not None:
        text = labels.say("condition.or_value", condition=text, value=_number(labels, feature, condition.or_value))
    if condition.but_not is not None:
        text = labels.say("condition.but_not", condition=text, value=_number(labels, feature, condition.but_not))
    return text


def condition_text(
    feature: Hashable, condition: Condition, labels: PlainLabels = _ENGLISH, max_categories: int | None = None
) -> str:
    """A condition with its feature's name: "age ≤ 30", or with both limits "20 < age ≤ 30"."""
    categories = category_texts(labels, feature, condition.categories[:max_categories])
    text = f"{labels.feature(feature)} {_values_text(labels, feature, condition, categories)}"
    if condition.or_missing:
        text = labels.say("condition.or_missing", condition=text)
    if condition.relation is Relation.RANGE and condition.low is not None and condition.high is not None:
        return f"{_limit(labels, feature, condition.low)} {_less_sign(condition.low)} {text}"
    return text


def clause_texts(
    clauses: Sequence[tuple[Hashable, list[Condition]]], labels: PlainLabels, max_categories: int | None = None
) -> list[str]:
    """A node's merged conditions, all of which a row must meet: "age ≤ 30" and "(job = fixed or missing)"."""
    texts = []
    for feature, conditions in clauses:
        text, *others = (condition_text(feature, each, labels, max_categories) for each in conditions)
        for other in others:
            text = labels.say("condition.or_value", condition=text, value=other)
        has_or = others or conditions[0].or_missing or conditions[0].or_value is not None
        texts.append(f"({text})" if has_or and len(clauses) > 1 else text)
    return texts or [labels.say("condition.all_rows")]


def rule_text(clauses: Sequence[tuple[Hashable, list[Condition]]]) -> str:
    return " and ".join(clause_texts(clauses, _ENGLISH))


def category_texts(labels: PlainLabels, feature: Hashable, categories: Sequence[Hashable]) -> list[str]:
    """A label is quoted if it could be misread as several, as part of the rule, or as a missing value."""
    return [
        labels.literal('"' + category.replace('"', r"\"") + '"')
        if isinstance(category, str) and (_AMBIGUOUS.search(category) or category == labels.missing)
        else labels.feature_value(feature, category, is_category=True)
        for category in categories
    ]


def _membership_text(labels: PlainLabels, condition: Condition, shown: Sequence[str]) -> str:
    is_inside = condition.relation is Relation.IN
    if len(condition.categories) == 1:
        return f"{'=' if is_inside else '≠'} {shown[0]}"
    if n_more := len(condition.categories) - len(shown):
        shown = [*shown, labels.say("condition.more", count=n_more)]
    return labels.say("condition.in" if is_inside else "condition.not_in", categories=f"{{{labels.listing(shown)}}}")


def _less_sign(limit: Limit) -> str:
    return "≤" if limit.is_included else "<"


def _limit(labels: PlainLabels, feature: Hashable, limit: Limit) -> str:
    if not isinstance(limit.value, pd.Timestamp | pd.Timedelta):
        return _number(labels, feature, limit.value)
    return time_texts(np.array([limit.value.as_unit("us").to_numpy()]), labels.numbers)[0]


def _number(labels: PlainLabels, feature: Hashable, value: float) -> str:
    formatter = labels.feature_formatter(feature)
    return formatter(value) if formatter else labels.numbers.exact(value, feature)
