"""Every kind of picture against its baseline image."""

import pytest
from baselines import BAND, BANDS, GRADER, NEW, PRICE, PRICER, PRICES, X, matches_baseline, picture
from made_intervals import made_intervals

import treeviz as tv

PICTURES = {
    "intervals_few": lambda ax: tv.plot_intervals(PRICER, X[-12:], PRICE[-12:], **PRICES, ax=ax),
    "intervals_band": lambda ax: tv.plot_intervals(PRICER, X[NEW], PRICE[NEW], **PRICES, ax=ax),
    "intervals_bars": lambda ax: tv.plot_intervals(made_intervals(50), ax=ax),
    "intervals_smoothed": lambda ax: tv.plot_intervals(made_intervals(900), ax=ax),
    "intervals_classifier": lambda ax: tv.plot_intervals(GRADER, X[NEW], BAND[NEW], **BANDS, ax=ax),
    "coverage_compared": lambda ax: tv.plot_intervals(
        PRICER, X[NEW], PRICE[NEW], **PRICES, kind="coverage", hue="district", ax=ax
    ),
    "coverage": lambda ax: tv.plot_intervals(PRICER, X[NEW], PRICE[NEW], **PRICES, kind="coverage", ax=ax),
    "intervals_sets": lambda ax: tv.plot_intervals(
        GRADER, X[NEW], BAND[NEW], calibration=BANDS["calibration"], method="sets", ax=ax
    ),
    "reliability": lambda ax: tv.plot_intervals(GRADER, X[NEW], BAND[NEW], **BANDS, kind="coverage", ax=ax),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
