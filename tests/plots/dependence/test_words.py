"""What the pictures say, as strings."""

import pytest
from drawing import said
from scenes import fitted, scenes

import treeviz as tv


def test_labels_and_formats_are_the_users():
    model, _, (X, y), _ = fitted("ames")
    options = {"feature_labels": {"Gr_Liv_Area": "Living area"}, "target_label": "price", "value_format": "${x:,.0f}"}
    assert {"Living area", "Predicted price", "$200,000"} <= set(said(tv.plot_pdp, model, X, "Gr_Liv_Area", **options))
    model, _, (X, y), _ = fitted("credit")
    assert "Probability of repaid" in said(tv.plot_pdp, model, X, "Age", y=y, class_labels={"good": "repaid"})


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        (
            "ames",
            "pdp-observed",
            ["Predicted Sale_Price", "LOESS", "Observed trend", "Mean if all rows had this value"],
        ),
        ("ames", "pdp-ale", ["Local effect (ALE) on predicted value"]),
        ("credit", "pdp", ["Probability of good", "missing"]),
        ("200-categories", "pdp-categories", ["rarer categories not shown"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []
