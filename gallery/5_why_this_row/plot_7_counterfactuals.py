"""
What would change the decision
==============================

The model declines this loan. Each arrow is a change of one or two features that would get it accepted, with the
smallest at the top. Only what the applicant could alter may change.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_credit()
X = X.astype(dict.fromkeys(["Home", "Marital", "Records", "Job"], "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = HistGradientBoostingClassifier(max_iter=60, max_depth=4, random_state=0).fit(X_train, y_train)
row = int(abs(model.predict_proba(X_test)[:, 1] - 0.35).argmin())

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_counterfactuals(
    model,
    X_test,
    row=row,
    features={"Amount": "down", "Time": None, "Income": "up", "Expenses": "down", "Seniority": "up", "Job": ["fixed"]},
    feature_labels={"Time": "Months to repay", "Seniority": "Years in the job"},
    class_labels={"good": "repaying", "bad": "declined"},
    ax=ax,
)
plt.show()
