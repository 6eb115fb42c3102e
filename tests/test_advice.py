"""A refusal that depends on the kind of model recommends only what works, and nothing that was just passed."""

import re

import pytest
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LinearRegression
from zoo import KINDS, forest, make_table, make_target

from treeviz import compute

NAMES = ["xgb", "cat-statistics", "logistic", "stack", "bagging-xgb", "balanced-forest", "one-vs-rest"]
CALLS = [
    (compute.tree_graph, {}),
    (compute.importances, {"method": "impurity"}),
    (compute.importances, {"method": "impurity", "y": ...}),
    (compute.importances, {"method": "prediction_change", "y": ...}),
    (compute.importances, {"method": "permutation"}),
    (compute.importances, {"method": "oob", "y": ...}),
    (compute.contributions, {"method": "path"}),
    (compute.contributions, {"method": "shap", "background": ...}),
    (compute.contributions, {"scale": "response"}),
    (compute.interactions, {"method": "shap", "n_rows": 5}),
    (compute.intervals, {}),
    (compute.intervals, {"method": "trees", "calibration": ...}),
    (compute.intervals, {"method": "oob", "y": ...}),
    (compute.intervals, {"method": "sets", "y": ...}),
]


def follow(message, options):
    """The options after the message's advice. `...` stands for the rows that it asks for."""
    advice = re.split(r"[;.] (?=(?:Instead, )?(?:[Pp]ass|[Ll]eave|use|for this) )", message, maxsplit=1)[-1]
    passed = dict(re.findall(r"(\w+)='(\w+)'", advice.partition(". For")[0]))
    passed |= dict.fromkeys(re.findall(r"\b(background(?==X)|calibration|(?<=pass )y\b)", advice), ...)
    assert not passed.items() & options.items(), f"it recommends what was passed: {message}"
    left_out = re.findall(r"(\w+)= out|out (\w+)=|any (method) but", advice)
    followed = {name: value for name, value in options.items() if not any(name in each for each in left_out)} | passed
    assert followed != options, f"it gives no advice: {message}"
    return followed


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_following_a_refusal_works(name):
    kind = KINDS[name]
    model, X, y = kind.fit(0)
    held_out, signal = make_table(1, 60, gaps=kind.gaps, text=kind.text)
    rows = {"y": y, "background": X[:5], "calibration": (held_out, make_target(signal, kind.task))}

    def run(function, options):
        return function(model, X, **{key: rows[key] if value is ... else value for key, value in options.items()})

    for function, options in CALLS:
        try:
            run(function, options)
        except ValueError as error:
            if "Permutation importance and partial dependence work" in str(error):
                run(compute.importances, {"method": "permutation", "y": ..., "n_repeats": 2})
                run(compute.pdp, {"feature": "b"})
            else:
                run(function, follow(str(error), options))


def test_the_member_that_a_refusal_names_has_trees():
    X, y = make_table(0, gaps=False)
    model = VotingRegressor([("line", LinearRegression()), ("forest", forest(0))]).fit(X, y)
    with pytest.raises(ValueError, match=r"estimators_\[1\]"):
        compute.contributions(model, X)
    assert compute.contributions(model.estimators_[1], X).values.any()
