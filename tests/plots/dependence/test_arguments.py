"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import MODEL, X, draw
from manners import assert_refused

import treeviz as tv
from treeviz import compute

BAD_CALLS = [
    (lambda ax: tv.plot_pdp(MODEL, X, "widht", ax=ax), ValueError, "did you mean 'width'"),
    (lambda ax: draw("pdp", ax, kind="ice"), ValueError, "'individual'"),
    (lambda ax: draw("pdp", ax, kind="both", method="ale"), ValueError, "own curves"),
    (lambda ax: draw("pdp", ax, color="blurple"), ValueError, "not a colour"),
    (lambda ax: draw("pdp", ax, palette="nope"), ValueError, "palette='nope'"),
    (lambda ax: draw("pdp", ax, line_kws={"thickness": 2}), ValueError, "line_kws"),
    (lambda ax: draw("pdp", ax, value_format="dollars"), ValueError, "value_format"),
    (lambda ax: tv.plot_pdp(compute.pdp(MODEL, X, "width"), feature="depth", ax=ax), TypeError, "computing again"),
    (lambda ax: tv.plot_pdp(compute.intervals(MODEL, X), ax=ax), TypeError, "PartialDependence result"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
