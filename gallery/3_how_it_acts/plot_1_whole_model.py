"""
The whole model in one figure
=============================

``plot_effects`` picks the curves and pairs that carry most of the model, strongest first. It measures how much of
the predictions' variance they reproduce, so you know what the figure leaves out. Here five curves and one pair are
most of a booster.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
booster = LGBMRegressor(num_leaves=8, verbose=-1).fit(X, y)

fig = treeviz.plot_effects(booster, X, target_label="price", value_format="${x:,.0f}")
plt.show()
