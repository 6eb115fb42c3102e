"""What the pictures say, as strings."""

import pytest
from drawing import said
from scenes import fitted, scenes

import treeviz as tv


def test_the_trees_spread_is_not_called_an_interval_and_training_rows_are_named():
    model, train, _, _ = fitted("ames")
    words = " ".join(said(tv.plot_intervals, model, *train))
    assert "Spread of the trees (middle 90%)" in words
    assert "2,197 training rows" in words
    assert "interval" not in words.lower()
    assert "Shuffled on training rows" in " ".join(said(tv.plot_importances, model, *train, n_repeats=1))


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "intervals", ["90% out-of-bag interval: holds the true value in", "of 733 rows", "True, outside"]),
        ("ames", "coverage", ["Nominal 90%", "All rows", "90% out-of-bag interval"]),
        ("credit", "coverage", ["Venn–Abers bounds", "Observed share of good"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []
