"""Importance from the fall in impurity, or the gain, that a model stores at its splits."""

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._kernels.ensemble import Tree
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._importances.request import Request, Scores


def has_impurity(predictor: Predictor) -> bool:
    if not isinstance(predictor, TreePredictor):
        return False
    return all(tree.gain is not None or tree.impurity is not None for tree in predictor.trees.trees)


def check_impurity(predictor: Predictor, data: Dataset | None) -> None:
    if has_impurity(predictor):
        return
    instead = "Pass X and y for permutation importance."
    if predictor.adapter.own_measure is None:
        predictor.require_trees("Impurity importance", instead)
    raise ValueError(f"this {predictor.model_name} stores no impurity or gain. {instead}")


def impurity_importance(request: Request) -> Scores:
    """Shares as in scikit-learn's `feature_importances_`, and the amounts before scaling."""
    model = request.predictor.require_trees("Impurity importance").trees
    names, places = request.credit
    shares, unscaled = np.zeros((2, len(names)))
    for position, tree in enumerate(model.trees):
        columns, gains = _gains(tree)
        gain = np.bincount(places[columns], gains, len(names))
        per_row = gain if tree.gain is not None else gain / tree.cover[0]
        if model.vote_weights is None:
            shares += per_row
            unscaled += gain
        else:
            shares += model.vote_weights[position] * _normalised(per_row)
            unscaled += per_row * model.vote_weights[position] / model.vote_weights.sum()
    return Scores(
        values=pd.Series(_normalised(shares), names), unscaled=pd.Series(unscaled, names, name="raw_impurity")
    )


def _gains(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Each split's column and its fall in total impurity."""
    splits = np.flatnonzero(tree.left >= 0)
    if tree.gain is not None:
        return tree.feature[splits], tree.gain[splits]
    total = tree.cover * tree.impurity
    return tree.feature[splits], total[splits] - total[tree.left[splits]] - total[tree.right[splits]]


def _normalised(values: np.ndarray) -> np.ndarray:
    return values / values.sum() if values.sum() > 0 else np.zeros(len(values))
