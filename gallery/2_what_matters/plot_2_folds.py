"""
Importances over folds
======================

A list of results is drawn as their mean and range. Living area and the year of building lead in every fold. Where
two ranges overlap, do not read much into the order.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
forest = RandomForestRegressor(30, min_samples_leaf=3, max_features=0.5, random_state=0)
results = []
for train, test in KFold(5, shuffle=True, random_state=0).split(X):
    forest.fit(X.iloc[train], y.iloc[train])
    results.append(treeviz.compute.importances(forest, X.iloc[test], y.iloc[test], method="permutation", scoring="r2"))

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_importances(results, top=8, ax=ax)
plt.show()
