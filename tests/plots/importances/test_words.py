"""What the pictures say, as strings."""

import pytest
from drawing import said
from scenes import scenes


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "importances-both", ["Impurity (MDI)", "Permutation (MDA)", "Share of total importance"]),
        ("500-features", "importances", ["486 other features"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []
