"""Puts a tree's conditions and values into words: for frames, DOT and pictures alike."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treeviz._models.splits.conditions import Condition, Limit, Relation
from treeviz._text.plain_labels import PlainLabels
from treeviz._text.time_format import time_texts
from treeviz.compute._tree.nodes import NodeValues, Origin, ValueKind

# A label that is empty, has spaces at its ends, or holds what separates a rule's parts
_AMBIGUOUS = re.compile(r'^$|^\s|\s$|[,{}"]|\s(and|or)\s')
_RELATIONS = {
    Relation.IS_MISSING: "condition.is_missing",
    Relation.IS_PRESENT: "condition.is_present",
    Relation.IS_OTHER: "condition.is_other",
    Relation.IS_ANY: "condition.is_any",
}
_VALUE_KINDS = {
    ValueKind.PREDICTION: "tree.legend_prediction",
    ValueKind.INCREMENT: "tree.legend_increment",
    ValueKind.UNCALIBRATED: "tree.legend_uncalibrated",
    ValueKind.MEAN_PREDICTION: "tree.legend_mean_prediction",
}
_CLASS_KINDS = {
    ValueKind.PREDICTION: "tree.legend_class",
    ValueKind.UNCALIBRATED: "tree.legend_class_uncalibrated",
    ValueKind.MEAN_PREDICTION: "tree.legend_class_mean_prediction",
}


def edge_text(
    labels: PlainLabels, feature: Hashable, condition: Condition, categories: Sequence[str] | None = None
) -> str:
    """A condition without its feature's name: "≤ 30". `categories` can stand in for the first of its own."""
    text = _values_text(labels, feature, condition, categories)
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
    elif high is not None:
        text = f"{_less_sign(high)} {_limit(labels, feature, high)}"
    else:
        assert low is not None
        sign = "=" if relation is Relation.EQUALS else _greater_sign(low)
        text = f"{sign} {_limit(labels, feature, low)}"

    if condition.or_value is not None:
        text = labels.say("condition.or_value", condition=text, value=_number(labels, feature, condition.or_value))
    if condition.but_not is not None:
        text = labels.say("condition.but_not", condition=text, value=_number(labels, feature, condition.but_not))
    return text


def condition_text(labels: PlainLabels, feature: Hashable, condition: Condition) -> str:
    """A condition with its feature's name: "age ≤ 30", or with both limits "20 < age ≤ 30"."""
    text = f"{labels.feature(feature)} {_values_text(labels, feature, condition)}"
    if condition.or_missing:
        text = labels.say("condition.or_missing", condition=text)
    if condition.low is not None and condition.high is not None:
        return f"{_limit(labels, feature, condition.low)} {_less_sign(condition.low)} {text}"
    return text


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


def _greater_sign(limit: Limit) -> str:
    return "≥" if limit.is_included else ">"


def _limit(labels: PlainLabels, feature: Hashable, limit: Limit) -> str:
    if limit.time is None:
        return _number(labels, feature, limit.value)
    return time_texts(limit.time.from_days(np.array([limit.value])), labels.numbers)[0]


def _number(labels: PlainLabels, feature: Hashable, value: float) -> str:
    formatter = labels.feature_formatter(feature)
    return formatter(value) if formatter else labels.numbers.exact(value, feature)


@dataclass(frozen=True)
class ValueWording:
    """What the boxes say of their nodes' values."""

    labels: PlainLabels
    values: NodeValues

    @cached_property
    def _spreads(self) -> np.ndarray:
        return np.asarray(np.ptp(self.values.array, axis=0))

    def named_values(self, node: int, share_decimals: int = 0) -> list[tuple[str | None, str]]:
        """Each value of a node as text, after the name of its class or target if it needs one."""
        labels, values = self.labels, self.values
        if values.names_class:
            commonest = int(values.array[node].argmax())
            share = labels.numbers.percent(values.array[node, commonest], share_decimals)
            return [(labels.target(values.all_targets[commonest]), share)]
        texts = [self._value(node, values.all_targets.index(target)) for target in values.targets]
        if len(texts) == 1:
            return [(None, texts[0])]
        return list(zip(map(labels.target, values.targets), texts, strict=True))

    def _value(self, node: int, column: int) -> str:
        value = float(self.values.array[node, column])
        if self.values.kind is not ValueKind.INCREMENT:
            return self.labels.level(value, 10 * self._spreads[column], self.values.unit, self.values.targets)
        if node == 0 and abs(value) < 1e-6 * self._spreads[column]:  # a booster's root is 0 but for float32 rounding
            value = 0.0
        return self.amount(value, column)

    def amount(self, change: float, column: int) -> str:
        """A change in one target's value, with its sign."""
        is_noise = abs(change) <= 1e-15 * self._spreads[column]
        return self.labels.amounts([0.0 if is_noise else change], self.values.unit, self.values.targets)[0]

    def legend(self) -> str:
        """The sentence that says what the numbers are."""
        values = self.values
        if values.names_class:
            return self.labels.say(_CLASS_KINDS[values.kind])
        return self.labels.say(_VALUE_KINDS[values.kind], measure=self.labels.measure(values.targets, values.unit))


def origin_sentences(labels: PlainLabels, origin: Origin, fidelity: float | None) -> list[str]:
    """Which tree this is, unless it is the whole model."""
    if fidelity is not None:
        # R² can be negative, and only an exact match may read as 100%.
        return [labels.say("tree.legend_surrogate", fidelity=labels.numbers.percent(fidelity, 0))]
    if origin.n_trees == 1:
        return []
    key = "tree.legend_typical" if origin.is_typical else "tree.legend_number"
    return [labels.say(key, number=str(origin.number), total=origin.n_trees)]
