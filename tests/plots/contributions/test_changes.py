"""The waterfall between two groups, the means over time, and the heat map."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier
from contribution_pictures import IS_BAD, LOG_EXPOSURE, X, Y, classifier, levels, plot, poisson, regressor, row_labels
from legibility import texts
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute

DAYS = pd.Series(pd.date_range("2024-01-01", periods=len(X)), name="day")
YOUNG, OLD = X[X["age"] < 0.4], X[X["age"] >= 0.4]


def bridge(model, rows, background=None, **options):
    return plot(model, rows, background=background, kind="waterfall", **options)


def steps(ax):
    return dict(zip(row_labels(ax)[1:-1], np.diff(levels(ax)), strict=True))


def ends(ax):
    return [levels(ax)[0], levels(ax)[-1]]


def words(ax):
    return " ".join(texts(ax.figure))


def net_line(ax):
    return next(line for line in ax.lines if line.get_label() == "Net result")


def test_a_bridge_between_the_pairs():
    pairs = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    model = DecisionTreeRegressor().fit(pairs, 10 * pairs["a"] + 4 * pairs["b"])
    ax = bridge(model, pairs[2:], pairs[:2])
    assert row_labels(ax) == ["Reference rows", "a", "b", "These rows"]
    assert levels(ax) == pytest.approx([2, 12, 12])
    assert ends(bridge(model, pairs[2:])) == pytest.approx([7, 12])


@pytest.mark.parametrize(("n_classes", "target"), [(2, 1), (3, 2)])
def test_a_classifiers_bridge_leads_between_mean_probabilities(n_classes, target):
    model = classifier(n_classes)
    expected = [model.predict_proba(rows)[:, target].mean() for rows in (YOUNG, OLD)]
    assert ends(bridge(model, OLD, YOUNG, target=target)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "last_step",
    [
        lambda: RandomForestClassifier(5, random_state=0),
        lambda: LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1),
        lambda: CatBoostClassifier(5, depth=3, verbose=0, thread_count=1, allow_writing_files=False),
    ],
)
def test_a_pipeline_with_missing_values_and_a_date_that_it_does_not_read(last_step):
    table = X.assign(debt=X["debt"].mask(X.index % 7 == 0), day=DAYS)
    steps = make_column_transformer((OneHotEncoder(), ["job"]), ("passthrough", ["age", "debt"]))
    model = make_pipeline(steps, last_step()).fit(table, IS_BAD)
    expected = model.predict_proba(table)[:, 1]
    assert ends(bridge(model, table[90:], table[:90])) == pytest.approx([expected[:90].mean(), expected[90:].mean()])
    ax = plot(model, table, over="day", freq="MS", scale="response", background=table[:20])
    np.testing.assert_allclose(net_line(ax).get_ydata(), pd.Series(expected).groupby(DAYS.dt.month).mean(), atol=1e-6)


def test_a_mean_of_log_odds_is_not_called_a_probability():
    ax = bridge(classifier(), OLD)
    assert levels(ax)[-1] == pytest.approx(classifier().predict(OLD, output_margin=True).mean(), abs=1e-5)
    assert ax.get_xlabel() == "Average log-odds of class 1"
    assert "%" not in words(ax)


@pytest.mark.parametrize("has_link", [True, False])
def test_each_group_has_its_own_offsets_and_weights(has_link):
    model = poisson()
    if not has_link:
        model = xgboost.XGBRegressor(n_estimators=5, enable_categorical=True).fit(X, Y, base_margin=LOG_EXPOSURE)
    table = X.assign(exposure=X["age"] + LOG_EXPOSURE, weight=X["debt"] ** 2)
    groups = [table.loc[YOUNG.index], table.loc[OLD.index]]
    expected = [np.average(model.predict(g[X.columns], base_margin=g["exposure"]), weights=g["weight"]) for g in groups]
    columns = {"offset": "exposure", "sample_weight": "weight"}
    ax = bridge(model, groups[1], groups[0], **columns)
    assert ends(ax) == pytest.approx(expected, rel=1e-5)
    assert steps(ax)["Change in offset"] > 0
    # Nothing changes between a group and itself, even where the offsets go with a feature.
    assert np.diff(levels(bridge(model, table, table, **columns))) == pytest.approx(0, abs=1e-5)
    longer = steps(bridge(model, table.assign(exposure=table["exposure"] + 1), table, **columns))
    assert max(longer, key=longer.get) == "Change in offset"


def test_a_background_without_offsets_is_not_called_the_start():
    ax = bridge(poisson(), X, YOUNG, offset=LOG_EXPOSURE)
    assert row_labels(ax)[:2] == ["Starting point", "Offset"]
    assert levels(ax)[-1] == pytest.approx(poisson().predict(X, base_margin=LOG_EXPOSURE).mean(), rel=1e-5)


def test_a_bridges_samples_are_stated_and_keep_the_means():
    ax = bridge(regressor(), OLD, YOUNG, n_rows=40)
    assert f"A sample of 40 of {len(OLD)} rows. Reference rows: a sample of 40 of {len(YOUNG)}." in words(ax)
    predictions = [regressor().predict(rows) for rows in (YOUNG, OLD)]
    for end, each in zip(ends(ax), predictions, strict=True):
        assert abs(end - each.mean()) < np.ptp(each) / 40


def test_the_periods_stack_to_their_mean_predictions():
    weights, months = X["debt"], DAYS.dt.month
    ax = plot(regressor(), X.assign(day=DAYS), over="day", freq="MS", sample_weight=weights)
    assert ax.get_xlabel() == "day, by month"
    result = compute.contributions(regressor(), X)
    frame = result.to_frame().assign(predicted=regressor().predict(X))
    means = frame.mul(weights, axis=0).groupby(months).sum().div(weights.groupby(months).sum(), axis=0)
    np.testing.assert_allclose(net_line(ax).get_ydata(), means.pop("predicted"), rtol=1e-5)
    for bars in ax.containers:
        np.testing.assert_allclose([bar.get_height() for bar in bars], means[bars.get_label()], atol=1e-9)
    tops = np.max([[max(bar.get_y(), bar.get_y() + bar.get_height()) for bar in bars] for bars in ax.containers], 0)
    np.testing.assert_allclose(tops, result.base[0] + means.clip(lower=0).sum(axis=1))


def test_under_a_link_the_line_is_the_mean_margin_with_offsets():
    ax = plot(poisson(), X, over=np.arange(len(X)) // 50, offset=LOG_EXPOSURE, top=1)
    margins = poisson().predict(X, base_margin=LOG_EXPOSURE, output_margin=True)
    np.testing.assert_allclose(net_line(ax).get_ydata(), margins.reshape(4, -1).mean(axis=1), rtol=1e-5)
    assert [bars.get_label() for bars in ax.containers][1:] == ["Offset", "3 others"]


def test_a_result_takes_its_index_or_values_as_over():
    indexed = X.set_index(DAYS)
    result = compute.contributions(regressor(), indexed)
    expected = net_line(plot(regressor(), indexed, over="day")).get_xydata()
    for over in ("day", DAYS.to_numpy(), indexed.index.date):
        np.testing.assert_allclose(net_line(plot(result, over=over)).get_xydata(), expected)


def test_empty_periods_and_missing_dates_are_stated():
    ax = plot(regressor(), X, over=DAYS.mask(DAYS.dt.month == 2), freq="MS")
    assert np.isnan(net_line(ax).get_ydata()).tolist() == [month == 2 for month in range(1, 8)]
    assert "29 rows have no date or number, and are in no period. 1 period has no rows." in words(ax)


def test_a_sample_keeps_every_period():
    table, over = pd.concat([X] * 3, ignore_index=True), np.r_[np.zeros(597), 1, 1, 2]
    ax = plot(regressor(), table, over=over, n_rows=50)
    expected = pd.Series(regressor().predict(table)).groupby(over).mean()
    np.testing.assert_allclose(net_line(ax).get_ydata(), expected, atol=np.ptp(Y) / 100)
    assert "A sample of 103 of 600 rows." in words(ax)


def test_a_heat_map_puts_like_rows_together_under_their_predictions():
    # The predictions alone would mix the two stories.
    values = pd.DataFrame([[5, 0], [0, 5.1], [5.2, 0], [0, 5.5]], list("wxyz"), ["a", "b"])
    ax = plot(compute.Contributions.from_values(values, 10), kind="heatmap")
    assert [text.get_text() for text in ax.get_xticklabels()] == list("wyxz")
    assert row_labels(ax) == ["15.5", "Prediction", "15", "b", "a"]
    np.testing.assert_array_equal(ax.collections[0].get_array(), values.loc[list("wyxz"), ["b", "a"]].T)
    np.testing.assert_allclose(ax.lines[0].get_ydata()[:4], [2, 1.2, 1.6, 0])
