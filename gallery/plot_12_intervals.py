"""
Intervals, and how well they held
=================================

Out-of-bag intervals need no held-out rows and no refit. The coverage plot checks them in each fifth of the
predictions.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
train = (X_train, y_train)
result = treeviz.compute.intervals(forest, X_test, y_test, train=train)

fig, axes = plt.subplot_mosaic("AA;BC", figsize=(9, 7), layout="constrained")
treeviz.plot_intervals(result, value_format="${x:,.0f}", ax=axes["A"])
treeviz.plot_intervals(forest, X_test[:10], y_test[:10], train=train, value_format="${x:,.0f}", ax=axes["B"])
treeviz.plot_intervals(result, kind="coverage", value_format="${x:,.0f}", ax=axes["C"])
plt.show()
