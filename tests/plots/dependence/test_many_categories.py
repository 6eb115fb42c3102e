"""Of too many categories, those that hold the effect are drawn."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv


def fitted(n_categories, estimator=DecisionTreeRegressor):
    """Only k33, which is slightly rarer than the others, has an effect."""
    codes = np.delete(np.arange(n_categories).repeat(5), 33 * 5)
    X = pd.DataFrame({"kind": [f"k{code}" for code in codes], "a": np.arange(len(codes)) % 3})
    steps = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    return make_pipeline(steps, estimator()).fit(X, codes == 33), X


def names(ax):
    return [text.get_text() for text in ax.get_xticklabels() + ax.get_yticklabels()]


@pytest.mark.parametrize(
    ("n_categories", "estimator", "options"),
    [
        (40, DecisionTreeRegressor, {"feature": "kind"}),
        (40, DecisionTreeRegressor, {"feature": "kind", "method": "marginal", "top": 1}),
        (40, DecisionTreeRegressor, {"feature": "kind", "grid_resolution": 3}),
        (70, DecisionTreeRegressor, {"feature": ("kind", "a")}),
        (120, Ridge, {"feature": "kind"}),
    ],
)
def test_in_plot_pdp(n_categories, estimator, options):
    assert "k33" in names(tv.plot_pdp(*fitted(n_categories, estimator), **options, ax=Figure().subplots()))


@pytest.mark.parametrize("n_categories", [40, 120])
def test_in_plot_effects(n_categories):
    assert "k33" in names(tv.plot_effects(*fitted(n_categories), fig=Figure()).axes[0])
