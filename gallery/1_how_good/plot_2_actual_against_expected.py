"""
Actual against expected
=======================

``method="marginal"`` changes no row: it sets the mean prediction beside the mean outcome, in bins of one feature.
A booster stopped after 10 rounds prices small houses too high and large ones too low. After 100 rounds, actual and
expected agree.
"""

import matplotlib.pyplot as plt
from lightgbm import LGBMRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
for rounds, ax in [(10, left), (100, right)]:
    booster = LGBMRegressor(n_estimators=rounds, num_leaves=8, verbose=-1).fit(X_train, y_train)
    treeviz.plot_pdp(
        booster,
        X_test,
        "Gr_Liv_Area",
        y=y_test,
        method="marginal",
        target_label="price",
        value_format="${x:,.0f}",
        ax=ax,
    )
    ax.set_title(f"{rounds} rounds")
plt.show()
