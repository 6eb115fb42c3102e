"""What the arguments mean, and that bad ones are refused with the cause and the fix."""

import numpy as np
import pytest
from calls import call
from zoo import KINDS

from treeviz import compute


@pytest.mark.parametrize(
    ("function", "changes", "message"),
    [
        ("pdp", {"feature": "dpeth"}, "'dpeth'.*'depth'"),
        ("pdp", {"feature": None}, "feature is missing"),
        ("pdp", {"feature": ("a", "a")}, "two different ones"),
        ("pdp", {"feature": ["a", "b", "depth"]}, "call once for each"),
        ("pdp", {"grid": 20}, "use grid_resolution="),
        ("pdp", {"grid": np.array(20)}, "use grid_resolution="),
        ("pdp", {"grid": []}, "at least one value"),
        ("pdp", {"grid": [1, [2, 3]]}, "flat list"),
        ("pdp", {"grid": ["low"]}, "finite numbers"),
        ("pdp", {"grid": [np.inf]}, "finite numbers"),
        ("pdp", {"grid": [1], "grid_resolution": 5}, "pass one of them"),
        ("pdp", {"grid": [1, 2, 3], "feature": ("a", "b")}, "pair of lists"),
        ("pdp", {"grid_resolution": 1}, "at least 2"),
        ("pdp", {"n_curves": -1}, "at least 0"),
        ("pdp", {"scale": "logit"}, "'response', 'raw'"),
        ("pdp", {"method": "ale", "feature": ("a", "b")}, "one numeric feature"),
        ("pdp", {"method": "ale", "grid": [0, 5, 9]}, "no rows have 'b' between 5 and 9"),
        ("pdp", {"random_state": "seed"}, "random_state must be"),
        ("pdp", {"method": "ice"}, "'marginal', 'interaction'"),
        ("pdp", {"centered": 40}, "pass reference=40"),
        ("pdp", {"centered": "w"}, "pass reference='w'"),
        ("pdp", {"centered": True, "scale": "ratio"}, "reference="),
        ("pdp", {"reference": "low"}, "reference must hold finite numbers"),
        ("pdp", {"reference": [1, 2]}, "one value of"),
        ("pdp", {"reference": 1, "feature": ("a", "b")}, "pair of values"),
        ("pdp", {"reference": 99, "method": "ale"}, "known from 0 to 5"),
        ("pdp", {"reference": np.nan, "method": "marginal"}, "no rows have .* at the reference"),
        ("pdp", {"method": "marginal", "feature": ("a", "b")}, "needs one feature"),
        ("pdp", {"method": "interaction"}, "needs two features"),
        ("pdp", {"method": "interaction", "feature": ("a", "b"), "centered": True}, "centred on the rows"),
        ("pdp", {"offset": 0}, "offset"),
        ("what_if", {"offset": 0}, "offset"),
        ("pdp", {"feature": ("a", "b"), "grid": [range(10**5)] * 2}, "above max_memory.*shorter grid="),
        ("what_if", {"feature": "dpeth"}, "'dpeth'.*'depth'"),
        ("what_if", {"values": 3}, "must be a list of values"),
        ("what_if", {"row": 60}, "from 0 to 59"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(function, changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(function, **changes)


def test_an_unknown_category_in_the_grid():
    model, rows, _ = KINDS["one-hot"].fit(0)
    with pytest.raises(ValueError, match="holds 'q', but the categories of 'c' are"):
        compute.pdp(model, rows, "c", grid=["q"])
