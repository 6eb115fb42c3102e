"""What the arguments mean, and that bad ones are refused with the cause and the fix."""

import numpy as np
import pytest
from calls import CLASSIFIER, X, call, y


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"level": 90}, "for 90% pass level=0.9"),
        ({"level": 1}, "between 0 and 1"),
        ({"level": np.nan}, "between 0 and 1"),
        ({"method": "conformal"}, "pass one of 'trees', 'oob'"),
        ({"method": "oob", "y": None}, r"needs train=\(X, y\)"),
        ({"method": "split", "y": None, "train": (X, y)}, r"needs calibration=\(X, y\)"),
        ({"method": "venn-abers", "train": (X, y)}, "is for classifiers"),
        ({"model": CLASSIFIER, "y": None, "method": "oob"}, "is a classifier; leave method= out"),
        ({"method": "sets"}, "is for classifiers"),
        ({"model": CLASSIFIER, "y": y > 0, "method": "sets", "target": True}, "target= has no effect on class sets"),
        ({"model": CLASSIFIER, "y": y > 0, "method": "venn-abers", "level": 0.9}, "have no level"),
        ({"method": "trees", "by": "b"}, "by= calibrates each group.*leave out method="),
        ({"by": "dept"}, "by='dept' is not a column of X"),
        ({"X": X[:9], "y": y[:9]}, "needs at least 10 rows of X and y"),
        ({"train": X}, "train= must be a pair"),
        ({"y": None, "train": (X, y), "level": 0.999}, "needs at least 999 training rows"),
        ({"calibration": (X, y[1:])}, "y of calibration= has 59"),
        ({"X": None, "y": None}, "X is missing"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call("intervals", **changes)
