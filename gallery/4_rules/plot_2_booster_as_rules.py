"""
A booster as rules
==================

No single tree of a booster resembles it, so ``tree="surrogate"`` fits a small tree to its predictions. The
caption says how much of the booster these rules reproduce. ``to_rules()`` gives the leaves as a table.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMClassifier

import treeviz

X, y = treeviz.datasets.load_credit()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
booster = LGBMClassifier(n_estimators=60, num_leaves=8, verbose=-1).fit(X, y)

surrogate = treeviz.compute.tree_graph(booster, X, tree="surrogate", target="bad")
print(surrogate.to_rules().to_string())

fig, ax = plt.subplots(figsize=(10, 4.2), layout="constrained")
treeviz.plot_tree_graph(surrogate, orientation="horizontal", ax=ax)
plt.show()
