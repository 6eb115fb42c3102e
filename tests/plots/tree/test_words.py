"""What the pictures say, as strings."""

import re

import numpy as np
import pandas as pd
import pytest
from drawing import said
from legibility import faults, texts
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scenes import scenes
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv


def test_the_shelves_tree():
    X = pd.DataFrame([(i, j) for i in range(3) for j in range(3)], columns=["Номер на полке", "Номер полки"])
    model = DecisionTreeClassifier(random_state=0).fit(X, [0, 0, 0, 0, 0, 1, 0, 0, 1])
    assert {*X.columns, "Gini 0.346", "Gini 0.444", "≤ 1", "> 1", "9 rows"} <= set(
        said(tv.plot_tree_graph, model, X, impurity=True)
    )
    ax = tv.plot_importances(model, normalize=False)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Номер полки", "Номер на полке"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([16 / 81, 4 / 27])
    assert ax.get_xlabel() == "Fall in impurity"


def test_a_huge_tree_marks_what_it_hides():
    X = np.arange(4096)[:, None]
    ax = tv.plot_tree_graph(DecisionTreeRegressor().fit(X, X[:, 0]))
    hidden = [int(text.split()[0].replace(",", "")) for text in texts(ax.figure) if text.endswith(" leaves")]
    assert sum(hidden) == 4096
    assert faults(ax.figure) == []
    shallow = said(tv.plot_tree_graph, DecisionTreeRegressor().fit(X, X[:, 0]), max_depth=1)
    assert shallow.count("2,048 leaves") == 2


def test_a_long_path_skips_its_middle_but_reaches_the_leaf():
    X, y = np.eye(60), 1.5 ** np.arange(60)
    words = said(tv.plot_tree_graph, DecisionTreeRegressor().fit(X, y), X, row=0)
    assert any(re.match(r"\d+ more splits", text) for text in words)
    assert "1" in words


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1, 1], ["yes", "no"], list(range(10, 22))])
def test_classes_keep_their_labels_and_colours(labels):
    X = np.arange(len(labels))[:, None]
    model = DecisionTreeClassifier().fit(X, labels)
    legend = tv.plot_tree_graph(model, ax=Figure().subplots()).get_legend()
    colours = {
        text.get_text(): to_hex(patch.get_facecolor())
        for text, patch in zip(legend.texts, legend.get_patches(), strict=True)
    }
    assert set(colours) == set(map(str, labels))
    assert len(set(colours.values())) == len(labels)
    for label in labels[:3]:
        ax = tv.plot_pdp(model, X, 0, target=label, ax=Figure().subplots())
        assert to_hex(ax.lines[0].get_color()) == colours[str(label)]
        assert ax.get_ylabel().endswith(f" {label}")


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "tree", ["of 20, the closest to the forest"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []
