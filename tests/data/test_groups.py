"""The groups of `hue`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treeviz._data.dataset import read_labels
from treeviz._data.groups import group_rows
from treeviz._data.table import read_table


def grouped(values, dtype=None):
    return [(group.key, group.rows.tolist()) for group in group_rows(pd.Series(values, dtype=dtype))]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_labels_are_sorted_and_missing_comes_last(dtype):
    assert grouped(["b", None, "a", "b"], dtype) == [("a", [2]), ("b", [0, 3]), (None, [1])]


def test_categories_keep_their_order_and_unused_ones_get_no_group():
    assert grouped(["high", "low"], pd.CategoricalDtype(["low", "mid", "high"])) == [("low", [1]), ("high", [0])]


@pytest.mark.parametrize("dtype", [float, "Int64", object])
def test_many_numbers_are_cut_as_qcut_does(dtype):
    numbers = np.random.default_rng(0).integers(100, size=50)
    quartile = pd.qcut(numbers, 4, labels=False)
    assert [rows for _, rows in grouped(numbers, dtype)] == [np.flatnonzero(quartile == k).tolist() for k in range(4)]


def test_numbers_that_mostly_tie_still_give_two_groups():
    assert [len(rows) for _, rows in grouped([*range(12), *[99] * 80])] == [12, 80]


def test_too_many_labels_are_refused():
    with pytest.raises(ValueError, match=r"11 groups.*FacetGrid"):
        grouped([*"abcdefghij", None])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.floats() | st.sampled_from([0.0, 1.0]), min_size=1, max_size=40))
def test_each_row_is_in_one_group(numbers):
    groups = grouped(numbers)
    assert len(groups) <= 10
    assert sorted(row for _, rows in groups for row in rows) == list(range(len(numbers)))


BANDS = pd.cut([9, 1, 5], 3, labels=["low", "mid", "high"])


@pytest.mark.parametrize("hue", [BANDS, pd.CategoricalIndex(BANDS)])
def test_categories_outside_a_series_keep_their_order(hue):
    read = read_labels(hue, read_table(pd.DataFrame({"a": 0}, index=[2, 0, 1])))
    assert read.name is None
    assert [(group.key, *group.rows) for group in group_rows(read)] == [("low", 1), ("mid", 2), ("high", 0)]


def test_the_codes_of_a_bare_categorical_are_not_cut_into_quartiles():
    with pytest.raises(ValueError, match="14 groups"):
        group_rows(read_labels(pd.Categorical(range(14)), read_table(np.zeros((14, 1)))))
