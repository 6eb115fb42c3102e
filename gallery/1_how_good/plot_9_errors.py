"""
Where is it wrong?
==================

A booster prices houses without knowing their neighbourhood. ``features=`` lets the rules use that column all the
same. Each group was found on half of the test rows and confirmed on the other half.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.6, random_state=0)
known = ["Gr_Liv_Area", "Lot_Area", "Year_Built"]
booster = LGBMRegressor(n_estimators=60, num_leaves=8, verbose=-1).fit(X_train[known], y_train)

fig, ax = plt.subplots(figsize=(7.5, 4), layout="constrained")
treeviz.plot_errors(
    booster,
    X_test,
    y_test,
    features=[*known, "Neighborhood"],
    feature_labels={"Gr_Liv_Area": "living area", "Lot_Area": "lot area", "Neighborhood": "neighbourhood"},
    target_label="price",
    value_format="${x:,.0f}",
    ax=ax,
)
plt.show()
