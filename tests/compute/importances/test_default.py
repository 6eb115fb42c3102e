"""The default method suits what is given."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from zoo import KINDS, make_table

from treeviz import compute
from treeviz.compute._common.loading import load
from treeviz.compute._importances.importances import importances_of

X, Y = make_table(0, 400, gaps=False)
TRAIN, NEW = (X[:300], Y[:300]), (X[300:], Y[300:])
FOREST = RandomForestRegressor(8, random_state=0).fit(*TRAIN)
BOOSTER = GradientBoostingRegressor(n_estimators=5).fit(*TRAIN)


def own_score(model, X, y):
    return model.score(X, y)


@pytest.mark.parametrize(
    ("model", "rows", "scoring", "method", "label"),
    [
        (FOREST, (), None, "impurity", ""),
        (FOREST, TRAIN[:1], None, "shap", ""),
        (FOREST, (X[-1:], Y[-1:]), None, "shap", ""),
        (FOREST, NEW, None, "permutation", ""),
        (FOREST, TRAIN, None, "oob", ", on training rows"),
        (FOREST, TRAIN, "r2", "oob", ", on training rows"),
        (FOREST, TRAIN, own_score, "permutation", ", on training rows"),
        (FOREST, (X[299::-1], Y[299::-1]), None, "shap", ", on training rows"),
        (FOREST, (X, Y), None, "shap", ", on rows that include the training rows"),
        (BOOSTER, TRAIN, None, "shap", ", on training rows"),
        (BOOSTER, TRAIN, "r2", "permutation", ", on training rows"),
    ],
)
def test_the_method_follows_from_what_is_given(model, rows, scoring, method, label):
    result = compute.importances(model, *rows, scoring=scoring)
    assert f"{method} of 3 features{label};" in repr(result)
    frame, named = result.to_frame(), compute.importances(model, *rows, scoring=scoring, method=method).to_frame()
    pd.testing.assert_frame_equal(frame[named.columns], named)
    assert frame[method].is_monotonic_decreasing
    assert_allclose(frame["impurity"][X.columns], model.feature_importances_)


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_every_model_has_a_default_on_its_training_rows(name):
    model, X, y = KINDS[name].fit(0)
    assert compute.importances(model, X, y, n_repeats=1).to_frame().iloc[:, 0].notna().any()


def test_shap_takes_a_stated_and_seeded_sample():
    whole = compute.contributions(FOREST, X, method="shap").to_frame().abs().mean()
    assert_allclose(compute.importances(FOREST, X, n_rows=None).to_frame()["shap"][X.columns], whole)
    first, again, other = (compute.importances(FOREST, X, n_rows=200, random_state=seed) for seed in (0, 0, 1))
    assert "from a sample of 200 rows" in repr(first)
    assert first.to_frame().equals(again.to_frame())
    assert not first.to_frame().equals(other.to_frame())
    assert_allclose(first.to_frame()["shap"][X.columns], whole, rtol=0.2)


def test_a_sample_of_the_training_rows_is_still_judged_out_of_bag():
    part = importances_of(*load(FOREST, TRAIN[0], y=TRAIN[1]), max_shuffled_rows=150).to_frame()
    whole = compute.importances(FOREST, *TRAIN).to_frame()
    assert (part["oob_se"] > whole["oob_se"][part.index]).all()
    assert ((part["oob"] - whole["oob"]).abs() / part["oob_se"] < 2).all()


def test_noise_with_many_values_is_not_ranked_first_on_training_rows():
    """The design of Strobl et al. 2007, where only the second feature matters."""
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.normal(size=500), rng.integers([2, 4, 10, 20], size=(500, 4))])
        y = rng.random(500) < 0.35 + 0.3 * X[:, 1]
        frame = compute.importances(RandomForestClassifier(25, random_state=seed).fit(X, y), X, y).to_frame()
        assert (frame.index[0], frame["impurity"].idxmax()) == ("x1", "x0")
