"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import Y, draw
from manners import assert_refused

BAD_CALLS = [
    (lambda ax: draw("importances", ax, y=Y[:5]), ValueError, "60 rows but y has 5"),
    (lambda ax: draw("importances", ax, top=0), ValueError, "top must be"),
    (lambda ax: draw("importances", ax, normalize=False), ValueError, "method='impurity'"),
    (lambda ax: draw("importances", ax, feature_labels=["a"]), TypeError, "dict"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
