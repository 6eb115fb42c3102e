"""
Which known cases is it like?
=============================

A forest prices a house by averaging earlier sales. These are the five that count most, with the features that
matter most to this price. The open dot is the weighted mean of all the others.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

names = {
    "Gr_Liv_Area": "living area",
    "Total_Bsmt_SF": "basement area",
    "Lot_Area": "lot area",
    "Year_Built": "year built",
    "Garage_Cars": "garage places",
}
X, y = treeviz.datasets.load_ames()
X_train, X_test, y_train, y_test = train_test_split(X[list(names)], y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, random_state=0).fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(8.5, 3.4), layout="constrained")
treeviz.plot_neighbors(
    forest,
    X_test,
    row=0,
    train=(X_train, y_train),
    feature_labels=names,
    target_label="Sale price",
    value_format="${x:,.0f}",
    ax=ax,
)
plt.show()
