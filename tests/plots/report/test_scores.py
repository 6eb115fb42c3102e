"""Each score stands under the name of what it measures."""

import re

import numpy as np
import pandas as pd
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
    page = tv.plot_report(model.fit(X, y), X, y, fig=Figure(figsize=size), **({"questions": "performance"} | options))
    return " ".join(texts(page)).replace("\n", " ")


def test_one_of_several_classes_is_said_to_be_judged_against_the_rest():
    model, y = DecisionTreeClassifier(max_depth=2), np.array(["low", "mid", "high"])[np.digitize(SIGNAL, [-1, 1])]
    text = said(model, y, target="high", scoring="accuracy")
    accuracy = np.mean((model.predict(X) == "high") == (y == "high"))
    assert f"Scores of high against the rest: Right decisions: {accuracy:.1%}" in text
    assert "against the rest" not in said(model, y)


@pytest.mark.parametrize(("target", "judged"), [(None, 2), (1, 1)])
def test_recall_names_its_class(target, judged):
    model, y = DecisionTreeClassifier(max_depth=1), 1 + (SIGNAL > 0.5)
    text = said(model, y, scoring="recall", target=target)
    assert f"Cases caught for class {judged}: {metrics.recall_score(y, model.predict(X), pos_label=judged):.0%}" in text


def test_a_made_scorer_has_its_metrics_name_sign_and_unit():
    model = DecisionTreeRegressor(max_depth=1)
    scorer = metrics.make_scorer(metrics.mean_absolute_error, greater_is_better=False)
    text = said(model, SIGNAL, scoring=scorer, value_format="{x:.2f} kg")
    assert f"Average error (MAE): {metrics.mean_absolute_error(SIGNAL, model.predict(X)):.2f} kg" in text


def test_the_heading_tells_the_scored_rows_from_the_sample(monkeypatch):
    monkeypatch.setattr(reporting, "_MAX_ROWS", 30)
    text = said(DecisionTreeRegressor(max_depth=1), SIGNAL)
    assert "Except for the scores, the answers rest on a random sample of 30 rows." in text


def test_the_page_says_that_class_weights_move_the_probabilities():
    model, y = DecisionTreeClassifier(max_depth=1, class_weight="balanced"), 1 * (SIGNAL > 2)
    text = said(model, y)
    assert "do not read its probabilities as real rates" in text
    means = (f"{100 * each.mean():.3g}" for each in (model.predict_proba(X)[:, 1], y))
    assert re.search(r"predicted at {:.2}\S* and observed at {}%".format(*means), text)
    assert "class weights" not in said(DecisionTreeClassifier(max_depth=1), y)


def test_the_training_scores_stand_beside_the_others():
    model = DecisionTreeRegressor(max_depth=1)
    text = said(model, SIGNAL, train=(X[:50], SIGNAL[:50]))
    assert f"(R²): {model.score(X, SIGNAL):.0%} here, {model.score(X[:50], SIGNAL[:50]):.0%} in training." in text


def test_training_scores_are_weighted_by_a_column_that_both_tables_have():
    table = pd.DataFrame(X, columns=["a", "b"])
    model, weighted = DecisionTreeRegressor(max_depth=2).fit(table, SIGNAL), table.assign(w=np.arange(100.0))
    for train, weights in ((weighted, weighted["w"]), (table, None)):
        report = tv.compute.report(
            model, weighted[:15], SIGNAL[:15], sample_weight="w", train=(train, SIGNAL), questions="performance"
        )
        expected = model.score(table[:15], SIGNAL[:15], weighted["w"][:15]), model.score(table, SIGNAL, weights)
        assert list(report.to_frame().loc["r2", ["value", "training"]]) == pytest.approx(expected)
        assert ("report.note_unweighted_training" in [note.code for note in report.notes]) == (weights is None)


def test_rows_of_one_class_get_a_page_without_scores():
    model = DecisionTreeClassifier(max_depth=1).fit(X, SIGNAL > 0)
    report = tv.compute.report(model, X[SIGNAL > 0], SIGNAL[SIGNAL > 0] > 0, questions="performance")
    assert report.to_frame().empty and "report.note_quality_needs_classes" in [note.code for note in report.notes]
