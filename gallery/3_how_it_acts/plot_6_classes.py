"""
Several classes
===============

A classifier gets a curve for each class's probability. A longer bill moves the forest's vote away from Adelie
penguins, mostly to Chinstraps.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestClassifier

import treeviz

X, y = treeviz.datasets.load_penguins()
X = X.select_dtypes("number")
forest = RandomForestClassifier(50, random_state=0).fit(X, y)

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_pdp(forest, X, "bill_length_mm", ax=ax)
plt.show()
