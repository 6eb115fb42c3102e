"""
Importances
===========

Impurity importance comes from fitting and favours features with many values. Permutation importance on
held-out rows shows what the predictions depend on.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
treeviz.plot_importances(forest, X_test, y_test, top=8, ax=left)
treeviz.plot_importances(forest, X_test, y_test, method="permutation", scoring="r2", top=8, ax=right)
plt.show()
