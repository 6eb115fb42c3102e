"""
A seaborn FacetGrid
===================

The plots take ``data=`` and ``model=``, so ``map_dataframe`` needs no wrapper. Each panel averages over its own
applicants. In every kind of job, the risk falls with income and is higher for those with a record of arrears.
"""

import matplotlib.pyplot as plt
import seaborn
from lightgbm import LGBMClassifier

import treeviz

X, y = treeviz.datasets.load_credit()
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
booster = LGBMClassifier(n_estimators=60, num_leaves=8, verbose=-1).fit(X, y)

grid = seaborn.FacetGrid(X, col="Job", col_order=["fixed", "freelance", "partime"], hue="Records", height=3.2)
grid.map_dataframe(treeviz.plot_pdp, model=booster, feature="Income", grid=range(50, 301, 10), target="bad")
grid.add_legend()
plt.show()
