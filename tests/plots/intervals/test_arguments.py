"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import MODEL, X, draw
from manners import assert_refused

import treeviz as tv
from treeviz import compute

BAD_CALLS = [
    (lambda ax: draw("intervals", ax, level=90), ValueError, r"level=0\.9"),
    (lambda ax: draw("intervals", ax, y=None, kind="coverage"), ValueError, "pass y"),
    (lambda ax: tv.plot_intervals(compute.intervals(MODEL, X), level=0.5, ax=ax), TypeError, "level= would need"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
