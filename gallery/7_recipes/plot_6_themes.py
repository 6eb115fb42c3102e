"""
Themes and colours
==================

Fonts, backgrounds and colours follow matplotlib's styles, as here, and seaborn's themes. ``color=`` and
``palette=`` override them for one plot.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
style = {"target_label": "price", "value_format": "${x:,.0f}"}

with plt.style.context("dark_background"):
    fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    treeviz.plot_pdp(forest, X_test, "Gr_Liv_Area", color="gold", ax=left, **style)
    treeviz.plot_contributions(forest, X_test, row=0, top=4, palette=["tomato", "gold"], ax=right, **style)
plt.show()
