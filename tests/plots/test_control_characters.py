"""A control character in any of the user's texts is spelt out, so that SVG and DOT files stay well-formed."""

import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import treeviz as tv

RNG = np.random.default_rng(0)
NUMBER, TEXT = "size\x0b", "town\x1b"
X = pd.DataFrame({NUMBER: RNG.random(200), TEXT: RNG.choice(["p\x01", "q\x0b\r", "r\uffff"], 200)})
X.index = [f"row\x0c{number}" for number in range(200)]
Y = (X[NUMBER] * (1 + (X[TEXT] == "p\x01")) + RNG.random(200)).rename("price\x02")
BAND = (Y > 1.2).map({False: "low\x03", True: "high\x04"})


def fitted(forest, y):
    encoder = make_column_transformer((OneHotEncoder(), [TEXT]), remainder="passthrough")
    return make_pipeline(encoder, forest(3, max_depth=3, random_state=0)).fit(X[:100], y[:100])


MODEL, CLASSIFIER = fitted(RandomForestRegressor, Y), fitted(RandomForestClassifier, BAND)
KNOWN = {"calibration": (X[100:150], Y[100:150])}
PLOTS = {
    "tree": lambda ax: tv.plot_tree_graph(CLASSIFIER, X, BAND, row=0, splits="data", ax=ax),
    "importances": lambda ax: tv.plot_importances({"a\x0b": MODEL, "b": MODEL}, note="n\x0b", ax=ax),
    "curve": lambda ax: tv.plot_pdp(MODEL, X, NUMBER, y=Y, hue=TEXT, ax=ax),
    "categories": lambda ax: tv.plot_pdp(CLASSIFIER, X, TEXT, label="l\x0b", feature_labels={TEXT: "t\0"}, ax=ax),
    "heat map": lambda ax: tv.plot_pdp(MODEL, X, (NUMBER, TEXT), value_format="{:.1f}\x0b", ax=ax),
    "waterfall": lambda ax: tv.plot_contributions(CLASSIFIER, X, row=0, ax=ax),
    "beeswarm": lambda ax: tv.plot_contributions(MODEL, X, kind="beeswarm", ax=ax),
    "scatter": lambda ax: tv.plot_contributions(MODEL, X, feature=NUMBER, hue=TEXT, ax=ax),
    "strips": lambda ax: tv.plot_contributions(MODEL, X, feature=TEXT, hue=NUMBER, ax=ax),
    "interactions": lambda ax: tv.plot_interactions(MODEL, X, ax=ax),
    "ranges": lambda ax: tv.plot_intervals(MODEL, X[-5:], Y[-5:], **KNOWN, ax=ax),
    "coverage": lambda ax: tv.plot_intervals(MODEL, X[150:], Y[150:], **KNOWN, kind="coverage", hue=TEXT, ax=ax),
}
FIGURES = {
    "effects": lambda fig: tv.plot_effects(MODEL, X, fig=fig),
    "report": lambda fig: tv.plot_report(CLASSIFIER, X[100:], BAND[100:], fig=fig),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", [*PLOTS, *FIGURES])
def test_the_svg_is_well_formed(name):
    figure = Figure(figsize=(9, 9))
    if name in PLOTS:
        PLOTS[name](figure.subplots())
    else:
        FIGURES[name](figure)
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    assert r"\x0" in "".join(ElementTree.fromstring(svg.getvalue()).itertext())


def test_dot_holds_no_control_character():
    source = tv.compute.tree_graph(CLASSIFIER, X).to_graphviz().source
    assert r"size\\x0b" in source
    assert "".join(source.replace("\t", "").split("\n")).isprintable()
