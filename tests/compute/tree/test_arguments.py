"""What the arguments mean, and that bad ones are refused with the cause and the fix."""

import pytest
from calls import call


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tree": 5}, "from 0 to 4"),
        ({"X": None, "y": None, "row": 0}, "pass X"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call("tree_graph", **changes)
