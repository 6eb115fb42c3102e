"""The report against its baseline image."""

import pytest
from baselines import PRICE, PRICER, X, matches_baseline

import treeviz as tv


@pytest.mark.slow
@matches_baseline
def test_report():
    return tv.plot_report(PRICER, X[400:550], PRICE[400:550], calibration=(X[-150:], PRICE[-150:]))
