"""What the arguments mean, and that bad ones are refused with the cause and the fix."""

import numpy as np
import pandas as pd
import pytest
from calls import call
from sklearn import metrics


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "mdi"}, "pass one of 'impurity'"),
        ({"method": "permutation", "y": None}, "true values; pass y"),
        ({"method": "shap", "X": None, "y": None}, "pass X"),
        ({"n_repeats": 0}, "at least 1"),
        ({"n_repeats": 10**10}, "lower n_repeats"),
        ({"scoring": "mse"}, "get_scorer_names"),
        ({"scoring": metrics.r2_score}, "wrap it in sklearn.metrics.make_scorer"),
        ({"scoring": "r2", "method": "impurity"}, "permutation importance only"),
        ({"scoring": "roc_auc"}, "(?s)cannot judge this RandomForestRegressor.*Pass a scorer"),
        ({"scoring": "accuracy"}, "(?s)cannot judge this RandomForestRegressor.*Pass a scorer"),
        ({"scoring": lambda *_: 0, "method": "oob"}, "pass a scorer's name"),
        ({"scoring": lambda *_: {"r2": 0}}, "one number"),
        ({"scoring": lambda *_: np.nan}, "one number"),
        ({"groups": ["a", "b"]}, "must be a dict"),
        ({"groups": "all"}, "or 'auto'"),
        ({"groups": "auto", "X": None, "y": None}, "pass X"),
        ({"method": "conditional", "y": None}, "true values; pass y"),
        ({"n_rows": 0}, "at least 1"),
        ({"groups": {"g": []}}, "is empty"),
        ({"groups": {"g": ["dpeth"]}}, "'dpeth'.*'depth'"),
        ({"groups": {"g": ["a"], "h": ["a"]}}, "keep it in one"),
        ({"groups": {"a": ["b"]}}, "another name"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call("importances", **changes)


@pytest.mark.parametrize("seed", [lambda: 3, lambda: np.random.RandomState(3), lambda: np.random.default_rng(3)])
def test_a_seed_fixes_the_result(seed):
    first, again, other = (call("importances", random_state=each).to_frame() for each in (seed(), seed(), 4))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)
