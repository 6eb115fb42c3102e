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
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute
from treeviz._plots.layout.history import history_of
from treeviz.compute._contributions.one_row import one_class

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


def column(ax):
    """What is written beside the rows, from the top down."""
    return [text.get_text() for text in history_of(ax).column]


def percent(probability):
    return f"{probability:.1%}".replace(".0%", "%")


def test_log_odds_read_as_probabilities_and_odds_factors_unless_raw():
    ax, probability = plot(classifier(), ROW), classifier().predict_proba(ROW)[0, 1]
    assert row_labels(ax)[0] == "Starting point"
    assert expit(levels(ax)[-1]) == pytest.approx(probability, rel=1e-4)
    start, *factors, end = column(ax)
    assert (start, end) == (percent(expit(levels(ax)[0])), percent(probability))
    assert [float(text.removeprefix("×")) for text in factors] == pytest.approx(np.exp(np.diff(levels(ax))), abs=0.006)

    asked = compute.contributions(classifier(), ROW, scale="raw")
    plain = compute.contributions(classifier(), ROW)
    for raw in (plot(classifier(), ROW, scale="raw"), plot(asked), plot(plain, scale="raw")):
        assert row_labels(raw)[0] == f"Starting point ({start})"
        assert float(column(raw)[-1].replace("−", "-")) == pytest.approx(logit(probability), abs=0.01)


def test_the_offset_has_a_row_and_factors_lie_on_a_log_axis():
    ax = plot(poisson(), X, row=7, offset=LOG_EXPOSURE, scale="ratio")
    assert row_labels(ax)[:2] == ["Starting point", "Offset"]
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
    assert row_labels(ax)[0] == "Reference average"
    assert one_line(ax.get_xlabel()) == "Probability of class 1 in row 7, compared with 140 reference rows"
    typical = X[:1].set_axis(["typical"])
    assert one_line(plot(classifier(), ROW, background=typical).get_xlabel()).endswith("compared with row typical")


def test_a_softmax_sets_the_predicted_class_against_the_runner_up():
    model = classifier(3)
    probabilities = model.predict_proba(ROW)[0]
    last, second, first = np.argsort(probabilities)
    for options, (own, rival) in [
        ({}, (first, second)),
        ({"target": last}, (last, first)),
        ({"versus": last}, (first, last)),
    ]:
        for ax in (plot(model, X, row=7, **options), plot(compute.contributions(model, X), row=7, **options)):
            assert one_line(ax.get_xlabel()).startswith(
                f"Probability of class {own} rather than class {rival} in row 7"
            )
            assert column(ax)[-1] == percent(probabilities[own] / probabilities[[own, rival]].sum())
            assert f"class {own} has {percent(probabilities[own])}" in one_line(" ".join(texts(ax.figure)))


def test_a_softmax_waterfall_moves_as_the_probability_does():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(400, 2))
    y = np.digitize(table[:, 0] + rng.normal(size=400), [0, 1.2, 2.2])  # ever rarer classes
    model = HistGradientBoostingClassifier(max_iter=10, max_depth=2).fit(table, y)
    result, probabilities = compute.contributions(model, table), model.predict_proba(table)
    n_passed_over = 0
    for row, own in enumerate(probabilities):
        drawn = one_class(result.select(rows=[row]))
        *_, second, first = np.argsort(own)
        assert np.sign(drawn.prediction - drawn.base) == np.sign(
            own[first] - result.tables["baseline"]["response"].to_numpy()[first]
        )
        n_passed_over += drawn.versus != second
    assert 0 < n_passed_over < len(table) / 2


def test_a_softmax_runs_in_probabilities_against_a_background():
    ax, probabilities = plot(classifier(3), ROW, background=X[:9]), classifier(3).predict_proba(ROW)[0]
    start = classifier(3).predict_proba(X[:9])[:, probabilities.argmax()].mean()
    assert (levels(ax)[0], levels(ax)[-1]) == pytest.approx((start, probabilities.max()), abs=1e-6)


def test_a_margin_that_moves_against_its_probability_is_drawn_only_on_request():
    model = classifier(3)
    result = compute.contributions(model, X, target=1)
    rise = model.predict_proba(X)[:, 1] - result.tables["baseline"]["response"].to_numpy()
    row = np.flatnonzero((result.prediction - result.base) * rise < 0)[0]
    with pytest.raises(ValueError, match="moves against its probability; pass the model"):
        plot(result, row=row)
    assert row_labels(plot(result, row=row, scale="raw"))[0] == "Starting point"  # it names no probability to compare
    ax = plot(model, X, row=row, target=1)
    assert np.sign(levels(ax)[-1] - levels(ax)[0]) == np.sign(rise[row])


@pytest.mark.parametrize("is_booster", [False, True])
def test_a_cutoff_is_marked(is_booster):
    numbers = X[["age", "debt"]]
    inner = classifier() if is_booster else DecisionTreeClassifier(max_depth=2)
    ax = plot(FixedThresholdClassifier(inner, threshold=0.9).fit(numbers, IS_BAD), numbers, row=7)
    (line,) = (line for line in ax.lines if line.get_linestyle() == "--")
    assert line.get_xdata()[0] == pytest.approx(logit(0.9) if is_booster else 0.9)
    assert ax.get_xlim()[0] < line.get_xdata()[0] < ax.get_xlim()[1]
    assert (row_labels(ax)[-1], column(ax)[-1]) == ("Cut-off", "90%" if is_booster else "90.0%")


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


def test_a_second_waterfall_in_one_axes_is_refused():
    ax = plot(regressor(), ROW)
    with pytest.raises(ValueError, match="already shows a waterfall"):
        plot(regressor(), ROW, ax=ax)
