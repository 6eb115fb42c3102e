"""Segments are those that were planted, their rules name just their rows, and their numbers are the model's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, IsolationForest, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS, make_table, make_target

from treeviz import compute
from treeviz.compute._errors.errors import _halves


def table(seed, n_rows=4000):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("abc"))
    return rng, X.assign(town=rng.choice(list("pqrstu"), n_rows))


def of_errors(X, errors, **options):
    """The result for a model that always predicts 0."""
    return compute.errors(DummyRegressor(strategy="constant", constant=0).fit(X, errors), X, errors, **options)


def rules(result):
    return result.to_frame()["rule"].tolist()


def verdicts(result):
    return result.tables["verdicts"]["verdict"].tolist()


class Stated(ClassifierMixin, BaseEstimator):
    """Predicts the probability in the column "p"."""

    def fit(self, X, y):
        self.classes_ = np.array([False, True])
        return self

    def predict(self, X):
        return X["p"].to_numpy() > 0.5

    def predict_proba(self, X):
        return np.column_stack([1 - X["p"], X["p"]])


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_segment_is_named_first(seed):
    rng, X = table(seed)
    is_planted = (X["a"] > 1) & X["town"].isin(["p", "q"])
    result = of_errors(X, rng.normal(size=len(X)) * np.where(is_planted, 3, 1))
    is_first = result.segment == 0
    assert (is_first & is_planted).sum() / (is_first | is_planted).sum() > 0.75
    assert set(result.tables["conditions"].loc[[0], "feature"]) == {"a", "town"}
    assert "town in {p, q}" in rules(result)[0]
    assert verdicts(result)[0] == "noisy"


@pytest.mark.slow
def test_the_same_noise_everywhere_gives_no_segment():
    n_found = 0
    for seed in range(60):
        rng, X = table(seed, 800)
        y = [rng.normal(size=800), rng.standard_t(2, 800), rng.random(800) < 0.03][seed % 3]
        model = DummyClassifier() if y.dtype == bool else DummyRegressor()
        n_found += len(compute.errors(model.fit(X, y), X, y).to_frame()) > 0
    assert n_found <= 3


def test_what_only_the_searched_half_shows_is_not_reported():
    rng, X = table(0, 1000)
    is_searched = np.isin(np.arange(1000), _halves(np.ones(1000), np.random.RandomState(0).randint(2**31))[0])
    noise = rng.normal(size=1000)
    assert rules(of_errors(X, noise + 9 * (X["town"] == "p"))) == ["town = p"]
    result = of_errors(X, noise + 9 * ((X["town"] == "p") & is_searched))
    assert list(result.to_frame()) == ["rule", "n", "share", "loss", "lower", "upper", "ratio", "bias"]
    assert result.to_frame().empty and (result.segment == -1).all()


def test_the_numbers_are_weighted_means_over_the_other_half():
    rng, X = table(1, 1500)
    X.index = X.index[::-1] * 3
    y = rng.normal(size=1500) + 5 * (X["town"] == "p") - 4 * (X["town"] != "p") * (X["b"] > 1)
    weights = rng.integers(0, 4, 1500).astype(float)
    result = of_errors(X, y, sample_weight=weights)
    is_checked = np.isin(np.arange(1500), _halves(weights, np.random.RandomState(0).randint(2**31))[1])
    frame, overall = result.to_frame(), np.average(y**2, weights=weights)
    assert result.segment.index.equals(X.index)
    assert verdicts(result)[:2] == ["too low", "too high"]
    for number, line in frame.iterrows():
        is_inside = result.segment == number
        own = weights * (is_inside & is_checked)
        loss = np.average(y**2, weights=own)
        expected = [is_inside.sum(), is_inside.mean(), loss, loss / overall, np.average(y, weights=own)]
        assert line[["n", "share", "loss", "ratio", "bias"]].tolist() == pytest.approx(expected)
        assert line["lower"] < loss < line["upper"]


def test_opposite_biases_are_not_lumped_together_as_noise():
    rng, X = table(7, 1500)
    result = of_errors(X, rng.normal(size=1500) + 3 * (X["town"] == "p") - 3 * (X["town"] == "q"))
    assert dict(zip(rules(result), verdicts(result), strict=True)) == {"town = p": "too low", "town = q": "too high"}


def rows_by_conditions(X, conditions):
    passes = np.ones(len(X), bool)
    for line in conditions.itertuples():
        values = X[line.feature]
        own = values.isna() if line.relation == "is_missing" else values.notna()
        if line.low is not None:
            own &= values >= line.low if line.includes_low else values > line.low
        if line.high is not None:
            own &= values <= line.high if line.includes_high else values < line.high
        if line.categories:
            own &= values.isin(line.categories) == (line.relation == "in")
        passes &= own | (values.isna() & line.or_missing)
    return passes


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0.02, 0.1]))
@settings(max_examples=20, deadline=None, derandomize=True)
def test_rules_are_disjoint_and_name_exactly_their_rows(seed, max_depth, min_share):
    rng, n = np.random.default_rng(seed), 1200
    X = pd.DataFrame(
        {
            "single": rng.normal(size=n).round(1).astype(np.float32),
            "count": rng.poisson(3, n),
            "flag": rng.integers(2, size=n),
            "label": rng.zipf(1.7, n).astype(str),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
        }
    )
    effects = [X["single"] > 0.5, X["count"].between(2, 3), X["flag"], X["label"].isin(["2", "3"]), X["day"] > "2022"]
    y = rng.normal(size=n) + rng.permutation([8, 5, 3, 0, 0]) @ np.array(effects, float)
    X = X.mask(rng.random(X.shape) < rng.choice([0, 0.1], 5))
    result = of_errors(X, y, max_depth=max_depth, min_share=min_share)
    frame, conditions = result.to_frame(), result.tables["conditions"]
    assert len(frame) and (frame["share"] >= min_share).all() and (frame["ratio"] > 1).all()
    assert (frame["n"] * (frame["ratio"] - 1)).is_monotonic_decreasing
    for number in frame.index:
        own = conditions.loc[[number]]
        assert len(own) + (own["low"].notna() & own["high"].notna()).sum() <= max_depth
        np.testing.assert_array_equal(rows_by_conditions(X, own), result.segment == number)


DAYS = pd.Series(pd.date_range("2020-01-01", periods=20, freq="MS").repeat(30))
STEPS = pd.Series(np.arange(600) // 30)


@pytest.mark.parametrize(
    ("column", "rule"),
    [
        (STEPS, "x > 14"),
        (STEPS.mask(STEPS > 14), "x is missing"),
        (STEPS.astype("Int64").mask(STEPS == 17), "x > 14 or missing"),
        (19 - STEPS, "x ≤ 4"),
        (STEPS > 14, "x = True"),
        ((STEPS > 14) * 1, "x = 1"),
        (pd.Series(["a", "b", "c", None]).repeat(150), "x is missing"),
        (DAYS, "x ≥ 2021-04-01"),
        (DAYS.dt.tz_localize("Asia/Tokyo"), "x ≥ 2021-04-01"),
        (DAYS.dt.date, "x ≥ 2021-04-01"),
        (DAYS.dt.to_period("M"), "x ≥ 2021-04-01"),
        (pd.to_timedelta(STEPS, "D"), "x ≥ 15 d"),
    ],
)
def test_a_column_that_the_model_does_not_read_can_be_named(column, rule):
    X = pd.DataFrame({"a": np.arange(600) % 7, "x": column.array})
    model, y = DecisionTreeRegressor().fit(X[["a"]], X["a"]), X["a"] + 3 * (STEPS > 14)
    assert rules(compute.errors(model, X, y)) == []
    assert rules(compute.errors(model, X, y, features=["a", "x"])) == [rule]


def test_a_model_without_names_takes_a_table_of_features_and_sparse_rows():
    X = np.column_stack([np.arange(600) % 7, STEPS > 14]).astype(float)
    model, y = DecisionTreeRegressor().fit(X, X[:, 0]), X[:, 0] + 3 * X[:, 1]
    assert rules(compute.errors(model, X, y, features=DAYS.to_frame("day"))) == ["day ≥ 2021-04-01"]
    assert rules(compute.errors(model, sparse.csr_matrix(X), y, features=[1])) == ["x1 = 1"]


@pytest.mark.parametrize(
    ("stated", "true", "verdict"),
    [
        ((0.5, 0.5), (0.5, 0.5), "noisy"),
        ((0.2, 0.2), (0.5, 0.5), "too low"),
        ((0.8, 0.8), (0.5, 0.5), "too high"),
        ((0.05, 0.85), (0.5, 0.5), "too sure"),
    ],
)
def test_a_classifier_is_told_apart_from_its_uncertain_outcome(stated, true, verdict):
    rng, X = table(2)
    is_inside, coin = X["town"] == "p", rng.integers(2, size=len(X))
    X["p"] = np.where(is_inside, np.take(stated, coin), 0.05)
    y = rng.random(len(X)) < np.where(is_inside, np.take(true, coin), 0.05)
    result = compute.errors(Stated().fit(X, y), X, y, features=["a", "town"])
    assert (rules(result), verdicts(result)) == (["town = p"], [verdict])
    assert result.tables["overall"]["loss"][0] == pytest.approx(np.mean((y - X["p"]) ** 2))


def test_among_several_classes_the_one_that_is_off_is_named():
    rng, X = table(3, 2000)
    y = np.where((X["town"] == "p") & (rng.random(2000) < 0.7), "rare", rng.choice(["x", "y", "z"], 2000))
    result = compute.errors(DummyClassifier().fit(X, y), X, y)
    assert rules(result) == ["town = p"]
    assert result.tables["verdicts"].loc[0, ["verdict", "target"]].tolist() == ["too low", "rare"]
    assert result.to_frame()["bias"][0] == pytest.approx(0.7 - 0.7 / 6, abs=0.08)


def test_a_right_quantile_is_not_called_too_high():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"wide": rng.integers(2, size=4000)})
    y = rng.normal(size=4000) * (1 + 4 * X["wide"])
    model = GradientBoostingRegressor(loss="quantile", alpha=0.9, n_estimators=8, learning_rate=0.7).fit(X, y)
    result = compute.errors(model, X, y)
    assert (rules(result), verdicts(result), result.measure.quantity) == (["wide = 1"], ["noisy"], "pinball")
    assert verdicts(compute.errors(model, X, y + 5 * X["wide"])) == ["too low"]


def test_offsets_are_part_of_the_prediction():
    rng, X = table(4, 1000)
    X, offset = X[["a", "b"]], 6.0 * (X["a"] > 1)
    y = offset + rng.normal(size=1000)
    model = LGBMRegressor(n_estimators=2, verbose=-1, n_jobs=1).fit(X, y, init_score=offset)
    result = compute.errors(model, X, y, offset=offset)
    assert result.tables["overall"]["loss"][0] == pytest.approx(np.mean((y - offset - model.predict(X)) ** 2))
    assert rules(result) == []


@pytest.mark.parametrize("name", ["one-hot", "xgb-binary", "lgb", "cat-labels", "logistic"])
def test_the_loss_is_that_of_the_models_own_predictions(name):
    kind = KINDS[name]
    model = kind.fit(0)[0]
    X, signal = make_table(1, 200, gaps=kind.gaps, text=kind.text)
    y = np.asarray(make_target(signal, kind.task))
    if hasattr(model, "predict_proba"):
        squares = ((model.predict_proba(X) - (y[:, None] == model.classes_)) ** 2).sum(axis=1)
        squares /= 2 if len(model.classes_) == 2 else 1
    else:
        squares = (model.predict(X) - y) ** 2
    assert compute.errors(model, X, y).tables["overall"]["loss"][0] == pytest.approx(squares.mean(), rel=1e-4)


def test_training_rows_and_a_sample_are_noted(monkeypatch):
    rng, X = table(5, 400)
    X, y = X[["a", "b"]], rng.normal(size=400)
    model = RandomForestRegressor(8, random_state=0).fit(X[:200], y[:200])
    assert [note.code for note in compute.errors(model, X[:200], y[:200]).notes] == ["errors.note_training_rows"]
    assert not compute.errors(model, X[200:], y[200:]).notes
    monkeypatch.setattr("treeviz.compute._errors.errors._MAX_SEARCHED", 50)
    result = compute.errors(model, X[200:], y[200:])
    assert result.notes == (compute.Note("errors.note_sample", {"count": 50}),)
    assert result.tables["overall"]["n_checked"][0] == 150


def test_rounding_is_no_error_and_empty_columns_do_no_harm():
    X = table(6, 300)[1][["a", "b"]]
    y = 1e6 + X["a"] * 1e5
    model = LinearRegression().fit(X, y)
    assert rules(compute.errors(model, X, y)) == []
    odd = pd.DataFrame({"none": np.nan, "text": None, "one": 5.0, "inf": np.inf, "day": pd.NaT}, X.index)
    assert rules(compute.errors(model, X, y + X["b"], features=odd.assign(id=X.index.astype(str)))) == []


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"y": None}, TypeError, "y is missing"),
        ({"sample_weight": np.arange(100) < 39}, ValueError, "at least 40 rows .* has 39"),
        ({"features": ["Town"]}, ValueError, "did you mean 'town'"),
        ({"features": []}, ValueError, "features is empty"),
        ({"max_depth": 0}, ValueError, "max_depth must be"),
        ({"min_share": 5}, ValueError, "min_share=0.05"),
        ({"model": IsolationForest(n_estimators=2)}, ValueError, "cannot be compared with y"),
    ],
)
def test_bad_input_is_refused(options, error, message):
    X = table(0, 100)[1]
    model = options.get("model", LinearRegression()).fit(X[["a"]], X["b"])
    with pytest.raises(error, match=message):
        compute.errors(**{"model": model, "X": X, "y": X["b"]} | options)
