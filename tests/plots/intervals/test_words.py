"""What the pictures say, as strings."""

import numpy as np
import pandas as pd
import pytest
from drawing import said
from languages import untranslated
from made_intervals import made_intervals
from matplotlib.figure import Figure
from scenes import fitted, scenes

import treeviz as tv


def quantiles(lower, upper):
    return {"quantiles": pd.DataFrame({"lower": [lower], "upper": [upper]})}


@pytest.mark.slow
def test_the_trees_spread_is_not_called_an_interval_and_training_rows_are_named():
    model, train, _, _ = fitted("ames")
    words = " ".join(said(tv.plot_intervals, model, *train, method="trees"))
    assert "Middle 90% of the trees" in words
    assert "2,197 rows" in words
    assert "Judged on training rows." in words
    assert "Expected" not in words


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "intervals", ["Expected to hold 9 in 10", "733 rows", "True value outside", "Sale_Price"]),
        ("ames", "coverage", ["Aim: 90%", "All rows", "Expected to hold 9 in 10", "Predicted Sale_Price"]),
        ("credit", "intervals", ["Likely share (90% sure)", "Observed share of good"]),
        ("credit", "intervals-sets", ["Shortlists expected to hold 9 in 10", "True class", "hold the true class"]),
        ("credit", "coverage", ["As predicted", "Predicted chance of good", "Observed share"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"method": "quantile"}, "Expected to hold 9 in 10"),
        ({"level": 0.95}, "Expected to hold 19 in 20"),
        ({"method": "quantile", "tables": quantiles(0.05, 0.95)}, "Model's own 5%–95% range"),
        ({"method": "quantile", "tables": quantiles(np.nan, np.nan), "level": None}, "Model's own range"),
        ({"notes": {"crossed": {"count": 3}}}, "Crossed quantiles were sorted in 3 rows."),
        ({"notes": {"self_calibrated": {}}}, "set on these rows, and are untested on new ones."),
        ({"notes": {"beyond": {"feature": "year"}}}, "a new range of year"),
        ({"notes": {"pooled": {"groups": list("abcdefg")}}}, "their own: a, b, c, d, e and 2 more."),
        ({"notes": {"calibration_rows": {}}}, "Judged on the calibration rows."),
    ],
)
def test_the_method_and_the_caveats_are_named(changes, expected):
    for kind in ("intervals", "coverage"):
        assert expected in " ".join(said(tv.plot_intervals, made_intervals(5, **changes), kind=kind))


def test_series_with_other_bounds_or_caveats_are_named():
    results = {"a": made_intervals(), "b": made_intervals(method="split", level=0.8, notes={"training_rows": {}})}
    words = " ".join(said(tv.plot_intervals, results, kind="coverage"))
    expected = ["True values inside their bounds", "b: Expected to hold 4 in 5.", "b: Judged on training rows."]
    assert [phrase for phrase in [*expected, "Aim: 80%", "Aim: 90%"] if phrase not in words] == []


def test_close_bins_keep_distinct_labels_and_take_the_value_format():
    close = made_intervals(10, columns={"predicted": 1000 + np.arange(10.0)})
    assert "1,001 to 1,003" in said(tv.plot_intervals, close, kind="coverage")
    assert r"≤ \$1001" in said(tv.plot_intervals, close, kind="coverage", value_format="${x:.0f}")


@pytest.mark.slow
@pytest.mark.parametrize("table", ["ames", "credit"])
def test_every_phrase_comes_from_the_catalogue(table):
    names = ["Sale_Price", "good", "bad", "North", "East", "South", "West"]
    for kind in ("intervals", "intervals-few", "intervals-sets", "coverage", "coverage-compared", "coverage-by"):
        assert untranslated(lambda kind=kind: scenes(table)[kind](ax=Figure().subplots()), names=names) == []


def test_coverage_is_not_offered_as_a_check_where_y_calibrated_the_bounds():
    result = made_intervals(notes={"self_calibrated": {}})
    words = said(tv.plot_intervals, result)
    assert "True value outside" in words
    assert not any("outside:" in text for text in words)
    assert "All rows" not in said(tv.plot_intervals, result, kind="coverage")
