"""A picture of many rows computes a stated, seeded sample."""

import numpy as np
import pandas as pd
import pytest
from contribution_pictures import X, bars_by_label, clouds, legend_texts, plot, points, regressor, row_labels
from hypothesis import given, settings
from hypothesis import strategies as st
from legibility import texts

from treeviz import compute
from treeviz.compute._common.weighting import stratified_sample
from treeviz.compute._contributions import averages

FRAME = compute.contributions(regressor(), X).to_frame()


def test_the_dots_are_rows_of_the_table_and_follow_the_seed():
    first, again, other = (
        points(clouds(plot(regressor(), X, feature="age", n_rows=30, random_state=seed))[0]) for seed in (1, 1, 2)
    )
    assert len(first) == 30
    np.testing.assert_allclose(first[:, 1], FRAME["age"].set_axis(X["age"])[first[:, 0]])
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_sums_use_every_row():
    ax = plot(regressor(), pd.concat([X[:20]] * 60), kind="bar", aggregate="sum")
    assert bars_by_label(ax) == [pytest.approx((60 * FRAME[:20].sum()).to_dict())]
    assert not any("sample" in text for text in texts(ax.figure))


def test_a_heavy_row_keeps_its_weight():
    ax = plot(regressor(), X, kind="bar", sample_weight=np.where(X.index == 77, 1e9, 1), n_rows=5)
    assert bars_by_label(ax) == [pytest.approx(FRAME.loc[77].abs().to_dict(), abs=1e-5)]
    assert "A sample of 5 of 200 rows." in texts(ax.figure)


def test_a_rare_group_or_category_stays():
    ax = plot(regressor(), X, kind="bar", hue=np.where(X.index == 77, "rare", "usual"), n_rows=10)
    assert legend_texts(ax) == ["rare", "usual"]
    assert bars_by_label(ax)[0] == pytest.approx(FRAME.loc[77].abs().to_dict())
    one_cook = X[(X["job"] != "cook") | ~X["job"].duplicated()]
    assert "cook" in row_labels(plot(regressor(), one_cook, feature="job", n_rows=6))


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.integers(0, 9), min_size=2, max_size=60), st.data())
def test_the_sample_has_the_size_asked_for_and_every_stratum_that_fits(labels, data):
    n_rows, labels = data.draw(st.integers(1, len(labels) - 1)), pd.Series(labels)
    rows, _ = stratified_sample(np.ones(len(labels)), [labels], n_rows, seed=0)
    assert len(set(rows)) == n_rows
    assert labels.nunique() > n_rows or set(labels[rows]) == set(labels)


@pytest.mark.parametrize(
    ("affordable", "options", "expected"),
    [
        (1000, {}, "1,000"),
        (999, {}, "500"),
        (499, {}, "250"),
        (1, {}, "250"),
        (1, {"n_rows": 1000}, "1,000"),
        (1, {"kind": "bar"}, "1,000"),
        (1, {"method": "path"}, "1,000"),
        (1, {"background": X[:3]}, "1,000"),
    ],
)
def test_the_default_sample_shrinks_for_large_trees(affordable, options, expected, monkeypatch):
    n_nodes = len(compute.prepare(regressor()).ensemble.nodes)
    monkeypatch.setattr(averages, "_MAX_QUICK_NODES", affordable * n_nodes)
    ax = plot(regressor(), pd.concat([X[:20]] * 60), **options)
    assert f"A sample of {expected} of 1,200 rows." in " ".join(" ".join(texts(ax.figure)).split())


def test_a_short_table_is_not_halved(monkeypatch):
    monkeypatch.setattr(averages, "_MAX_QUICK_NODES", 1)
    assert not any("sample" in text for text in texts(plot(regressor(), pd.concat([X[:20]] * 24)).figure))
