"""Correlated features: `groups="auto"` and `method="conditional"`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute


def bystander(rng, n_rows=500):
    """The design of Strobl et al. 2008: a to d correlate at 0.9. d has no effect, and g a small one."""
    values = rng.normal(size=(n_rows, 8))
    values[:, :4] = np.sqrt(0.9) * rng.normal(size=(n_rows, 1)) + np.sqrt(0.1) * values[:, :4]
    return pd.DataFrame(values, columns=list("abcdefgh")), values @ [5, 5, 2, 0, -5, -5, -2, 0]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_auto_groups_are_the_clusters_of_spearmans_correlation(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(np.exp(rng.normal(size=(60, 2)) @ rng.normal(size=(2, 6)) + rng.normal(0, 0.4, (60, 6))).round(1))
    distances = squareform(1 - X.corr("spearman").abs().to_numpy(), checks=False)
    clusters = pd.Series(X.columns).groupby(fcluster(linkage(distances, "average"), 0.3, "distance")).agg(list)
    found = compute.importances(DecisionTreeRegressor(max_depth=2).fit(X, X[0]), X, groups="auto").groups
    assert sorted(found.values()) == sorted(members for members in clusters if len(members) > 1)


@pytest.mark.parametrize("held_as", [pd.DataFrame, sparse.csr_matrix])
def test_auto_groups_are_named_after_their_members_and_shuffled_as_one(held_as):
    X, y = bystander(np.random.default_rng(0), 100)
    X = held_as(X.set_axis([f"x{k}" for k in range(8)], axis=1))
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
    auto, named = (
        compute.importances(model, X, y, method="permutation", groups=groups).to_frame()
        for groups in ("auto", {"x0 + x1 + x2 + x3": ["x0", "x1", "x2", "x3"]})
    )
    pd.testing.assert_frame_equal(auto, named)


def test_gaps_and_categories_correlate_only_where_they_have_an_order():
    size = np.random.default_rng(0).random(200)
    X = pd.DataFrame(
        {
            "size": size,
            "mostly missing": np.where(np.arange(200) % 4, np.nan, -size),
            "grade": pd.cut(size, 3, labels=["low", "mid", "high"]),
            "is big": pd.Categorical(np.where(size > 0.5, "yes", "no")),
            "town": pd.Categorical(np.array(["A", "B", "C"])[(3 * size).astype(int)]),
            "constant": 1.0,
        }
    )
    model = LGBMRegressor(n_estimators=2, verbose=-1).fit(X, size)
    assert list(compute.importances(model, X, groups="auto").groups) == ["size + mostly missing + grade + is big"]


@pytest.mark.parametrize("seed", range(3))
def test_given_the_others_a_bystander_falls_behind_a_real_feature(seed):
    rng = np.random.default_rng(seed)
    model = RandomForestRegressor(20, max_features=2, random_state=0).fit(*bystander(rng))
    frame = compute.importances(model, *bystander(rng), method=["permutation", "conditional"]).to_frame()
    assert frame.loc["d", "permutation"] > frame.loc["g", "permutation"]
    assert frame.loc["d", "conditional"] < frame.loc["g", "conditional"]


def test_a_category_that_another_determines_adds_nothing_given_it():
    rng = np.random.default_rng(0)
    town = rng.integers(6, size=600)
    X = pd.DataFrame({"region": pd.Categorical(town % 3), "town": pd.Categorical(town), "age": rng.random(600)})
    y = (town % 3 == 1) + X["age"]
    model = LGBMRegressor(n_estimators=30, verbose=-1).fit(X, y)
    frame = compute.importances(model, X, y, method=["permutation", "conditional"]).to_frame()
    assert frame.loc["region", "permutation"] > 0.1
    assert frame.loc["region", "conditional"] == 0
    assert frame.loc["age", "conditional"] == pytest.approx(frame.loc["age", "permutation"], rel=0.15)


def test_columns_that_a_pipeline_drops_are_neither_joined_nor_held_fixed():
    X, y = bystander(np.random.default_rng(0), 200)
    wider = X.assign(copy=X["e"], tags=[["new"]] * len(X))
    tree = DecisionTreeRegressor(max_depth=5, random_state=0)
    model = make_pipeline(make_column_transformer(("passthrough", list(X))), tree).fit(wider, y)
    result = compute.importances(model, wider, y, method="conditional", groups="auto")
    assert list(result.groups) == ["a + b + c + d"]
    assert result.to_frame().loc["e", "conditional_clear"]
