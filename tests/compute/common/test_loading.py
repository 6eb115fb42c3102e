"""Named columns, offsets, and the comparison of predictions with y."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor
from zoo import KINDS, XGBOOST

from treeviz import compute
from treeviz.compute._common.loading import load, load_labelled, load_optional_rows, load_table
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.study import load_study

CLAIMS = pd.DataFrame({"a": [0, 0, 1, 1] * 5, "b": [0.5, 1.5] * 10, "exposure": [1, 3, 1, 3] * 5})
CLAIMS = CLAIMS.assign(claims=CLAIMS["exposure"] * (2 + 6 * CLAIMS["a"]), log_exposure=np.log(CLAIMS["exposure"]))
X, Y, OFFSET = CLAIMS[["a"]], CLAIMS["claims"], CLAIMS["log_exposure"]
LIBRARIES = ["xgboost", "lightgbm", "catboost", "pipeline"]


@cache
def poisson(library):
    if library == "lightgbm":
        options = {"learning_rate": 1, "min_child_samples": 1, "min_data_in_bin": 1, "verbose": -1}
        return LGBMRegressor(objective="poisson", n_estimators=60, **options).fit(X, Y, init_score=OFFSET)
    if library == "catboost":
        options = {"learning_rate": 0.3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
        return CatBoostRegressor(loss_function="Poisson", iterations=150, **options).fit(X, Y, baseline=OFFSET)
    booster = XGBRegressor(objective="count:poisson", n_estimators=60, learning_rate=1)
    if library == "pipeline":
        return make_pipeline(StandardScaler(), booster).fit(X, Y, xgbregressor__base_margin=OFFSET)
    return booster.fit(X, Y, base_margin=OFFSET)


def gap_of(model, table, **options):
    return load_study({"model": model, "X": table, **options}).gap


def predict(model, table, **options):
    return Runner().predict(*load(model, table, **options))


@pytest.mark.slow
@pytest.mark.parametrize("library", LIBRARIES)
def test_offsets_give_counts_and_zero_gives_rates(library):
    model = poisson(library)
    assert_allclose(predict(model, X, offset=OFFSET)[:, 0], Y, rtol=1e-2)
    assert_allclose(predict(model, CLAIMS, offset="log_exposure", y="claims")[:, 0], Y, rtol=1e-2)
    assert_allclose(predict(model, X, offset=0)[:, 0], 2 + 6 * X["a"], rtol=1e-2)


@pytest.mark.slow
@given(st.integers(0, 2**31))
def test_offsets_under_softmax_equal_the_models_own(seed):
    model, table, _ = KINDS["xgb-classes"].fit(0)
    offset = np.random.default_rng(seed).normal(size=(len(table), 3))
    assert isinstance(model, XGBClassifier)
    assert_allclose(predict(model, table, offset=offset), model.predict_proba(table, base_margin=offset), atol=1e-5)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_gap_from_y_is_left_for_pictures_to_state(library):
    gap = gap_of(poisson(library), X, y=Y, offset=0)
    assert (gap.predicted, gap.observed) == pytest.approx((5, 10), rel=1e-2)
    assert gap_of(poisson(library), X, y=Y, offset=OFFSET) is None


def booster(library, task, **options):
    """Unfitted, with the name of its offsets."""
    if library == "catboost":
        options |= {"iterations": 20, "learning_rate": 0.3, "verbose": 0, "allow_writing_files": False}
        return CatBoostRegressor(thread_count=1, **options), "baseline"
    options |= {"n_estimators": 20, "n_jobs": 1}
    if library == "lightgbm":
        options |= {"objective": "poisson"} if task == "counts" else {}
        return (LGBMClassifier if task == "events" else LGBMRegressor)(verbose=-1, **options), "init_score"
    options |= {"objective": "count:poisson"} if task == "counts" else {}
    return (XGBClassifier if task == "events" else XGBRegressor)(**options), "base_margin"


def draw(task, offset, n_rows=1500):
    generator = np.random.default_rng(0)
    table = generator.normal(size=(n_rows, 2))
    margin = offset + table[:, 0] / 2
    if task == "events":
        return table, (generator.logistic(size=n_rows) < margin).astype(int)
    return table, generator.poisson(np.exp(margin)) if task == "counts" else generator.normal(margin)


TASKS = ["values", "counts", "events"]
SHOWING_OFFSETS = [("catboost", "values"), *((library, task) for library in ("lightgbm", "xgboost") for task in TASKS)]


@pytest.mark.parametrize(("library", "task"), SHOWING_OFFSETS)
def test_a_forgotten_offset_that_the_model_shows_is_refused(library, task):
    if library == "xgboost" and task != "values" and XGBOOST < (3, 1):
        pytest.skip("its intercept is only a step toward the mean")
    offset = np.full(1500, -3.0)
    table, y = draw(task, offset + 2 * (library == "xgboost"))  # XGBoost's intercept stands in for a perfect one
    model, argument = booster(library, task)
    model.fit(table, y, **{argument: offset})
    with pytest.raises(ValueError, match=f"pass these rows' {argument} as offset=$"):
        gap_of(model, table, y=y)
    assert gap_of(model, table, y=y, offset=offset) is None


@pytest.mark.parametrize(("library", "task"), SHOWING_OFFSETS)
@pytest.mark.parametrize("cause", ["drift", "weights"])
def test_drift_and_fit_weights_are_no_error(library, task, cause):
    table, y = draw(task, -1)
    model, _ = booster(library, task, subsample=0.5)
    if cause == "drift":
        model.fit(table, draw(task, 0.5)[1])
    else:
        model.fit(table, y, sample_weight=np.where(y > y.mean(), 20, 1))
    gap = gap_of(model, table, y=y)
    predicted = model.predict_proba(table)[:, 1] if task == "events" else model.predict(table)
    assert (gap.predicted, gap.observed) == pytest.approx((predicted.mean(), y.mean()), rel=1e-5)


@pytest.mark.parametrize(
    ("library", "options"),
    [
        ("lightgbm", {"subsample": 0.5, "subsample_freq": 1}),
        ("lightgbm", {"scale_pos_weight": 3}),
        ("lightgbm", {"class_weight": "balanced"}),
        ("lightgbm", {"boost_from_average": False}),
        ("lightgbm", {"boosting_type": "dart"}),
        ("xgboost", {"scale_pos_weight": 30}),
        ("xgboost", {"base_score": 0.01}),
    ],
)
def test_a_classifier_fitted_on_even_classes_shows_no_offset(library, options):
    table, y = draw("events", -2)
    even = np.r_[np.flatnonzero(y), np.flatnonzero(1 - y)[: y.sum()]]
    model = booster(library, "events", **options)[0].fit(table[even], y[even])
    gap = gap_of(model, table, y=y)
    assert (gap.target.label, gap.observed) == (1, pytest.approx(y.mean()))


def test_a_few_rows_without_a_rare_event_show_no_gap():
    generator = np.random.default_rng(0)
    table, y = generator.normal(size=(2000, 2)), generator.poisson(0.05, 2000)
    model = XGBRegressor(objective="count:poisson", n_estimators=5, base_score=y.mean()).fit(table, y)
    for size in (20, 100):
        for start in range(0, 20 * size, size):
            assert gap_of(model, table[start : start + size], y=y[start : start + size]) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_no_model_of_the_zoo_shows_an_offset(name):
    model, table, y = KINDS[name].fit(0)
    assert load(model, table, y=y)[0].adapter.fitted_offset is None


@pytest.mark.parametrize(
    ("offset", "error", "message"),
    [
        ([0, 1], ValueError, "20 rows but offset has 2"),
        (np.zeros((20, 2)), ValueError, r"shape \(20, 1\)"),
        (np.r_[-np.inf, np.zeros(19)], ValueError, "missing or infinite in 1 rows"),
        (["x"] * 20, ValueError, "must hold numbers"),
        (True, TypeError, "must be a number"),
        ("log_exposur", ValueError, "did you mean 'log_exposure'"),
        (OFFSET[::-1], ValueError, "another order"),
    ],
)
def test_bad_offsets_are_refused(offset, error, message):
    with pytest.raises(error, match=message):
        load(poisson("xgboost"), CLAIMS, offset=offset)


def test_offsets_need_a_model_that_has_them_and_rows():
    with pytest.raises(ValueError, match="has no offsets"):
        load(DecisionTreeRegressor().fit(X, Y), X, offset=0)
    with pytest.raises(ValueError, match="offset was given without X"):
        load_optional_rows(poisson("xgboost"), None, offset=0)


def test_other_rows_bring_their_own_offsets():
    predictor, _ = load(poisson("xgboost"), CLAIMS, offset="log_exposure")
    by_name = load_labelled(predictor, (CLAIMS[:8], "claims"), "calibration=", "log_exposure")
    by_value = load_labelled(predictor, (X[:8], Y[:8], OFFSET[:8]), "calibration=", OFFSET)
    assert_allclose(by_name.offset[:, 0], OFFSET[:8])
    assert_allclose(by_value.offset, by_name.offset)
    assert (load_labelled(predictor, (X, Y), "calibration=", 0).offset == 0).all()
    with pytest.raises(ValueError, match=r"calibration=\(X, y, offset\)"):
        load_labelled(predictor, (X, Y), "calibration=", OFFSET)
    with pytest.raises(ValueError, match="pass offset= too"):
        load_labelled(predictor, (X, Y, OFFSET), "calibration=")


def test_named_columns_are_set_aside_before_matching_by_position():
    model = DecisionTreeRegressor().fit(CLAIMS[["a", "b"]].to_numpy(), Y)
    table = CLAIMS[["claims", "a", "exposure", "b"]]
    predictor, data = load(model, table, y="claims", sample_weight="exposure")
    assert predictor.features.names == ["a", "b"]
    assert_allclose(data.weights, CLAIMS["exposure"])
    assert list(load_table(predictor, table[["b", "a", "exposure"]], "background=").table.names) == ["a", "b"]
    assert load(model, table[["claims", "a", "b"]], y="claims", hue="a")[0].features.names == ["a", "b"]
    with pytest.raises(ValueError, match="unclear which of 'a', 'exposure'"):
        load(model, table, y="claims", sample_weight="exposure", hue="a")
    with pytest.raises(ValueError, match="has no names; pass the values"):
        load(model, table[["a", "b"]].to_numpy(), y="claims")


def test_a_named_column_may_also_be_a_feature():
    model = DecisionTreeRegressor().fit(CLAIMS[["a", "exposure"]], Y)
    predictor, data = load(model, CLAIMS, sample_weight="exposure", hue="a", y="claims")
    assert predictor.features.names == ["a", "exposure"]
    assert (data.hue.name, predictor.outputs.output_names) == ("a", ("claims",))


def test_a_column_may_be_named_as_in_feature_names():
    rows = np.array([[1.0, 5], [2, 6]])
    model = DecisionTreeRegressor().fit(rows, [0, 1])
    for table in (rows, pd.DataFrame(rows)):
        _, data = load(model, table, hue="b", sample_weight="a", feature_names=["a", "b"])
        assert (data.hue.name, data.hue.tolist(), data.weights.tolist()) == ("b", [5, 6], [1, 2])


def test_taking_rows_slices_all_that_belongs_to_them():
    model = XGBRegressor(n_estimators=1).fit(sparse.csr_matrix(X), Y)
    _, data = load(model, sparse.csr_matrix(X), y=Y, sample_weight=Y, offset=Y, hue=Y)
    part = data.take(slice(2, 8)).take([1, 4])
    assert part.index.tolist() == [3, 6]
    for values in (part.y, part.weights, part.offset, part.hue):
        assert np.ravel(values).tolist() == Y[[3, 6]].tolist()


def test_a_shuffled_series_is_refused_where_index_labels_repeat():
    labels = np.arange(20) // 2
    model = DecisionTreeRegressor().fit(X, Y)
    with pytest.raises(ValueError, match=r"another order.*labels repeat"):
        load(model, X.set_axis(labels), y=Y.set_axis(labels).sample(frac=1, random_state=0))


@pytest.mark.parametrize("feature_names", [5, "a", [["a"]]])
def test_feature_names_must_be_a_flat_list(feature_names):
    with pytest.raises(TypeError, match="one name per column"):
        load(DecisionTreeRegressor().fit(X, Y), X, feature_names=feature_names)


def test_numbers_that_the_model_reads_as_codes_and_we_as_labels_are_refused():
    table = pd.DataFrame({"size": pd.Categorical([1, 2, 3, 4] * 10)})
    options = {"min_child_samples": 1, "min_data_per_group": 1, "verbose": -1}
    model = LGBMRegressor(n_estimators=5, **options).fit(table, [0, 100, 10, 50] * 10)
    with pytest.raises(ValueError, match="predicts otherwise for X as it is"):
        load(model, table.to_numpy(float))


@pytest.mark.parametrize(
    "model", [DecisionTreeRegressor(), CatBoostRegressor(iterations=1, verbose=0, allow_writing_files=False)]
)
def test_other_rows_follow_the_names_of_x_where_the_model_has_none(model):
    frame = pd.DataFrame({"a": [1.0, 2], "b": [5.0, 6]})
    model.fit(frame.to_numpy(), [0, 1])
    for predictor, _ in (load(model, frame), load(model, frame.to_numpy(), feature_names=["a", "b"])):
        for other in (frame[["b", "a"]], frame.assign(c=0)[["c", "b", "a"]], frame.set_axis(["p", "q"], axis=1)):
            assert_allclose(load_table(predictor, other, "background").table.data, frame)
        with pytest.raises(ValueError, match="background lacks 'b'"):
            load_table(predictor, frame.set_axis(["z", "a"], axis=1), "background")


def test_exposures_in_place_of_their_logs_are_refused_before_they_overflow():
    model = XGBRegressor(objective="count:poisson", n_estimators=1).fit(X, Y)
    with pytest.raises(ValueError, match="pass the log of the exposure"):
        load(model, X, offset=np.full(len(X), 365))


def test_a_feature_as_hue_is_missing_where_the_model_reads_it_so():
    frame = pd.DataFrame({"n": [1, 2, -999]})
    _, data = load(XGBRegressor(missing=-999, n_estimators=1).fit(frame, [0, 9, 9]), frame, hue="n")
    assert_allclose(data.hue, [1, 2, np.nan])


@pytest.mark.parametrize("by", ["a", "region"])
def test_by_names_a_column_of_both_tables_beside_hue(by):
    table = CLAIMS.assign(region=list("nesw") * 5)
    model = DecisionTreeRegressor().fit(X, Y)
    predictor, data = load(model, table, hue="b", by=by)
    assert data.table.names == ["a"]
    assert data.hue.equals(table["b"])
    assert data.take([2, 1]).by.tolist() == table[by][[2, 1]].tolist()
    other = load_labelled(predictor, (table.iloc[:5:-1, ::-1], "claims"), "calibration=", by=by)
    assert other.by.tolist() == table[by][:5:-1].tolist()


def test_by_must_be_known_for_the_other_table_too():
    model = DecisionTreeRegressor().fit(X, Y)
    predictor, data = load(model, CLAIMS, by=CLAIMS["b"].to_numpy())
    assert data.by.tolist() == CLAIMS["b"].tolist()
    with pytest.raises(ValueError, match="pass its name as by="):
        load_labelled(predictor, (X, Y), "calibration=", by=CLAIMS["b"].to_numpy())
    with pytest.raises(ValueError, match="by='b' is not a column of calibration="):
        load_labelled(load(model, CLAIMS, by="b")[0], (X, Y), "calibration=", by="b")


def test_a_call_predicts_its_rows_and_runs_its_pipeline_on_them_once(monkeypatch):
    table = np.random.default_rng(0).normal(size=(200, 2))
    model = make_pipeline(StandardScaler(), DecisionTreeRegressor()).fit(table[:80], table[:80, 0])
    transformed, predicted, transform, predict = [], [], StandardScaler.transform, Runner.predict
    monkeypatch.setattr(StandardScaler, "transform", lambda step, X: transformed.append(len(X)) or transform(step, X))
    monkeypatch.setattr(Runner, "predict", lambda *given: predicted.append(len(given[2])) or predict(*given))
    compute.importances(model, table[80:], table[80:, 0], method="permutation")
    assert (transformed.count(120), predicted.count(120)) == (1, 1)


@pytest.mark.parametrize(
    ("library", "options", "expected"),
    [
        (XGBClassifier, {}, False),
        (XGBClassifier, {"scale_pos_weight": 4}, True),
        (LGBMClassifier, {"verbose": -1}, False),
        (LGBMClassifier, {"verbose": -1, "scale_pos_weight": 4}, True),
        (LGBMClassifier, {"verbose": -1, "is_unbalance": True}, True),
        (LGBMRegressor, {"verbose": -1, "is_unbalance": True}, False),
        (CatBoostClassifier, {"class_weights": [2, 2]}, False),
        (CatBoostClassifier, {"scale_pos_weight": 4}, True),
        (CatBoostClassifier, {"auto_class_weights": "Balanced"}, True),
    ],
)
def test_a_boosters_own_class_weights_are_noticed(library, options, expected):
    table = np.random.default_rng(0).normal(size=(100, 2))
    quiet = {"verbose": 0, "allow_writing_files": False} if library is CatBoostClassifier else {}
    model = library(n_estimators=2, **options, **quiet).fit(table, (table[:, 0] > 0.8).astype(int))
    assert compute.prepare(model).is_rebalanced is expected
