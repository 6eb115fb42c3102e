"""Cut-offs, bins, gain and periods, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from echoes import CLASSIFIER, REGRESSOR, amounts, events, rows
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute
from treeviz._data.periods import cut_periods, read_times

FOUR = rows([0.1, 0.4, 0.6, 0.9]), [0, 1, 0, 1]
DAYS = pd.Series(pd.date_range("2024-01-01", periods=366), name="day")


def test_the_best_cut_off_flags_the_last_three_and_gains_17():
    payoff = {"tp": 10, "fp": -3}
    result = compute.performance(CLASSIFIER, *FOUR, payoff=payoff)
    assert (result.best_threshold, result.tables["thresholds"]["payoff"].max()) == (0.25, 17)
    assert result.to_frame().loc["payoff", "value"] == 7
    at_best = compute.performance(CLASSIFIER, *FOUR, payoff=payoff, threshold=result.best_threshold).to_frame()
    assert at_best.loc[["payoff", "selection_rate"], "value"].tolist() == [17, 0.75]
    assert compute.performance(CLASSIFIER, *FOUR).best_threshold is None


@settings(max_examples=15)
@given(seed=st.integers(0, 99), n_rows=st.sampled_from([30, 1500]), gains=st.tuples(*[st.integers(-9, 9)] * 4))
def test_no_cut_off_pays_more_than_the_best(seed, n_rows, gains):
    (X, y), weights = events(seed, n_rows), np.arange(n_rows) % 3 + 1
    payoff = dict(zip(("tn", "fp", "fn", "tp"), gains, strict=True))
    result = compute.performance(CLASSIFIER, X, y, payoff=payoff, sample_weight=weights)

    def total(cut_off):
        return weights @ np.array(gains)[2 * y + (X["p"].to_numpy() >= cut_off)]

    assert total(result.best_threshold) == max(map(total, [*X["p"], 2])) == result.tables["thresholds"]["payoff"].max()


def test_gain_takes_tied_rows_in_no_order():
    gain = compute.performance(REGRESSOR, rows([3, 2, 2, 1]), [4, 0, 5, 1]).tables["gain"]
    assert_allclose(gain.loc[[0, 0.25, 0.5, 0.75, 1]].T, [[0, 0.4, 0.65, 0.9, 1], [0, 0.5, 0.9, 1, 1]])


def test_bins_resolve_both_ends_of_a_rare_class():
    X, y = events(0, 50_000, intercept=-5.5)
    result = compute.performance(CLASSIFIER, X, y)
    table = result.tables["calibration"]
    assert y.mean() < 0.015 and table["count"].min() >= 10 and table["count"].sum() == len(y)
    assert (table["predicted"] > 0.1).sum() >= 2 and (table["predicted"] < 0.01).sum() >= 2
    assert max(map(len, result.tables.values())) <= 1010
    by_edges = compute.performance(CLASSIFIER, *FOUR, bins=[0, 0.5, 1]).tables["calibration"]
    assert_allclose(by_edges[["predicted", "observed"]], [[0.25, 0.5], [0.75, 0.5]])
    assert len(compute.performance(CLASSIFIER, X, y, bins=5).tables["calibration"]) == 5


def test_training_rows_are_noted():
    X, y = amounts(0, 400)
    model = RandomForestRegressor(10, min_samples_leaf=2, random_state=0).fit(X[:200], y[:200])
    codes = [[note.code for note in compute.performance(model, X[part], y[part]).notes] for part in np.s_[:200, 200:]]
    assert codes == [["performance.note_training_rows"], []]


def test_periods_by_a_column_the_index_or_values():
    X, y = events(0, len(DAYS))
    days = DAYS.mask(DAYS.dt.month == 3)
    result = compute.performance(CLASSIFIER, X.assign(day=days), y, over="day")
    table = result.tables["periods"].xs("roc_auc", level="score")
    assert list(table.index) == list(pd.date_range("2024-01-01", periods=12, freq="MS"))
    assert table["count"].tolist()[:4] == [31, 29, 0, 30] and np.isnan(table["value"].iloc[2])
    assert table["value"].iloc[1] == pytest.approx(roc_auc_score(y[31:60], X["p"][31:60]))
    assert result.notes[0].values == {"count": 31}
    for table, over in ((X.set_index(days), "day"), (X, days)):
        assert compute.performance(CLASSIFIER, table, y, over=over).tables["periods"].equals(result.tables["periods"])


@pytest.mark.parametrize(
    "form",
    [
        DAYS.dt.date,
        DAYS.dt.strftime("%Y-%m-%d"),
        DAYS.dt.to_period("D"),
        DAYS.dt.tz_localize("Asia/Tokyo"),
        DAYS.astype("category"),
    ],
)
def test_dates_in_any_form(form):
    assert read_times(form).tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    ("freq", "unit"), [("M", "M"), ("ME", "M"), ("MS", "M"), ("Q", "Q"), ("W", "W"), ("YE", "Y"), ("D", "D")]
)
def test_periods_are_those_of_pandas(freq, unit):
    times = DAYS + pd.Timedelta(hours=23)
    periods = cut_periods(times, freq)
    assert list(periods.starts[periods.of(times)]) == times.dt.to_period(unit).dt.start_time.tolist()


def test_periods_of_numbers():
    numbers = pd.Series(np.arange(3, 200) / 100)
    periods = cut_periods(numbers)
    assert (periods.freq, np.bincount(periods.of(numbers)).tolist()) == (0.1, [7] + [10] * 19)
    assert list(cut_periods(pd.Series([2021.0, 2019, np.nan, 2021])).starts) == [2019, 2021]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1, 1, 1, 1]}, "only the class 1"),
        ({"sample_weight": [1, 0, 1, 0]}, "only the class 0"),
        ({"y": None}, "y is missing"),
        ({"threshold": 30}, "from 0 to 1, got 30"),
        ({"threshold": np.nan}, "from 0 to 1"),
        ({"payoff": {"TP": 1}}, "unknown key 'TP'"),
        ({"payoff": {"tp": "much"}}, "one finite number"),
        ({"payoff": [1, 2]}, "must be a dict"),
        ({"bins": 0}, "at least 1"),
        ({"bins": [1, 0]}, "rising order"),
        ({"freq": "W"}, "pass over= too"),
        ({"over": list("abcd")}, "dates or numbers, but holds values such as 'a'"),
        ({"over": [None] * 4}, "missing in every row"),
        ({"over": "day"}, "not a column"),
        ({"over": [1, 2, 3, 4], "freq": "W"}, "positive width"),
        ({"over": DAYS[:4], "freq": "fortnight"}, "not a pandas frequency"),
        ({"over": DAYS[:4], "freq": "s"}, "259,200 periods"),
        ({"model": REGRESSOR, "threshold": 0.5}, "for a classifier's probabilities"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compute.performance(**{"model": CLASSIFIER, "X": FOUR[0], "y": FOUR[1]} | options)


def test_several_outputs_are_judged_one_at_a_time():
    X, y = FOUR[0], np.array([[0, 1], [1, 1], [2, 5], [3, 7]])
    model = DecisionTreeRegressor(max_depth=1).fit(X, y)
    with pytest.raises(ValueError, match="pass target= as one of 0, 1"):
        compute.performance(model, X, y)
    assert compute.performance(model, X, y, target=1).to_frame().loc["mean_absolute_error", "value"] == 0.5
