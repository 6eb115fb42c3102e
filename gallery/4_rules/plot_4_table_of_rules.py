"""
A table of rules
================

``kind="rules"`` gives each leaf a row: its rule, its share of the rows and its prediction. Given y, the observed
outcomes stand beside them, so rows that the model has not seen show whether each rule holds.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_credit()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)
booster = LGBMClassifier(n_estimators=60, num_leaves=8, verbose=-1).fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(9, 4.2), layout="constrained")
treeviz.plot_tree_graph(booster, X_test, y_test, kind="rules", tree="surrogate", target="bad", ax=ax)
plt.show()
