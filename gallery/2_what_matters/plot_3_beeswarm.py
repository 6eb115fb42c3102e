"""
Every row's SHAP values
=======================

Each dot is a house, placed by how far the feature moved its predicted price and coloured by the feature's value.
Unlike a bar, this shows the direction: large and new houses gain. A third garage place is rare, and worth a lot.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(7, 4.5), layout="constrained")
treeviz.plot_contributions(forest, X_test, top=8, target_label="price", value_format="${x:,.0f}", ax=ax)
plt.show()
