"""
Which features matter
=====================

Each column is shuffled in held-out rows, and its bar shows how much worse the predictions get. A column of random
numbers gets next to nothing, and a faded bar, which means that chance could explain it. Without ``X`` and ``y``
the bars would show use in training, which gives credit even to that column.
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
treeviz.plot_importances(forest, X_test, y_test, ax=ax)
plt.show()
