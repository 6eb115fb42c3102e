"""The values that each feature may take instead of the row's own, and how far away each of them is."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.categories import is_missing
from treeviz._data.dataset import Dataset
from treeviz._data.times import axis_numbers, has_labels, in_days, time_of
from treeviz._models.predictor import TreePredictor, feature_values
from treeviz.compute._common.study import Study

_CATEGORY_DISTANCE = 0.5  # also that to or from a missing value


@dataclass(frozen=True, eq=False)
class Candidates:
    """One feature's other values, in rising order and with the missing one last.

    Each is known by a row of X that has it, so that it reaches the model just as X holds it.
    """

    feature: int
    donors: np.ndarray
    distances: np.ndarray
    n_present: int  # how many are not missing
    is_category: bool


def changed_rows(data: Dataset, row: int, donors: Mapping[int, np.ndarray]) -> Dataset:
    """Copies of the row, in which each of some features has the values of its `donors`."""
    n_copies = len(next(iter(donors.values())))
    columns = {feature: data.table.column(feature).iloc[rows] for feature, rows in donors.items()}
    return data.take(np.full(n_copies, row)).with_columns(columns)


def read_candidates(study: Study, row: int, features: Any) -> list[Candidates]:
    """Those of each feature that may change, even if it has none."""
    names, predictor = study.feature_names, study.predictor
    rules: dict[int, Any] = dict.fromkeys(range(len(names)))
    if features is not None:
        given = features.items() if isinstance(features, Mapping) else [(f, None) for f in checks.one_or_many(features)]
        rules = {checks.find_feature(names, name): rule for name, rule in given}
        if not rules:
            raise ValueError("features is empty; name what may change, or pass None for all")
    elif isinstance(predictor, TreePredictor) and study.data.table.is_sparse:  # its columns are many, and slow to read
        lineage = predictor.features.lineage
        rules = dict.fromkeys(sorted(frozenset().union(*(lineage[k].sources for k in predictor.ensemble.columns))))

    found = [_candidates_of(study, row, feature, rules[feature]) for feature in sorted(rules)]
    if not any(len(each.donors) for each in found):
        which = "any feature" if features is None else checks.listing(names[feature] for feature in rules)
        allowed = "" if all(rule is None for rule in rules.values()) else " that features= allows"
        raise ValueError(
            f"X has no other value of {which}{allowed}, and new values are taken from X; "
            "pass a table with more rows, such as the training rows, and choose the one to change with row="
        )
    return found


def _candidates_of(study: Study, row: int, feature: int, rule: Any) -> Candidates:
    values = feature_values(study.predictor, study.data.table, feature)
    is_category, weights = has_labels(values), study.data.row_weights
    numbers = values.cat.codes.where(values.notna()).to_numpy(float) if is_category else axis_numbers(values)
    levels, donors, level_of = np.unique(numbers, return_index=True, return_inverse=True)
    level_weights, own = np.bincount(level_of, weights), level_of[row]

    at_or_below = np.cumsum(level_weights)
    distances = np.abs(at_or_below - at_or_below[own]) / weights.sum()
    distances[is_category | np.isnan(levels) | np.isnan(levels[own])] = _CATEGORY_DISTANCE

    is_offered = (level_weights > 0) & (np.arange(len(levels)) != own)
    if rule is not None:
        is_offered &= _allowed(study.feature_names[feature], values.iloc[donors], levels, levels[own], rule)
    n_present = int((is_offered & ~np.isnan(levels)).sum())
    return Candidates(feature, donors[is_offered], distances[is_offered], n_present, is_category)


def _allowed(name: Hashable, values: pd.Series, levels: np.ndarray, own: float, rule: Any) -> np.ndarray:
    """Which of a feature's distinct `values` its rule allows. `levels` are the same values as numbers."""
    argument = f"features[{name!r}]"
    is_direction = isinstance(rule, str) and rule in ("up", "down")
    is_range = isinstance(rule, tuple) and len(rule) == 2
    if not is_direction and (isinstance(rule, str) or not np.iterable(rule)):
        raise ValueError(f"{argument}={rule!r} is not known; pass 'up', 'down', (low, high) or a list of values")
    if (is_direction or is_range) and has_labels(values) and not _has_order(values):
        raise ValueError(
            f"{argument}={rule!r} needs an order, but its categories have none; "
            f"pass a list of those that it may take, from {checks.listing(values)}"
        )

    if is_direction:
        return np.asarray(levels > own if rule == "up" else levels < own)
    if is_range:
        low = -np.inf if rule[0] is None else _level_of(rule[0], values, argument)
        high = np.inf if rule[1] is None else _level_of(rule[1], values, argument)
        if not low <= high:
            raise ValueError(f"{argument}={rule!r} is no range; pass (low, high), with None for an open end")
        return np.asarray((levels >= low) & (levels <= high))

    is_listed = np.zeros(len(levels), bool)
    for value in rule:
        matches = np.isnan(levels) if is_missing(value) else levels == _level_of(value, values, argument)
        if not matches.any():
            raise ValueError(
                f"{argument} lists {value!r}, which no row of X has, and new values are taken from X; "
                "list values that occur, or pass a range as (low, high)"
            )
        is_listed |= matches
    return is_listed


def _has_order(values: pd.Series) -> bool:
    return bool(values.cat.ordered) or not any(isinstance(label, str) for label in values.cat.categories)


def _level_of(value: Any, values: pd.Series, argument: str) -> float:
    """A value that the user wrote, on the scale of the feature's levels."""
    time = time_of(values)
    try:
        if has_labels(values):
            return float(list(values.cat.categories).index(value))
        if time is None:
            return float(values.dtype.type(value) if values.dtype.kind == "f" else value)  # as float32 rounds it
        if isinstance(value, str):
            value = pd.Timestamp(value) if time is time.DATE else pd.Timedelta(value)
        if time_of(pd.Index([value])) is not time:
            raise TypeError
        return float(in_days(pd.Index([value]), time)[0])
    except (TypeError, ValueError):
        raise ValueError(
            f"{argument} has {value!r}, but the feature's values in X are {checks.listing(values)}; pass such values"
        ) from None
