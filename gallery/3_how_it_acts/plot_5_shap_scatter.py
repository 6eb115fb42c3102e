"""
One feature's SHAP values
=========================

Each dot is what the living area adds to one house's price. Houses of one size differ because of interactions, and
``hue="auto"`` colours them by the strongest partner. Size counts for more in a new house: it gains more when
large, and loses more when small.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
booster = LGBMRegressor(num_leaves=8, verbose=-1).fit(X, y)

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_contributions(
    booster, X, feature="Gr_Liv_Area", hue="auto", target_label="price", value_format="${x:,.0f}", ax=ax
)
plt.show()
