"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import MODEL, X
from manners import assert_refused

import treeviz as tv

BAD_CALLS = [
    (lambda ax: tv.plot_report(MODEL, X, level=90, fig=ax and ax.figure), ValueError, r"level=0\.9"),
    (lambda ax: tv.plot_report(MODEL, X, features=["widht"], fig=ax and ax.figure), ValueError, "did you mean"),
    (lambda ax: tv.plot_report(MODEL, X, features=[(0, 0)], fig=ax and ax.figure), ValueError, "columns or pairs"),
    (lambda ax: tv.plot_report(MODEL, X, questions=["rule"], fig=ax and ax.figure), ValueError, "'rules'"),
    (lambda ax: tv.plot_report(MODEL, X, questions=[], fig=ax and ax.figure), ValueError, "questions is empty"),
    (lambda ax: tv.plot_report(MODEL, X, questions="rules", goal=1, fig=ax and ax.figure), ValueError, "add 'counter"),
    (lambda ax: tv.plot_report(MODEL, X, title=3, fig=ax and ax.figure), TypeError, "title must be a string"),
    (lambda ax: tv.plot_report(MODEL, X, scoring="r2", fig=ax and ax.figure), ValueError, "pass y"),
    (lambda ax: tv.plot_report(MODEL, X, method="lime", fig=ax and ax.figure), ValueError, "'path', 'shap'"),
    (lambda ax: tv.plot_report(MODEL, X, max_memory=10, fig=ax and ax.figure), ValueError, "raise max_memory"),
    (lambda ax: tv.plot_report(MODEL, X, offset=0, fig=ax and ax.figure), ValueError, "has no offsets"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
