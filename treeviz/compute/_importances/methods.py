"""The table of importance methods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from treeviz._data.dataset import Dataset
from treeviz._models.predictor import Predictor
from treeviz.compute._common import checks
from treeviz.compute._importances.impurity import check_impurity, has_impurity, impurity_importance
from treeviz.compute._importances.permutation import (
    can_permute,
    check_permutation,
    out_of_bag_importance,
    permutation_importance,
)
from treeviz.compute._importances.prediction_change import check_prediction_change, prediction_change
from treeviz.compute._importances.request import Request, Scores
from treeviz.compute._importances.shap import check_shap, mean_absolute_shap


@dataclass(frozen=True, kw_only=True)
class Method:
    check: Callable[[Predictor, Dataset | None], None]  # raises if the model or the rows do not allow it
    compute: Callable[[Request], Scores]
    uses_rows: bool = False
    shuffles: bool = False


METHODS = {
    "impurity": Method(check=check_impurity, compute=impurity_importance),
    "permutation": Method(check=check_permutation, compute=permutation_importance, uses_rows=True, shuffles=True),
    "oob": Method(check=check_permutation, compute=out_of_bag_importance, uses_rows=True, shuffles=True),
    "shap": Method(check=check_shap, compute=mean_absolute_shap, uses_rows=True),
    "prediction_change": Method(check=check_prediction_change, compute=prediction_change),
}


def choose_methods(predictor: Predictor, data: Dataset | None, method: Any) -> list[str]:
    """The names that `method=` stands for, each checked against the model and the rows."""
    if method is None:
        names = _default_methods(predictor, data)
    elif isinstance(method, list | tuple) and method:
        names = list(method)
    else:
        names = [method]
    for name in names:
        checks.one_of("method", name, list(METHODS))
        METHODS[name].check(predictor, data)
    return list(dict.fromkeys(names))


def _default_methods(predictor: Predictor, data: Dataset | None) -> list[str]:
    if predictor.prepared.wraps_classifier and can_permute(predictor, data):
        return ["permutation"]  # impurity describes only the classifier inside
    names = []
    if has_impurity(predictor):
        names.append("impurity")
    if can_permute(predictor, data):
        names.append("permutation")
    # With nothing else to offer, permutation's own check says what to pass.
    return names or [predictor.adapter.own_measure or "permutation"]
