"""A waterfall leads from the base to the model's own prediction, on each scale."""

import numpy as np
import pytest
from contribution_pictures import (
    IS_BAD,
    LOG_EXPOSURE,
    X,
    classifier,
    levels,
    one_line,
    plot,
    poisson,
    regressor,
    row_labels,
)
from legibility import texts
from matplotlib.figure import Figure
from scipy.special import expit, logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute

ROW = X.iloc[[7]]


def test_the_bars_point_from_the_average_to_the_prediction_and_need_no_legend():
    result = compute.contributions(regressor(), ROW)
    ax = plot(result)
    amounts = result.to_frame().iloc[0].sort_values(key=abs, ascending=False)
    assert [label.split(" = ")[0] for label in row_labels(ax)] == ["Average", *amounts.index, "Prediction"]
    np.testing.assert_allclose(np.diff(levels(ax)), amounts)
    assert levels(ax)[-1] == pytest.approx(regressor().predict(ROW)[0], rel=1e-5)
    assert ax.get_legend() is None
    for bar, end in zip(ax.patches, levels(ax)[1:], strict=True):
        corners = bar.get_patch_transform().transform(bar.get_path().vertices)
        if bar.get_width():
            (point,) = corners[np.isclose(corners[:, 0], end, rtol=1e-9)]
            assert point[1] == pytest.approx(bar.get_center()[1])


def test_a_mean_margin_is_a_baseline():
    ax = plot(classifier(), ROW)
    assert row_labels(ax)[0] == f"Baseline ({expit(levels(ax)[0]):.1%})".replace(".0%", "%")
    assert expit(levels(ax)[-1]) == pytest.approx(classifier().predict_proba(ROW)[0, 1], rel=1e-4)


def test_the_offset_has_a_row_and_factors_lie_on_a_log_axis():
    ax = plot(poisson(), X, row=7, offset=LOG_EXPOSURE, scale="ratio")
    assert row_labels(ax)[:2] == ["Baseline", "Offset"]
    assert ax.get_xscale() == "log"
    exposure = np.exp(LOG_EXPOSURE[7])
    assert levels(ax)[1] / levels(ax)[0] == pytest.approx(exposure)
    assert f"×{exposure:.2f}" in texts(ax.figure)
    assert levels(ax)[-1] == pytest.approx(poisson().predict(ROW, base_margin=LOG_EXPOSURE[[7]])[0], rel=1e-5)


def test_factors_under_a_logit_link_end_at_the_odds():
    ax = plot(classifier(), ROW, scale="ratio")
    probability = classifier().predict_proba(ROW)[0, 1]
    assert levels(ax)[-1] == pytest.approx(probability / (1 - probability), rel=1e-4)
    assert ax.get_xlabel().startswith("Odds of class 1")


def test_against_a_background_it_runs_in_probabilities_and_names_the_reference():
    good = X[IS_BAD == 0]
    ax = plot(classifier(), ROW, background=good, scale="response")
    expected = classifier().predict_proba(good)[:, 1].mean(), classifier().predict_proba(ROW)[0, 1]
    assert (levels(ax)[0], levels(ax)[-1]) == pytest.approx(expected, abs=1e-6)
    assert row_labels(ax)[0] == "Average of background"
    assert one_line(ax.get_xlabel()) == "Probability of class 1 in row 7, by SHAP values, against 140 background rows"
    typical = X[:1].set_axis(["typical"])
    assert one_line(plot(classifier(), ROW, background=typical).get_xlabel()).endswith("against row typical")


def test_a_softmax_says_why_it_keeps_its_margins():
    with pytest.warns(UserWarning, match="softmax"):
        ax = plot(classifier(3), ROW, background=X[:9], scale="response")
    assert "Shown as margins" in " ".join(texts(ax.figure))
    assert ax.get_xlabel().startswith(f"Margin of class {classifier(3).predict(ROW)[0]}")


@pytest.mark.parametrize("is_booster", [False, True])
def test_a_cutoff_is_marked(is_booster):
    numbers = X[["age", "debt"]]
    inner = classifier() if is_booster else DecisionTreeClassifier(max_depth=2)
    ax = plot(FixedThresholdClassifier(inner, threshold=0.9).fit(numbers, IS_BAD), numbers, row=7)
    (line,) = (line for line in ax.lines if line.get_linestyle() == "--")
    assert line.get_xdata()[0] == pytest.approx(logit(0.9) if is_booster else 0.9)
    assert ax.get_xlim()[0] < line.get_xdata()[0] < ax.get_xlim()[1]
    assert row_labels(ax)[-1] == ("Cut-off (90%)" if is_booster else "Cut-off")


def test_a_calibrated_models_margins_end_at_the_calibrated_probability():
    model = CalibratedClassifierCV(classifier(), ensemble=False, cv=2).fit(X, IS_BAD)
    ax = plot(model, ROW)
    assert row_labels(ax)[-1] == f"Prediction ({model.predict_proba(ROW)[0, 1]:.1%})".replace(".0%", "%")
    assert ax.get_xlabel().startswith("Margin of class 1")
    assert not any("%" in label.get_text() for label in ax.get_xticklabels())


def test_groups_order_and_formats_keep_the_sum():
    options = {"groups": {"money": ["debt", "noise"]}, "feature_formats": {"age": "{x:.0%} of life"}}
    ax = plot(regressor(), ROW, order=["money", "age"], **options)
    age = f"age = {ROW['age'].item():.0%} of life"
    assert row_labels(ax) == ["Average", "money", age, "1 other feature", "Prediction"]
    frame = compute.contributions(regressor(), ROW).to_frame().iloc[0]
    np.testing.assert_allclose(np.diff(levels(ax)), [frame["debt"] + frame["noise"], frame["age"], frame["job"]])


def test_waterfalls_that_share_y_each_run_downwards_by_their_own_labels():
    axes = Figure().subplots(1, 2, sharey=True)
    for row, ax in enumerate(axes):
        plot(regressor(), X, row=row, top=2, ax=ax)
    places = [round(bar.get_center()[1]) for bar in axes[1].patches]
    assert places == sorted(places)
    assert axes[1].lines[-1].get_ydata()[0] > places[-1]
    amounts = compute.contributions(regressor(), X, row=1).to_frame().iloc[0]
    for place, bar in zip(places, axes[1].patches, strict=True):
        name = row_labels(axes[0])[place].split(" = ")[0]
        assert bar.get_width() == pytest.approx(amounts.get(name, amounts.sort_values(key=abs)[:2].sum()))


def test_a_second_waterfall_in_one_axes_warns():
    ax = plot(regressor(), ROW)
    with pytest.warns(UserWarning, match="already shows a waterfall"):
        plot(regressor(), ROW, ax=ax)
