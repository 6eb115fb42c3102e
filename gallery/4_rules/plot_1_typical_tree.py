"""
A forest's typical tree
=======================

From a forest, the tree that agrees best with it is drawn. The branches with the most rows are opened until the
Axes is full. A dashed box is a closed branch.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(9, 5), layout="constrained")
treeviz.plot_tree_graph(forest, X_train, y_train, value_format="${x:,.0f}", ax=ax)
plt.show()
