"""The base is called an average only if it is the mean prediction."""

import numpy as np
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from treeviz import compute

X = np.tile(np.arange(10.0), 3)[:, None]
Y = 10.0 * (X[:, 0] == 9)
MODELS = [
    DecisionTreeRegressor(),
    RandomForestRegressor(20, random_state=0),
    GradientBoostingRegressor(n_estimators=5, learning_rate=0.5),
    HistGradientBoostingRegressor(max_iter=5, learning_rate=0.5, min_samples_leaf=1),
    XGBRegressor(n_estimators=5, learning_rate=0.5, n_jobs=1),
    LGBMRegressor(n_estimators=5, learning_rate=0.5, min_child_samples=1, verbose=-1, n_jobs=1),
    CatBoostRegressor(iterations=5, learning_rate=0.9, depth=2, verbose=0, allow_writing_files=False, thread_count=1),
]


@pytest.mark.parametrize("heavy", [1, 9, 8.5])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_fit_weights(model, heavy):
    model = clone(model).fit(X, Y, sample_weight=np.where(Y > 0, heavy, 1))
    result = compute.contributions(model, X, row=0)
    assert result.baseline["is_average"] == (abs(result.base[0] - model.predict(X).mean()) < 0.3)


def test_a_tree_shows_its_weights_without_any_other_row():
    model = DecisionTreeRegressor().fit(X[:10], Y[:10], sample_weight=[1] * 9 + [9])
    assert not compute.contributions(model, X[:1]).baseline["is_average"]


def test_goss_keeps_the_rows_that_it_fits_worst():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 2))
    model = LGBMRegressor(n_estimators=20, data_sample_strategy="goss", verbose=-1, n_jobs=1)
    result = compute.contributions(model.fit(rows, np.exp(rows[:, 0])), rows[:1])
    assert abs(result.base[0] - model.predict(rows).mean()) > 0.1
    assert not result.baseline["is_average"]
