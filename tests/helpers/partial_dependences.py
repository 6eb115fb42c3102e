"""Main effects and pure interactions from their definitions, with a model's own margins."""

from itertools import combinations

import numpy as np
import pandas as pd

SQUARE = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})


def centered(values, weights=None):
    return values - np.average(values, axis=0, weights=weights)


def mean_square(values, weights=None):
    return np.average(values**2, axis=0, weights=weights)


def terms_by_definition(margins_of, X, weights=None):
    """Each main effect and pure pair as (rows, targets), by its tuple of names. `margins_of` takes a table."""
    own, donor = np.tile(np.arange(len(X)), len(X)), np.arange(len(X)).repeat(len(X))
    keys = [(name,) for name in X] + list(combinations(X, 2))
    tables = [
        pd.DataFrame({name: X[name].iloc[donor if name in key else own].reset_index(drop=True) for name in X})
        for key in keys
    ]
    margins = np.reshape(margins_of(pd.concat(tables, ignore_index=True)), (len(keys), len(X), len(X), -1))
    terms = {}
    for key, averages in zip(keys, np.average(margins, axis=2, weights=weights), strict=True):
        terms[key] = centered(averages, weights)
        if len(key) == 2:
            terms[key] -= terms[key[:1]] + terms[key[1:]]
    return terms
