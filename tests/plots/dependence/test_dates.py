"""Dates and durations lie on an axis wherever numbers do."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

DAYS = pd.Series(pd.date_range("2020-01-01", periods=400))
IS_LATE = (DAYS >= "2020-07-01").to_numpy()
KINDS = {
    "plain": DAYS,
    "zone": DAYS.dt.tz_localize("America/Chicago"),
    "period": DAYS.dt.to_period("D"),
    "date": DAYS.dt.date,
    "duration": DAYS - pd.Timestamp("1970-01-01"),
}


def fitted(kind, step=None):
    """The prediction is 10 from July on, plus `a`."""
    X = pd.DataFrame({"day": KINDS[kind], "a": np.arange(400) % 2})
    ranks = {day: rank for rank, day in enumerate(X["day"])}
    step = step or FunctionTransformer(lambda frame: np.array([[ranks.get(day, -1)] for day in frame["day"]]))
    steps = make_column_transformer((step, ["day"]), remainder="passthrough")
    y = 10 * IS_LATE + X["a"]
    return make_pipeline(steps, DecisionTreeRegressor()).fit(X, y), X, y


def draw(*arguments, **options):
    return tv.plot_pdp(*arguments, ax=Figure().subplots(), **options)


@pytest.mark.parametrize(("kind", "step"), [*((kind, None) for kind in KINDS), ("date", OrdinalEncoder())])
def test_a_step_in_july_is_a_curve_over_time(kind, step, tmp_path):
    model, X, y = fitted(kind, step)
    result = compute.pdp(model, X.sample(frac=1, random_state=0), "day", n_curves=3)
    assert result.to_frame().index.tolist() == X["day"].tolist()
    result.save(tmp_path / "result")
    ax = draw(tv.load(tmp_path / "result"))
    assert_allclose(ax.lines[0].get_xydata(), np.column_stack([date2num(DAYS), 10 * IS_LATE + 0.5]))
    assert ax.xaxis.get_major_formatter()(date2num(DAYS[182])) == ("18,444 d" if kind == "duration" else "2020-07")

    local = compute.pdp(model, X, "day", method="ale", reference=X["day"][0]).to_frame()["average"]
    assert_allclose(local, 10 * (local.index >= X["day"][182]), atol=1e-9)
    actual = compute.pdp(model, X, "day", y=y, method="marginal").to_frame()
    assert_allclose(actual["observed"], y.to_numpy().reshape(10, 40).mean(axis=1))
    assert_allclose(draw(model, X, ("day", "a")).get_xlim(), date2num(DAYS[[0, 399]]), atol=5)


@pytest.mark.parametrize("kind", ["period", "date"])
def test_missing_dates_and_dates_given_as_text(kind):
    model, X, y = fitted(kind)
    X["day"] = X["day"].mask(X.index < 4)
    frame = compute.pdp(model, X, "day", grid=["2020-07-01", "2020-06-30", None]).to_frame()
    assert_allclose(frame[["average", "count"]], [[0.5, 178], [10.5, 218], [0.5, 4]])
    for options in ({"y": y, "centered": True}, {"y": y, "method": "marginal"}, {"row": 0}):
        assert draw(model, X, "day", **options).get_xticklabels()[-1].get_text() == "missing"
    assert draw(model, X, ("a", "day")).get_yticklabels()[-1].get_text() == "missing"
    with pytest.raises(ValueError, match="'day' holds times"):
        compute.pdp(model, X, "day", grid=[3])


def test_dates_as_hue_are_ranges():
    model, X, _ = fitted("plain")
    lines, names = draw(model, X, "a", hue="day").get_legend_handles_labels()
    assert (names[0], names[-1]) == ("2020-01-01 to 2020-04-09", "2020-10-27 to 2021-02-03")
    assert_allclose([line.get_ydata()[0] for line in lines], [0, 1.8, 10, 10])
