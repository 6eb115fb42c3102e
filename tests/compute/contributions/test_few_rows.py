"""SHAP values of a few rows, for which the workers share out the trees."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from zoo import KINDS

from treeviz import compute
from treeviz.compute._contributions import from_trees


@pytest.mark.parametrize("name", ["tree", "forest-outputs", "xgb-classes", "one-hot"])
def test_sharing_out_the_trees_changes_no_value(name, monkeypatch):
    model, X, _ = KINDS[name].fit(0)
    by_rows = compute.contributions(model, X, method="shap").to_frame()
    monkeypatch.setattr(from_trees, "_MANY_NODES", 0)
    alone, shared = (compute.contributions(model, X, method="shap", n_jobs=n).to_frame() for n in (1, 3))
    assert_allclose(alone, by_rows, atol=1e-12)
    assert_array_equal(alone, shared)
