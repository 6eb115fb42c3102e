"""
A dark slide
============

Fonts, backgrounds and colours follow matplotlib's styles, as here, and seaborn's themes. On black the ramps turn
round, so that the highest values are still those that stand out. ``color=`` and ``palette=`` override the colours of
one plot.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
names = {
    "Gr_Liv_Area": "Living area (ft²)",
    "Year_Built": "Year built",
    "Garage_Cars": "Garage places",
    "Total_Bsmt_SF": "Basement (ft²)",
    "First_Flr_SF": "First floor (ft²)",
    "Year_Remod_Add": "Year remodelled",
}
words = {"feature_labels": names, "target_label": "price ($)"}

with plt.style.context(["dark_background", {"font.size": 16, "lines.linewidth": 2.5}]):
    fig, axes = plt.subplot_mosaic("ab;cd", figsize=(13.33, 7.5), layout="constrained")
    treeviz.plot_importances(forest, X_test, top=6, ax=axes["a"], **words).set_title("What drives the price?")
    treeviz.plot_pdp(forest, X_test, "Gr_Liv_Area", ax=axes["b"], **words).set_title("What is space worth?")
    treeviz.plot_contributions(forest, X_test, row=0, top=4, ax=axes["c"], **words).set_title("Why this price?")
    treeviz.plot_pdp(forest, X_test, ("Gr_Liv_Area", "Year_Built"), ax=axes["d"], **words).set_title("Space and age")
plt.show()
