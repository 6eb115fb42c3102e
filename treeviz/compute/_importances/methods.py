"""The table of importance methods."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._models.predictor import Predictor
from treeviz.compute._importances.impurity import check_impurity, impurity_importance
from treeviz.compute._importances.permutation import (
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
    "conditional": Method(
        check=check_permutation,
        compute=partial(permutation_importance, is_conditional=True),
        uses_rows=True,
        shuffles=True,
    ),
    "shap": Method(check=check_shap, compute=mean_absolute_shap, uses_rows=True),
    "prediction_change": Method(check=check_prediction_change, compute=prediction_change),
}


def read_methods(predictor: Predictor, data: Dataset | None, method: Any) -> list[str]:
    """The names in `method=`, each checked against the model and the rows."""
    names = list(method) if isinstance(method, list | tuple) and method else [method]
    for name in names:
        checks.one_of("method", name, list(METHODS))
        METHODS[name].check(predictor, data)
    return list(dict.fromkeys(names))
