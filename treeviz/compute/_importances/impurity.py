"""Importance from the fall in impurity, or the gain, that a model stores at its splits."""

import numpy as np

from treeviz._kernels.ensemble import Tree
from treeviz._models.readers.base import TreeSum


def _gains(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Each split's column and its fall in total impurity."""
    splits = np.flatnonzero(tree.left >= 0)
    if tree.gain is not None:
        return tree.feature[splits], tree.gain[splits]
    total = tree.cover * tree.impurity
    return tree.feature[splits], total[splits] - total[tree.left[splits]] - total[tree.right[splits]]


def impurity_importance(model: TreeSum, players: np.ndarray, n_players: int) -> tuple[np.ndarray, np.ndarray]:
    """Shares as in scikit-learn's `feature_importances_`, and the raw amounts."""
    shares, raw = np.zeros((2, n_players))
    for position, tree in enumerate(model.trees):
        columns, gains = _gains(tree)
        gain = np.bincount(players[columns], gains, n_players)
        per_row = gain if tree.gain is not None else gain / tree.cover[0]
        if model.vote_weights is None:
            shares, raw = shares + per_row, raw + gain
        else:
            shares += model.vote_weights[position] * _normalised(per_row)
            raw += per_row * model.vote_weights[position] / model.vote_weights.sum()
    return _normalised(shares), raw


def _normalised(values: np.ndarray) -> np.ndarray:
    return values / values.sum() if values.sum() > 0 else np.zeros(len(values))
