"""Every kind of picture against its baseline image."""

import pytest
from baselines import GRADER, NEW, PRICER, X, matches_baseline, picture

import treeviz as tv

PICTURES = {
    "waterfall": lambda ax: tv.plot_contributions(PRICER, X, row=5, ax=ax),
    "bar_row": lambda ax: tv.plot_contributions(PRICER, X, row=5, kind="bar", ax=ax),
    "bar_classes": lambda ax: tv.plot_contributions(GRADER, X, kind="bar", ax=ax),
    "beeswarm": lambda ax: tv.plot_contributions(PRICER, X[NEW], ax=ax),
    "dependence": lambda ax: tv.plot_contributions(PRICER, X[NEW], feature="area", ax=ax),
    "dependence_categories": lambda ax: tv.plot_contributions(PRICER, X[NEW], feature="district", ax=ax),
    "waterfall_background": lambda ax: tv.plot_contributions(GRADER, X, row=5, background=X[:100], ax=ax),
    "bar_groups": lambda ax: tv.plot_contributions(PRICER, X[NEW], kind="bar", hue="district", ax=ax),
    "dependence_groups": lambda ax: tv.plot_contributions(PRICER, X[NEW], feature="year", hue="district", ax=ax),
    "dependence_shaded": lambda ax: tv.plot_contributions(PRICER, X[NEW], feature="year", hue="area", ax=ax),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
