"""Every kind of picture against its baseline image, from tables that are written by hand."""

import numpy as np
import pandas as pd
import pytest
from baselines import matches_baseline, picture, wave

import treeviz as tv
from treeviz.compute import PartialDependence
from treeviz.results.comparison import Comparison
from treeviz.results.measure import Measure, Note, Target

PRICE = [Target(output_name="price")]
BANDS = [
    Target(name, "probability", label=name, class_position=position, column=position, n_columns=3)
    for position, name in enumerate(["cheap", "fair", "steep"])
]
AREAS = pd.Index([40, 70, 100, 130, 160, 200, np.nan], name="area")
YEARS = pd.Index([1900, 1930, 1960, 1990, 2020], name="year")
DISTRICTS = pd.Index(["centre", "harbour", "hills"], name="district")
RISE = 1000 * np.array([160, 190, 240, 255, 320, 350, 270])
HOUSES = pd.DataFrame(
    {
        "area": np.where(np.arange(200) % 23, 40 + 160 * wave(200, 2**0.5) ** 1.5, np.nan),
        "year": 1900 + 120 * wave(200, 3**0.5) * np.minimum(1, 1.3 - wave(200, 2**0.5)),
        "district": DISTRICTS[(3 * wave(200, 5**0.5)).astype(int)],
    }
)
NOT_A_FIT = [Note("dependence.note_not_a_fit")]


def result(index, average, quantity="pdp", *, targets=PRICE, scale="response", notes=(), reference=None, **more):
    """Of `more`, the frames are further tables, and the rest are further columns of the main one."""
    names = [name for name in index.names if name != "target"]
    columns = {name: values for name, values in more.items() if not isinstance(values, pd.DataFrame)}
    features = pd.DataFrame({"kind": ["categorical" if name == "district" else "numeric" for name in names]}, names)
    plain = {"average": average, "lower": np.nan, "upper": np.nan, "count": 30, "weight": 30}
    tables = {
        "average": pd.DataFrame(plain | columns, index),
        "features": features if reference is None else features.assign(reference=reference),
        "sample": HOUSES[names].set_axis(["value", "second_value"][: len(names)], axis=1).assign(weight=1.0),
        "totals": pd.DataFrame({"n_rows": [200], "n_nonzero": [200], "is_weighted": [False]}),
    }
    tables |= {name: table for name, table in more.items() if name not in columns}
    return PartialDependence(tables, Measure(quantity, targets, scale), notes)


def with_y():
    steps = {
        "average": RISE[[0, 1, 2, 3, 4, 5, 5]],
        "lower": np.nan,
        "upper": np.nan,
        "is_point": [1, 0, 0, 0, 0, 0, 1],
    }
    noise = 90_000 * (wave(200, 7**0.5) - 0.5)
    return result(
        AREAS,
        RISE,
        notes=NOT_A_FIT,
        observed=RISE + 9000,
        implausible=[0, 0, 0, 0, 0.2, 0.8, np.nan],
        steps=pd.DataFrame(steps, [40.0, 58, 85, 120, 150, 175, 200]),
        trend=pd.DataFrame({"observed": [140_000, 235_000, 375_000]}, [42.0, 100, 198]),
        sample_observed=pd.DataFrame({"observed": 85_000 + 1450 * HOUSES["area"].fillna(130) + noise}),
    )


def individual():
    curves = pd.DataFrame(np.outer([0.4, 0.7, 0.9, 1.2, 1.8], [0, 10_000, 45_000, 60_000, 90_000]))
    return result(YEARS, curves.mean().to_numpy(), reference=1900, cell=range(5), curves=curves)


def classes():
    cheap, steep = np.array([0.7, 0.5, 0.2, 0.1, 0, 0, 0.2]), np.array([0, 0.1, 0.2, 0.5, 0.8, 0.9, 0.4])
    index = pd.MultiIndex.from_product([["cheap", "fair", "steep"], AREAS], names=["target", "area"])
    return result(index, np.r_[cheap, 1 - cheap - steep, steep], targets=BANDS)


def ratios():
    curves = pd.DataFrame([[1, 0.9, 1.1], [1, 1.0, 1.5]])
    band = {"lower": [1, 0.91, 1.14], "upper": [1, 0.99, 1.46], "cell": range(3), "curves": curves}
    return result(DISTRICTS, [1, 0.95, 1.3], scale="ratio", reference="centre", **band)


def actual():
    means = RISE * [0.9, 1, 1.1, 1, 0.97, 1.08, 1]
    return result(AREAS, RISE, "marginal", observed=means, observed_lower=means - 15e3, observed_upper=means + 15e3)


def groups():
    series = {name: [result(AREAS, RISE * factor)] for name, factor in zip(DISTRICTS, (1, 0.9, 1.3), strict=True)}
    return Comparison(series, is_grouped=True, hue_name="district")


def pair(second, values, quantity="pdp"):
    return result(pd.MultiIndex.from_product([AREAS, second]), values.ravel(), quantity)


PICTURES = {
    "pdp": (with_y, {"smooth": True}),
    "pdp_individual": (individual, {"kind": "both"}),
    "pdp_classes": (classes, {}),
    "pdp_categories": (lambda: result(DISTRICTS, RISE[[2, 1, 4]], notes=NOT_A_FIT, observed=RISE[[3, 0, 5]]), {}),
    "pdp_two_way": (lambda: pair(YEARS, np.add.outer(RISE, 20_000 * np.arange(5))), {}),
    "pdp_ale": (lambda: result(YEARS, [-48_000, -30_000, 4000, 19_000, 52_000], "ale"), {}),
    "pdp_marginal": (actual, {}),
    "pdp_ratio": (ratios, {"band": True}),
    "pdp_groups": (groups, {}),
    "pdp_interaction": (lambda: pair(DISTRICTS, np.outer(RISE - RISE.mean(), [-0.1, -0.1, 0.2]), "interaction"), {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    make, options = PICTURES[name]
    return picture(lambda ax: tv.plot_pdp(make(), ax=ax, **options))
