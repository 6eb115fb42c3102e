"""Neighbours against brute force with the libraries' own leaves, and by rebuilding predictions."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

from treeviz import compute
from treeviz._kernels import walk
from treeviz.compute._common.study import load_study
from treeviz.compute._neighbors.weights import find_shared_leaves

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(150, 3)), [f"r{k}" for k in range(150)], ["a", "b", "c"])
Y = (3 * X["b"] + X["a"] + RNG.normal(size=150)).rename("price")
CLASSES = np.array(["low", "mid", "top"])[np.digitize(Y, [1, 3])]
WEIGHTS = RNG.integers(0, 4, 150) * 0.7
FOREST = ensemble.RandomForestRegressor(5, min_samples_leaf=4, random_state=0).fit(X, Y)


def all_of(model, y=Y, table=X, row=3, **options):
    return compute.neighbors(model, table, row=row, train=(table, y), top=None, n_jobs=1, **options)


def weights_of(result):
    return result.to_frame()["weight"].reindex(X.index, fill_value=0).to_numpy()


def assert_rebuilds(result, prediction):
    frame = result.to_frame()
    assert result.measure.quantity == "weight"
    assert frame["weight"].is_monotonic_decreasing and frame["weight"].min() > 0
    assert frame["weight"].sum() == pytest.approx(1)
    assert frame["weight"] @ frame["true"] == pytest.approx(prediction)


def test_two_rows_share_a_leaf():
    table, y = pd.DataFrame({"a": [0, 0, 1, 1]}), [1, 3, 10, 20]
    frame = compute.neighbors(DecisionTreeRegressor().fit(table, y), table, row=0, train=(table, y)).to_frame()
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"weight": 0.5, "true": [1.0, 3.0], "predicted": 2.0}))


def test_a_forests_weights_are_its_draws_shares_of_each_leaf():
    leaves = FOREST.apply(X).T
    drawn = np.array([np.bincount(bag, minlength=len(X)) for bag in FOREST.estimators_samples_])
    drawn *= leaves == leaves[:, [3]]
    result = all_of(FOREST)
    np.testing.assert_allclose(weights_of(result), (drawn / drawn.sum(axis=1, keepdims=True)).mean(axis=0))
    np.testing.assert_allclose(result.to_frame()["predicted"], FOREST.predict(X.loc[result.index]))
    first = compute.neighbors(FOREST, X, row=3, train=(X, Y))
    pd.testing.assert_frame_equal(first.to_frame(), result.to_frame()[:5])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    sampling=st.sampled_from([{"bootstrap": False}, {"bootstrap": True}, {"bootstrap": True, "max_samples": 0.4}]),
    class_weight=st.sampled_from([None, "balanced", "balanced_subsample", {"low": 1, "mid": 7, "top": 0.5}]),
    weights=st.sampled_from([None, WEIGHTS]),
    row=st.integers(-150, 149),
)
def test_weighted_forests_are_rebuilt(sampling, class_weight, weights, row):
    shared = {"n_estimators": 3, "min_samples_leaf": 5, "random_state": 0, **sampling}
    model = ensemble.ExtraTreesRegressor(**shared).fit(X, Y, weights)
    assert_rebuilds(all_of(model, row=row, sample_weight=weights), model.predict(X)[row])
    model = ensemble.RandomForestClassifier(class_weight=class_weight, **shared).fit(X, CLASSES, weights)
    assert_rebuilds(all_of(model, CLASSES, row=row, sample_weight=weights), model.predict_proba(X)[row].max())


def test_bagging_several_outputs_and_named_weights_are_rebuilt():
    model = ensemble.BaggingRegressor(DecisionTreeRegressor(max_depth=3), 4, max_features=2, random_state=0).fit(X, Y)
    assert_rebuilds(all_of(model), model.predict(X)[3])
    both = pd.DataFrame({"price": Y, "size": X["c"]})
    model = DecisionTreeRegressor(max_depth=3).fit(X, both, WEIGHTS)
    result = compute.neighbors(
        model, X, row=3, train=(X.assign(w=WEIGHTS), both), top=None, target="size", sample_weight="w"
    )
    assert_rebuilds(result, model.predict(X)[3, 1])
    with pytest.raises(ValueError, match="target="):
        all_of(model, both)


def test_weights_that_are_not_the_forests_own_are_called_similarity():
    median = DecisionTreeRegressor(criterion="absolute_error", max_depth=2).fit(X, Y)
    logged = TransformedTargetRegressor(FOREST, func=np.arcsinh, inverse_func=np.sinh).fit(X, Y)
    pure = DecisionTreeClassifier(random_state=0).fit(X, X["a"] > 0, WEIGHTS + 0.1)
    for result in (
        all_of(FOREST, Y[::-1], X[::-1]),
        all_of(FOREST, Y[:100], X[:100]),
        all_of(FOREST, Y + 1),
        all_of(median),
        all_of(logged),
        all_of(DecisionTreeRegressor(max_depth=2).fit(X, Y, WEIGHTS)),
        all_of(pure, X["a"] <= 0),
    ):
        assert result.measure.quantity == "similarity"


@pytest.mark.parametrize("library", ["sklearn", "xgboost", "lightgbm", "catboost"])
def test_a_boosters_similarity_weighs_trees_by_their_variance(library):
    if library == "sklearn":
        model = ensemble.GradientBoostingRegressor(n_estimators=6, learning_rate=0.5).fit(X, Y)
        leaves, stages = model.apply(X.to_numpy()), list(model.staged_predict(X))
    elif library == "xgboost":
        model = XGBRegressor(n_estimators=6, max_depth=3, n_jobs=1).fit(X, Y)
        leaves, stages = model.apply(X), [model.predict(X, iteration_range=(0, k + 1)) for k in range(6)]
    elif library == "lightgbm":
        model = LGBMRegressor(n_estimators=6, learning_rate=0.5, n_jobs=1, verbose=-1).fit(X, Y)
        leaves, stages = model.predict(X, pred_leaf=True), [model.predict(X, num_iteration=k + 1) for k in range(6)]
    else:
        model = CatBoostRegressor(6, depth=3, thread_count=1, verbose=0, allow_writing_files=False).fit(X, Y)
        leaves, stages = model.calc_leaf_indexes(X), list(model.staged_predict(X))
    variances = np.diff(stages, axis=0, prepend=0).var(axis=1)
    result = all_of(model)
    assert result.measure.quantity == "similarity" and result.to_frame()["weight"]["r3"] == 1
    np.testing.assert_allclose(weights_of(result), (leaves == leaves[3]) @ variances / variances.sum(), atol=1e-5)


def test_a_pipelines_cases_are_in_the_users_columns():
    days = pd.date_range("2024-01-01", periods=150)
    table = X.assign(a=X["a"].mask(X["c"] > 0), town=np.where(Y > 1, "Ames", "Boone"), day=days)
    steps = make_column_transformer(
        (OneHotEncoder(), ["town"]),
        (FunctionTransformer(lambda frame: frame.astype("int64")), ["day"]),
        (PCA(1), ["b", "c"]),
        remainder="passthrough",
    )
    model = make_pipeline(steps, ensemble.RandomForestRegressor(4, min_samples_leaf=4, random_state=0)).fit(table, Y)
    result = all_of(model, table=table)
    assert_rebuilds(result, model.predict(table)[3])
    assert result.feature_names[0] == "town" and set(result.feature_names) == set(table)
    pd.testing.assert_frame_equal(result.tables["data"][list(table)].astype(table.dtypes), table.loc[result.index])


def test_native_categories_and_a_classifiers_targets():
    table = X.assign(kind=pd.Categorical(np.where(X["c"] > 1, None, CLASSES)))
    model = LGBMClassifier(n_estimators=3, min_child_samples=5, n_jobs=1, verbose=-1).fit(table, CLASSES)
    assert all_of(model, CLASSES, table).targets[0].key == model.predict(table)[3]
    frame = all_of(model, CLASSES, table, target="mid").to_frame()
    positions = X.index.get_indexer(frame.index)
    np.testing.assert_array_equal(frame["true"], CLASSES[positions] == "mid")
    np.testing.assert_allclose(frame["predicted"], model.predict_proba(table)[positions, 1])


def test_categories_and_missing_values_take_the_models_own_turns():
    kind = pd.Categorical(np.where(X["c"] > 1, None, (Y.rank() // 4 * 7 % 38).astype(int).astype(str)))
    table = X.assign(kind=kind, a=X["a"].mask(X["c"] < -0.5)).drop(columns="b")
    for model in (
        XGBRegressor(n_estimators=4, enable_categorical=True, n_jobs=1),
        LGBMRegressor(n_estimators=4, min_child_samples=3, min_data_per_group=1, cat_smooth=1, n_jobs=1, verbose=-1),
    ):
        study = load_study({"model": model.fit(table, Y), "X": table, "n_jobs": 1})
        predictor, rows = study.predictor, study.data.table
        assert len(predictor.ensemble.sets)
        leaves = walk.leaves(predictor.ensemble, predictor.matrix(rows))
        for row in range(0, 150, 15):
            shared = find_shared_leaves(predictor, rows.take([row]), rows, study.runner)
            np.testing.assert_array_equal([shared.in_tree(k) for k in range(4)], leaves == leaves[:, [row]])


def test_offsets_are_in_the_predictions():
    offset = X["c"].to_numpy()
    model = XGBRegressor(n_estimators=3, n_jobs=1).fit(X, Y, base_margin=offset)
    result = compute.neighbors(model, X, row=3, train=(X, Y, offset), offset=offset)
    predicted = pd.Series(model.predict(X, base_margin=offset), X.index)
    np.testing.assert_allclose(result.to_frame()["predicted"], predicted[result.index], rtol=1e-5)
    assert result.tables["row"]["predicted"][0] == pytest.approx(predicted["r3"], rel=1e-5)


def test_no_case_may_share_a_leaf():
    model = DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    assert compute.neighbors(model, [[0]], row=0, train=([[1]], [1])).to_frame().empty


@pytest.mark.slow
def test_memory_is_far_below_a_leaf_per_row_and_tree():
    model = XGBRegressor(n_estimators=1000, max_depth=1, n_jobs=1).fit(X, Y)
    many = pd.DataFrame(np.tile(X, (400, 1)), columns=X.columns)
    few = compute.neighbors(model, X, row=3, train=(X, Y), n_jobs=1)
    tracemalloc.start()
    result = compute.neighbors(model, X, row=3, train=(many, np.tile(Y, 400)), n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(many)
    assert result.tables["row"]["weight"][0] == pytest.approx(400 * few.tables["row"]["weight"][0])


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"row": None}, TypeError, "row= is missing"),
        ({"row": 150}, (ValueError, IndexError), "row"),
        ({"train": None}, TypeError, r"train=\(X_train, y_train\)"),
        ({"train": X}, TypeError, "must be a pair"),
        ({"top": 0}, ValueError, "top"),
        ({"sample_weight": "w"}, ValueError, "not a column of train="),
        ({"model": LinearRegression().fit(X, Y)}, ValueError, "Neighbours cannot be given"),
    ],
)
def test_bad_input_is_named(changes, error, message):
    with pytest.raises(error, match=message):
        compute.neighbors(**{"model": FOREST, "X": X, "row": 0, "train": (X, Y)} | changes)
