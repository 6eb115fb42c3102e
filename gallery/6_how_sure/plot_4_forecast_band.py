"""
Intervals over time
===================

``over=`` puts the rows in time order. Here a booster learns a shop's daily sales from two years, and is calibrated on
the third. In the fourth, a rival opens in May. From then on the misses all fall below the band, which the share of
misses alone would not show.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import treeviz

rng = np.random.default_rng(0)
days = pd.date_range("2021-01-01", "2024-06-30", name="day")
warmth = 12 - 10 * np.cos(2 * np.pi * days.day_of_year / 365) + rng.normal(0, 2, len(days))
X = pd.DataFrame({"temperature": warmth, "weekend": days.day_of_week >= 5}, days)
y = (200 + 12 * X["temperature"] + 50 * X["weekend"]) * rng.normal(1, 0.07, len(days))
y.loc["2024-05":] *= 0.85

booster = HistGradientBoostingRegressor(max_depth=3, random_state=0).fit(X.loc[:"2022"], y.loc[:"2022"])
held_out = X.loc["2023"], y.loc["2023"]

fig, ax = plt.subplots(figsize=(9, 3.8), layout="constrained")
treeviz.plot_intervals(booster, X.loc["2024"], y.loc["2024"], calibration=held_out, over="day", target_label="sales")
plt.show()
