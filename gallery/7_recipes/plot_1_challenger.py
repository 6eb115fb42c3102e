"""
Champion against challenger
===========================

A dict of models gives a series for each, on shared rows and a shared grid. The models can come from different
libraries. The challenger leans more on living area and less on the garage, and pays more for the largest houses,
where there are few rows to go by.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
champion = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0)
challenger = LGBMRegressor(num_leaves=8, verbose=-1)
models = {"Champion": champion.fit(X_train, y_train), "Challenger": challenger.fit(X_train, y_train)}

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
treeviz.plot_importances(models, X_test, y_test, scoring="r2", top=6, ax=left)
treeviz.plot_pdp(models, X_test, "Gr_Liv_Area", target_label="price", value_format="${x:,.0f}", ax=right)
plt.show()
