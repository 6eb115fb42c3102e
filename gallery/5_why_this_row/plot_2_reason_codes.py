"""
Reason codes for a declined applicant
=====================================

``background=`` sets whom the applicant is compared with: here, those who paid. The bars are in percentage points,
and lead from the good payers' mean risk to this applicant's. The longest bars are the reasons to give.
"""

import matplotlib.pyplot as plt
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

import treeviz

X, y = treeviz.datasets.load_credit()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
booster = XGBClassifier(n_estimators=60, max_depth=3, learning_rate=0.1, enable_categorical=True)
booster.fit(X_train, y_train == "bad")

good_payers = X_train[y_train == "good"]
declined = X_test[booster.predict_proba(X_test)[:, 1] > 0.7]

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_contributions(
    booster, declined, row=0, background=good_payers, top=6, class_labels={0: "good", 1: "bad"}, ax=ax
)
plt.show()
