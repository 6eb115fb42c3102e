"""
Reading a forest, in Russian
============================

``config_context(language="ru")`` translates the words and the number formats; the names of features and classes
are yours to give. The example goes from one tree that can be checked by hand to a forest's intervals. Its Russian,
like the library's, is model-translated.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import treeviz

# %%
# One tree
# --------
# Nine books stand on three shelves, and two are worth reading. The root's Gini impurity is 28/81. The first
# split lowers it by 16/81 and the second by 4/27, which are the features' impurity importances.
books = pd.DataFrame([(place, shelf) for place in range(3) for shelf in range(3)], columns=["Место", "Полка"])
verdict = ["скучная"] * 5 + ["хорошая", "скучная", "скучная", "хорошая"]
tree = DecisionTreeClassifier(random_state=0).fit(books, verdict)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
with treeviz.config_context(language="ru"):
    treeviz.plot_tree_graph(tree, books, impurity=True, ax=left)
    treeviz.plot_importances(tree, normalize=False, ax=right)

# %%
# Many trees
# ----------
# A forest is too large to read. Ask which features it needs, how the first of them acts, why one house got its
# price, and how far off a price may be.
X, y = treeviz.datasets.load_ames()
names = {
    "Gr_Liv_Area": "Жилая площадь",
    "Year_Built": "Год постройки",
    "Total_Bsmt_SF": "Площадь подвала",
    "Garage_Cars": "Мест в гараже",
    "Lot_Area": "Площадь участка",
    "Fireplaces": "Камины",
}
X = X[list(names)]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)
style = {"feature_labels": names, "target_label": "цена", "value_format": "{x:,.0f} $"}

fig, axes = plt.subplot_mosaic("AB;CD", figsize=(11, 7.5), layout="constrained")
with treeviz.config_context(language="ru"):
    treeviz.plot_importances(forest, X_test, y_test, ax=axes["A"], **style)
    treeviz.plot_pdp(forest, X_test, "Gr_Liv_Area", ax=axes["B"], **style)
    treeviz.plot_contributions(forest, X_test, row=0, ax=axes["C"], **style)
    treeviz.plot_intervals(forest, X_test, y_test, train=(X_train, y_train), ax=axes["D"], **style)
plt.show()
