"""The user's text is never read as markup."""

import io
import shutil
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from legibility import texts
from matplotlib.figure import Figure
from scenes import in_pipeline
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute


@pytest.mark.slow
def test_the_users_text_stays_text():
    names = ["a_$_b_$", 'R&D <5 "x"', "<b>\\N</b>"]
    X = pd.DataFrame(
        {names[0]: [0, 1] * 4, names[1]: ["$0-$10", "$0-$10", "$10+", "$10+"] * 2, names[2]: np.repeat([1, 5], 4)}
    )
    y = pd.Series(np.arange(8.0), name="$a$")
    model = in_pipeline(DecisionTreeRegressor(), X).fit(X, y)
    figure = Figure(figsize=(14, 8), layout="constrained")
    axes = figure.subplots(2, 2).ravel()
    tv.plot_tree_graph(model, X, y, ax=axes[0])
    tv.plot_contributions(model, X, row=0, ax=axes[1])
    tv.plot_pdp(model, X, names[0], y=y, value_format="${x:.0f}$", ax=axes[2])
    tv.plot_importances(model, ax=axes[3])
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    expected = {*names, "= $0-$10", 'R&D <5 "x" = $0-$10', "Predicted $a$", "$4$"}
    assert expected <= set(ElementTree.fromstring(svg.getvalue()).itertext())
    assert expected <= {text.replace(r"\$", "$") for text in texts(figure)}

    graph = compute.tree_graph(model).to_graphviz()
    assert r"R&amp;D <5 \"x\"?" in graph.source
    assert r"<b>\\N</b>?" in graph.source
    if shutil.which("dot"):
        assert {*(f"{name}?" for name in names), "= $0-$10"} <= set(
            ElementTree.fromstring(graph.pipe(format="svg")).itertext()
        )
