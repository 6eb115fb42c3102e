"""A scorer that names a class is about that class, whatever `target=` makes of the labels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 2))
SIGNAL = X[:, 0] + X[:, 1] / 2 + RANDOM.normal(size=120) / 2


def fitted(labels):
    y = np.array(labels)[np.digitize(SIGNAL, [0.5, 1.2][: len(labels) - 1])]
    return DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y), y


def assert_like_scikit_learn(model, y, scorer, target):
    ours = compute.importances(model, X, y, method="permutation", scoring=scorer, target=target).to_frame()
    expected = permutation_importance(model, X, y, scoring=scorer, random_state=0).importances_mean
    assert_allclose(ours.iloc[:, 0].sort_index(), expected, atol=1e-12)


@pytest.mark.parametrize("labels", [[0, 1], [1, 2], ["good", "bad"]], ids=str)
@pytest.mark.parametrize(("target", "positive"), [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize("metric", [metrics.recall_score, metrics.average_precision_score])
def test_pos_label_is_one_of_the_models_classes(labels, target, positive, metric):
    response = "predict" if metric is metrics.recall_score else "predict_proba"
    scorer = metrics.make_scorer(metric, response_method=response, pos_label=labels[positive])
    assert_like_scikit_learn(*fitted(labels), scorer, labels[target])


def test_among_several_classes_a_scorer_may_name_only_the_target():
    model, y = fitted([0, 1, 2])
    assert_like_scikit_learn(model, y, metrics.make_scorer(metrics.recall_score, labels=[0], average="macro"), 0)
    with pytest.raises(ValueError, match="target=0 judges that class against the rest, but scoring= names the class 2"):
        compute.importances(model, X, y, scoring=metrics.make_scorer(metrics.recall_score, pos_label=2), target=0)


@pytest.mark.parametrize("labels", [["no", "yes"], [0, 2]], ids=str)
@pytest.mark.parametrize("model", [DecisionTreeClassifier(max_depth=3, random_state=0), LogisticRegression()], ids=str)
@pytest.mark.parametrize(
    "scoring",
    [
        *("precision", "recall", "f1", "jaccard", "average_precision", "neg_brier_score", "f1_macro"),
        metrics.make_scorer(metrics.fbeta_score, beta=2),
        metrics.make_scorer(metrics.f1_score, average="macro"),
    ],
    ids=str,
)
def test_a_scorer_of_one_class_judges_the_second_whatever_the_labels(labels, model, scoring):
    is_second = (SIGNAL > 0.5).astype(int)
    expected = permutation_importance(
        model.fit(X, is_second), X, is_second, scoring=scoring, n_repeats=1, random_state=0
    )
    y = np.array(labels)[is_second]
    ours = compute.importances(model.fit(X, y), X, y, scoring=scoring, n_repeats=1)
    assert_allclose(ours.to_frame()["permutation"].sort_index(), expected.importances_mean, atol=1e-12)
