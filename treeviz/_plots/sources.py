"""Reads a plot's first argument: a model, a result, or a dict or list of them."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._data.groups import MAX_GROUPS, group_rows
from treeviz._models.predictor import Predictor
from treeviz._plots.comparison import Comparison, Entry, by_groups
from treeviz._plots.options import a_result, needs_computing
from treeviz._text.labels import Labels
from treeviz.compute._common.loading import load, load_optional_rows
from treeviz.compute._common.result import Result

T = TypeVar("T")


@dataclass(frozen=True)
class Sources:
    """What a plot was given: results, and models that are loaded with all the rows, as (predictor, dataset)."""

    members: Comparison[Any]

    @property
    def given(self) -> list[Any]:
        return [member for member in self.members.results if isinstance(member, Result)]

    @property
    def loaded(self) -> list[tuple[Predictor, Any]]:
        return [member for member in self.members.results if not isinstance(member, Result)]

    @property
    def hue(self) -> pd.Series | None:
        return next((dataset.hue for _, dataset in self.loaded if dataset is not None), None)

    def compute(
        self,
        analyse: Callable[[Predictor, Any], T | None],
        least_rows: int = 1,
        split: Callable[[T, np.ndarray], T | None] | None = None,
        grouped: bool = True,
    ) -> Comparison[T]:
        """Analyses each model, or each group of `hue`. With `split`, the groups are parts of one result."""
        hue = self.hue
        if hue is None or not grouped:
            return self.members.map(lambda member: member if isinstance(member, Result) else analyse(*member))  # type: ignore[arg-type,return-value]
        predictor, dataset = self.loaded[0]
        if split is None:
            return by_groups(hue, lambda rows: analyse(predictor, dataset.take(rows)), least_rows, dataset.weights)
        group_rows(hue)  # refuses too many groups before the work starts
        whole: Any = analyse(predictor, dataset)
        return by_groups(hue, lambda rows: split(whole, rows), least_rows, dataset.weights)


def read_sources(
    model: Any,
    X: Any,
    *,
    result_type: type[Result],
    data: Any = None,
    y: Any = None,
    hue: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    n_jobs: int | None = None,
    needs_rows: bool = True,
    takes_folds: bool = True,
    loader: Callable[..., tuple[Any, Dataset | None]] | None = None,
) -> Sources:
    """Reads a model, a result, or a dict or list of them, and loads each model once, with `load` or `loader`."""
    if X is not None and data is not None:
        raise TypeError("X and data are two names for the same table; pass only one of them")
    members = _read_members(model, takes_folds)
    if hue is not None and isinstance(model, Mapping | list):
        raise ValueError(
            "hue= cannot be combined with a dict or list of models, as both make series; "
            "pass one model, or give each group a panel of a seaborn FacetGrid"
        )
    for member in members.results:
        if isinstance(member, Result) and not isinstance(member, result_type):
            raise TypeError(f"this plot takes a model or {a_result(result_type)}, got {a_result(type(member))}")

    per_row = {"y": y, "hue": hue, "sample_weight": sample_weight, "offset": offset}
    if all(isinstance(member, Result) for member in members.results):
        for argument, value in {"X": X, "data": data, **per_row, "feature_names": feature_names}.items():
            if value is not None:
                raise needs_computing(argument, members.first)

    if loader is None:
        loader = load if needs_rows else load_optional_rows
    table = data if X is None else X
    loaded: dict[int, tuple[Predictor, Dataset | None]] = {}

    def load_once(member: Any) -> Any:
        if isinstance(member, Result):
            return member
        if id(member) not in loaded:
            loaded[id(member)] = loader(member, table, feature_names=feature_names, n_jobs=n_jobs, **per_row)
        return loaded[id(member)]

    return Sources(members.map(load_once))


def _read_members(given: Any, takes_folds: bool) -> Comparison[Any]:
    if not isinstance(given, Mapping):
        return Comparison([Entry(None, _read_folds(given, takes_folds))])
    if not given:
        raise ValueError("the dict of models is empty; pass {label: model or result, ...}")
    if len(given) > MAX_GROUPS:
        raise ValueError(
            f"the dict has {len(given)} series, and more than {MAX_GROUPS} cannot be told apart; "
            "pass fewer, or a list for their mean and range"
        )
    for key in given:
        Labels().user_text(key)  # refuses bad mathtext
    return Comparison([Entry(key, _read_folds(value, takes_folds)) for key, value in given.items()], is_dict=True)


def _read_folds(given: Any, takes_folds: bool) -> list[Any]:
    members = given if isinstance(given, list) else [given]
    if not members:
        raise ValueError("the list of models or results is empty; pass one for each fold or seed")
    if isinstance(given, list) and not takes_folds:
        raise TypeError(
            "a list stands for folds, but this plot's results are per row and have no mean; "
            "pass a dict {label: model or result, ...}"
        )
    if any(isinstance(member, Mapping | list) for member in members):
        raise TypeError("models can be nested only as a dict of lists; pass {label: [result, result, ...], ...}")
    return members
