"""
What drove a forecast, month by month
=====================================

``over=`` stacks the mean contributions of each period about the base, under the line of the mean prediction.
In this made-up demand, the seasons come and go while a falling price lifts sales.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import treeviz

rng = np.random.default_rng(0)
dates = pd.date_range("2023-01-01", "2024-12-31", name="date")
X = pd.DataFrame(index=dates)
X["temperature"] = 12 - 10 * np.cos(dates.day_of_year / 58) + rng.normal(0, 3, len(X))
X["price"] = np.linspace(5, 4, len(X)) + rng.normal(0, 0.1, len(X))
X["promotion"] = dates.month.isin([3, 11]) & (rng.random(len(X)) < 0.8)
demand = 900 + 8 * X["temperature"] - 100 * X["price"] + 70 * X["promotion"] + rng.normal(0, 20, len(X))
model = HistGradientBoostingRegressor(max_iter=60, random_state=0).fit(X, demand)

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_contributions(model, X, over="date", freq="MS", target_label="demand", ax=ax)
plt.show()
