"""Recognising a model's training rows, and a forest whose bags cannot test it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from sklearn import ensemble
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

from treeviz.compute._common.bags import out_of_bag_obstacle, verified_bags
from treeviz.compute._common.loading import load
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows

FEW = {"n_estimators": 30, "n_jobs": 1, "random_state": 0}
MODELS = {
    "xgboost": XGBRegressor(subsample=0.8, **FEW),
    "xgboost, half": XGBRegressor(subsample=0.5, **FEW),
    "xgboost, weighted": XGBRegressor(subsample=0.8, **FEW),
    "xgboost, counts": XGBRegressor(objective="count:poisson", subsample=0.8, **FEW),
    "xgboost, classes": XGBClassifier(subsample=0.8, **FEW),
    "lightgbm, weighted": LGBMRegressor(subsample=0.8, subsample_freq=1, verbose=-1, **FEW),
    "goss": LGBMRegressor(data_sample_strategy="goss", verbose=-1, **FEW),
    "catboost, weighted": CatBoostRegressor(iterations=30, verbose=0, allow_writing_files=False, thread_count=1),
    "gradient": ensemble.GradientBoostingRegressor(n_estimators=50, subsample=0.8, max_depth=4, random_state=0),
    "early stopping": ensemble.HistGradientBoostingRegressor(max_iter=20, early_stopping=True, random_state=0),
    "forest": ensemble.RandomForestRegressor(**FEW | {"n_estimators": 8}),
}


def detect(model, X):
    predictor, data = load(model, X, n_jobs=1)
    return detect_training_rows(predictor, data.table, Runner(1))


def fit(name, X, seed=0):
    generator = np.random.default_rng(seed)
    y = np.sin(X).sum(axis=1) + generator.normal(size=len(X))
    if name.endswith(("counts", "classes")):
        y = np.digitize(y, np.quantile(y, [0.3, 0.6]))
    weights = generator.uniform(0.5, 1.5, len(X)) if name.endswith("weighted") else None
    return MODELS[name].fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("name", MODELS)
def test_training_rows_are_recognised_in_any_order_and_new_rows_are_not(name):
    X = np.random.default_rng(1).normal(size=(30_000, 5))
    model = fit(name, X[:800])
    for rows in (X[:800], X[799::-1], X[:850]):
        assert detect(model, rows) is not None
    for rows in (X[800:900], X[800:1600], X[800:3000], X[800:]):
        assert detect(model, rows) is None


@pytest.mark.parametrize(("policy", "expected"), [("SymmetricTree", SeenRows.TRAINING), ("Depthwise", None)])
def test_catboost_on_text_columns_is_judged_by_its_other_splits(policy, expected):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(600, 2)), columns=["a", "b"])
    X = X.assign(town=generator.choice(list("pqrst"), 600), side=generator.choice(["left", "right"], 600))
    y = X["a"] * X["b"] + 2 * (X["town"] > "q") + (X["side"] == "left")
    options = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "cat_features": ["town", "side"]}
    model = CatBoostRegressor(iterations=20, grow_policy=policy, **options).fit(X[:300], y[:300])
    assert load(model, X)[0].prepared.trees is None
    assert [detect(model, X[:300]), detect(model, X[300:])] == [expected, None]


def test_a_forest_tells_its_training_rows_from_a_table_that_includes_them():
    X = np.random.default_rng(1).normal(size=(400, 3))
    model = fit("forest", X[:300])
    assert [detect(model, rows) for rows in (X[:300], X[299::-1], X)] == [
        *[SeenRows.TRAINING] * 2,
        SeenRows.SOME_TRAINING,
    ]


def test_a_forest_recognises_the_rows_of_one_sorted_column_by_its_bags():
    X = np.arange(200.0)[:, None]
    assert detect(fit("forest", X), X) is SeenRows.TRAINING


@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(random_state=0), XGBClassifier(**FEW), ensemble.RandomForestClassifier(**FEW)]
)
def test_a_small_model_knows_a_small_sorted_table_and_not_its_other_half(model):
    X, y = load_iris(return_X_y=True)
    assert detect(model.fit(X, y), X) is SeenRows.TRAINING
    old, new, y_old, _ = train_test_split(X, y, test_size=0.5, stratify=y, random_state=0)
    assert detect(model.fit(old, y_old), new) is None
    assert detect(model.fit(X[::2], y[::2]), X[1::2]) is None


GRID = np.array(list(itertools.product(range(5), range(4), range(3))), float)
MIRRORED = {
    "a day's number": np.arange(600.0)[:, None],
    "a calendar": np.column_stack([np.arange(900.0), np.arange(900) % 7, np.arange(900) // 30 % 12]),
    "a sorted experiment": GRID.repeat(10, axis=0),
    "a shuffled experiment": np.random.default_rng(0).permutation(GRID.repeat(5, axis=0)).repeat(2, axis=0),
}


@pytest.mark.parametrize("name", ["xgboost", "goss", "forest"])
@pytest.mark.parametrize("table", MIRRORED)
def test_alternate_rows_that_mirror_the_training_rows_are_new(table, name):
    X = MIRRORED[table]
    assert detect(fit(name, X[::2]), X[1::2]) is None
    assert detect(fit(name, X[1::2]), X[::2]) is None


@settings(max_examples=15)
@given(st.integers(0, 2**31), st.sampled_from(list(MODELS)), st.integers(1, 4), st.sampled_from([0, 2]))
def test_a_random_split_is_never_taken_for_the_training_rows(seed, name, n_columns, decimals):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(2000, n_columns)).round(decimals)
    assert detect(fit(name, X[:200], seed), X[200 : 200 + generator.choice([200, 400, 1800])]) is None


def events(share, n_rows=1000):
    generator = np.random.default_rng(0)
    return generator.normal(size=(n_rows, 2)), (generator.random(n_rows) < share).astype(int)


def test_bags_that_hold_every_rare_event_are_refused():
    X, y = events(0.03)
    model = ensemble.RandomForestClassifier(20, class_weight="balanced", min_samples_leaf=10, random_state=0).fit(X, y)
    if not all(np.isin(np.flatnonzero(y), drawn).all() for drawn in model.estimators_samples_):
        pytest.skip("this scikit-learn draws rows without regard to their weights")
    predictor, data = load(model, X, y=y)
    assert f"{y.sum()} of its rows in every tree's bag" in out_of_bag_obstacle(predictor)
    with pytest.raises(ValueError, match=r"never tested; use new rows$"):
        verified_bags(predictor, data.table, predictor.outputs.truth(data.y), Runner(1), "X", "use new rows")


@pytest.mark.parametrize(
    ("model", "share", "n_rows"),
    [
        (ensemble.RandomForestClassifier(50, class_weight="balanced"), 0.3, 300),
        (ensemble.RandomForestClassifier(20, class_weight="balanced_subsample"), 0.03, 300),
        *((ensemble.RandomForestClassifier(n_trees), 0.5, n_rows) for n_trees in (1, 3) for n_rows in (10, 300)),
        (ensemble.BaggingClassifier(bootstrap=False, max_samples=0.9), 0.5, 300),
    ],
)
def test_mild_weights_and_few_trees_are_no_obstacle(model, share, n_rows):
    X, y = events(share, n_rows)
    assert out_of_bag_obstacle(load(model.set_params(random_state=0).fit(X, y), X)[0]) is None
