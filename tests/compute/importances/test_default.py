"""The default method suits what is given."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from zoo import KINDS, make_table

from treeviz import compute
from treeviz.compute._common.study import load_study
from treeviz.compute._importances.methods import has_importances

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
    study = load_study({"model": FOREST, "X": TRAIN[0], "y": TRAIN[1]})
    part = compute.importances(study.take(np.arange(0, 300, 2))).to_frame()
    whole = compute.importances(FOREST, *TRAIN).to_frame()
    assert (part["oob_se"] > whole["oob_se"][part.index]).all()
    assert ((part["oob"] - whole["oob"]).abs() / part["oob_se"] < 2).all()


def test_a_part_of_a_part_has_the_out_of_bag_loss_of_its_own_rows():
    forest = RandomForestRegressor(40, oob_score=True, random_state=0).fit(*TRAIN)
    study = load_study({"model": forest, "X": TRAIN[0], "y": TRAIN[1]})
    result = compute.importances(study.take(slice(100, None)).take(np.arange(0, 200, 4)))
    errors = forest.oob_prediction_ - np.asarray(TRAIN[1])
    assert result.baseline == pytest.approx(np.mean(errors[100::4] ** 2))


def test_a_model_without_trees_has_importances_only_with_y():
    given = {"model": KNeighborsRegressor().fit(*TRAIN), "X": NEW[0]}
    assert has_importances(load_study(given | {"y": NEW[1]}))
    assert not has_importances(load_study(given))
    with pytest.raises(ValueError, match="true values; pass y"):
        compute.importances(**given)


def test_noise_with_many_values_is_not_ranked_first_on_training_rows():
    """The design of Strobl et al. 2007, where only the second feature matters."""
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.normal(size=500), rng.integers([2, 4, 10, 20], size=(500, 4))])
        y = rng.random(500) < 0.35 + 0.3 * X[:, 1]
        frame = compute.importances(RandomForestClassifier(25, random_state=seed).fit(X, y), X, y).to_frame()
        assert (frame.index[0], frame["impurity"].idxmax()) == ("x1", "x0")
