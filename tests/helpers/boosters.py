"""A small table, and a small booster of each library to fit on it."""

import catboost
import lightgbm
import xgboost
from sklearn.ensemble import HistGradientBoostingRegressor
from zoo import make_table

X, y = make_table(0, 200, gaps="numeric", text="category")
NUMBERS = X.drop(columns="c")
LIGHT = {"verbose": -1, "min_child_samples": 5, "min_data_per_group": 2, "num_leaves": 8}
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
BOOSTERS = {
    "histogram": lambda _: HistGradientBoostingRegressor(max_iter=3, max_depth=3, categorical_features="from_dtype"),
    "xgboost": lambda _: xgboost.XGBRegressor(n_estimators=3, max_depth=3, enable_categorical=True),
    "lightgbm": lambda _: lightgbm.LGBMRegressor(n_estimators=3, **LIGHT),
    "catboost": lambda texts: catboost.CatBoostRegressor(3, depth=3, cat_features=texts, one_hot_max_size=99, **QUIET),
}
