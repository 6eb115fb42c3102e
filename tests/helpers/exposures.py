"""Counts with exposures, and a Poisson booster of each library that was fitted with their logs as offsets."""

from functools import cache

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost

LIBRARIES = ("xgboost", "lightgbm", "catboost")


def claims(seed, n_rows=200):
    """The table, the counts and the offsets."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 3)), columns=["a", "b", "c"])
    offset = np.log(rng.uniform(0.2, 4, n_rows))
    return X, rng.poisson(np.exp(2 * X["a"] - X["b"] + offset)).astype(float), offset


@cache
def poisson_booster(library):
    """The model, and its own predictions as a function of the rows and their offsets."""
    X, y, offset = claims(0)
    if library == "xgboost":
        model = xgboost.XGBRegressor(objective="count:poisson", n_estimators=15, max_depth=2)
        model.fit(X, y, base_margin=offset)
        return model, lambda rows, offset: model.predict(rows, base_margin=offset)
    if library == "lightgbm":
        model = lightgbm.LGBMRegressor(
            objective="poisson", n_estimators=15, num_leaves=4, learning_rate=0.4, verbose=-1
        )
        model.fit(X, y, init_score=offset)
        return model, lambda rows, offset: np.exp(model.predict(rows, raw_score=True) + offset)
    model = catboost.CatBoostRegressor(15, 0.4, 2, loss_function="Poisson", verbose=0, allow_writing_files=False)
    model.fit(X, y, baseline=offset)
    return model, lambda rows, offset: np.exp(model.predict(rows, prediction_type="RawFormulaVal") + offset)
