"""Partial dependence by each method, with awkward labels."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

ROWS = np.arange(36)
X = pd.DataFrame(
    {
        "day": pd.date_range("2024-03-20", periods=36, tz="Europe/Berlin"),
        "band": pd.cut(ROWS % 3, [-1, 0, 1, 2]),
        "code": pd.Series(["p", 7, "long", None] * 9, dtype=object),
        "size": np.where(ROWS % 11 == 0, np.nan, ROWS % 7 / 2),
    }
).set_axis(pd.date_range("2024-01-01", periods=36, tz="Asia/Tokyo"))
Y = 1.0 + ROWS % 3 + ROWS % 4 + ROWS % 7 + ROWS // 12


def as_numbers(table):
    columns = [table["day"].dt.day_of_year, table["band"].cat.codes, table["code"].map(repr).map(len), table["size"]]
    return np.column_stack(columns).astype(float)


def draw(result, fig, **options):
    tv.plot_pdp(result, ax=fig.subplots(), **options)


def examples():
    steps = FunctionTransformer(as_numbers)
    pdp = partial(compute.pdp, make_pipeline(steps, DecisionTreeRegressor(random_state=0)).fit(X, Y), X)
    numbers = pd.DataFrame(as_numbers(X), pd.MultiIndex.from_arrays([X.index, ROWS]), [("t", 0), 1, "code", "size"])
    classes = pd.Series(["low", "mid", "high"] * 12, numbers.index)
    regressor = DecisionTreeRegressor(random_state=0).fit(numbers.to_numpy(), Y)
    classifier = DecisionTreeClassifier(random_state=0).fit(numbers.to_numpy(), classes)
    names = {"feature_names": list(numbers)}
    return {
        "steps": (
            compute.pdp(regressor, numbers.to_numpy(), ("t", 0), y=Y, n_curves=5, **names),
            partial(draw, kind="both", band=True, smooth=True),
        ),
        "classes": (compute.pdp(classifier, numbers.to_numpy(), "size", y=classes.to_numpy(), **names), draw),
        "mixed": (pdp("code", y=Y, scale="ratio", sample_weight=1 + ROWS % 2), partial(draw, band=True)),
        "dates": (pdp("day", y=Y, method="marginal", grid_resolution=4, reference=X["day"].iloc[3]), draw),
        "ale": (pdp("size", method="ale"), partial(draw, rug=True)),
        "pair": (pdp(("band", "size"), method="interaction"), draw),
    }
