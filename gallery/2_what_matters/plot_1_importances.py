"""
Two kinds of importance
=======================

Impurity importance comes from fitting, and gives credit even to a column of random numbers. Permutation importance
shuffles a column in held-out rows and measures how much worse the predictions get. It gives that column next to
nothing, and a pale bar, which means that chance could explain it. Without ``method=``, only permutation is drawn.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_credit()
X = X[["Seniority", "Income", "Amount", "Price", "Assets", "Age"]]
X = X.assign(Random=np.random.default_rng(0).random(len(X)))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestClassifier(50, min_samples_leaf=3, random_state=0).fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_importances(forest, X_test, y_test, method=["permutation", "impurity"], ax=ax)
plt.show()
