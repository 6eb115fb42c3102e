"""Every kind of picture against its baseline image."""

import pandas as pd
import pytest
from baselines import matches_baseline, picture

from treeviz import plot_importances
from treeviz.compute import Comparison, Importances, Measure, Note

FEATURES = ["area", "district", "year"]
SHARES = [0.746891, 0.13852, 0.114589]


def methods(**lines):
    return pd.DataFrame.from_dict(lines, "index", columns=["chosen", "metric", "baseline"])


def shuffled(baseline, rises, relative_margins, clear=True):
    tables = {
        "importances": pd.DataFrame({"permutation": rises, "permutation_clear": clear, "impurity": SHARES}, FEATURES),
        "methods": methods(permutation=(True, "squared_error", baseline), impurity=(False, "impurity", None)),
        "margins": pd.DataFrame(
            {"permutation": [1155.11, 349.759, 255.062], "permutation_relative": relative_margins}, FEATURES
        ),
    }
    return Importances(tables, Measure("permutation"))


IMPURITY = Importances(
    {
        "importances": pd.DataFrame({"impurity": SHARES}, FEATURES),
        "methods": methods(impurity=(True, "impurity", float("nan"))),
    },
    Measure("impurity"),
    [Note("importances.note_impurity"), Note("importances.note_pass_rows")],
)
PERMUTATION = shuffled(1279.26, [9081.87, 2201.38, 1442.74], [1.73759, 0.356344, 0.335835])
YEARS = [
    shuffled(1099.61, [9349.72, 2117.98, 56.1531], [3.23377, 0.730751, 0.0622438], [True, True, False]),
    shuffled(1777.44, [9818.4, 2329.73, 122.874], [2.84057, 0.656114, 0.222744], [True, True, False]),
    shuffled(1045.57, [9176.84, 2186.31, 153.815], [3.68228, 0.777248, 0.144284]),
    shuffled(1189.12, [8982.13, 2171.9, 18.9212], [2.67683, 0.731524, 0.0197386], [True, True, False]),
]
BY_YEAR = Comparison(
    {pd.Interval(1900.0 + 30 * k, 1929.0 + 30 * k, "both"): [result] for k, result in enumerate(YEARS)},
    is_grouped=True,
    hue_name="year",
)
PICTURES = {
    "importances": lambda ax: plot_importances(IMPURITY, ax=ax),
    "importances_both": lambda ax: plot_importances(PERMUTATION, method=["permutation", "impurity"], ax=ax),
    "importances_permutation": lambda ax: plot_importances(PERMUTATION, ax=ax),
    "importances_hue": lambda ax: plot_importances(BY_YEAR, ax=ax),
}


@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
