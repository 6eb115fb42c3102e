"""
XGBoost
=======

A classifier's contributions add up in log-odds, and the axis gives the probabilities.
"""

import matplotlib.pyplot as plt
from xgboost import XGBClassifier

import treeviz

X, y = treeviz.datasets.load_credit()
text = list(X.select_dtypes(exclude="number"))
X = X.astype(dict.fromkeys(text, "category"))
model = XGBClassifier(n_estimators=100, max_depth=3, learning_rate=0.1, enable_categorical=True).fit(X, y == "bad")

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
labels = {0: "good", 1: "bad"}
treeviz.plot_contributions(model, X, row=2, method="shap", top=7, class_labels=labels, ax=left)
treeviz.plot_tree_graph(model, X, max_depth=2, class_labels=labels, ax=right)
plt.show()
