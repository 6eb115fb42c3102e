"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import draw
from manners import assert_refused
from sklearn.ensemble import RandomForestRegressor

BAD_CALLS = [
    (lambda ax: draw("tree", ax, RandomForestRegressor()), ValueError, "not fitted; call fit"),
    (lambda ax: draw("tree", ax, y=None, splits="data"), ValueError, "pass X and y"),
    (lambda ax: draw("tree", ax, orientation="sideways"), ValueError, "'horizontal'"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
