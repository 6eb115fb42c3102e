"""A DMatrix, a Pool and a Dataset as tables, a CVBooster as folds, and the columns that only CatBoost reads."""

import catboost
import lightgbm
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse
from zoo import KINDS, make_table, needs_xgboost_labels

import treeviz
from treeviz import compute
from treeviz._data import booster_tables
from treeviz.compute._common.study import load_study
from treeviz.compute._interactions.interactions import strongest_partner

X, y = make_table(0, 200)
X, y = X.astype(np.float32), y.astype(np.float32)
WEIGHTS, OFFSET = 1 + np.arange(200, dtype=np.float32) % 3, X["b"].to_numpy() / 2
LIGHT = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": 4}
QUIET = {"iterations": 6, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
LIBRARIES = {
    "DMatrix": (
        lambda rows: xgboost.DMatrix(
            X.fillna(-999)[rows], y[rows], weight=WEIGHTS[rows], base_margin=OFFSET[rows], missing=-999
        ),
        lambda table: xgboost.train({"max_depth": 2, "nthread": 1}, table, 5),
    ),
    "Pool": (
        lambda rows: catboost.Pool(X[rows], y[rows], weight=WEIGHTS[rows], baseline=OFFSET[rows]),
        lambda table: catboost.CatBoostRegressor(**QUIET).fit(table),
    ),
    "Dataset": (
        lambda rows: lightgbm.Dataset(X[rows], y[rows], weight=WEIGHTS[rows], init_score=OFFSET[rows]),
        lambda table: lightgbm.train(LIGHT, table, 5),
    ),
}
TRAIN, HELD, NEW = slice(100), slice(100, 150), slice(150, None)


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_boosters_table_brings_its_labels_weights_offsets_and_missing_values(name):
    make, fit = LIBRARIES[name]
    model, table, plain = fit(make(TRAIN)), make(NEW), X[NEW].reset_index(drop=True)
    per_row = {"sample_weight": WEIGHTS[NEW], "offset": OFFSET[NEW]}

    def same(first, second):
        assert_frame_equal(first.to_frame().reset_index(drop=True), second.to_frame().reset_index(drop=True))

    own = model.predict(X[NEW]) + OFFSET[NEW] if name == "Dataset" else model.predict(table)
    assert_allclose(compute.contributions(model, table).prediction, own, atol=1e-5)
    same(compute.importances(model, table), compute.importances(model, plain, y[NEW], **per_row))
    same(compute.pdp(model, table, "a"), compute.pdp(model, plain, "a", y=y[NEW], **per_row))
    same(
        compute.intervals(model, table, calibration=make(HELD), method="split"),
        compute.intervals(
            model, plain, y[NEW], calibration=(X[HELD], y[HELD], OFFSET[HELD]), method="split", offset=OFFSET[NEW]
        ),
    )
    assert_allclose(load_study({"model": model, "X": table, "y": -y[NEW], "offset": 0}).truth[:, 0], -y[NEW])
    assert treeviz.plot_intervals(model, table, kind="coverage").has_data()


@needs_xgboost_labels
def test_a_dmatrix_gives_its_category_labels_back():
    model, rows, _ = KINDS["xgb"].fit(0)
    table = xgboost.DMatrix(rows, enable_categorical=True)
    assert_allclose(compute.contributions(model, table).prediction, model.predict(rows), atol=1e-5)
    assert list(compute.pdp(model, table, "c").to_frame().index) == list(compute.pdp(model, rows, "c").to_frame().index)


def test_a_large_and_empty_dmatrix_stays_sparse(monkeypatch):
    monkeypatch.setattr(booster_tables, "_MAX_DENSE_CELLS", 100)
    rows = sparse.random(200, 30, 0.05, "csr", random_state=0)
    table = xgboost.DMatrix(rows, rows.sum(axis=1), feature_names=[f"word{k}" for k in range(30)])
    model = xgboost.train({"max_depth": 2, "nthread": 1}, table, 3)
    assert load_study({"model": model, "X": table}).data.table.is_sparse
    assert_allclose(compute.contributions(model, table).prediction, model.predict(table), atol=1e-5)


def test_a_rankers_weights_for_queries_are_no_weights_for_rows():
    table = xgboost.DMatrix(X, y > 0, group=[100, 100], weight=[1, 2])
    model = xgboost.train({"objective": "rank:pairwise", "nthread": 1}, table, 2)
    assert load_study({"model": model, "X": table}).data.weights is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: xgboost.QuantileDMatrix(X),
        lambda: catboost.Pool(X.assign(b="text"), cat_features=["b"]),
        lambda: lightgbm.Dataset(X, y, params=LIGHT).construct(),
    ],
)
def test_a_table_that_does_not_give_its_values_back_is_refused(make):
    with pytest.raises(ValueError, match="pass the table that it was made from"):
        compute.contributions(KINDS["forest"].fit(0)[0], make())


def test_a_cvbooster_is_a_list_of_folds():
    folds = lightgbm.cv(LIGHT, lightgbm.Dataset(X, y), 3, nfold=2, stratified=False, return_cvbooster=True)["cvbooster"]
    curves = [
        [line.get_xydata() for line in treeviz.plot_pdp(model, X, "b", ax=plt.subplots()[1]).lines]
        for model in (folds, folds.boosters)
    ]
    assert curves[0]
    np.testing.assert_equal(*curves)
    with pytest.raises(TypeError, match=r"such as its boosters\[0\]"):
        compute.pdp(folds, X, "b")
    with pytest.raises(TypeError, match="CVBooster stands for folds"):
        treeviz.plot_contributions(folds, X)


def test_an_embedding_gets_a_bar_but_no_axis():
    rows = X.assign(e=list(np.random.default_rng(0).normal(size=(200, 3)) + 3 * y[:, None]))
    model = catboost.CatBoostRegressor(embedding_features=["e"], **QUIET).fit(rows, y)
    own = model.get_feature_importance(catboost.Pool(rows, embedding_features=["e"]), type="ShapValues")
    assert_allclose(compute.contributions(model, rows).to_frame(), own[:, :-1], atol=1e-9)
    assert "e" in [label.get_text() for label in treeviz.plot_contributions(model, rows, row=0).get_yticklabels()]
    assert strongest_partner(load_study({"model": model, "X": rows[:10]}), 0) != 3
    assert not any("e" in term for term in compute.effects(model, rows, n_rows=10).to_frame().index)
    with pytest.raises(ValueError, match="'e' holds a vector in each row"):
        compute.pdp(model, rows, "e")


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_catboost_on_text_columns_gives_its_own_shap_pairs(n_classes):
    rows, signal = make_table(0, 200, gaps=False, text=object)
    if n_classes:
        model = catboost.CatBoostClassifier(cat_features=["c"], **QUIET).fit(rows, pd.qcut(signal, n_classes, False))
    else:
        model = catboost.CatBoostRegressor(cat_features=["c"], **QUIET).fit(rows, signal)
    assert compute.prepare(model).trees is None
    own = model.get_feature_importance(catboost.Pool(rows, cat_features=["c"]), type="ShapInteractionValues")
    own = own[:, 0] if n_classes == 3 else -own if n_classes else own
    ours = compute.interactions(model, rows, method="shap", target=0 if n_classes else None).tables["by_row"]
    assert ours.shape[1] == 6
    for (first, second), values in ours.items():
        j, k = rows.columns.get_indexer([first, second])
        assert_allclose(values, own[:, j, k] + own[:, k, j], atol=1e-9)
