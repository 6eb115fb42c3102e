"""What the arguments mean, and that bad ones are refused with the cause and the fix."""

import numpy as np
import pandas as pd
import pytest
from calls import X, call


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"row": "first"}, "get_loc"),
        ({"row": [0, 1]}, "one integer position"),
        ({"method": "saabas"}, "'path', 'shap'"),
        ({"scale": "odds"}, "None, 'raw', 'response', 'ratio'"),
        ({"versus": 1}, "under a softmax"),
        ({"groups": ["a"]}, "groups must be a dict"),
        ({"groups": {"g": ["nothing"]}}, "in group 'g'"),
        ({"offset": 0}, "has no offsets"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call("contributions", **changes)


def test_a_row_is_a_position_and_keeps_its_label():
    labelled = X.set_axis([f"house {k}" for k in range(60)])
    last = call("contributions", X=labelled).to_frame().iloc[[-1]]
    for changes in ({"X": labelled, "row": -1}, {"X": labelled, "row": np.int64(59)}, {"X": labelled.iloc[-1]}):
        pd.testing.assert_frame_equal(call("contributions", **changes).to_frame(), last)
