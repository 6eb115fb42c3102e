"""
Why this prediction
===================

One row's contributions, as a waterfall from the average and as sorted bars.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
result = treeviz.compute.contributions(forest, X_test, row=0)

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
style = {"top": 7, "target_label": "price", "value_format": "${x:,.0f}"}
treeviz.plot_contributions(result, ax=left, **style)
treeviz.plot_contributions(result, kind="bar", ax=right, **style)
plt.show()
