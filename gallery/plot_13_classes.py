"""
Several classes
===============

Each class keeps its colour in every plot.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestClassifier

import treeviz

X, y = treeviz.datasets.load_penguins()
X = X.select_dtypes("number").drop(columns="year").dropna()
y = y[X.index]
forest = RandomForestClassifier(random_state=0).fit(X, y)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
treeviz.plot_pdp(forest, X, "bill_length_mm", ax=left)
treeviz.plot_contributions(forest, X, kind="bar", method="shap", ax=right)
plt.show()
