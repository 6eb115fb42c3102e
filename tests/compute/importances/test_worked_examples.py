"""Small cases whose answers can be worked out by hand, and the textbook ones on the Boston table."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute


def test_shelves():
    X = pd.DataFrame([(i, j) for i in range(3) for j in range(3)], columns=["Номер на полке", "Номер полки"])
    model = DecisionTreeClassifier(random_state=0).fit(X, np.isin(np.arange(9), [5, 8]).astype(int))
    nodes = compute.tree_graph(model).to_frame()
    assert_allclose(nodes["impurity"][nodes["feature"].notna()], [28 / 81, 4 / 9])
    result = compute.importances(model)
    assert_allclose(result.raw_impurity[X.columns], [4 / 27, 16 / 81])
    assert_allclose(result.to_frame()["impurity"][X.columns], [3 / 7, 4 / 7])
    assert list(result.to_frame().index) == ["Номер полки", "Номер на полке"]


def test_rooms_and_status_lead_in_boston(boston, boston_forest):
    frame = compute.importances(boston_forest, *boston).to_frame()
    for method in ("impurity", "oob"):
        assert set(frame[method].nlargest(2).index) == {"RM", "LSTAT"}
