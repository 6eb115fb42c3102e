"""
Correlated features
===================

Partial dependence gives every house every first-floor area, even one larger than the whole house. Accumulated
local effects (ALE) move each row only a little, and so stay among houses that exist. Here they find a steeper rise
for large floors.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import treeviz

X, y = treeviz.datasets.load_ames()
X = X.select_dtypes("number")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
forest = RandomForestRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0).fit(X_train, y_train)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), sharex=True, sharey=True, layout="constrained")
style = {"target_label": "price", "value_format": "${x:,.0f}"}
treeviz.plot_pdp(forest, X_test, "First_Flr_SF", reference=1000, ax=left, **style)
treeviz.plot_pdp(forest, X_test, "First_Flr_SF", method="ale", reference=1000, ax=right, **style)
plt.show()
