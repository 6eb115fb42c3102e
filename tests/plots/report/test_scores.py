"""Each score stands under the name of what it measures."""

import numpy as np
import pytest
from legibility import texts
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz.compute._report import report as reporting

X = np.random.default_rng(0).normal(size=(100, 2))
SIGNAL = X[:, 0] + X[:, 1]


def said(model, y, size=(3.4, 3), **options):
    """A page so small that it has only its first question."""
    page = tv.plot_report(model.fit(X, y), X, y, features=[], fig=Figure(figsize=size), **options)
    return " ".join(texts(page)).replace("\n", " ")


def test_one_of_several_classes_is_said_to_be_judged_against_the_rest():
    model, y = DecisionTreeClassifier(max_depth=2), np.array(["low", "mid", "high"])[np.digitize(SIGNAL, [-1, 1])]
    text = said(model, y, target="high", scoring="accuracy")
    accuracy = np.mean((model.predict_proba(X)[:, 0] > 0.5) == (y == "high"))
    assert f"Scores of high against the rest: Accuracy: {accuracy:.3f}" in text
    assert "against the rest" not in said(model, y)


@pytest.mark.parametrize(("target", "judged"), [(None, 1), (2, 2)])
def test_recall_names_its_class(target, judged):
    model, y = DecisionTreeClassifier(max_depth=1), 1 + (SIGNAL > 0.5)
    text = said(model, y, scoring="recall", target=target)
    assert f"recall for class {judged}: {metrics.recall_score(y, model.predict(X), pos_label=judged):.3f}" in text


def test_a_made_scorer_has_its_metrics_name_sign_and_unit():
    model = DecisionTreeRegressor(max_depth=1)
    scorer = metrics.make_scorer(metrics.mean_absolute_error, greater_is_better=False)
    text = said(model, SIGNAL, scoring=scorer, value_format="{x:.2f} kg")
    assert f"Mean absolute error: {metrics.mean_absolute_error(SIGNAL, model.predict(X)):.2f} kg" in text


def test_the_heading_tells_the_scored_rows_from_the_sample(monkeypatch):
    monkeypatch.setattr(reporting, "_MAX_ROWS", 30)
    text = said(DecisionTreeRegressor(max_depth=1), SIGNAL)
    assert "The scores use 100 rows." in text
    assert "the other answers rest on a random sample of 30 rows." in text


def test_the_rules_give_the_pages_own_class_and_say_that_it_was_weighted():
    text = said(DecisionTreeClassifier(max_depth=1, class_weight="balanced"), 1 * (SIGNAL > 2), size=(8, 8))
    assert "Boxes: probability of class 1." in text
    assert "Values follow the weights or the resampling in fitting." in text
