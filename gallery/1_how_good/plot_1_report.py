"""
The one-page report
===================

``plot_report`` answers six questions in one call, each in a sentence. Give it rows that the model has not seen.
``train=`` adds the training score, and calibrates a forest's intervals on its out-of-bag rows.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig = treeviz.plot_report(
    forest, X_test, y_test, train=(X_train, y_train), title="House prices in Ames", value_format="${x:,.0f}"
)
plt.show()
