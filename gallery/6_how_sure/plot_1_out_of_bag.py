"""
A forest's intervals
====================

With ``train=``, the intervals are calibrated on the rows that each tree did not see, so they need no held-out rows
and no refit. The coverage plot checks them on new rows, in each fifth of the predictions.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
result = treeviz.compute.intervals(forest, X_test, y_test, train=(X_train, y_train))

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
style = {"target_label": "price", "value_format": "${x:,.0f}"}
treeviz.plot_intervals(result, ax=left, **style)
treeviz.plot_intervals(result, kind="coverage", ax=right, **style)
plt.show()
