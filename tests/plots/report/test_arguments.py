"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import MODEL, X
from manners import assert_refused

import treeviz as tv

BAD_CALLS = [
    (lambda ax: tv.plot_report(MODEL, X, level=90, fig=ax and ax.figure), ValueError, r"level=0\.9"),
    (lambda ax: tv.plot_report(MODEL, X, features=["widht"], fig=ax and ax.figure), ValueError, "did you mean"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
