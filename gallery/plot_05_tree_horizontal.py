"""
A tree from left to right
=========================

A horizontal tree has room for more leaves on an upright page. ``impurity=True`` adds the Gini impurity.
"""

import matplotlib.pyplot as plt
from sklearn.tree import DecisionTreeClassifier

import treeviz

X, y = treeviz.datasets.load_penguins()
X = X.select_dtypes("number").drop(columns="year").dropna()
y = y[X.index]
tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=5, random_state=0).fit(X, y)

fig, ax = plt.subplots(figsize=(9, 5.5), layout="constrained")
treeviz.plot_tree_graph(tree, X, orientation="horizontal", impurity=True, ax=ax)
plt.show()
