"""Bad arguments are refused with the cause and the fix."""

import numpy as np
import pytest
from drawing import MODEL, X, Y, draw
from manners import assert_refused
from sklearn.ensemble import RandomForestClassifier

from treeviz import compute, plot_intervals

RESULT = compute.intervals(MODEL, X, Y)
OF_CLASSES = compute.intervals(RandomForestClassifier(2, random_state=0).fit(X, Y.round()), X, Y.round())
BY_GROUP = compute.intervals(MODEL, X, Y, by="width")
COVERAGE = {"kind": "coverage"}

BAD_CALLS = [
    (lambda ax: draw("intervals", ax, level=90), ValueError, r"level=0\.9"),
    (lambda ax: draw("intervals", ax, y=None, **COVERAGE), ValueError, "pass y"),
    (lambda ax: draw("intervals", ax, kind="band"), ValueError, "'intervals', 'coverage'"),
    (lambda ax: draw("intervals", ax, data=X), TypeError, "only one of them"),
    (lambda ax: draw("intervals", ax, hue="width"), ValueError, "holds one series.*kind='coverage'"),
    (lambda ax: draw("intervals", ax, {"a": MODEL, "b": MODEL}), ValueError, "holds one series.*kind='coverage'"),
    (lambda ax: draw("intervals", ax, hue=[1, 2], **COVERAGE), ValueError, "hue has 2"),
    (lambda ax: draw("intervals", ax, (MODEL, MODEL), **COVERAGE), ValueError, "three quantile models"),
    (lambda ax: plot_intervals([RESULT, RESULT], ax=ax), ValueError, "holds one series"),
    (lambda ax: plot_intervals(RESULT, level=0.5, ax=ax), TypeError, "level= would need"),
    (lambda ax: plot_intervals(RESULT, method="split", ax=ax), TypeError, "method= would need"),
    (lambda ax: plot_intervals(RESULT, train=(X, Y), ax=ax), TypeError, "train= would need"),
    (lambda ax: plot_intervals(RESULT, hue="width", **COVERAGE, ax=ax), TypeError, "one value per row"),
    (lambda ax: plot_intervals(RESULT, hue=np.ones(3), **COVERAGE, ax=ax), ValueError, "hue has 3"),
    (lambda ax: plot_intervals(RESULT, by="width", ax=ax), TypeError, "by= would need"),
    (lambda ax: draw("intervals", ax, y=None), ValueError, "must be calibrated.*method='trees'"),
    (lambda ax: draw("intervals", ax, scatter_kws={"s": 9}, **COVERAGE), ValueError, "scatter_kws= has no effect"),
    (lambda ax: draw("intervals", ax, y=None, scatter_kws={"s": 9}), ValueError, "scatter_kws= has no effect"),
    (lambda ax: draw("intervals", ax, method="sets", line_kws={"lw": 2}), ValueError, "line_kws= has no effect"),
    (lambda ax: draw("intervals", ax, feature_labels={"Width": "W"}), ValueError, "did you mean 'width'"),
    (lambda ax: plot_intervals(BY_GROUP, feature_labels={"Width": "W"}, ax=ax), ValueError, "did you mean 'width'"),
    (lambda ax: plot_intervals(OF_CLASSES, ax=ax), ValueError, "pass target="),
    (lambda ax: plot_intervals(OF_CLASSES, target=1, palette={2: "red"}, ax=ax), ValueError, "palette"),
    (lambda ax: plot_intervals({"a": RESULT}, palette={"b": "red"}, **COVERAGE, ax=ax), ValueError, "palette"),
    (
        lambda ax: plot_intervals({"a": RESULT, "b": OF_CLASSES.select(target=1)}, **COVERAGE, ax=ax),
        ValueError,
        "'a' has a number, but 'b' has the probability",
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)


def test_arguments_that_agree_with_a_result_pass():
    assert plot_intervals(RESULT, level=0.9, method="oob", random_state=0, target=0).has_data()
