"""
Find an interaction, then show it
=================================

``plot_interactions`` ranks the pairs that act differently together than apart, by their share of the prediction's
variance. ``method="interaction"`` then maps what the strongest pair adds to its two separate curves. A large basement
and a third garage place are worth more together than the sum of each.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
booster = LGBMRegressor(num_leaves=8, verbose=-1).fit(X, y)

pairs = treeviz.compute.interactions(booster, X)
strongest = pairs.to_frame().index[0]

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
style = {"target_label": "price", "value_format": "${x:,.0f}"}
treeviz.plot_interactions(pairs, top=6, ax=left, **style)
treeviz.plot_pdp(booster, X, strongest, method="interaction", ax=right, **style)
plt.show()
