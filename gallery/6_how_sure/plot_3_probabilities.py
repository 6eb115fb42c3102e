"""
Can the probabilities be trusted?
=================================

For a classifier, ``kind="coverage"`` is a reliability diagram: the share of loans that went bad, against the
probability that the model gave them. Points near the diagonal mean that the probabilities can be taken at their
word.
"""

import matplotlib.pyplot as plt
from catboost import CatBoostClassifier
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_credit()
text = list(X.select_dtypes(exclude="number"))
X = X.fillna(dict.fromkeys(text, "unknown"))
X_train, X_rest, y_train, y_rest = train_test_split(X, y, train_size=0.5, random_state=0)
X_held, X_test, y_held, y_test = train_test_split(X_rest, y_rest, train_size=0.5, random_state=0)
booster = CatBoostClassifier(iterations=60, depth=4, cat_features=text, verbose=False, allow_writing_files=False)
booster.fit(X_train, y_train)

fig, ax = plt.subplots(figsize=(6, 4.5), layout="constrained")
treeviz.plot_intervals(booster, X_test, y_test, calibration=(X_held, y_held), target="bad", kind="coverage", ax=ax)
plt.show()
