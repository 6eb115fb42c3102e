"""What the arguments mean, and that bad ones are refused with the cause and the fix."""

import pytest
from calls import call


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tree": 5}, "from 0 to 4"),
        ({"X": None, "y": None, "row": 0}, "pass X"),
        ({"tree": "best"}, "one integer position or 'surrogate'"),
        ({"tree": 0.0}, "one integer position or 'surrogate'"),
        ({"tree": "surrogate", "X": None, "y": None}, "pass X"),
        ({"tree": "surrogate", "max_leaves": 1}, "at least 2"),
        ({"tree": "surrogate", "max_memory": 10}, "max_memory"),
        ({"max_leaves": 4}, "pass tree='surrogate'"),
        ({"offset": 0}, "offset"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call("tree_graph", **changes)
