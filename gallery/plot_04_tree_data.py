"""
The rows in each node
=====================

``splits="data"`` draws what each split saw: stacked histograms for a classifier, and scatters for a
regressor.
"""

import matplotlib.pyplot as plt
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz

X, y = treeviz.datasets.load_penguins()
X = X.select_dtypes("number").drop(columns="year").dropna()
y = y[X.index]
classifier = DecisionTreeClassifier(max_depth=3, min_samples_leaf=5, random_state=0).fit(X, y)

fig, ax = plt.subplots(figsize=(9, 6), layout="constrained")
treeviz.plot_tree_graph(classifier, X, y, splits="data", ax=ax)

# %%
X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
regressor = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, y)

fig, ax = plt.subplots(figsize=(9, 6.5), layout="constrained")
treeviz.plot_tree_graph(regressor, X, y, splits="data", value_format="${x:,.0f}", ax=ax)
plt.show()
