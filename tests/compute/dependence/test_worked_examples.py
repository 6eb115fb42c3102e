"""Small cases whose answers can be worked out by hand, and the textbook ones on the Boston table."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from treeviz import compute


def test_centred_dependence_on_rooms(boston, boston_forest):
    X, _ = boston
    average = compute.pdp(boston_forest, X, "RM", centered=True).to_frame()["average"]
    assert len(average) == 446
    assert average.iloc[0] == 0
    stacked = pd.concat([X] * 446).assign(RM=np.repeat(np.unique(X["RM"]), len(X)))
    brute = boston_forest.predict(stacked).reshape(446, -1).mean(axis=1)
    assert_allclose(average, brute - brute[0], atol=1e-9)


def test_what_if_a_boston_house_had_more_rooms(boston, boston_forest):
    X, rooms = boston[0], [3.863, 4.8, 7]
    frame = compute.what_if(boston_forest, X, "RM", rooms, row=367)
    assert list(frame.index) == [(367, value) for value in rooms]
    assert_allclose(frame["predicted"], boston_forest.predict(X.iloc[[367] * 3].assign(RM=rooms)))
