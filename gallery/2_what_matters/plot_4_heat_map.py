"""
Rows with the same story
========================

Each column is one house. Houses whose prices have like reasons stand side by side, under a line of their predictions.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import HistGradientBoostingRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
model = HistGradientBoostingRegressor(max_iter=60, max_depth=4, random_state=0).fit(X, y)

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_contributions(model, X, kind="heatmap", top=7, target_label="price", value_format="${x:,.0f}", ax=ax)
plt.show()
