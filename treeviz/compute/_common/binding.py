"""Stands in until each analysis calls `load`. Do not use."""

from typing import Any

from treeviz._models.bound import Bound
from treeviz.compute._common import checks
from treeviz.compute._common.loading import load, load_labelled, load_optional_rows, true_values


def bind(model: Any, X: Any, y: Any, feature_names: Any, n_jobs: int | None, *, needs_rows: bool = True) -> Bound:
    loader: Any = load if needs_rows else load_optional_rows
    predictor, data = loader(model, X, y=y, feature_names=feature_names, n_jobs=n_jobs)

    def other_rows(pair: Any, argument: str) -> Any:
        other = load_labelled(predictor, pair, argument)
        return other.table, true_values(predictor, other, f"y of {argument}")

    return Bound(predictor, data, other_rows)


def chosen_rows(bound: Bound, row: int | None) -> Any:
    table = bound.table if row is None else bound.table.take([checks.position("row", row, len(bound.table), "rows")])
    return table, table.index
