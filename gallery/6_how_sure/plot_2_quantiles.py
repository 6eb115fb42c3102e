"""
A model's own quantiles
=======================

A booster fitted to the 5%, 50% and 95% quantiles brings its own intervals, but on new rows they hold fewer than
the promised 90% of the prices. ``calibration=`` widens them, using rows that it was not fitted on.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import train_test_split
from xgboost import XGBRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_rest, y_train, y_rest = train_test_split(X, y, train_size=0.5, random_state=0)
X_held, X_test, y_held, y_test = train_test_split(X_rest, y_rest, train_size=0.5, random_state=0)
booster = XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.05, 0.5, 0.95], n_estimators=60, max_depth=4)
booster.fit(X_train, y_train)

own = treeviz.compute.intervals(booster, X_test, y_test)
calibrated = treeviz.compute.intervals(booster, X_test, y_test, calibration=(X_held, y_held))

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
style = {"target_label": "price", "value_format": "${x:,.0f}"}
treeviz.plot_intervals(own, ax=left, **style)
treeviz.plot_intervals({"Before": own, "After": calibrated}, kind="coverage", ax=right, **style)
plt.show()
