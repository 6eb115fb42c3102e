"""
In your own layout
==================

Each plot draws in the Axes that it is given and returns it. ``prepare`` converts the model once for all of
them.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
model = treeviz.compute.prepare(forest)

fig, axes = plt.subplot_mosaic("AB;CD", figsize=(9, 6.5), layout="constrained")
axes["A"].hist(y / 1000, bins=40, color="0.6")
axes["A"].set(title="Sale prices", xlabel="Price, $1,000s", ylabel="Houses")
treeviz.plot_importances(model, top=6, ax=axes["B"]).set_title("What matters")
treeviz.plot_tree_graph(model, X_test, y_test, value_format="${x:,.0f}", ax=axes["C"]).set_title("A typical tree")
treeviz.plot_pdp(model, X_test, "Garage_Cars", target_label="price", value_format="${x:,.0f}", ax=axes["D"]).set_title(
    "Garages"
)
plt.show()
