"""Bad arguments are refused with the cause and the fix, and results behave as plain values."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from zoo import KINDS, make_table

from treeviz import compute

X, y = make_table(0, 60)
X = X.rename(columns={"d": "depth"})
FOREST = RandomForestRegressor(5, max_depth=3, random_state=0).fit(X, y)
CLASSIFIER = RandomForestClassifier(5, max_depth=3, random_state=0).fit(X, y > 0)
NEEDS = {
    "tree_graph": {"y": y},
    "importances": {"y": y},
    "pdp": {"feature": "b", "y": y},
    "contributions": {},
    "intervals": {"y": y},
    "what_if": {"feature": "b", "values": [1, 2]},
}
every_function = pytest.mark.parametrize("function", NEEDS)
every_result = pytest.mark.parametrize("function", [name for name in NEEDS if name != "what_if"])


def call(function, model=FOREST, **changes):
    return getattr(compute, function)(model, **{"X": X} | NEEDS[function] | changes)


@every_function
@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"model": RandomForestRegressor()}, NotFittedError, "not fitted; call fit"),
        ({"model": X}, TypeError, "must be a fitted model"),
        ({"model": compute.importances(FOREST)}, TypeError, "result; pass the model"),
        ({"X": X[:0]}, ValueError, "no rows; pass"),
        ({"X": X.drop(columns="depth")}, ValueError, "'depth'"),
        ({"target": 3}, ValueError, "target=3 is not available; pass"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be a nonzero integer"),
        ({"progress": "no"}, ValueError, "progress='no' is not known; pass"),
        ({"max_memory": "4GB"}, ValueError, "max_memory must be a positive number of bytes"),
        ({"max_memory": 100}, ValueError, r"above max_memory=100; .*, or raise max_memory"),
    ],
)
def test_arguments_that_all_functions_share(function, changes, error, message):
    with pytest.raises(error, match=message):
        call(function, **changes)


@pytest.mark.parametrize("function", [name for name, needs in NEEDS.items() if "y" in needs])
def test_y_of_another_length(function):
    with pytest.raises(ValueError, match="60 rows but y has 59; they must have the same length"):
        call(function, y=y[1:])


@pytest.mark.parametrize("function", ["importances", "pdp", "contributions"])
@pytest.mark.parametrize("weights", [np.zeros(60), y, np.full(60, np.nan), np.ones((60, 2)), np.ones(59)])
def test_bad_weights(function, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        call(function, sample_weight=weights)


@pytest.mark.parametrize(
    ("function", "changes", "message"),
    [
        ("intervals", {"level": 90}, "for 90% pass level=0.9"),
        ("intervals", {"level": 1}, "between 0 and 1"),
        ("intervals", {"level": np.nan}, "between 0 and 1"),
        ("intervals", {"method": "conformal"}, "pass one of 'trees', 'oob'"),
        ("intervals", {"method": "oob"}, r"needs train=\(X, y\)"),
        ("intervals", {"method": "split", "train": (X, y)}, r"needs calibration=\(X, y\)"),
        ("intervals", {"method": "venn-abers", "train": (X, y)}, "is for classifiers"),
        ("intervals", {"model": CLASSIFIER, "y": None, "method": "oob"}, "pass method='venn-abers'"),
        ("intervals", {"train": X}, "train= must be a pair"),
        ("intervals", {"train": (X, y), "level": 0.999}, "needs at least 999 training rows"),
        ("intervals", {"calibration": (X, y[1:])}, "y of calibration= has 59"),
        ("intervals", {"X": None}, "X is missing"),
        ("pdp", {"feature": "dpeth"}, "'dpeth'.*'depth'"),
        ("pdp", {"feature": None}, "feature is missing"),
        ("pdp", {"feature": ("a", "a")}, "two different ones"),
        ("pdp", {"feature": ["a", "b", "depth"]}, "call once for each"),
        ("pdp", {"grid": 20}, "use grid_resolution="),
        ("pdp", {"grid": np.array(20)}, "use grid_resolution="),
        ("pdp", {"grid": []}, "at least one value"),
        ("pdp", {"grid": [1, [2, 3]]}, "flat list"),
        ("pdp", {"grid": ["low"]}, "finite numbers"),
        ("pdp", {"grid": [np.inf]}, "finite numbers"),
        ("pdp", {"grid": [1], "grid_resolution": 5}, "pass one of them"),
        ("pdp", {"grid": [1, 2, 3], "feature": ("a", "b")}, "pair of lists"),
        ("pdp", {"grid_resolution": 1}, "at least 2"),
        ("pdp", {"n_curves": -1}, "at least 0"),
        ("pdp", {"scale": "logit"}, "'response', 'raw'"),
        ("pdp", {"method": "ale", "feature": ("a", "b")}, "one numeric feature"),
        ("pdp", {"method": "ale", "grid": [0, 5, 9]}, "no rows have 'b' between 5 and 9"),
        ("pdp", {"random_state": "seed"}, "random_state must be"),
        ("pdp", {"feature": ("a", "b"), "grid": [range(10**5)] * 2}, "above max_memory.*shorter grid="),
        ("what_if", {"feature": "dpeth"}, "'dpeth'.*'depth'"),
        ("what_if", {"values": 3}, "must be a list of values"),
        ("what_if", {"row": 60}, "from 0 to 59"),
        ("contributions", {"row": "first"}, "get_loc"),
        ("contributions", {"row": [0, 1]}, "one integer position"),
        ("contributions", {"method": "saabas"}, "'path', 'shap'"),
        ("tree_graph", {"tree": 5}, "from 0 to 4"),
        ("tree_graph", {"X": None, "y": None, "row": 0}, "pass X"),
        ("importances", {"method": "mdi"}, "pass one of 'impurity'"),
        ("importances", {"method": "permutation", "y": None}, "pass X and y"),
        ("importances", {"method": "shap", "X": None, "y": None}, "pass X"),
        ("importances", {"n_repeats": 0}, "at least 1"),
        ("importances", {"n_repeats": 10**10}, "lower n_repeats"),
        ("importances", {"scoring": "mse"}, "get_scorer_names"),
        ("importances", {"scoring": metrics.r2_score}, "wrap it in sklearn.metrics.make_scorer"),
        ("importances", {"scoring": "r2", "method": "impurity"}, "permutation importance only"),
        ("importances", {"scoring": "roc_auc"}, "(?s)cannot judge this RandomForestRegressor.*Pass a scorer"),
        ("importances", {"scoring": "accuracy"}, "(?s)cannot judge this RandomForestRegressor.*Pass a scorer"),
        ("importances", {"scoring": lambda *_: 0, "method": "oob"}, "pass a scorer's name"),
        ("importances", {"scoring": lambda *_: {"r2": 0}}, "one number"),
        ("importances", {"scoring": lambda *_: np.nan}, "one number"),
        ("importances", {"groups": ["a", "b"]}, "must be a dict"),
        ("importances", {"groups": {"g": []}}, "is empty"),
        ("importances", {"groups": {"g": ["dpeth"]}}, "'dpeth'.*'depth'"),
        ("importances", {"groups": {"g": ["a"], "h": ["a"]}}, "keep it in one"),
        ("importances", {"groups": {"a": ["b"]}}, "another name"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(function, changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(function, **changes)


def test_an_unknown_category_in_the_grid():
    model, rows, _ = KINDS["one-hot"].fit(0)
    with pytest.raises(ValueError, match="holds 'q', but the categories of 'c' are"):
        compute.pdp(model, rows, "c", grid=["q"])


@every_result
@pytest.mark.parametrize("name", ["forest", "one-hot-rare", "ordinal", "log-target", "lgb-labels"])
def test_results_pickle_and_describe_themselves(function, name):
    model, rows, truth = KINDS[name].fit(0)
    changes = {"y": truth} if "y" in NEEDS[function] else {}
    changes |= {"calibration": (rows, truth)} if function == "intervals" else {}
    result = call(function, model, X=rows, **changes)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).to_frame(), result.to_frame())
    assert repr(result).startswith(f"<{type(result).__name__}: ")
    assert len(repr(result)) < 120
    assert 2 < result._repr_html_().count("<tr") < 18


def test_names_are_escaped_in_html():
    model = RandomForestRegressor(2).fit(X.to_numpy(), y)
    page = compute.importances(model, feature_names=["<i>", "b", "c"])._repr_html_()
    assert "<i>" not in page
    assert "&lt;i&gt;" in page


@every_result
def test_a_result_shares_nothing_with_its_table_or_its_frames(function):
    rows, truth = X.copy(), y.copy()
    result = call(function, X=rows, **{"y": truth} if "y" in NEEDS[function] else {})
    pd.testing.assert_frame_equal(rows, X)
    before, frame = result.to_frame().copy(), result.to_frame()
    rows.iloc[:], truth[:], frame.index.name = 0, 0, "changed"
    frame.iloc[:, 0] = 0
    pd.testing.assert_frame_equal(result.to_frame(), before)


@pytest.mark.parametrize("seed", [lambda: 3, lambda: np.random.RandomState(3), lambda: np.random.default_rng(3)])
def test_a_seed_fixes_the_result(seed):
    first, again, other = (call("importances", random_state=each).to_frame() for each in (seed(), seed(), 4))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


def test_a_row_is_a_position_and_keeps_its_label():
    labelled = X.set_axis([f"house {k}" for k in range(60)])
    last = call("contributions", X=labelled).to_frame().iloc[[-1]]
    for changes in ({"X": labelled, "row": -1}, {"X": labelled, "row": np.int64(59)}, {"X": labelled.iloc[-1]}):
        pd.testing.assert_frame_equal(call("contributions", **changes).to_frame(), last)
