"""
How far off, and since when
===========================

A model that was fitted on the sales up to 2007 prices the later ones. On the left are the houses themselves, and on
the right its average error in each quarter, beside that of guessing the quarter's mean.
"""

import matplotlib.pyplot as plt
import pandas as pd
from lightgbm import LGBMRegressor

import treeviz

X, y = treeviz.datasets.load_ames()
sold = pd.to_datetime({"year": X.pop("Year_Sold"), "month": X.pop("Mo_Sold"), "day": 1}).rename("Sold")
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
old, new = sold < "2008", sold >= "2008"
model = LGBMRegressor(num_leaves=8, verbose=-1).fit(X[old], y[old])

result = treeviz.compute.performance(model, X[new], y[new], over=sold[new], freq="QS")
words = {"target_label": "price", "value_format": "${x:,.0f}"}
fig, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
treeviz.plot_performance(result, kind="fit", ax=left, **words)
treeviz.plot_performance(result, scoring="mean_absolute_error", ax=right, **words)
plt.show()
