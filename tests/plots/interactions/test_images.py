"""Every kind of picture against its baseline image."""

import numpy as np
import pandas as pd
import pytest
from baselines import X, matches_baseline, picture

import treeviz as tv
from treeviz.compute import Effects, Interactions, Measure, Target

FEATURES = pd.DataFrame({"is_measured": True}, ["area", "year", "district"])
BANDS = [
    Target(name, "probability", label=name, class_position=k, column=k, n_columns=3)
    for k, name in enumerate(["cheap", "fair", "steep"])
]
BY_BAND = pd.DataFrame(
    [
        ("cheap", "area", "district", 0.126, 0.110133),
        ("cheap", "area", "year", 0.099, 0.066896),
        ("fair", "area", "district", 0.126, 0.218480),
        ("fair", "area", "year", 0.103, 0.143686),
        ("steep", "area", "year", 0.062, 0.034802),
        ("steep", "area", "district", 0.0, 0.0),
    ],
    columns=["target", "feature_1", "feature_2", "strength", "share"],
).set_index(["target", "feature_1", "feature_2"])
OF_PRICE = pd.DataFrame(
    [("area", "district", 32929, 0.086275), ("area", "year", 21551, 0.036954), ("year", "district", 3243, 0.000837)],
    columns=["feature_1", "feature_2", "strength", "share"],
).set_index(["feature_1", "feature_2"])
PICTURES = {
    "interactions": lambda ax: tv.plot_interactions(
        Interactions({"pairs": BY_BAND, "features": FEATURES}, Measure("h", BANDS)), ax=ax
    ),
    "interactions_matrix": lambda ax: tv.plot_interactions(
        Interactions({"pairs": OF_PRICE, "features": FEATURES}, Measure("h")),
        kind="matrix",
        target_label="price",
        ax=ax,
    ),
}


@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])


@pytest.mark.slow
@matches_baseline
def test_effects():
    """Large houses gain from the harbour, and from being new. Area has steps, and year has a plain curve."""
    edges = np.array([40.0, 60, 80, 100, 130, 160, 180, 200])
    heights = np.array([-90, -55, -15, 30, 85, 140, 175, 175]) * 1e3
    area = np.where(X["area"].isna(), 1e4, heights[np.searchsorted(edges, X["area"], side="right") - 1])
    size, age = X["area"].fillna(100) - 100, X["year"] - 1960
    garden = np.where(X["district"] == "hills", "garden", "no garden")
    effects = {
        ("area",): area,
        ("district",): X["district"].map({"centre": -25e3, "harbour": -20e3, "hills": 45e3}),
        ("year",): 900 * age,
        ("area", "district"): size * np.where(X["district"] == "harbour", 1000, -500),
        ("year", "garden"): age * np.where(X["district"] == "hills", 600, -300),
        ("area", "year"): 12 * size * age,
    }
    terms = pd.Index(list(effects), tupleize_cols=False)
    by_row = pd.DataFrame(np.column_stack(list(effects.values())).astype(float), columns=terms)
    steps = {"value": edges, "effect": heights, "is_step": True, "is_point": True, "is_supported": edges < 160}
    fidelity = [0.62, 0.71, 0.8, 0.9, 0.94, 0.96]
    tables = {
        "terms": pd.DataFrame({"strength": by_row.std().to_numpy(), "fidelity": fidelity}, terms),
        "lines": pd.DataFrame(steps, ["area"] * len(edges)),
        "by_row": by_row,
        "data": X.astype({"district": "category"}).assign(garden=pd.Categorical(garden)),
    }
    return tv.plot_effects(Effects(tables, Measure("effect")), target_label="price")
