"""Which rows and which method the plain call takes, and which it refuses."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from treeviz import compute, datasets
from treeviz.compute._intervals.calibration import CalibrationError


def rows(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, X["a"].to_numpy() + rng.normal(size=n_rows)


def in_groups(seed, n_rows=300):
    """Ten rows share three of the features and an error."""
    X, y = rows(seed, n_rows)
    first = np.arange(n_rows) // 10 * 10
    return (X.iloc[first].reset_index(drop=True) + X / 20).assign(d=X["d"]), y[first]


def forest():
    return RandomForestRegressor(15, random_state=0)


TRAIN, HELD, NEW = rows(0), rows(1), rows(2)
FOREST = forest().fit(*TRAIN)
BOOSTER = xgboost.XGBRegressor(n_estimators=40, subsample=0.8, n_jobs=1).fit(*TRAIN)


@pytest.mark.parametrize(
    ("model", "given", "known", "method"),
    [
        (FOREST, NEW, {"calibration": rows(1, 200), "train": TRAIN}, "adaptive"),
        (FOREST, NEW, {"calibration": rows(1, 199)}, "split"),
        (FOREST, NEW, {"train": TRAIN}, "oob"),
        (FOREST, NEW, {"calibration": TRAIN}, "oob"),
        (FOREST, TRAIN, {}, "oob"),
        (FOREST, rows(2, 200), {}, "adaptive"),
        (BOOSTER, rows(2, 199), {}, "split"),
        (BOOSTER, rows(2, 50), {"train": TRAIN}, "split"),
    ],
)
def test_the_default_takes_the_first_rows_that_serve(model, given, known, method):
    assert compute.intervals(model, *given, **known).method == method


def test_with_no_rows_to_calibrate_on_the_error_gives_the_calls():
    with pytest.raises(CalibrationError, match=r"calibration=\(X, y\).*train=\(X, y\).*or y,.*method='trees'"):
        compute.intervals(FOREST, NEW[0])
    with pytest.raises(CalibrationError, match=r"bootstrap=True; pass calibration=.*or y,"):
        compute.intervals(BOOSTER, NEW[0], train=TRAIN)


@pytest.mark.parametrize(
    "dates",
    [
        np.arange(600),
        pd.date_range("2020-01-01", periods=600),
        pd.date_range("2020-01-01", periods=600, tz="Europe/Berlin"),
        pd.date_range("2020-01-01", periods=600).date,
        pd.period_range("2020-01-01", periods=600),
    ],
)
def test_later_rows_get_one_width(dates):
    X, y = rows(0, 600)
    X["day"] = dates
    columns = make_column_transformer((FunctionTransformer(), ["a"]))
    model = make_pipeline(columns, LinearRegression()).fit(X, y)
    held = X[:200], y[:200]
    for new, method in ((X[200:], "split"), (X[161:240], "split"), (X[160:240], "adaptive"), (X[200:219], "adaptive")):
        assert compute.intervals(model, new, calibration=held).method == method


def test_out_of_bag_is_passed_over_for_new_groups_and_for_rows_beyond():
    train, new = in_groups(0), in_groups(1, 150)
    model = forest().fit(*train)
    assert compute.intervals(model, *new, train=train).method == "split"
    with pytest.raises(CalibrationError, match=r"farther from the training rows.*pass calibration="):
        compute.intervals(model, new[0], train=train)
    assert compute.intervals(model, new[0], train=train, method="oob").method == "oob"
    with pytest.raises(CalibrationError, match="beyond the training rows in 'b'"):
        compute.intervals(FOREST, NEW[0].assign(b=9.0), train=TRAIN)


def test_a_random_split_of_grouped_rows_keeps_out_of_bag():
    X_train, X, y_train, _ = train_test_split(*in_groups(0, 600), random_state=0)
    assert compute.intervals(forest().fit(X_train, y_train), X, train=(X_train, y_train)).method == "oob"


def test_every_other_row_of_a_table_that_alternates_keeps_out_of_bag():
    X, y = rows(0)
    X["sex"] = np.arange(300) % 2
    assert compute.intervals(forest().fit(X[::2], y[::2]), X[1::2], train=(X[::2], y[::2])).method == "oob"


def test_training_rows_never_calibrate_as_held_out_ones():
    both = pd.concat([TRAIN[0], HELD[0][:30]]), np.r_[TRAIN[1], HELD[1][:30]]
    light = lightgbm.LGBMRegressor(n_estimators=20, verbose=-1).fit(*TRAIN)
    for model, given, known in [
        (BOOSTER, NEW, {"calibration": TRAIN}),
        (BOOSTER, TRAIN, {}),
        (light, NEW[:1], {"calibration": TRAIN}),
        (FOREST, both, {}),
        (FOREST, NEW, {"calibration": TRAIN, "method": "split"}),
        (LinearRegression().fit(*TRAIN), TRAIN, {"train": TRAIN}),
    ]:
        with pytest.raises(CalibrationError, match=r"holds rows that the model was fitted on.*pass calibration="):
            compute.intervals(model, *given, **known)
    with pytest.raises(CalibrationError, match=r"in the same order.*calibration="):
        compute.intervals(FOREST, TRAIN[0][::-1], TRAIN[1][::-1])
    assert compute.intervals(BOOSTER, *NEW, calibration=HELD).coverage == pytest.approx(0.9, abs=0.05)


def test_a_part_of_the_training_rows_is_known_by_its_errors():
    with pytest.raises(CalibrationError, match=r"the errors in calibration= are \d+% of those in X.*leave it out"):
        compute.intervals(BOOSTER, *NEW, calibration=(TRAIN[0][:100], TRAIN[1][:100]))


def test_a_part_of_a_fully_grown_forests_training_rows_is_known_by_its_y():
    part = TRAIN[0][:50], TRAIN[1][:50]
    for given, known in ((part, {}), (NEW[:1], {"calibration": part})):
        with pytest.raises(CalibrationError, match="the whole training table as train="):
            compute.intervals(FOREST, *given, **known)
    assert repr(compute.intervals(FOREST, *part, train=TRAIN)).endswith("(training rows)>")


def test_a_shift_or_a_noisy_segment_is_not_taken_for_training_rows():
    X, y = rows(2, 600)
    held = rows(1, 150)
    segment = X["b"] > 1
    noisy = y + 6 * np.random.default_rng(3).normal(size=600)
    assert compute.intervals(FOREST, X[segment], noisy[segment], calibration=held).coverage < 0.5
    assert compute.intervals(FOREST, X, y + 5, calibration=held).coverage < 0.5


def test_a_forest_that_never_leaves_its_rare_class_out_of_bag_calibrates_on_y():
    (X, y), (new, new_y) = rows(0, 600), rows(1)
    model = RandomForestClassifier(20, class_weight="balanced", min_samples_leaf=10, random_state=0).fit(X, y > 2.6)
    if not any(np.isin(np.flatnonzero(y > 2.6), bag).all() for bag in model.estimators_samples_):
        pytest.skip("this scikit-learn does not draw the bags by weight")
    with pytest.raises(CalibrationError, match="out-of-bag methods do not work here"):
        compute.intervals(model, new, train=(X, y > 2.6))
    assert "calibrated on each other" in repr(compute.intervals(model, new, new_y > 2.6, train=(X, y > 2.6)))


@pytest.mark.slow
@pytest.mark.parametrize("order", [np.arange(900), np.random.default_rng(0).permutation(900)])
def test_ordinary_splits_of_a_real_table_pass(order):
    X, y = datasets.load_ames()
    X, y = X.select_dtypes("number").to_numpy()[order], y.to_numpy()[order]
    train, held, new = ((X[start::3], y[start::3]) for start in range(3))
    assert compute.intervals(forest().fit(*train), new[0], train=train).method == "oob"
    overfitted = xgboost.XGBRegressor(n_estimators=40, subsample=0.8, n_jobs=1).fit(*train)
    assert compute.intervals(overfitted, *new, calibration=held).coverage == pytest.approx(0.9, abs=0.06)
