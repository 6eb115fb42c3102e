"""
Which cut-off pays
==================

A check costs 300, and saves 1,500 on a bad loan. At its own cut-off of 50% the model is right more often than
guessing, yet misses half of the bad loans. With ``payoff=``, the picture finds the cut-off that gains most.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_credit()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = LGBMClassifier(n_estimators=60, num_leaves=8, verbose=-1).fit(X_train, y_train)

result = treeviz.compute.performance(model, X_test, y_test, target="bad", payoff={"tp": 1200, "fp": -300})
fig, axes = plt.subplots(2, 2, figsize=(9, 7), layout="constrained")
for ax, kind in zip(axes.flat, ["confusion", "threshold", "gain", "calibration"], strict=True):
    treeviz.plot_performance(result, kind=kind, ax=ax)
plt.show()
