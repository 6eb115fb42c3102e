"""Counterfactuals against brute force through the model's own predict."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from treeviz import compute
from treeviz.compute._counterfactuals import search

LINE = pd.DataFrame({"a": range(10)})
STEP = DecisionTreeClassifier().fit(LINE, (LINE["a"] >= 7).astype(int))
PAIRS = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})


def changes(result):
    return [(option, name, line.old, line.new) for (option, name), line in result.to_frame().iterrows()]


def table(seed, n=60):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a": rng.integers(0, 12, n),
            "b": rng.choice([np.nan, *np.arange(1, 9) / 3], n),
            "town": pd.Categorical(rng.choice(list("pqrs"), n)),
            "c": rng.integers(1, 8, n).astype(float),
        },
        rng.permutation(n) + 100,
    )
    y = X["a"] / 4 + X["b"].fillna(3) * (X["town"] != "q") + np.sin(X["c"]) + rng.normal(0, 0.7, n)
    return X, y


def brute_force(X, row, is_met):
    """The nearest distance for each set of features that the rules keep."""

    def steps(name):
        column, old = X[name], X[name].iloc[row]
        others = column.drop_duplicates()
        others = others[others.notna() if pd.isna(old) else others != old]
        if column.dtype == "category" or pd.isna(old):
            return others, np.full(len(others), 0.5)
        shares = [0.5 if pd.isna(new) else abs((column <= new).mean() - (column <= old).mean()) for new in others]
        return others, np.array(shares)

    nearest = {}
    for names in [*combinations(X, 1), *combinations(X, 2)]:
        values, distances = zip(*map(steps, names), strict=True)
        places = np.indices([len(each) for each in values]).reshape(len(names), -1)
        rows = X.iloc[[row] * places.shape[1]].reset_index(drop=True)
        rows = rows.assign(**{name: values[k].iloc[places[k]].reset_index(drop=True) for k, name in enumerate(names)})
        distance = sum(distances[k][places[k]] for k in range(len(names)))[is_met(rows)].min(initial=np.inf)
        if distance < min(nearest.get((name,), np.inf) for name in names) - 1e-9:
            nearest[names] = distance
    return nearest


def assert_as_brute_force(model, X, row, is_met, **options):
    frame = compute.counterfactuals(model, X, row=row, top=None, **options).to_frame()
    found = {}
    for _, lines in frame.groupby("option"):
        names = tuple(lines.index.get_level_values("feature"))
        found[names] = lines["distance"].iloc[0]
        changed = X.iloc[[row]].assign(**dict(zip(names, lines["new"], strict=True))).astype(X.dtypes)
        assert is_met(changed).all()
    assert found == pytest.approx(brute_force(X, row, is_met))
    assert frame["distance"].is_monotonic_increasing
    return frame


def encoded(model, *more):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), (numbers, ["a", "b", "c"]), *more), model)


def ratio(X):
    return (X["a"] / X["c"]).to_frame("ratio")


def forest():
    return RandomForestClassifier(4, random_state=0)  # its votes are often tied


CLASSIFIERS = {
    "pipeline": lambda: encoded(forest()),
    "ratio": lambda: encoded(forest(), (FunctionTransformer(ratio), ["a", "c"])),
    "wave": lambda: encoded(forest(), (FunctionTransformer(np.sin), ["c"])),
    "cut-off": lambda: FixedThresholdClassifier(encoded(forest()), threshold=0.75),
    "xgboost": lambda: XGBClassifier(n_estimators=6, max_depth=4, enable_categorical=True, n_jobs=1),
    "lightgbm": lambda: LGBMClassifier(
        n_estimators=6, learning_rate=0.5, min_child_samples=3, min_data_per_group=2, verbose=-1, n_jobs=1
    ),
    "catboost": lambda: CatBoostClassifier(
        6, depth=3, cat_features=["town"], one_hot_max_size=9, verbose=0, thread_count=1, allow_writing_files=False
    ),
    "hidden cut-off": lambda: FixedThresholdClassifier(encoded(LogisticRegression()), threshold=0.8),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CLASSIFIERS)
@settings(max_examples=2, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), row=st.integers(0, 59), n_classes=st.sampled_from([2, 3]))
def test_another_decision_is_as_brute_force_finds_it(name, seed, row, n_classes):
    X, y = table(seed)
    model = CLASSIFIERS[name]().fit(X, pd.qcut(y, 2 if "cut-off" in name else n_classes, labels=False))
    now = np.ravel(model.predict(X.iloc[[row]]))[0]
    assert_as_brute_force(model, X, row, lambda rows: np.ravel(model.predict(rows)) != now)


@pytest.mark.slow
@settings(max_examples=4, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), row=st.integers(0, 59), other=st.integers(0, 59), is_single=st.booleans())
def test_a_number_is_reached_as_brute_force_finds_it(seed, row, other, is_single):
    X, y = table(seed)
    model = HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=3)
    model = (XGBRegressor(n_estimators=4, enable_categorical=True, n_jobs=1) if is_single else model).fit(X, y)
    now, goal = model.predict(X.iloc[[row, other]]).tolist()  # a goal that some change may hit exactly
    goal += 0.1 * (goal == now)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_CELLS_AT_ONCE", 24)
        frame = assert_as_brute_force(model, X, row, lambda X: (model.predict(X) - goal) * (goal - now) >= 0, goal=goal)
    best = compute.counterfactuals(model, X, row=row, goal=goal, top=2).to_frame()
    assert list(best.index) == [key for key in frame.index if key[0] < 2]


def test_a_step_is_reached_at_its_edge():
    frame = compute.counterfactuals(STEP, LINE, row=2).to_frame()
    assert frame.index.names == ["option", "feature"]
    assert frame.to_dict("index") == {(0, "a"): {"old": 2, "new": 7, "predicted": 1, "distance": 0.5}}


def test_a_product_needs_both_features():
    model = DecisionTreeClassifier().fit(PAIRS, PAIRS["a"] * PAIRS["b"])
    alone = compute.counterfactuals(model, PAIRS, row=0, max_changes=1)
    assert changes(alone) == [] and alone.tables["search"]["is_exhaustive"].all() and "no change" in repr(alone)
    assert changes(compute.counterfactuals(model, PAIRS, row=0)) == [(0, "a", 0, 1), (0, "b", 0, 1)]
    matrix = sparse.csr_matrix(PAIRS.to_numpy(float))
    model = DecisionTreeClassifier().fit(matrix, [0, 0, 0, 1])
    assert [line[2:] for line in changes(compute.counterfactuals(model, matrix, row=0))] == [(0, 1), (0, 1)]


def test_a_goal_is_a_class_or_a_probability():
    model = DecisionTreeClassifier().fit(LINE, list("xxxyyyzzzz"))
    result = compute.counterfactuals(model, LINE, row=0, goal="z")
    assert changes(result) == [(0, "a", 0, 6)] and result.targets[0].label == "z"
    assert changes(compute.counterfactuals(model, LINE, row=0, goal=0.9, target="y")) == [(0, "a", 0, 3)]
    assert changes(compute.counterfactuals(STEP, LINE, row=-1, goal=0.2)) == [(0, "a", 9, 6)]
    met = compute.counterfactuals(STEP, LINE, row=2, goal=0)
    assert changes(met) == [] and "already" in repr(met)


def test_a_cut_off_is_stated_only_if_it_is_known():
    def level(model, **options):
        result = compute.counterfactuals(model.fit(LINE, LINE["a"] > 4), LINE, row=0, **options)
        return result.tables["goal"]["level"].item()

    assert level(LogisticRegression()) == 0.5
    assert level(FixedThresholdClassifier(forest(), threshold=0.8), target=False) == 0.2
    assert np.isnan(level(FixedThresholdClassifier(LogisticRegression(), threshold=0.9)))


@pytest.mark.parametrize(
    ("rule", "new"),
    [(None, 2), ("down", 2), ("up", 7), ((None, 1.5), 1), ((8, None), 8), ([0, 5, 9], 0), ((3, 6), None)],
)
def test_rules_limit_the_new_values(rule, new):
    model = DecisionTreeClassifier().fit(LINE, LINE["a"].between(3, 6))
    result = compute.counterfactuals(model, LINE, row=4, features={"a": rule})
    assert changes(result) == ([] if new is None else [(0, "a", 4, new)])


def test_dates_are_numbers_and_keep_their_zone():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=20, tz="Europe/Berlin")})
    weekday = FunctionTransformer(lambda X: X["day"].dt.day_of_week.to_frame())
    model = make_pipeline(weekday, DecisionTreeClassifier()).fit(X, X["day"].dt.day_of_week > 4)
    frame = compute.counterfactuals(model, X, row=8).to_frame()
    assert frame.iloc[0].tolist() == [X["day"][8], X["day"][6], 1, 0.1]
    later = compute.counterfactuals(model, X, row=8, features={"day": ("2024-01-14", None)})
    assert changes(later) == [(0, "day", X["day"][8], X["day"][13])]


def test_weights_count_as_copies_and_the_offset_stays():
    weights = np.array([1, 2, 1, 3, 1, 1, 2, 0, 4, 1])
    weighted = compute.counterfactuals(STEP, LINE, row=0, sample_weight=weights).to_frame()
    copies = compute.counterfactuals(STEP, LINE.loc[LINE.index.repeat(weights)], row=0).to_frame()
    pd.testing.assert_frame_equal(weighted, copies)

    offset = np.log(np.arange(2.0, 12))
    model = XGBRegressor(objective="count:poisson", n_estimators=20, n_jobs=1)
    model.fit(LINE, (LINE["a"] + 1) * np.exp(offset), base_margin=offset)
    own = model.predict(LINE, base_margin=np.full(10, offset[1]))
    frame = compute.counterfactuals(model, LINE, row=1, goal=15, offset=offset).to_frame()
    assert frame.iloc[0].tolist()[1:3] == [np.argmax(own >= 15), own[own >= 15][0]]


def test_other_models_state_their_grid():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    model = LinearRegression().fit(X, X.sum(axis=1))
    result = compute.counterfactuals(model, X, row=int(X.sum(axis=1).argmin()), goal=1.9)
    assert result.to_frame()["new"].sum() >= 1.9 and not result.tables["search"]["is_exhaustive"].item()
    assert [note.code for note in result.notes] == ["counterfactuals.note_grid"]


def test_a_constant_feature_is_named():
    X = LINE.assign(b=1)
    model = DecisionTreeClassifier().fit(X, X["a"] > 6)
    assert compute.counterfactuals(model, X, row=0, features=["a", "b"]).notes[0].values == {"features": ["b"]}
    with pytest.raises(ValueError, match="X has no other value of 'b'"):
        compute.counterfactuals(model, X, row=0, features="b")
    with pytest.raises(ValueError, match="X has no other value of any feature"):
        compute.counterfactuals(model, X[:1], row=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": 70}, "neither a class nor a probability"),
        ({"goal": "yes"}, "pass one of 0, 1"),
        ({"max_changes": 3}, "1 or 2"),
        ({"top": 0}, "at least 1"),
        ({"features": ["twon"]}, "did you mean 'town'"),
        ({"features": []}, "is empty"),
        ({"features": {"a": "higher"}}, "pass 'up', 'down'"),
        ({"features": {"a": (5, 1)}}, "is no range"),
        ({"features": {"a": [0.5]}}, "no row of X has"),
        ({"features": {"town": "up"}}, "needs an order"),
        ({"features": {"town": ["x"]}}, "values in X are 'p', 'q'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    X, y = table(0)
    with pytest.raises(ValueError, match=message):
        compute.counterfactuals(CLASSIFIERS["xgboost"]().fit(X, y > 3), X, row=0, **options)


def test_a_regressor_needs_a_goal_and_one_output():
    with pytest.raises(ValueError, match="this row's prediction is 3,"):
        compute.counterfactuals(DecisionTreeRegressor().fit(LINE, LINE["a"]), LINE, row=3)
    model = DecisionTreeRegressor().fit(LINE, np.c_[LINE["a"], -LINE["a"]])
    with pytest.raises(ValueError, match="pass target="):
        compute.counterfactuals(model, LINE, row=3, goal=-5)
    assert changes(compute.counterfactuals(model, LINE, row=3, goal=-5, target=1)) == [(0, "a", 3, 5)]


def test_memory_never_holds_rows_by_rows(capsys):
    X = np.random.default_rng(0).random((4000, 2))
    model = compute.prepare(RandomForestRegressor(3, random_state=0).fit(X, X.sum(axis=1)))
    compute.counterfactuals(model, X[:9], row=0, goal=3)
    tracemalloc.start()
    result = compute.counterfactuals(model, X, row=0, goal=3, progress=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert changes(result) == [] and peak < 8 * len(X) ** 2 / 5
    assert "treeviz" in capsys.readouterr().err
