"""Every kind of plot against its baseline image.

The tables come from formulas and the models are single trees, so that no library's random
numbers can move a pixel.
"""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.testing.compare import compare_images
from scenes import in_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv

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

PICTURES = {
    "tree": lambda ax: tv.plot_tree_graph(PRICER, ax=ax),
    "tree_path": lambda ax: tv.plot_tree_graph(PRICER, X[:400], row=5, value_format="${x:,.0f}", ax=ax),
    "tree_classes": lambda ax: tv.plot_tree_graph(GRADER, orientation="horizontal", impurity=True, ax=ax),
    "tree_scatters": lambda ax: tv.plot_tree_graph(PRICER, X[:400], PRICE[:400], splits="data", ax=ax),
    "tree_histograms": lambda ax: tv.plot_tree_graph(GRADER, X[:400], BAND[:400], splits="data", ax=ax),
    "importances": lambda ax: tv.plot_importances(PRICER, ax=ax),
    "importances_both": lambda ax: tv.plot_importances(PRICER, X[NEW], PRICE[NEW], ax=ax),
    "pdp": lambda ax: tv.plot_pdp(PRICER, X[:200], "area", y=PRICE[:200], smooth=True, ax=ax),
    "pdp_individual": lambda ax: tv.plot_pdp(PRICER, X[:40], "year", kind="both", centered=True, ax=ax),
    "pdp_classes": lambda ax: tv.plot_pdp(GRADER, X[:200], "area", ax=ax),
    "pdp_categories": lambda ax: tv.plot_pdp(PRICER, X[:200], "district", y=PRICE[:200], ax=ax),
    "pdp_two_way": lambda ax: tv.plot_pdp(PRICER, X[:200], ("area", "year"), ax=ax),
    "pdp_ale": lambda ax: tv.plot_pdp(PRICER, X, "year", method="ale", ax=ax),
    "waterfall": lambda ax: tv.plot_contributions(PRICER, X, row=5, ax=ax),
    "bar_row": lambda ax: tv.plot_contributions(PRICER, X, row=5, kind="bar", ax=ax),
    "bar_classes": lambda ax: tv.plot_contributions(GRADER, X, kind="bar", ax=ax),
    "beeswarm": lambda ax: tv.plot_contributions(PRICER, X[NEW], method="shap", ax=ax),
    "dependence": lambda ax: tv.plot_contributions(PRICER, X[NEW], method="shap", feature="area", ax=ax),
    "dependence_categories": lambda ax: tv.plot_contributions(PRICER, X[NEW], feature="district", ax=ax),
    "intervals_few": lambda ax: tv.plot_intervals(PRICER, X[-12:], PRICE[-12:], **PRICES, ax=ax),
    "intervals_band": lambda ax: tv.plot_intervals(PRICER, X[NEW], PRICE[NEW], **PRICES, ax=ax),
    "coverage": lambda ax: tv.plot_intervals(PRICER, X[NEW], PRICE[NEW], **PRICES, kind="coverage", ax=ax),
    "reliability": lambda ax: tv.plot_intervals(GRADER, X[NEW], BAND[NEW], **BANDS, kind="coverage", ax=ax),
}


def picture(name):
    figure = Figure(figsize=(6, 4), layout="constrained")
    PICTURES[name](figure.subplots())
    return figure


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.mpl_image_compare(style="default", tolerance=TOLERANCE, deterministic=True)
def test_plot(name):
    return picture(name)


@pytest.mark.mpl_image_compare(style="default", tolerance=TOLERANCE, deterministic=True)
def test_report():
    return tv.plot_report(PRICER, X[400:550], PRICE[400:550], calibration=(X[-150:], PRICE[-150:]))


def test_one_changed_digit_fails_even_on_the_largest_image(tmp_path):
    for digit in "68":
        figure = Figure(figsize=(8.27, 11.69))
        figure.text(0.5, 0.5, f"≤ 2.4{digit}", fontsize=7)
        figure.savefig(tmp_path / f"{digit}.png")
    assert compare_images(str(tmp_path / "6.png"), str(tmp_path / "8.png"), TOLERANCE) is not None
