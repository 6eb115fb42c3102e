"""SHAP values of a few rows, or of a deep forest, for which the workers share out the trees."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestRegressor
from zoo import KINDS

from treeviz import compute
from treeviz._kernels.shap import shapley
from treeviz.compute._contributions import methods


@pytest.mark.parametrize("name", ["tree", "forest-outputs", "xgb-classes", "one-hot"])
def test_sharing_out_the_trees_changes_no_value(name, monkeypatch):
    model, X, _ = KINDS[name].fit(0)
    by_rows = compute.contributions(model, X, method="shap").to_frame()
    monkeypatch.setattr(methods, "_MANY_NODES", 0)
    alone, shared = (compute.contributions(model, X, method="shap", n_jobs=n).to_frame() for n in (1, 3))
    assert_allclose(alone, by_rows, atol=1e-12)
    assert_array_equal(alone, shared)


def test_a_deep_forests_many_rows_go_in_short_tasks(monkeypatch):
    X = np.random.default_rng(0).random((600, 3))
    model = RandomForestRegressor(16, max_depth=8, random_state=0).fit(X, X.prod(axis=1))
    whole = compute.contributions(model, X).to_frame()
    steps, kernel = [], shapley.shap_values

    def counted(ensemble, matrix, *arguments, **options):
        steps.append(ensemble.sizes.sum() * len(matrix))
        return kernel(ensemble, matrix, *arguments, **options)

    monkeypatch.setattr(shapley, "shap_values", counted)
    monkeypatch.setattr(methods, "_MAX_STEPS", 100_000)
    assert_allclose(compute.contributions(model, X).to_frame(), whole, atol=1e-12)
    assert max(steps) < 200_000  # a tree is not divided
