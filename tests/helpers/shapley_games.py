"""Shapley values from their definition."""

from itertools import combinations
from math import comb

import numpy as np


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
