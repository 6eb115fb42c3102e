"""
A survival forest
=================

For a scikit-survival model, ``target=1825`` explains the probability of surviving to day 1,825: here, of five years
without a recurrence of breast cancer. A table of rules gets a Kaplan–Meier curve for each leaf. The 686 patients are
those of the German Breast Cancer Study Group 2 (Schumacher et al. 1994), as scikit-survival ships them.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sksurv.datasets import load_gbsg2
from sksurv.ensemble import RandomSurvivalForest
from sksurv.preprocessing import OneHotEncoder

import treeviz

X, y = load_gbsg2()
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)
forest = RandomSurvivalForest(50, min_samples_leaf=15, random_state=0)
model = make_pipeline(OneHotEncoder(), forest).fit(X_train, y_train)
names = {
    "age": "Age",
    "estrec": "Oestrogen receptor",
    "horTh": "Hormone therapy",
    "menostat": "Menopause",
    "pnodes": "Positive nodes",
    "progrec": "Progesterone receptor",
    "tgrade": "Tumour grade",
    "tsize": "Tumour size",
}
five_years = {"target": 1825, "feature_labels": names}

fig, axes = plt.subplot_mosaic("AB;CC", figsize=(10, 7.5), layout="constrained")
treeviz.plot_pdp(model, X_test, "pnodes", ax=axes["A"], **five_years)
treeviz.plot_contributions(model, X_test, row=0, ax=axes["B"], **five_years)
treeviz.plot_tree_graph(model, X_test, y_test, kind="rules", tree="surrogate", max_leaves=4, ax=axes["C"], **five_years)
plt.show()
