"""Every kind of picture against its baseline image."""

from pathlib import Path

import pandas as pd
import pytest
from baselines import NEW, X, matches_baseline, picture

import treeviz as tv
from treeviz.compute import Contributions, Measure, Target

BANDS = ["cheap", "fair", "steep"]
CLASSES = [
    Target(band, "probability", label=band, class_position=k, column=k, n_columns=3) for k, band in enumerate(BANDS)
]


def result(values, index, base, measure=None, **tables):
    tables |= {"contributions": pd.DataFrame(values, index, X.columns), "rows": pd.DataFrame({"base": base}, index)}
    return Contributions(tables, measure or Measure("shap"))


HOUSE = result(
    [[-23511.8522, -30622.3235, -25524.0346]],
    [5],
    232469.4197,
    data=X.iloc[[5]],
    baseline=pd.DataFrame({"is_average": [True]}),
)
HOUSES = result(
    pd.read_csv(Path(__file__).with_name("price_contributions.csv"), index_col=0), X.index[NEW], 232469.4, data=X[NEW]
)
AGAINST = result(
    [[21000.0, -9000.0, 3000.0], [7000.0, -2000.0, 5500.0]],
    [0, 1],
    210000.0,
    baseline=pd.DataFrame({"is_average": [True], "n_background": [100]}),
)
IS_CHEAP = result(
    [[-0.04725692, 0.15679577, 0.0393443]],
    [5],
    0.35111685,
    Measure("shap", CLASSES[:1]),
    data=X.iloc[[5]],
    baseline=pd.DataFrame({"is_average": [True], "n_background": [100]}),
)
SIZES = [[0.30202176, 0.06368892, 0.08922004], [0.19560841, 0.03912457, 0.08922004], [0.27966131, 0.05727801, 0.0]]
GRADES = result(
    [[sign * size for size in sizes] for sizes in SIZES for sign in (-1, 1)],
    pd.MultiIndex.from_product([BANDS, [0, 1]]),
    1 / 3,
    Measure("shap", CLASSES),
)

PICTURES = {
    "waterfall": (HOUSE, {}),
    "bar_row": (HOUSE, {"kind": "bar"}),
    "bar_classes": (GRADES, {"kind": "bar"}),
    "beeswarm": (HOUSES, {}),
    "dependence": (HOUSES, {"feature": "area"}),
    "dependence_categories": (HOUSES, {"feature": "district"}),
    "waterfall_background": (IS_CHEAP, {}),
    "waterfall_groups": (AGAINST, {"kind": "waterfall"}),
    "heatmap": (HOUSES, {"kind": "heatmap"}),
    "over_time": (HOUSES, {"over": "year", "freq": 10}),
    "bar_groups": (HOUSES, {"kind": "bar", "hue": "district"}),
    "dependence_groups": (HOUSES, {"feature": "year", "hue": "district"}),
    "dependence_shaded": (HOUSES, {"feature": "year", "hue": "area"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    drawn, options = PICTURES[name]
    return picture(lambda ax: tv.plot_contributions(drawn, ax=ax, **options))
