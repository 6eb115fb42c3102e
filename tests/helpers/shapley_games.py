"""Shapley values from their definition."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd


def shapley_values(game, n_features):
    """`game` maps a frozenset of features to an array. The features are the last axis of the result."""
    subsets = [frozenset(each) for size in range(n_features + 1) for each in combinations(range(n_features), size)]
    worth = {subset: game(subset) for subset in subsets}
    values = [
        sum(
            (worth[subset | {feature}] - worth[subset]) / (n_features * comb(n_features - 1, len(subset)))
            for subset in subsets
            if feature not in subset
        )
        for feature in range(n_features)
    ]
    return np.stack(values, axis=-1)


def values_by_pair(predict, rows, background):
    """(targets, rows, background rows, features), from hybrids of the user's own columns."""
    both = pd.concat([rows, background], ignore_index=True)
    own, other = np.indices((len(rows), len(background))).reshape(2, -1)

    def game(known):
        sources = [own if position in known else len(rows) + other for position in range(both.shape[1])]
        columns = {
            name: both[name].iloc[source].reset_index(drop=True) for name, source in zip(both, sources, strict=True)
        }
        return predict(pd.DataFrame(columns)).T.reshape(-1, len(rows), len(background))

    return shapley_values(game, both.shape[1])
