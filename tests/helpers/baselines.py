"""The table and the models of the baseline images.

The tables come from formulas and the models are single trees, so that no library's random
numbers can move a pixel.
"""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scenes import in_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

TOLERANCE = 0.1


def wave(n_rows, step):
    return (np.arange(1, n_rows + 1) * step) % 1


def houses(n_rows=900):
    X = pd.DataFrame(
        {
            "area": (40 + 160 * wave(n_rows, 2**0.5) ** 1.5).round(1),
            "year": (1900 + 120 * wave(n_rows, 3**0.5)).astype(int),
            "district": np.array(["centre", "harbour", "hills"])[(3 * wave(n_rows, 5**0.5)).astype(int)],
        }
    )
    noise = (wave(n_rows, 7**0.5) - 0.5) * 700 * X["area"]
    price = 1500 * X["area"] + 900 * (X["year"] - 1900) + 70_000 * (X["district"] == "hills") + noise
    X.loc[::23, "area"] = np.nan
    return X, price.rename("price")


X, PRICE = houses()
BAND = pd.cut(PRICE, [0, 190_000, 290_000, np.inf], labels=["cheap", "fair", "steep"]).astype(str).rename("band")
PRICER = in_pipeline(DecisionTreeRegressor(max_depth=5, min_samples_leaf=12, random_state=0), X).fit(
    X[:400], PRICE[:400]
)
GRADER = in_pipeline(DecisionTreeClassifier(max_depth=3, min_samples_leaf=25, random_state=0), X).fit(
    X[:400], BAND[:400]
)
NEW, HELD = slice(550, None), slice(400, 550)
PRICES = {"calibration": (X[HELD], PRICE[HELD])}
BANDS = {"calibration": (X[HELD], BAND[HELD]), "target": "steep"}

matches_baseline = pytest.mark.mpl_image_compare(style="default", tolerance=TOLERANCE, deterministic=True)


def picture(draw):
    figure = Figure(figsize=(6, 4), layout="constrained")
    draw(figure.subplots())
    return figure
