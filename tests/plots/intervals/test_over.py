"""Intervals in time order."""

import numpy as np
import pandas as pd
import pytest
from drawing import pixels, said
from habits import broken_habits
from languages import untranslated
from manners import assert_refused
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression

from treeviz import compute, plot_intervals

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2024-03-01", periods=60, name="day")[RNG.permutation(60)]
X = pd.DataFrame(RNG.normal(size=(60, 2)), columns=["a", "b"])
Y = (X["a"] + RNG.normal(size=60)).to_numpy()
MODEL = LinearRegression().fit(X, Y)
FRAME = compute.intervals(MODEL, X, Y).to_frame()


def drawn(*arguments, **options):
    return plot_intervals(*arguments, **options, ax=Figure().subplots())


@pytest.mark.parametrize(
    ("table", "over", "places"),
    [
        (X.assign(day=DAYS), "day", date2num(DAYS)),
        (X.set_axis(DAYS.tz_localize("Asia/Tokyo")), "day", date2num(DAYS)),
        (X, DAYS.date, date2num(DAYS)),
        (X, "b", X["b"].to_numpy()),
    ],
)
def test_each_row_stands_at_its_time(table, over, places):
    ax, frame = drawn(MODEL, table, Y, over=over), FRAME.assign(x=places).sort_values("x")
    band, _, inside, outside = ax.collections
    assert_allclose(ax.lines[0].get_xydata(), frame[["x", "predicted"]])
    ends = pd.DataFrame(band.get_paths()[0].vertices).groupby(0)[1].agg(["min", "max"])
    assert_allclose(ends, frame[["lower", "upper"]])
    assert_allclose(inside.get_offsets(), frame.loc[frame["covered"], ["x", "true"]])
    assert_allclose(outside.get_offsets(), frame.loc[~frame["covered"], ["x", "true"]])


def test_rows_that_share_a_time_get_a_range_each():
    ax = drawn(MODEL, X, Y, over=np.arange(60) // 3)
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 1], FRAME[["lower", "upper"]])
    assert ax.lines[0].get_linestyle() == "None"


def test_rows_without_a_date_are_counted_and_are_no_part_of_the_share():
    table, known = X.assign(day=DAYS.where(X.index >= 20)), {"calibration": (X, Y + 0.1)}
    words = " ".join(said(plot_intervals, MODEL, table, Y, over="day", **known))
    share = 1 - compute.intervals(MODEL, X, Y, **known).covered[20:].mean()
    assert "20 rows with no day are not shown." in words
    assert f"outside: {100 * share:.3g}%" in words
    assert untranslated(lambda: drawn(MODEL, table, Y, over="day"), names=["day"]) == []


def test_a_classifier_shows_its_outcomes():
    model = LogisticRegression().fit(X, Y > 0)
    ax, order = drawn(model, X, Y > 0, over=DAYS), np.argsort(DAYS)
    assert_allclose(ax.lines[0].get_ydata(), model.predict_proba(X)[order, 1])
    assert_allclose(ax.collections[1].get_offsets()[:, 1], Y[order] > 0)


@pytest.mark.slow
def test_a_result_draws_as_its_model_does_in_an_ordinary_axes():
    result = compute.intervals(MODEL, X, Y, over=DAYS)
    assert pixels(drawn(result, over="day").figure) == pixels(drawn(MODEL, X, Y, over=DAYS).figure)
    assert broken_habits(lambda ax, **options: plot_intervals(result, ax=ax, **options)) == []


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((MODEL, X, Y), {"over": DAYS, "kind": "coverage"}, ValueError, "over= has no effect"),
        ((MODEL, X, Y), {"over": [pd.NaT] * 60}, ValueError, "missing in every row"),
        ((compute.intervals(MODEL, X, Y),), {"over": DAYS}, TypeError, "pass it to the compute function"),
    ],
)
def test_bad_calls_draw_nothing(arguments, options, error, message):
    assert_refused(lambda ax: plot_intervals(*arguments, **options, ax=ax), error, message)
