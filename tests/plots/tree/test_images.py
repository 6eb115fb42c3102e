"""Every kind of picture against its baseline image. The trees are written by hand, so no library can move a pixel."""

import io

import numpy as np
import pandas as pd
import pytest
from baselines import BAND, PRICE, X, matches_baseline, picture

import treeviz as tv
from treeviz.compute import TreeGraph
from treeviz.results.measure import Measure, Target

ROWS = X[:400]
# A split on the district sends the hills to the right.
PRICES = """node parent n value feature threshold cut missing_side meets_missing
0 -1 400 232469.42 area 114.6 114.6 left True
1 0 247 183821.09 area 72.1 72 right True
26 0 153 311006.26 area 148.25 148 left False
2 1 131 155126.33 district
13 1 116 216226.38 district
3 2 89 133813.10 year 1961.5 1961
10 2 42 200290.08 year 1965.5 1965
4 3 47 108858.11 year 1925.5 1925
7 3 42 161738.93 year 1992 1992
5 4 21 90717.61
6 4 26 123510.05
8 7 22 148110.63
9 7 20 176730.06
11 10 23 176720.82
12 10 19 228821.29
14 13 79 198240.87 year 1953.5 1953
21 13 37 254627.88 year 1944.5 1944
15 14 33 167235.10 area 95.35 95.4 right True
18 14 46 220484.15 area 88.6 88.6 right True
16 15 14 152811.21
17 15 19 177863.22
19 18 14 194364.47
20 18 32 231911.50
22 21 13 218219.06
23 21 24 274349.32 year 1978.5 1978
24 23 12 263201.08
25 23 12 285497.56
27 26 65 275412.89 district
34 26 88 337296.82 district
28 27 41 249990.86 year 1966 1966
31 27 24 318842.20 year 1966.5 1966
29 28 22 228533.99
30 28 19 274835.65
32 31 12 297818.25
33 31 12 339866.15
35 34 59 315925.40 year 1952.5 1952
42 34 29 380776.60 year 1959.5 1959
36 35 25 286939.73 area 175 175 left False
39 35 34 337238.39 area 175.25 175 left False
37 36 12 273868.63
38 36 13 299005.36
40 39 18 316847.21
41 39 16 360178.47
43 42 14 345694.66
44 42 15 413519.75"""
BANDS = """node parent n impurity cheap fair steep feature threshold cut missing_side meets_missing
0 -1 400 0.6592 141 153 106 area 122.9 123 left True
1 0 264 0.5424 140 110 14 area 76.85 76.8 right True
8 0 136 0.4424 1 43 92 area 148.25 148 left False
2 1 143 0.3550 110 33 0 district
5 1 121 0.5202 30 77 14 year 1953.5 1953
3 2 95 0.0807 91 4 0
4 2 48 0.4783 19 29 0
6 5 50 0.5192 25 24 1
7 5 71 0.4043 5 53 13
9 8 48 0.50955 1 27 20
10 8 88 0.29752 0 16 72 year 1956 1956
11 10 40 0.4550 0 14 26
12 10 48 0.0799 0 2 46"""
SURROGATE = """node parent n value feature threshold cut missing_side meets_missing
0 -1 400 233844.18 area 114.6 114.6 left True
1 0 247 187061.05 area 72.1 72 right True
2 0 153 310174.56 area 148.25 148 right False
3 1 131 154470.10 district
4 1 116 219652.00 district
5 2 65 274041.19
6 2 88 340479.96
7 3 89 132420.44
8 3 42 198569.40
9 4 79 199859.02
10 4 37 255639.23"""


def read(text):
    return pd.read_csv(io.StringIO(text), sep=" ", index_col="node")


def leaves(nodes):
    """The leaf of each of the rows."""
    at = np.zeros(len(ROWS), int)
    for node, split in nodes.dropna(subset="feature").iterrows():
        column = ROWS[split["feature"]]
        is_right = column == "hills" if split["feature"] == "district" else column > split["threshold"]
        is_right |= column.isna() & (split["missing_side"] == "right")
        left, right = nodes.index[nodes["parent"] == node]
        at = np.where(at == node, np.where(is_right, right, left), at)
    return at


def tables_of(nodes, truth=None):
    splits = nodes.dropna(subset="feature").loc[:, "feature":]
    splits["categories"] = [("hills",) if feature == "district" else None for feature in splits["feature"]]
    tables = {
        "nodes": nodes.filter(["parent", "n", "impurity"]).assign(weight=nodes["n"]),
        "splits": splits,
        "features": pd.DataFrame({"categories": [("centre", "harbour", "hills")]}, ["district"]),
    }
    if truth is None:  # without rows, nothing rounds the thresholds or shows missing values
        return tables | {"splits": splits.assign(cut=splits["threshold"], meets_missing=False)}
    rows = pd.DataFrame({"leaf": leaves(nodes)})
    data = ROWS.astype({"district": "category"})
    return tables | {"rows": rows, "data": data, "sample": pd.DataFrame({"weight": 1.0}, ROWS.index), "truth": truth}


def prices(truth=None, name=None):
    nodes = read(PRICES)
    tables = tables_of(nodes, truth) | {"values": nodes["value"].to_frame(0)}
    return TreeGraph(tables, Measure("prediction", [Target(output_name=name)]))


def bands(truth=None, name=None):
    nodes, labels = read(BANDS), ["cheap", "fair", "steep"]
    tables = tables_of(nodes, truth) | {
        "values": nodes[labels].div(nodes["n"], axis=0),
        "classes": pd.DataFrame({"label": labels, "output": 0}, labels),
        "origin": pd.DataFrame({"criterion": ["gini"]}),
    }
    targets = [Target(label, "probability", name, label, k, column=k, n_columns=3) for k, label in enumerate(labels)]
    return TreeGraph(tables, Measure("prediction", targets))


def surrogate():
    nodes, model, held_out = read(SURROGATE), read(PRICES), slice(0, None, 3)
    tables = tables_of(nodes, Y) | {
        "values": nodes["value"].to_frame(0),
        "held_out": pd.DataFrame({"leaf": leaves(nodes)[held_out], "weight": 1.0}),
        "held_out_predictions": model["value"][leaves(model)[held_out]].to_frame(0),
    }
    return TreeGraph(tables, Measure("mean_prediction"))


Y = PRICE[:400].to_frame(0)
PICTURES = {
    "tree_rules": lambda ax: tv.plot_tree_graph(surrogate(), kind="rules", row=5, ax=ax),
    "tree_rules_classes": lambda ax: tv.plot_tree_graph(bands(pd.get_dummies(BAND[:400]), "band"), kind="rules", ax=ax),
    "tree_partition": lambda ax: tv.plot_tree_graph(surrogate(), kind="partition", row=5, ax=ax),
    "tree": lambda ax: tv.plot_tree_graph(prices(), ax=ax),
    "tree_path": lambda ax: tv.plot_tree_graph(prices(Y), row=5, value_format="${x:,.0f}", ax=ax),
    "tree_classes": lambda ax: tv.plot_tree_graph(bands(), orientation="horizontal", impurity=True, ax=ax),
    "tree_scatters": lambda ax: tv.plot_tree_graph(prices(Y, "price"), splits="data", ax=ax),
    "tree_histograms": lambda ax: tv.plot_tree_graph(bands(pd.get_dummies(BAND[:400]), "band"), splits="data", ax=ax),
    "tree_surrogate": lambda ax: tv.plot_tree_graph(surrogate(), ax=ax),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
