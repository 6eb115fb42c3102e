"""Every kind of picture against its baseline image."""

import pytest
from baselines import NEW, PRICE, PRICER, X, matches_baseline, picture

import treeviz as tv

PICTURES = {
    "importances": lambda ax: tv.plot_importances(PRICER, ax=ax),
    "importances_both": lambda ax: tv.plot_importances(
        PRICER, X[NEW], PRICE[NEW], method=["permutation", "impurity"], ax=ax
    ),
    "importances_permutation": lambda ax: tv.plot_importances(PRICER, X[NEW], PRICE[NEW], ax=ax),
    "importances_hue": lambda ax: tv.plot_importances(PRICER, X[NEW], PRICE[NEW], hue="year", ax=ax),
}


@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
