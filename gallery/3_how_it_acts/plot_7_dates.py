"""
Dates, and what lies past the training period
=============================================

These made-up sales grow steadily, and the forest has seen only the first 18 months. Trees cannot carry a trend forward,
so the curve on the left is flat from then on, and shaded to say why. Actual against expected, on the right, shows the
cost: the observed means leave the predictions behind.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import treeviz

rng = np.random.default_rng(0)
X = pd.DataFrame({"day": pd.date_range("2022-01-01", periods=900), "discount": rng.uniform(0, 30, 900)})
y = pd.Series(200 + 0.1 * np.arange(900) + X["discount"] + rng.normal(0, 15, 900), name="sales")

as_number = FunctionTransformer(lambda days: (days - pd.Timestamp("2022-01-01")) / pd.Timedelta(days=1))
steps = make_column_transformer((as_number, ["day"]), remainder="passthrough")
seen = X["day"] < "2023-07-01"
model = make_pipeline(steps, RandomForestRegressor(50, min_samples_leaf=10, random_state=0)).fit(X[seen], y[seen])

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
treeviz.plot_pdp(model, X, "day", target_label="sales", ax=left)
treeviz.plot_pdp(model, X, "day", y=y, method="marginal", ax=right)
plt.show()
