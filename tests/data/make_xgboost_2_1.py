"""Writes the xgboost_2_1_*.json files beside this script. Run it with XGBoost 2.1."""

from pathlib import Path

import pandas as pd
import xgboost

X = pd.DataFrame({"size": pd.Categorical([1, 2, 3, 4] * 8), "colour": pd.Categorical(["red"] * 16 + ["blue"] * 16)})
VALUES = pd.Series([0, 100, 10, 50] * 8) + 1000 * (X["colour"] == "red")

if __name__ == "__main__":
    assert xgboost.__version__.startswith("2.1."), xgboost.__version__
    exact = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0, "enable_categorical": True}
    folder = Path(__file__).parent
    xgboost.XGBRegressor(**exact).fit(X, VALUES).get_booster().save_model(folder / "xgboost_2_1_values.json")
    xgboost.XGBClassifier(**exact).fit(X, VALUES % 1000 % 3).get_booster().save_model(
        folder / "xgboost_2_1_classes.json"
    )
