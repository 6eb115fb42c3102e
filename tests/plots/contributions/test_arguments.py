"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import X, draw
from manners import assert_refused

BAD_CALLS = [
    (lambda ax: draw("contributions", ax, X=X[:0]), ValueError, "no rows"),
    (lambda ax: draw("contributions", ax, kind="waterfall"), ValueError, "pass row="),
    (lambda ax: draw("contributions", ax, kind="dependence"), ValueError, "feature="),
    (lambda ax: draw("contributions", ax, feature="width", trend="spline"), ValueError, "'loess'"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
