"""Ensembles of ensembles, imbalanced-learn's, and models with several labels per row."""

import catboost
import imblearn.ensemble
import imblearn.pipeline
import lightgbm
import numpy as np
import pytest
import xgboost
from imblearn.under_sampling import RandomUnderSampler
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor
from zoo import forest, make_table, make_target

from treeviz import compute

X, SIGNAL = make_table(0, gaps=False)
LIGHT = {"n_estimators": 3, "min_child_samples": 4, "verbose": -1, "n_jobs": 1}
QUIET = {"iterations": 3, "depth": 2, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def booster(**options):
    return xgboost.XGBRegressor(n_estimators=3, max_depth=2, n_jobs=1, **options)


def voters(seed=0):
    return forest(seed, ensemble.RandomForestClassifier)


def bag(member, **options):
    return ensemble.BaggingRegressor(member, 3, random_state=0, **options)


def stack(**options):
    members = [("booster", booster()), ("none", "drop"), ("tree", DecisionTreeRegressor(max_depth=2))]
    return ensemble.StackingRegressor(members, cv=2, **options)


@pytest.mark.parametrize(
    "member",
    [booster(), booster(missing=0), lightgbm.LGBMRegressor(**LIGHT), catboost.CatBoostRegressor(**QUIET), forest(0)],
    ids=["xgboost", "marker", "lightgbm", "catboost", "forest"],
)
def test_a_bags_contributions_are_its_members_mean(member):
    model = bag(member, bootstrap_features=True).fit(X, SIGNAL)
    expected = np.zeros(X.shape)
    for each, columns in zip(model.estimators_, model.estimators_features_, strict=True):
        np.add.at(
            expected.T,
            columns,
            compute.contributions(each, X.to_numpy()[:, columns], method="path").to_frame().to_numpy().T,
        )
    result = compute.contributions(model, X, method="path")
    assert_allclose(result.to_frame(), expected / 3, atol=1e-9)
    assert_allclose(result.prediction, model.predict(X), atol=1e-5)


def test_a_bag_of_boosters_has_xgboosts_own_shap_values_and_reads_each_column_once():
    model = bag(booster()).fit(X, SIGNAL)
    own = np.zeros(X.shape)
    for each, columns in zip(model.estimators_, model.estimators_features_, strict=True):
        own[:, columns] += each.get_booster().predict(xgboost.DMatrix(X.to_numpy()[:, columns]), pred_contribs=True)[
            :, :-1
        ]
    assert_allclose(compute.contributions(model, X).to_frame(), own / 3, atol=1e-5)
    assert compute.prepare(model).adapter.n_columns == X.shape[1]


def test_a_stack_weights_its_members_contributions():
    model = stack().fit(X, SIGNAL)
    parts = [compute.contributions(each, X).to_frame() for each in model.estimators_]
    assert_allclose(compute.contributions(model, X).to_frame(), np.tensordot(model.final_estimator_.coef_, parts, 1))


RESAMPLED = imblearn.pipeline.make_pipeline(RandomUnderSampler(random_state=0), voters())
NESTED = ensemble.VotingRegressor([("stack", stack()), ("bag", bag(booster(), max_features=2))], weights=[1, 3])
SUMS = {
    "nested": (NESTED, "value"),
    "bag of votes": (bag(ensemble.VotingRegressor([("a", booster()), ("b", forest(0))]), max_features=2), "value"),
    "several outputs": (bag(booster()), "values"),
    "stack of classes": (ensemble.StackingClassifier([("a", voters(0)), ("b", voters(1))], cv=2), "labels"),
    "resampled members": (ensemble.BaggingClassifier(RESAMPLED, 2, random_state=0), "labels"),
    "RUSBoost": (imblearn.ensemble.RUSBoostClassifier(n_estimators=3, random_state=0), "binary"),
    "boosted labels": (OneVsRestClassifier(lightgbm.LGBMClassifier(**LIGHT)), "flags"),
}


@pytest.mark.parametrize("name", SUMS)
def test_the_trees_give_the_models_own_predictions(name):
    model, task = SUMS[name]
    model.fit(X, make_target(SIGNAL, task))
    own = model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X).reshape(len(X), -1)
    target = {"labels": "mid", "binary": 1, "flags": (1, 1), "values": 1, "value": None}[task]
    ours = compute.contributions(model, X, target=target, background=X[:3], scale="response").prediction
    assert_allclose(ours, own[:, -1], atol=1e-5)
    assert len(compute.tree_graph(model, X, target=target).to_frame()) > 1


@pytest.mark.parametrize(
    ("model", "task"),
    [
        (bag(booster(objective="count:poisson")), "positive"),
        (stack(passthrough=True), "value"),
        (stack(final_estimator=PoissonRegressor()), "positive"),
        (stack(final_estimator=DecisionTreeRegressor()), "value"),
        (ensemble.BaggingClassifier(lightgbm.LGBMClassifier(**LIGHT), 2), "binary"),
        (imblearn.ensemble.EasyEnsembleClassifier(2, ensemble.AdaBoostClassifier(n_estimators=2)), "binary"),
    ],
)
def test_a_mixture_that_is_not_linear_goes_through_predict(model, task):
    model.fit(X, make_target(SIGNAL, task))
    with pytest.raises(ValueError, match="cannot be given"):
        compute.contributions(model, X)
    own = model.predict_proba(X.assign(b=3))[:, 1] if task == "binary" else model.predict(X.assign(b=3))
    assert_allclose(compute.what_if(model, X, "b", [3])["predicted"], own, rtol=1e-6)


def test_a_balanced_forest_says_why_it_has_no_out_of_bag_rows():
    y = make_target(SIGNAL, "binary")
    model = imblearn.ensemble.BalancedRandomForestClassifier(4, bootstrap=True, random_state=0).fit(X, y)
    assert_allclose(compute.importances(model).to_frame()["impurity"][X.columns], model.feature_importances_)
    with pytest.raises(ValueError, match="resamples each tree's rows by class"):
        compute.importances(model, X, y, method="oob")


@pytest.mark.parametrize(
    "kind", [imblearn.ensemble.BalancedRandomForestClassifier, imblearn.ensemble.BalancedBaggingClassifier]
)
def test_a_resampled_forest_is_not_calibrated_on_its_training_rows(kind):
    rows = np.random.default_rng(0).normal(size=(4000, 4))
    rows, y = rows[:, :3], rows[:, 0] + rows[:, 3] > 1
    model = kind(n_estimators=10, random_state=0).fit(rows[:2000], y[:2000])
    with pytest.raises(ValueError, match="rows that the model was fitted on"):
        compute.intervals(model, rows[:5], calibration=(rows[:2000], y[:2000]))
    assert len(compute.intervals(model, rows[:5], calibration=(rows[2000:], y[2000:])).to_frame()) == 5


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_labels", [2, 3])  # two labels' columns could pass for two classes'
@pytest.mark.parametrize(
    "model",
    [
        OneVsRestClassifier(voters()),
        OneVsRestClassifier(LogisticRegression()),
        OneVsRestClassifier(LinearSVC()),
        MLPClassifier(4, max_iter=5, random_state=0),
        RidgeClassifier(),
    ],
    ids=["forest", "logistic", "no probabilities", "network", "ridge"],
)
def test_each_label_is_an_output(model, n_labels):
    labels = (X.median() < X).iloc[:, :n_labels].astype(int)
    model.fit(X, labels)
    own = getattr(model, "predict_proba", model.predict)
    for label in range(n_labels):
        assert_allclose(
            compute.what_if(model, X, "b", [3], target=(label, 1))["predicted"], own(X.assign(b=3))[:, label]
        )
    for y in (labels, sparse.csr_matrix(labels)):
        result = compute.importances(model, X, y, method="permutation", n_repeats=2)
        assert result.baseline == pytest.approx(np.mean((own(X) - labels.to_numpy()) ** 2))
