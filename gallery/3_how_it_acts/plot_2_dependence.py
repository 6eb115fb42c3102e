"""
Partial dependence and individual curves
========================================

Each grey line is one house, predicted again at every year of building; the thick line is their mean, the partial
dependence. ``centered=True`` starts all at zero. They fan out, so being new is worth more to some houses than to
others. The curves are pale at years that do not fit most houses' other features: there the model is guessing.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_pdp(
    forest,
    X_test,
    "Year_Built",
    kind="both",
    centered=True,
    n_curves=50,
    target_label="price",
    value_format="${x:,.0f}",
    ax=ax,
)
plt.show()
