"""
CatBoost
========

On text columns, CatBoost's default model is not a plain sum of trees. Its SHAP values come from CatBoost
itself, and the bounds on its probabilities from its own predictions.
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
model = CatBoostClassifier(iterations=100, cat_features=text, verbose=False, allow_writing_files=False)
model.fit(X_train, y_train)

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
treeviz.plot_contributions(model, X_test, method="shap", target="bad", top=8, ax=left)
treeviz.plot_intervals(model, X_test, y_test, calibration=(X_held, y_held), target="bad", kind="coverage", ax=right)
plt.show()
