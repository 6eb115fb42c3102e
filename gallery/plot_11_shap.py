"""
SHAP values for all rows
========================

One computation feeds a beeswarm, mean absolute bars and a dependence plot.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
result = treeviz.compute.contributions(forest, X_test, method="shap")

fig, axes = plt.subplot_mosaic("AA;BC", figsize=(9, 7), layout="constrained")
style = {"target_label": "price", "value_format": "${x:,.0f}"}
treeviz.plot_contributions(result, top=7, ax=axes["A"], **style)
treeviz.plot_contributions(result, kind="bar", top=7, ax=axes["B"], **style)
treeviz.plot_contributions(result, feature="Year_Built", ax=axes["C"], **style)
plt.show()
