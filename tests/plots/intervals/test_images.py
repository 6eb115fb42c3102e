"""Every kind of picture against its baseline image."""

from pathlib import Path

import pandas as pd
import pytest
from baselines import BAND, NEW, PRICE, X, matches_baseline, picture
from made_intervals import made_intervals

import treeviz as tv
from treeviz.compute import Intervals, Measure, Target

ROWS = pd.read_csv(Path(__file__).with_name("predictions.csv"), index_col=0)  # each house's price and leaf
CLASSES = ["cheap", "fair", "steep"]
TARGETS = [Target(name, "probability", "band", name, k, column=k, n_columns=3) for k, name in enumerate(CLASSES)]
# For each leaf: the bounds on the share of "steep", the classes' probabilities, and which are in its set.
LEAVES = (
    pd.DataFrame(
        [
            [0.000000, 0.047712, 0.957895, 0.042105, 0.000000, True, True, False],
            [0.256303, 0.605484, 0.020833, 0.562500, 0.416667, False, True, True],
            [0.199227, 0.501210, 0.070423, 0.746479, 0.183099, False, True, True],
            [0.364578, 0.742342, 0.000000, 0.350000, 0.650000, False, True, True],
            [0.000000, 0.047712, 0.395833, 0.604167, 0.000000, True, True, False],
            [0.000000, 0.119158, 0.500000, 0.480000, 0.020000, True, True, False],
            [0.586253, 0.960272, 0.000000, 0.041667, 0.958333, False, False, True],
        ],
        columns=["lower", "upper", *CLASSES, "has cheap", "has fair", "has steep"],
    )
    .iloc[ROWS["leaf"]]
    .set_axis(ROWS.index)
)


def result_of(predictions, true, targets, method):
    measure = Measure("sets" if method == "sets" else "bounds", targets)
    return Intervals(
        {"predictions": predictions, "truth": true.to_frame("true")}, measure, [], {"method": method, "level": 0.9}
    )


def prices():
    bounds = pd.DataFrame(
        {"predicted": ROWS["price"], "lower": ROWS["price"] - 65718.4, "upper": ROWS["price"] + 65718.4}
    )
    return result_of(bounds, PRICE[NEW], [Target(output_name="price")], "split")


def by_day():
    result = made_intervals(90)
    ranks = result.matrix("predicted")[:, 0].argsort().argsort()
    days = pd.DataFrame({"day": pd.date_range("2024-03-01", periods=90)[ranks]})
    return made_intervals(90, tables={"over": days.mask(days == "2024-04-01")})


def shares():
    bounds = LEAVES[["lower", "upper"]].assign(predicted=LEAVES["steep"])
    return result_of(bounds, BAND[NEW] == "steep", TARGETS[2:], "observed")


def sets():
    by_class = {name: pd.DataFrame({"predicted": LEAVES[name], "in_set": LEAVES[f"has {name}"]}) for name in CLASSES}
    return result_of(pd.concat(by_class), pd.concat({name: BAND[NEW] == name for name in CLASSES}), TARGETS, "sets")


PICTURES = {
    "intervals_few": lambda ax: tv.plot_intervals(prices().select(rows=range(338, 350)), ax=ax),
    "intervals_band": lambda ax: tv.plot_intervals(prices(), ax=ax),
    "intervals_bars": lambda ax: tv.plot_intervals(made_intervals(50), ax=ax),
    "intervals_smoothed": lambda ax: tv.plot_intervals(made_intervals(900), ax=ax),
    "intervals_over": lambda ax: tv.plot_intervals(by_day(), ax=ax),
    "intervals_classifier": lambda ax: tv.plot_intervals(shares(), ax=ax),
    "coverage_compared": lambda ax: tv.plot_intervals(prices(), kind="coverage", hue=X["district"][NEW], ax=ax),
    "coverage": lambda ax: tv.plot_intervals(prices(), kind="coverage", ax=ax),
    "intervals_sets": lambda ax: tv.plot_intervals(sets(), ax=ax),
    "reliability": lambda ax: tv.plot_intervals(shares(), kind="coverage", ax=ax),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
