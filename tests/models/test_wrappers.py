"""Contributions, trees and dependence through scikit-learn's meta-estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from oracles import assert_conditions_route, own_predictions
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.ensemble import (
    BaggingRegressor,
    GradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor
from zoo import KINDS, forest, make_table, make_target

from treeviz import compute
from treeviz.compute._common.loading import load

X, SIGNAL = make_table(0, gaps=False)
PAIRS = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
CLASSIFIERS = {
    "forest": lambda: forest(0, RandomForestClassifier),
    "gradient": lambda: GradientBoostingClassifier(n_estimators=5),
    "exponential": lambda: GradientBoostingClassifier(n_estimators=5, loss="exponential"),
    "ada": lambda: KINDS["ada-binary"].make(0),
    "xgb": lambda: XGBClassifier(n_estimators=20, max_depth=2),
    "lgb": lambda: LGBMClassifier(n_estimators=5, min_child_samples=4, verbose=-1),
    "cat": lambda: CatBoostClassifier(iterations=5, **QUIET),
    "pipeline": lambda: make_pipeline(StandardScaler(), GradientBoostingClassifier(n_estimators=5)),
}


def assert_dependence_is_the_models(model, table=X, atol=1e-5):
    frame = compute.pdp(model, table, "d", grid=[-1.0, 0.3]).to_frame()
    expected = [own_predictions(model, table.assign(d=value)).mean(axis=0) for value in (-1.0, 0.3)]
    assert_allclose(frame["average"], np.transpose(expected).ravel(), atol=atol)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize(
    ("name", "task"), [*((name, "binary") for name in CLASSIFIERS), ("forest", "classes"), ("gradient", "classes")]
)
def test_a_calibrator_keeps_the_margins_and_ends_at_its_own_probability(name, task, method):
    model = CalibratedClassifierCV(CLASSIFIERS[name](), method=method, cv=2, ensemble=False)
    model.fit(X, make_target(SIGNAL, task))
    inner = model.calibrated_classifiers_[0].estimator
    ours, inners = (compute.contributions(each, X, method="shap") for each in (model, inner))
    assert_allclose(ours.to_frame(), inners.to_frame())
    assert ours.scale == "raw"
    assert_dependence_is_the_models(model, atol=1e-4)


def test_a_calibrated_frozen_booster_survives_pickling_and_is_refused_once_fitted_again():
    frozen = pytest.importorskip("sklearn.frozen").FrozenEstimator
    y = make_target(SIGNAL, "binary")
    booster = CLASSIFIERS["xgb"]().fit(X, y)
    model = CalibratedClassifierCV(frozen(booster)).fit(X[:60], y[:60])
    prepared = compute.prepare(model)
    margins = compute.contributions(pickle.loads(pickle.dumps(prepared)), X).prediction
    assert_allclose(expit(margins), booster.predict_proba(X)[:, 1], atol=1e-6)
    with pytest.raises(ValueError, match="pass the XGBClassifier inside"):
        load(model, X, offset=0)
    model.fit(X[60:], y[60:])
    with pytest.raises(ValueError, match="prepare it again"):
        compute.contributions(prepared, X)


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        lambda: FixedThresholdClassifier(CLASSIFIERS["forest"](), threshold=0.25),
        lambda: FixedThresholdClassifier(CLASSIFIERS["forest"](), threshold=0.25, pos_label=0),
        lambda: FixedThresholdClassifier(
            CLASSIFIERS["exponential"](), threshold=-0.3, response_method="decision_function"
        ),
        lambda: FixedThresholdClassifier(
            CLASSIFIERS["gradient"](), threshold=0.6, pos_label=0, response_method="decision_function"
        ),
        lambda: TunedThresholdClassifierCV(CLASSIFIERS["forest"](), cv=2),
        lambda: TunedThresholdClassifierCV(CLASSIFIERS["pipeline"](), cv=2, scoring=make_scorer(f1_score, pos_label=0)),
        lambda: TunedThresholdClassifierCV(CalibratedClassifierCV(CLASSIFIERS["lgb"](), cv=2, ensemble=False), cv=2),
    ],
)
def test_a_threshold_classifier_gives_its_models_contributions_and_its_own_cut_off(make):
    model = make().fit(X, make_target(SIGNAL, "binary"))
    assert_allclose(compute.contributions(model, X).to_frame(), compute.contributions(model.estimator_, X).to_frame())
    threshold = compute.prepare(model).outputs.threshold
    assert ((model.predict_proba(X)[:, 1] >= threshold) == model.predict(X)).all()


def test_one_tree_for_each_output():
    model = MultiOutputRegressor(DecisionTreeRegressor()).fit(PAIRS, PAIRS)
    assert compute.contributions(model, PAIRS, row=3, target=1, method="shap").to_frame().to_numpy().tolist() == [
        [0, 0.5]
    ]
    assert compute.tree_graph(model, PAIRS, target=1).to_frame()["feature"][0] == "b"


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (MultiOutputRegressor(forest(0)), "values"),
        (MultiOutputRegressor(XGBRegressor(n_estimators=3)), "values"),
        (MultiOutputClassifier(CLASSIFIERS["forest"]()), "outputs"),
        (MultiOutputClassifier(CLASSIFIERS["lgb"]()), "flags"),
    ],
)
def test_each_output_has_its_own_members_contributions(model, task):
    model.fit(X, make_target(SIGNAL, task))
    target = 1 if task == "values" else (1, 1)
    ours = compute.contributions(model, X, method="shap", target=target)
    members = compute.contributions(model.estimators_[1], X, method="shap", target=None if task == "values" else 1)
    assert_allclose(ours.to_frame(), members.to_frame(), atol=1e-12)
    assert_allclose(ours.base, members.base)
    assert_dependence_is_the_models(model)


def test_a_vote_of_several_libraries_is_the_weighted_mean_of_their_contributions():
    table, y = make_table(0, gaps="numeric", text="category")
    table.columns = ["a b", "c", "b", "d"]
    members = [
        ("histogram", HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=4, categorical_features="from_dtype")),
        ("unused", "drop"),
        ("xgb", XGBRegressor(n_estimators=3, enable_categorical=True, missing=0)),
        ("lgb", LGBMRegressor(n_estimators=3, min_child_samples=4, verbose=-1)),
    ]
    model = VotingRegressor(members, weights=[1, 9, 2, 5]).fit(table, y)
    result = compute.contributions(model, table, method="shap")
    each = [compute.contributions(member, table, method="shap").to_frame() for member in model.estimators_]
    assert_allclose(result.to_frame(), np.average(each, axis=0, weights=[1, 2, 5]), atol=1e-12)
    assert_allclose(result.prediction, model.predict(table), atol=1e-5)
    assert_dependence_is_the_models(model, table)
    for tree in (0, 3, 6):
        assert_conditions_route(compute.tree_graph(model, table, tree=tree).to_frame(), table)


def test_a_soft_vote_of_forests_adds_up_to_its_probabilities():
    members = [("forest", CLASSIFIERS["forest"]()), ("tree", DecisionTreeClassifier(max_depth=2))]
    model = VotingClassifier(members, voting="soft").fit(X, make_target(SIGNAL, "labels"))
    assert_allclose(compute.contributions(model, X, target="mid").prediction, model.predict_proba(X)[:, 2], atol=1e-12)


def vote(*members):
    return VotingRegressor([(str(position), member) for position, member in enumerate(members)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "task", "message"),
    [
        (vote(forest(0), LinearRegression()), "value", r"LinearRegression member.*its estimators_\[0\]"),
        (vote(make_pipeline(StandardScaler(), forest(0))), "value", r"steps of their own.*its estimators_\[0\]"),
        (vote(CatBoostRegressor(iterations=2, loss_function="Poisson", **QUIET)), "positive", "another scale"),
        (MultiOutputClassifier(CLASSIFIERS["gradient"]()), "outputs", "several margins"),
        (CalibratedClassifierCV(CLASSIFIERS["forest"](), cv=2), "binary", "ensemble=False"),
        (CalibratedClassifierCV(CLASSIFIERS["cat"](), cv=2), "binary", "ensemble=False"),
        (FixedThresholdClassifier(LogisticRegression()), "binary", "wraps a LogisticRegression"),
    ],
)
def test_a_wrapper_that_is_no_sum_of_trees_says_what_to_pass_and_still_predicts(model, task, message):
    model.fit(X, make_target(SIGNAL, task))
    with pytest.raises(ValueError, match=message):
        compute.contributions(model, X)
    assert_dependence_is_the_models(model)


@pytest.mark.parametrize("model", [KMeans(2), GaussianMixture(2), make_pipeline(StandardScaler(), KMeans(2))])
def test_cluster_numbers_are_not_averaged(model):
    with pytest.raises(TypeError, match="cluster numbers"):
        compute.pdp(model.fit(X), X, "a")


@pytest.mark.parametrize(
    "wrap",
    [
        vote,
        lambda member: BaggingRegressor(member, 2),
        lambda member: RFE(member, n_features_to_select=X.shape[1]),
        lambda member: StackingRegressor([("line", LinearRegression())], final_estimator=member, cv=2),
    ],
)
def test_a_wrapper_used_whole_keeps_its_members_meaning(wrap):
    member = make_pipeline(StandardScaler(), HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=2))
    (target,) = compute.prepare(wrap(member).fit(X, SIGNAL)).outputs.targets
    assert (target.quantity, target.alpha) == ("quantile", 0.9)


def test_a_wrapped_classifier_gets_impurity_only_on_request_or_without_rows():
    y = make_target(SIGNAL, "binary")
    inner = RandomForestClassifier(3, max_depth=2, random_state=0)
    for model in (FixedThresholdClassifier(inner), CalibratedClassifierCV(inner, cv=2, ensemble=False)):
        model.fit(X, y)
        assert "impurity" not in compute.importances(model, X, y).to_frame()
        assert list(compute.importances(model).to_frame()) == ["impurity"]
