"""Every kind of picture against its baseline image."""

import pytest
from baselines import GRADER, PRICE, PRICER, X, matches_baseline, picture

import treeviz as tv

PICTURES = {
    "pdp": lambda ax: tv.plot_pdp(PRICER, X[:200], "area", y=PRICE[:200], smooth=True, ax=ax),
    "pdp_individual": lambda ax: tv.plot_pdp(PRICER, X[:40], "year", kind="both", centered=True, ax=ax),
    "pdp_classes": lambda ax: tv.plot_pdp(GRADER, X[:200], "area", ax=ax),
    "pdp_categories": lambda ax: tv.plot_pdp(PRICER, X[:200], "district", y=PRICE[:200], ax=ax),
    "pdp_two_way": lambda ax: tv.plot_pdp(PRICER, X[:200], ("area", "year"), ax=ax),
    "pdp_ale": lambda ax: tv.plot_pdp(PRICER, X, "year", method="ale", ax=ax),
    "pdp_marginal": lambda ax: tv.plot_pdp(PRICER, X, "area", y=PRICE, method="marginal", ax=ax),
    "pdp_ratio": lambda ax: tv.plot_pdp(PRICER, X, "district", scale="ratio", band=True, ax=ax),
    "pdp_groups": lambda ax: tv.plot_pdp(PRICER, X, "area", hue="district", ax=ax),
    "pdp_interaction": lambda ax: tv.plot_pdp(PRICER, X[:200], ("area", "district"), method="interaction", ax=ax),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
