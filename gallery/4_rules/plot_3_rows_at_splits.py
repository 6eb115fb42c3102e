"""
The rows at each split
======================

``splits="data"`` draws the rows that each split saw, with its threshold. Flipper length sets the Gentoo penguins
apart, and bill length then tells Adelie from Chinstrap.
"""

import matplotlib.pyplot as plt
from sklearn.tree import DecisionTreeClassifier

import treeviz

X, y = treeviz.datasets.load_penguins()
X = X.select_dtypes("number").dropna()
y = y[X.index]
tree = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)

fig, ax = plt.subplots(figsize=(9, 5.5), layout="constrained")
treeviz.plot_tree_graph(tree, X, y, splits="data", ax=ax)
plt.show()
