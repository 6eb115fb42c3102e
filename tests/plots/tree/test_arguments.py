"""Bad arguments are refused with the cause and the fix."""

import pytest
from drawing import MODEL, X, draw
from manners import assert_refused
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute

BAND = (X["width"] > 0.5).map({False: "narrow", True: "wide"})
CLASSIFIER = DecisionTreeClassifier().fit(X, BAND)
BAD_CALLS = [
    (lambda ax: draw("tree", ax, kind="table"), ValueError, "'rules'"),
    (lambda ax: draw("tree", ax, kind="rules", splits="data"), ValueError, "splits= has no effect on kind='rules'"),
    (lambda ax: draw("tree", ax, features="width"), ValueError, "features= has no effect"),
    (lambda ax: draw("tree", ax, kind="partition", features="Width"), ValueError, "did you mean 'width'"),
    (lambda ax: draw("tree", ax, kind="partition", features=["width"] * 2), ValueError, "only once"),
    (lambda ax: draw("tree", ax, RandomForestRegressor()), ValueError, "not fitted; call fit"),
    (lambda ax: draw("tree", ax, y=None, splits="data"), ValueError, "pass X and y"),
    (lambda ax: draw("tree", ax, orientation="sideways"), ValueError, "'horizontal'"),
    (lambda ax: draw("tree", ax, X=X[:3], y=None, tree="surrogate"), ValueError, "at least 8 rows"),
    (lambda ax: draw("tree", ax, {"a": MODEL}), TypeError, "one model"),
    (lambda ax: draw("tree", ax, feature_formats={"width": "m"}), ValueError, "does not format"),
    (lambda ax: draw("tree", ax, splits="data", scatter_kws={"hatch": "/"}), ValueError, "cannot set 'hatch'"),
    (lambda ax: draw("tree", ax, scatter_kws={"s": 4}), ValueError, "scatter_kws= has no effect.*splits='data'"),
    (lambda ax: draw("tree", ax, CLASSIFIER, y=BAND, splits="data", scatter_kws={"s": 4}), ValueError, "no dots"),
    (lambda ax: draw("tree", ax, max_leaves=8), ValueError, "max_leaves= has no effect.*tree='surrogate'"),
    (lambda ax: draw("tree", ax, feature_labels={"Width": "W"}), ValueError, "did you mean 'width'"),
    (lambda ax: draw("tree", ax, CLASSIFIER, y=None, feature_formats={"depth ": "{x}"}), ValueError, "mean 'depth'"),
    (lambda ax: draw("tree", ax, CLASSIFIER, y=None, class_labels={"Wide": "W"}), ValueError, "did you mean 'wide'"),
    (lambda ax: draw("tree", ax, compute.tree_graph(MODEL), None, None, tree="surrogate"), TypeError, "tree= would"),
    (lambda ax: draw("tree", ax, compute.tree_graph(MODEL)), TypeError, "X= would need computing again"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_bad_input_is_named_and_nothing_is_drawn(call, error, message):
    assert_refused(call, error, message)
