"""Models whose own predict takes a table, or gives an answer, that is easy to misread."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostRegressor
from numpy.testing import assert_allclose
from sklearn.multioutput import ClassifierChain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute
from treeviz.compute._common.loading import load, load_table
from treeviz.compute._common.runner import Runner

X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=list("abc"))
NOISE = np.random.default_rng(1).normal(scale=0.1, size=400)


def predict(model, table):
    return Runner().predict(*load(model, table))


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_chain_gives_each_label_its_own_probabilities(in_pipeline):
    model = ClassifierChain(DecisionTreeClassifier(), order=[2, 0, 1])
    model = (make_pipeline(StandardScaler(), model) if in_pipeline else model).fit(X, (X > 0).astype(int))
    assert_allclose(predict(model, X)[:, 1::2], model.predict_proba(X))
    for target, expected in {(0, 1): [0, 1], (0, 0): [1, 0], (1, 1): [(X["b"] > 0).mean()] * 2}.items():
        curve = compute.pdp(model, X, "a", target=target).to_frame()["average"]
        assert_allclose(curve.iloc[[0, -1]], expected)


def test_probabilities_that_do_not_match_the_classes_are_refused():
    class OneColumn:
        classes_ = np.array([0, 1])

        def predict(self, X):
            return np.zeros(len(X))

        def predict_proba(self, X):
            return np.full(len(X), 0.2)

    with pytest.raises(ValueError, match="1 columns for the 2 classes"):
        load(OneColumn(), X)


def marked(marker):
    table = X.assign(a=X["a"].mask(X.index % 5 == 0, marker))
    return table, np.where(table["a"] == marker, 3, table["a"]) + NOISE


@pytest.mark.parametrize("marker", [-999, 9999])
def test_a_marker_that_a_booster_has_forgotten_is_refused(marker):
    table, y = marked(marker)
    booster = xgboost.train({"nthread": 1}, xgboost.DMatrix(table, y, missing=marker), 20)
    with pytest.raises(ValueError, match=rf"column 'a' .* X.replace\({marker}, np.nan\)"):
        load(booster, table)
    repaired = table.replace(marker, np.nan)
    assert_allclose(predict(booster, repaired)[::5], 3, atol=0.2)
    with pytest.raises(ValueError, match="in background=, column 'a'"):
        load_table(load(booster, repaired)[0], table, "background=")


@pytest.mark.parametrize("method", ["hist", "approx", "exact"])
def test_a_marker_that_was_fitted_as_a_number_passes(method):
    table, y = marked(-999)
    booster = xgboost.train({"nthread": 1, "tree_method": method}, xgboost.DMatrix(table, y), 20)
    assert_allclose(predict(booster, table)[::5], 3, atol=0.2)


def catboost_on(labels, one_hot_max_size):
    table = X.assign(t=np.resize(labels, len(X)))
    options = {"iterations": 10, "depth": 2, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = CatBoostRegressor(one_hot_max_size=one_hot_max_size, cat_features=["t"], **options)
    return model.fit(table, (table["t"] == labels[-1]) + NOISE), table


@pytest.mark.parametrize("one_hot_max_size", [2, 10])
def test_codes_in_place_of_catboosts_labels_are_refused(one_hot_max_size):
    model, table = catboost_on(list("xyzw"), one_hot_max_size)
    for first in (0, 1):
        with pytest.raises(ValueError, match="column 't' holds codes"):
            load(model, table.assign(t=first + pd.factorize(table["t"])[0]))
    assert_allclose(predict(model, table)[:, 0], model.predict(table))


@pytest.mark.parametrize("one_hot_max_size", [2, 10])
@pytest.mark.parametrize("labels", [[0, 1, 2, 3], [2019, 2020, 2021, 2022], list("xyzw")])
def test_labels_that_catboost_does_not_split_on_pass(labels, one_hot_max_size):
    model, table = catboost_on(labels, one_hot_max_size)
    others = table[table["t"].isin(labels[:2])]
    assert_allclose(predict(model, others)[:, 0], model.predict(others))
