"""
One row's way through a tree
============================

``row=`` marks the way to one row's leaf, with its values and the change at each step. For a single tree, that is
the whole explanation.
"""

import matplotlib.pyplot as plt
from sklearn.tree import DecisionTreeRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
tree = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)

fig, ax = plt.subplots(figsize=(9, 5), layout="constrained")
treeviz.plot_tree_graph(tree, X, y, row=0, value_format="${x:,.0f}", ax=ax)
plt.show()
