"""
How a tree cuts the plane
=========================

``kind="partition"`` draws a tree of two features as rectangles over the rows. The heavier a line, the earlier its
split, and the paler a rectangle, the more mixed its classes. A tree of one feature becomes steps.
"""

import matplotlib.pyplot as plt
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz

X, species = treeviz.datasets.load_penguins()
X = X.dropna()
sizes, flippers = X[["bill_length_mm", "flipper_length_mm"]], X[["flipper_length_mm"]]
species, mass = species[X.index], X["body_mass_g"]
classifier = DecisionTreeClassifier(max_leaf_nodes=5, random_state=0).fit(sizes, species)
regressor = DecisionTreeRegressor(max_leaf_nodes=5, random_state=0).fit(flippers, mass)

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
treeviz.plot_tree_graph(classifier, sizes, species, kind="partition", ax=left)
treeviz.plot_tree_graph(regressor, flippers, mass, kind="partition", ax=right)
plt.show()
