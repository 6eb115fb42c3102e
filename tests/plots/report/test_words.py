"""What the report says, as strings."""

import re

import numpy as np
import pandas as pd
import pytest
from languages import untranslated
from legibility import texts
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from zoo import KINDS

import treeviz as tv
from treeviz._plots.report.sections import sections_of
from treeviz._text.labels import Labels
from treeviz.results.report import QUESTIONS

GENERATOR = np.random.default_rng(0)
X = pd.DataFrame(GENERATOR.integers(10, size=(900, 3)), columns=["size", "age", "noise"])
Y = (100 * (X["size"] > 6) - 30 * (X["age"] > 4) + GENERATOR.normal(size=900)).rename("price")
MODEL = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X[:300], Y[:300])
NEW = X[600:], Y[600:]


def answer(question, model=MODEL, rows=NEW, **options):
    (section,) = sections_of(tv.compute.report(model, *rows, questions=question, **options), Labels(), {})
    return section.answer


def said(figure):
    return " ".join(" ".join(texts(figure)).split())


def headings(figure):
    return [text for text in figure.texts if text.get_text().endswith("?")]


def test_the_score_is_set_against_guessing():
    error = np.sqrt(np.mean((MODEL.predict(NEW[0]) - NEW[1]) ** 2))
    stated = re.match(r"It is typically off by ([\d.]+), against ([\d.]+) for", answer("performance")).groups()
    assert list(map(float, stated)) == pytest.approx([error, NEW[1].std(ddof=0)], abs=0.06)
    assert "not clearly better than guessing" in answer("performance", rows=(NEW[0], Y[:300].to_numpy()))


def test_only_features_that_clearly_matter_are_named():
    assert answer("importances") == "It relies most on size, then on age."
    assert answer("importances", rows=(NEW[0], np.zeros(300))) == "No feature clearly matters on these rows."


def test_effects_name_the_side_that_raises_the_prediction():
    assert answer("effects") == "On average, the predicted price is higher where size is high and age is low."
    for sign, words in ((1, "age is very low or very high."), (-1, "age is mid-range.")):
        assert answer("effects", DecisionTreeRegressor().fit(X, sign * (X["age"] - 4.5) ** 2)).endswith(words)


def test_the_rules_and_the_errors_name_their_group():
    stated = re.search(r"whether size (?:> 6|≥ 7): .* averages (\S+), and otherwise (\S+)\.", answer("rules")).groups()
    means = Y[:300].groupby(X["size"][:300] <= 6).mean()
    assert [float(each.replace("−", "-")) for each in stated] == pytest.approx(list(means), abs=0.06)
    shifted = NEW[0], NEW[1] + 20 * (NEW[0]["noise"] > 6)
    assert re.match(r"The predicted value is too low where noise (> 6|≥ 7) ", answer("errors", rows=shifted))


def test_the_answers_on_one_case():
    case = pd.concat([pd.DataFrame({"size": [2], "age": 8, "noise": 0}), NEW[0]]), None
    assert answer("contributions", rows=case, row=0).endswith("lowered most by size = 2 and age = 8.")
    assert answer("counterfactuals", rows=case, row=0, goal=50).startswith("If size were 7 instead of 2, the model")
    assert answer("counterfactuals", rows=case, row=0, goal=500) == "None of the changes that were tried is enough."
    y = np.where(Y > 30, "dear", "cheap")
    model = DecisionTreeClassifier().fit(X, y)
    assert answer("counterfactuals", model, case, row=0).endswith("would predict “dear” rather than “cheap”.")
    assert answer("neighbors", model, case, row=0, train=(X, y)).endswith("“dear” was the outcome in 0 of 5.")


def test_intervals_that_were_set_on_y_claim_no_check():
    assert answer("intervals").endswith("was not checked.")
    calibration = X[300:600], Y[300:600]
    coverage = tv.compute.intervals(MODEL, *NEW, calibration=calibration).coverage
    assert answer("intervals", calibration=calibration).endswith(f"true value in {coverage:.0%} of these rows.")


@pytest.mark.parametrize(("weight", "start"), [(1, "These rows show no clear gap"), (6, "Its chances can be off")])
def test_chances_are_called_off_only_if_they_are(weight, start):
    generator = np.random.default_rng(0)
    table = generator.integers(2, size=(9000, 1))
    y = generator.random(9000) < 0.1 + 0.3 * table[:, 0]
    model = RandomForestClassifier(5, class_weight={False: 1, True: weight}, random_state=0).fit(table[500:], y[500:])
    assert answer("intervals", model, (table[:500], y[:500])).startswith(start)


def test_questions_choose_from_a_result_and_their_headings_line_up():
    questions = ["intervals", "performance", "importances", "contributions"]
    report = tv.compute.report(MODEL, *NEW, questions=questions)
    page = tv.plot_report(report, questions=questions[::-1], title="$5 & $6", fig=Figure(figsize=(8, 6.5)))
    assert page.get_suptitle() == r"\$5 & \$6"
    assert [text.get_text()[:8] for text in headings(page)] == ["Why this", "What mat", "How good", "How sure"]
    assert [len(set(each)) for each in zip(*(text.get_position() for text in headings(page)), strict=True)] == [2, 2]
    with pytest.raises(ValueError, match="computed without 'rules'"):
        tv.plot_report(report, questions="rules")


def test_the_page_says_what_it_leaves_out_and_keeps_a_figures_own_title():
    figure = Figure(figsize=(4, 3.5))
    figure.suptitle("Mine")
    model = LinearRegression().fit(X, Y)
    tv.plot_report(model, *NEW, questions=["performance", "contributions", "rules"], fig=figure)
    assert figure.get_suptitle() == "Mine"
    assert "this model is not a sum of trees. No room for: What does it do, in rules?" in said(figure)


@pytest.mark.slow
def test_every_word_comes_from_the_catalogue():
    model, X, y = KINDS["xgb-classes"].fit(0)
    names = [*X.columns, *"wxyzé", type(model).__name__]
    assert untranslated(lambda: tv.plot_report(model, X, y, train=(X, y), questions=QUESTIONS), names) == []


@pytest.mark.slow
def test_chosen_effects_that_do_not_fit_are_counted_beside_the_other_caveats():
    X = np.random.default_rng(0).random((150, 5))
    model, figure = LinearRegression().fit(X, X.sum(axis=1)), Figure(figsize=(5, 3))
    page = tv.plot_report(model, X, questions="effects", features=range(5), fig=figure)
    assert re.search(r"A sample of 100 of 150 rows\. Room for \d+ of the 5 chosen effects", said(page))
