"""
Reading a random forest
=======================

From one tree that can be checked by hand to a forest's intervals.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import treeviz

# %%
# One tree
# --------
# Nine books stand on three shelves, and two are worth reading. The root's Gini impurity is 28/81. The first
# split lowers it by 4/27 and the second by 16/81, which are the features' impurity importances.
books = pd.DataFrame([(place, shelf) for place in range(3) for shelf in range(3)], columns=["Place", "Shelf"])
verdict = ["dull"] * 5 + ["good", "dull", "dull", "good"]
tree = DecisionTreeClassifier(random_state=0).fit(books, verdict)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
treeviz.plot_tree_graph(tree, books, impurity=True, ax=left)
treeviz.plot_importances(tree, normalize=False, ax=right)

# %%
# Many trees
# ----------
# A forest is too large to read. Ask first which features it needs, by shuffling each in turn, and then how
# the prediction moves with the first of them.
X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
style = {"target_label": "price", "value_format": "${x:,.0f}"}

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
treeviz.plot_importances(forest, X_test, y_test, top=6, ax=left)
treeviz.plot_pdp(forest, X_test, "Gr_Liv_Area", ax=right, **style)

# %%
# One prediction
# --------------
# Each split on a row's path moves the prediction, and its feature gets the credit. ``what_if`` changes one value.
fig, ax = plt.subplots(figsize=(7, 3.6), layout="constrained")
treeviz.plot_contributions(forest, X_test, row=0, top=6, ax=ax, **style)
print(treeviz.compute.what_if(forest, X_test, "Gr_Liv_Area", [1000, 1500, 2000], row=0))

# %%
# How sure
# --------
# The trees' spread shows how much they disagree, and promises nothing. Out-of-bag intervals are calibrated.
fig, (left, right) = plt.subplots(1, 2, figsize=(11, 3.8), sharex=True, layout="constrained")
treeviz.plot_intervals(forest, X_test, y_test, kind="coverage", ax=left, **style)
treeviz.plot_intervals(forest, X_test, y_test, train=(X_train, y_train), kind="coverage", ax=right, **style)
plt.show()
