"""
Are groups treated alike?
=========================

The model never sees whether an applicant is married, but ``hue=`` can still name that column. A gap means
something only where the intervals are apart.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_credit()
X["Married"] = (X.pop("Marital") == "married").map({True: "yes", False: "no"})
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
model = LGBMClassifier(n_estimators=60, num_leaves=8, verbose=-1).fit(X_train.drop(columns="Married"), y_train)

fig, ax = plt.subplots(figsize=(6, 3.8), layout="constrained")
treeviz.plot_performance(model, X_test, y_test, hue="Married", target="bad", threshold=0.3, ax=ax)
plt.show()
