"""
Themes and labels
=================

Fonts and backgrounds follow rcParams and seaborn's themes. Names, formats and colours are keywords.
"""

import matplotlib.pyplot as plt
import seaborn
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
style = {
    "feature_labels": {
        "Gr_Liv_Area": "Living area (sq ft)",
        "Year_Built": "Year built",
        "Garage_Cars": "Garage places",
    },
    "target_label": "price",
    "value_format": lambda dollars: f"${dollars / 1000:,.0f}k",
}

with plt.style.context("dark_background"):
    fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    treeviz.plot_pdp(forest, X_test, "Gr_Liv_Area", color="gold", ax=left, **style)
    treeviz.plot_contributions(forest, X_test, row=1, top=3, ax=right, **style)

# %%
with seaborn.axes_style("darkgrid"), seaborn.plotting_context("notebook"):
    fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
    treeviz.plot_pdp(forest, X_test, "Gr_Liv_Area", color="teal", ax=left, **style)
    treeviz.plot_contributions(forest, X_test, row=1, top=3, palette=["crimson", "teal"], ax=right, **style)
plt.show()
