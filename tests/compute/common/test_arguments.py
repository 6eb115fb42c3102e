"""The arguments that all functions share are refused alike, with the cause and the fix."""

import numpy as np
import pytest
from calls import FOREST, NEEDS, X, call, y
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError

from treeviz import compute

every_function = pytest.mark.parametrize("function", NEEDS)


@every_function
@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"model": RandomForestRegressor()}, NotFittedError, "not fitted; call fit"),
        ({"model": X}, TypeError, "must be a fitted model"),
        ({"model": compute.importances(FOREST)}, TypeError, "result; pass the model"),
        ({"X": X[:0]}, ValueError, "no rows; pass"),
        ({"X": X.drop(columns="depth")}, ValueError, "'depth'"),
        ({"target": 3}, ValueError, "target=3 is not available; pass"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be a nonzero integer"),
        ({"progress": "no"}, ValueError, "progress='no' is not known; pass"),
        ({"max_memory": "4GB"}, ValueError, "max_memory must be a positive number of bytes"),
        ({"max_memory": 100}, ValueError, r"above max_memory=100; .*, or raise max_memory"),
    ],
)
def test_arguments_that_all_functions_share(function, changes, error, message):
    with pytest.raises(error, match=message):
        call(function, **changes)


@pytest.mark.parametrize("function", [name for name, needs in NEEDS.items() if "y" in needs])
def test_y_of_another_length(function):
    with pytest.raises(ValueError, match="60 rows but y has 59; they must have the same length"):
        call(function, y=y[1:])


@pytest.mark.parametrize("function", ["importances", "pdp", "contributions"])
@pytest.mark.parametrize("weights", [np.zeros(60), y, np.full(60, np.nan), np.ones((60, 2)), np.ones(59)])
def test_bad_weights(function, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        call(function, sample_weight=weights)
