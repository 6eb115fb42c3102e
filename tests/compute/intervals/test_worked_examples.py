"""Small cases whose answers can be worked out by hand, and the textbook ones on the Boston table."""

import numpy as np
import pandas as pd

from treeviz import compute


def test_percentiles_of_the_boston_trees(boston, boston_forest):
    X, y = (each.iloc[364:367] for each in boston)
    frame = compute.intervals(boston_forest, X, y, level=0.95, method="trees").to_frame()
    lower, upper = np.percentile([tree.predict(X.to_numpy()) for tree in boston_forest], [2.5, 97.5], axis=0)
    predicted = boston_forest.predict(X)
    expected = {
        "true": y,
        "predicted": predicted,
        "error": y - predicted,
        "lower": lower,
        "upper": upper,
        "deviation": (upper - lower) / predicted,
        "covered": (lower <= y) & (y <= upper),
    }
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
