"""
Individual curves and local effects
===================================

Centred curves show how the effect differs between rows. Accumulated local effects move each row only a
little, which suits correlated features.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
style = {"target_label": "price", "value_format": "${x:,.0f}"}
treeviz.plot_pdp(forest, X_test, "Year_Built", kind="both", centered=True, n_curves=50, ax=left, **style)
treeviz.plot_pdp(forest, X_test, "Year_Built", method="ale", ax=right, **style)
plt.show()
