"""Every kind of picture against its baseline image."""

import numpy as np
import pytest
from baselines import GRADER, NEW, PRICE, X, matches_baseline, picture
from scenes import in_pipeline
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv

# Large houses gain from the harbour, and from being new.
PER_SQUARE_METRE = np.where(X["district"] == "harbour", 1500, 0) + 12 * (X["year"] - 1960)
EXTRA = (X["area"].fillna(100) - 100) * PER_SQUARE_METRE
MODEL = in_pipeline(DecisionTreeRegressor(min_samples_leaf=4, random_state=0), X).fit(X, PRICE + EXTRA)
PICTURES = {
    "interactions": lambda ax: tv.plot_interactions(GRADER, X[NEW], ax=ax),
    "interactions_matrix": lambda ax: tv.plot_interactions(MODEL, X, kind="matrix", target_label="price", ax=ax),
}


@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])


@pytest.mark.slow
@matches_baseline
def test_effects():
    return tv.plot_effects(MODEL, X, target_label="price")
