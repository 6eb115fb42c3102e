"""
Can the probabilities be trusted?
=================================

The band bounds the share of loans that went bad among those that the model scored alike. Where it holds the diagonal,
the probabilities can be taken at their word. ``method="sets"`` gives each loan the outcomes that cannot be ruled
out: about nine in ten sets hold the true one, for the rarer bad loans too.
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

fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
treeviz.plot_intervals(booster, X_test, y_test, calibration=(X_held, y_held), target="bad", ax=left)
treeviz.plot_intervals(booster, X_test, y_test, calibration=(X_held, y_held), method="sets", ax=right)
plt.show()
