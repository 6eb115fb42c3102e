"""
Partial dependence
==================

The curve is exact at every distinct value. Given ``y``, the observed trend lies behind it: large houses sell
for more than their size alone explains.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(7, 4.5), layout="constrained")
treeviz.plot_pdp(forest, X_test, "Gr_Liv_Area", y=y_test, smooth=True, value_format="${x:,.0f}", ax=ax)
plt.show()
