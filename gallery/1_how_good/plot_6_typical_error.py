"""
How far off?
============

On the left are the houses themselves, whose scatter is the error. On the right, ``over=`` cuts the year of building
into periods, as it would cut dates, and sets the error in each beside that of guessing the period's mean.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
model = LGBMRegressor(num_leaves=8, verbose=-1).fit(X_train, y_train)

result = treeviz.compute.performance(model, X_test, y_test, over="Year_Built", freq=10)
words = {"target_label": "price", "value_format": "${x:,.0f}", "feature_labels": {"Year_Built": "Year built"}}
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
treeviz.plot_performance(result, kind="fit", ax=left, **words)
treeviz.plot_performance(result, scoring="mean_absolute_error", ax=right, **words)
plt.show()
