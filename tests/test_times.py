"""Dates and durations that a Pipeline converts: thresholds in a surrogate, and axes in the pictures."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute
from treeviz._data.times import Time

STEP = np.repeat(np.arange(25), 4)
A = np.tile([-1, 1], 50)
DATES = pd.Series(pd.Timestamp("2020-01-15") + pd.to_timedelta(30 * STEP, "D"))
DURATIONS = pd.Series(pd.to_timedelta(5 * STEP, "h"))


def fitted(times, y):
    def convert(table):
        return table.assign(t=[rank_of.get(time, -1) for time in table["t"]])

    rank_of = {time: rank for rank, time in enumerate(times.dropna().unique())}
    X = pd.DataFrame({"t": times, "a": A})
    return make_pipeline(FunctionTransformer(convert), DecisionTreeRegressor(random_state=0)).fit(X, y), X


def tick_texts(axis):
    return axis.get_major_formatter().format_ticks(axis.get_majorticklocs())


@pytest.mark.parametrize(
    ("times", "limit"),
    [
        (DATES, "2021-01-01"),
        (DATES.astype("datetime64[s]"), "2021-01-01"),
        (DATES.dt.tz_localize("Asia/Tokyo"), "2021-01-01"),
        (DATES.dt.date, "2021-01-01"),
        (DATES.dt.to_period("D"), "2021-01-01"),
        (pd.Timestamp("2020-06-01", tz="Asia/Tokyo") + DURATIONS, "2020-06-03 12:00"),
        (DURATIONS, "2 d 12 h"),
        (DURATIONS / 40_000, "5 s"),
    ],
)
def test_a_surrogate_splits_times_at_a_round_threshold(times, limit):
    graph = compute.tree_graph(*fitted(times, STEP >= 12), tree="surrogate")
    assert graph.to_rules().to_numpy().tolist() == [[f"t < {limit}", 48, 0], [f"t ≥ {limit}", 52, 1]]
    assert graph.fidelity == 1


def test_missing_times_join_a_side_or_are_split_off():
    times = DATES.mask(STEP % 5 == 4)
    joined = compute.tree_graph(*fitted(times, times >= "2021"), tree="surrogate")
    assert joined.to_rules()["rule"].tolist() == ["t < 2021-01-01 or missing", "t ≥ 2021-01-01"]
    apart = compute.tree_graph(*fitted(times, times.isna()), tree="surrogate").to_rules()
    assert dict(zip(apart["rule"], apart["n"], strict=True)) == {"t is missing": 20, "t is present": 80}


def test_dates_that_the_model_takes_for_labels_stay_labels():
    X = pd.DataFrame({"t": DATES[STEP % 3 * 4].to_numpy()})
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["t"])), DecisionTreeRegressor())
    graph = compute.tree_graph(model.fit(X, STEP % 3 == 1), X, tree="surrogate")
    assert set(graph.to_rules()["rule"]) == {"t = 2020-02-14", "t ≠ 2020-02-14"}


@given(st.sampled_from(Time), st.integers(-(10**15), 10**15), st.integers(0, 15), st.integers(1, 9))
def test_a_round_time_parts_its_neighbours(time, start, power, factor):
    low, high = time.to_days(np.array([start, start + factor * 10**power]))
    threshold = time.roundest(low, high)
    assert low < threshold <= high
    assert time.to_days(time.from_days(np.array([threshold]))) == threshold


def test_effect_panels_put_dates_on_an_axis():
    model, X = fitted(DATES, STEP + A * (STEP - 12) / 2)
    main, pair = tv.plot_effects(model, X, top=2, fig=Figure(figsize=(5, 3))).axes
    curve = max(main.lines, key=lambda line: len(line.get_xdata()))
    assert_allclose(curve.get_xydata(), np.c_[date2num(DATES.unique()), np.arange(25) - 12], atol=1e-9)
    assert_allclose(main.get_xticks(), date2num(pd.to_datetime(tick_texts(main.xaxis))))
    assert len(main.get_xticks()) > 1
    falling, rising = (line.get_xydata() for line in pair.lines if len(line.get_xdata()) > 2)
    assert_allclose(falling, curve.get_xydata() * [1, -0.5], atol=1e-9)
    assert_allclose(rising, curve.get_xydata() * [1, 0.5], atol=1e-9)


def test_contributions_put_durations_on_an_axis():
    result = compute.contributions(*fitted(DURATIONS.mask(STEP == 0), STEP))
    ax = tv.plot_contributions(result, feature="t", ax=Figure().subplots())
    assert tick_texts(ax.xaxis) == ["0", "1 d", "2 d", "3 d", "4 d", "5 d", "missing"]
    assert_allclose(ax.collections[0].get_offsets(), np.c_[5 * STEP / 24, STEP - 12][4:], atol=1e-9)
    with pytest.raises(ValueError, match="order= has no effect on a plot of a feature that is a number"):
        tv.plot_contributions(result, feature="t", order=[DURATIONS[4]], ax=Figure().subplots())
