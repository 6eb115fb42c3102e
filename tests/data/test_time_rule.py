"""Times in any dtype lie on an axis, and are cut into ranges as numbers are."""

import numpy as np
import pandas as pd
import pytest

from treeviz._data.categories import readable
from treeviz._data.groups import group_rows
from treeviz._data.times import Time, axis_numbers, has_labels, time_of
from treeviz._text.labels import Labels
from treeviz._text.series import group_names

DAYS = pd.Series(pd.date_range("2020-01-01", periods=40)).mask(lambda days: days.index == 39)
DATES = {
    "plain": DAYS,
    "seconds": DAYS.astype("datetime64[s]"),
    "zone": DAYS.dt.tz_localize("Asia/Tokyo"),
    "period": DAYS.dt.to_period("D"),
    "period objects": DAYS.dt.to_period("D").astype(object),
    "date": DAYS.dt.date,
    "objects": DAYS.astype(object),
    "category": DAYS.astype("category"),
    "arrow": DAYS.astype("timestamp[us][pyarrow]"),
    "arrow date": DAYS.astype("date32[pyarrow]"),
}


@pytest.mark.parametrize("kind", DATES)
def test_dates_are_days_since_1970(kind):
    for values in (DATES[kind], readable(DATES[kind], False), readable(DATES[kind], True)):
        assert time_of(values) is Time.DATE
        assert not has_labels(values)
        np.testing.assert_array_equal(axis_numbers(values), np.r_[18262 + np.arange(39), np.nan])


@pytest.mark.parametrize("kind", DATES)
def test_dates_as_hue_are_cut_into_ranges(kind):
    groups = group_rows(DATES[kind])
    assert [len(group.rows) for group in groups] == [10, 10, 9, 10, 1]
    assert group_names([group.key for group in groups], "day", Labels())[0] == "2020-01-01 to 2020-01-10"


@pytest.mark.parametrize("dtype", ["timedelta64[s]", object, "duration[us][pyarrow]"])
def test_durations_are_days(dtype):
    waits = pd.Series(pd.to_timedelta(12 * np.arange(40), "h")).astype(dtype)
    np.testing.assert_array_equal(axis_numbers(waits), np.arange(40) / 2)
    assert group_names([group.key for group in group_rows(waits)], "wait", Labels())[0] == "0 to 4 d 12 h"


def test_labels_that_cannot_be_compared_are_categories():
    column = pd.Series([(1, 2), 3, "a", (1, "b"), 3])
    assert readable(column, False).tolist() == column.tolist()
