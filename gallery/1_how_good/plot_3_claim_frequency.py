"""
Claim frequency with exposures
==============================

A Poisson booster fitted with log exposures needs them again, as ``offset=``. Actual and expected claims are then
both per year insured. ``scale="ratio"`` gives relativities: in these simulated policies, the youngest drivers
claim about twice as often as those of 45, and city drivers more often than the rest.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from xgboost import XGBRegressor

import treeviz

rng = np.random.default_rng(0)
n = 40_000
X = pd.DataFrame({"Age": rng.integers(18, 80, n), "Area": pd.Categorical(rng.choice(["Country", "Town", "City"], n))})
years = rng.uniform(0.1, 1, n)
area_factor = X["Area"].map({"Country": 1.0, "Town": 1.2, "City": 1.5}).astype(float)
age_factor = 1 + 1.3 * np.exp((18 - X["Age"]) / 8)
claims = rng.poisson(0.15 * age_factor * area_factor * years)

offset = np.log(years)
booster = XGBRegressor(objective="count:poisson", n_estimators=80, max_depth=1, enable_categorical=True)
booster.fit(X, claims, base_margin=offset)

fig, axes = plt.subplot_mosaic("AA;BC", figsize=(9, 6.5), layout="constrained")
common = {"offset": offset, "target_label": "claims"}
treeviz.plot_pdp(booster, X, "Age", y=claims, method="marginal", ax=axes["A"], **common)
treeviz.plot_pdp(booster, X, "Age", scale="ratio", reference=45, ax=axes["B"], **common)
treeviz.plot_pdp(booster, X, "Area", scale="ratio", reference="Country", ax=axes["C"], **common)
plt.show()
