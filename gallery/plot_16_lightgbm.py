"""
LightGBM
========

Native categories are shown by name. A booster's intervals are calibrated on rows that it was not fitted on.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_rest, y_train, y_rest = train_test_split(X, y, train_size=0.6, random_state=0)
X_held, X_test, y_held, y_test = train_test_split(X_rest, y_rest, train_size=0.5, random_state=0)
model = LGBMRegressor(verbose=-1).fit(X_train, y_train)

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
treeviz.plot_pdp(model, X_test, "Neighborhood", y=y_test, top=12, value_format="${x:,.0f}", ax=left)
treeviz.plot_intervals(model, X_test, y_test, calibration=(X_held, y_held), value_format="${x:,.0f}", ax=right)
plt.show()
