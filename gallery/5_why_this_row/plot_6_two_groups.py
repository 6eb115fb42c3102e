"""
Why one group is dearer than another
====================================

A waterfall of many rows leads from the mean prediction of the ``background`` to theirs: here, from houses built
before 1980 to newer ones. The two groups could as well be last year's rows and this year's.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import HistGradientBoostingRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
model = HistGradientBoostingRegressor(max_iter=60, max_depth=4, random_state=0).fit(X, y)
old, new = X[X["Year_Built"] < 1980], X[X["Year_Built"] >= 1980]

fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
treeviz.plot_contributions(
    model, new, background=old, kind="waterfall", top=6, target_label="price", value_format="${x:,.0f}", ax=ax
)
plt.show()
