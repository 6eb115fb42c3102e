"""
A segment review
================

``hue=`` splits the rows by a column, as in seaborn, and gives each group a series. For applicants with a record of
arrears, that record outweighs every other feature. They default more often at every seniority, and the model
expects it.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_credit()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
booster = LGBMClassifier(n_estimators=60, num_leaves=8, verbose=-1).fit(X_train, y_train)

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
segments = {"hue": "Records", "target": "bad"}
treeviz.plot_contributions(booster, X_test, kind="bar", top=6, ax=left, **segments)
treeviz.plot_pdp(booster, X_test, "Seniority", y=y_test, method="marginal", grid_resolution=5, ax=right, **segments)
plt.show()
