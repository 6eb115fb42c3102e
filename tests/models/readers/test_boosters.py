"""XGBoost, LightGBM and CatBoost as people really have them."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from boosters import BOOSTERS, LIGHT, NUMBERS, QUIET, X, y
from numpy.testing import assert_allclose
from oracles import assert_explained, conditions
from sklearn.ensemble import HistGradientBoostingRegressor
from zoo import KINDS, XGBOOST

from treeviz import compute
from treeviz.datasets import load_ames, load_credit


def predictions(model, rows, **options):
    return compute.contributions(model, rows, **options).prediction


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_xgboost_from_a_file(tmp_path, suffix):
    model, rows, _ = KINDS["xgb"].fit(0)
    model.get_booster().save_model(path := tmp_path / f"model.{suffix}")
    wrapper = xgboost.XGBRegressor()
    wrapper.load_model(path)
    for loaded in xgboost.Booster(model_file=path), wrapper:
        assert_explained(loaded, rows, list(rows)[:2], predict=model.predict)


def test_lightgbm_from_a_file(tmp_path):
    model, rows, _ = KINDS["lgb-forest"].fit(0)
    model.booster_.save_model(path := tmp_path / "model.txt")
    assert_explained(lightgbm.Booster(model_file=path), rows, predict=model.booster_.predict)


@pytest.mark.parametrize("kind", [catboost.CatBoost, catboost.CatBoostClassifier])
def test_catboost_from_a_file(tmp_path, kind):
    model, rows, _ = KINDS["cat-binary"].fit(0)
    model.save_model(path := str(tmp_path / "model.cbm"))
    assert_explained(kind().load_model(path), rows, predict=lambda table: model.predict_proba(table)[:, 1])


def test_after_early_stopping_each_object_uses_the_trees_that_its_predict_does():
    train, held_out = (NUMBERS[:100], y[:100]), [(NUMBERS[100:], y[100:])]
    extreme = xgboost.XGBRegressor(learning_rate=1, early_stopping_rounds=3).fit(*train, eval_set=held_out, verbose=0)
    all_trees = extreme.get_booster().inplace_predict(NUMBERS)
    assert not np.allclose(all_trees, extreme.predict(NUMBERS), atol=1e-3)
    assert_allclose(predictions(extreme.get_booster(), NUMBERS), all_trees, atol=1e-5)
    data = lightgbm.Dataset(*train)
    stop = {"callbacks": [lightgbm.early_stopping(3, verbose=False)], "keep_training_booster": True}
    light = lightgbm.train(LIGHT | {"learning_rate": 1}, data, valid_sets=[data.create_valid(*held_out[0])], **stop)
    cat = catboost.CatBoostRegressor(learning_rate=1, early_stopping_rounds=3, **QUIET).fit(*train, eval_set=held_out)
    for model in extreme, light, cat:
        assert_allclose(predictions(model, NUMBERS), model.predict(NUMBERS), atol=1e-5)


def test_lightgbm_splits_ordered_categories_by_their_order():
    sizes = pd.Categorical(["small", "medium", "large"] * 20, ["small", "medium", "large"], ordered=True)
    table = pd.DataFrame({"n": np.tile([0.5, 7], 30), "size": sizes, "colour": pd.Categorical(["red", "blue"] * 30)})
    model = lightgbm.LGBMRegressor(n_estimators=1, **LIGHT | {"num_leaves": 2}).fit(table, sizes == "large")
    for rows in table, table.astype({"size": object, "colour": object}), table.to_numpy():
        assert conditions(model, rows) == ["size ≠ large", "size = large"]
    assert compute.pdp(model, table, "size").to_frame().index.tolist() == ["small", "medium", "large"]
    with pytest.raises(ValueError, match="LightGBM does not store which; pass X"):
        compute.tree_graph(model)


@pytest.mark.slow
@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("labels", [["Zürich", "東京", "Москва", "a b"], [40, -3, 10, 1000]], ids=["text", "integers"])
def test_names_with_spaces_and_labels_of_any_kind(name, labels):
    table = X.assign(c=X["c"].cat.rename_categories(labels)).rename(columns={"c": "home town", "a": "größe m²"})
    model = BOOSTERS[name](["home town"]).fit(table, y)
    assert_explained(model, table, ["home town", "größe m²"])
    assert_allclose(predictions(model, table.iloc[:, ::-1]), model.predict(table), atol=1e-5)


@pytest.mark.skipif(
    XGBOOST not in [(3, 1), (3, 2)], reason="older versions store no labels, and newer ones store them whole"
)
def test_labels_that_xgboost_cut_short_need_their_dtype():
    table = X.assign(c=X["c"].cat.rename_categories(["Zürich", "東京", "Москва", "Bern"]))
    model = BOOSTERS["xgboost"](None).fit(table, y)
    with pytest.raises(ValueError, match="cut its non-ASCII category labels short; pass X with the category dtypes"):
        compute.contributions(model, table.astype({"c": object}))


@pytest.mark.slow
@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_integer_labels_of_any_width(name, dtype):
    table = NUMBERS.astype({"b": dtype}).astype({"b": "category"})
    assert_explained(BOOSTERS[name](["b"]).fit(table, table["b"] == 3), table, ["b"])


@pytest.mark.parametrize("dtype", [bool, object, "category"])
def test_catboost_takes_flags_as_categories(dtype):
    table = NUMBERS.assign(flag=y > 0).astype({"flag": dtype})
    assert_explained(BOOSTERS["catboost"](["flag"]).fit(table, y), table, ["flag"])


def test_catboost_with_free_text_goes_through_its_own_predict():
    table = NUMBERS.assign(note=np.where(y > 0, "good nice one", "bad poor one"))
    model = catboost.CatBoostClassifier(3, text_features=["note"], **QUIET).fit(table, y > 0)
    assert_allclose(compute.what_if(model, table, "d", [0])["predicted"], model.predict_proba(table.assign(d=0))[:, 1])
    with pytest.raises(ValueError, match="derives from its text"):
        compute.tree_graph(model, table)


def test_xgboost_with_columns_of_two_levels():
    table = NUMBERS.set_axis(pd.MultiIndex.from_tuples([("p", "a"), ("p", "b"), ("q", "d")]), axis=1)
    model = BOOSTERS["xgboost"](None).fit(table, y)
    assert_allclose(predictions(model, table.iloc[:, ::-1]), model.predict(table), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame])
def test_lightgbm_rounds_large_integers_in_an_array_but_not_in_a_frame(convert):
    table = convert(np.arange(len(y))[:, None] + 2**25)
    model = BOOSTERS["lightgbm"](None).fit(table, y)
    assert_allclose(predictions(model, table), model.predict(table))


def test_infinite_values_are_routed_as_the_model_does():
    table = NUMBERS.assign(d=np.where(y > 1, np.inf, NUMBERS["d"]))
    assert_explained(BOOSTERS["lightgbm"](None).fit(table, y), table, ["d"])


def test_models_trained_on_codes_list_the_codes():
    codes = pd.DataFrame({"x0": np.tile([0, 1, 2, 40], 50)})
    target = codes["x0"] == 1
    models = (
        xgboost.XGBRegressor(n_estimators=1, feature_types=["c"], enable_categorical=True).fit(
            codes.to_numpy(), target
        ),
        lightgbm.LGBMRegressor(n_estimators=1, **LIGHT).fit(codes.to_numpy(), target, categorical_feature=[0]),
        HistGradientBoostingRegressor(max_iter=1, categorical_features=[0]).fit(codes.to_numpy(), target),
    )
    for model in models:
        assert_explained(model, codes, ["x0"], predict=lambda rows, model=model: model.predict(rows.to_numpy()))
        assert "x0 = 1" in conditions(model, codes.to_numpy())


def logistic_objective(truth, raw):
    probability = 1 / (1 + np.exp(-raw))
    return probability - truth, probability * (1 - probability)


@pytest.mark.slow
def test_a_custom_objective_gives_margins_and_refuses_probabilities():
    model = lightgbm.LGBMClassifier(n_estimators=3, objective=logistic_objective, **LIGHT).fit(X, y > 0)
    assert_allclose(predictions(model, X), model.predict(X, raw_score=True))
    with pytest.raises(ValueError, match="custom objective gives only margins"):
        compute.pdp(model, X, "a")


def test_a_custom_objective_in_xgboost_keeps_the_classifiers_link():
    model = xgboost.XGBClassifier(n_estimators=3, objective=logistic_objective).fit(NUMBERS, y > 0)
    assert_explained(model, NUMBERS, ["a"])


@pytest.mark.slow
def test_rankers():
    grades, queries = (y > 0) + 1 * (y > 1), np.arange(len(y)) // 20
    for model in (
        xgboost.XGBRanker(n_estimators=3).fit(NUMBERS, grades, qid=queries),
        lightgbm.LGBMRanker(n_estimators=3, **LIGHT).fit(NUMBERS, grades, group=[20] * 10),
        catboost.CatBoostRanker(iterations=3, **QUIET).fit(NUMBERS, grades, group_id=queries),
    ):
        assert_explained(model, NUMBERS, ["a"])


def test_trees_in_unknown_formats_are_refused_and_the_model_still_predicts(monkeypatch):
    light, extreme = KINDS["lgb"].fit(0)[0].booster_, KINDS["xgb"].fit(0)[0].get_booster()
    text, raw = light.model_to_string(), extreme.save_raw("ubj")
    monkeypatch.setattr(light, "model_to_string", lambda: text.replace("version=v4", "version=v9"))
    with pytest.raises(ValueError, match="format v9; update treeviz"):
        compute.tree_graph(light)
    monkeypatch.setattr(extreme, "save_raw", lambda _: raw.replace(b"left_children", b"left_branches"))
    with pytest.raises(ValueError, match="a form that treeviz does not know"):
        compute.tree_graph(extreme)
    X = KINDS["xgb"].fit(0)[1]
    for model, rows in ((light, X), (extreme, xgboost.DMatrix(X, enable_categorical=True))):
        own = model.predict(rows)[0]
        assert compute.what_if(model, X[:1], "d", [X["d"].iloc[0]])["predicted"].item() == pytest.approx(own)


@pytest.mark.slow
@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("load", [load_credit, load_ames])
def test_the_bundled_tables_as_pandas_reads_them(load, name):
    table, target = load()
    texts = list(table.select_dtypes(exclude="number"))
    table = table.fillna(dict.fromkeys(texts, "unknown")) if name == "catboost" else table
    typed = table.astype(dict.fromkeys(texts, "category"))
    model = BOOSTERS[name](texts).fit(typed, target == "bad" if load is load_credit else target)
    dtypes = typed.dtypes[texts].to_dict()
    if name == "xgboost" and XGBOOST < (3, 1):  # it stores no labels, so it needs the dtypes of fitting
        table = typed
    assert_explained(model, table[::5], texts[:1], predict=lambda rows: model.predict(rows.astype(dtypes)))


def test_default_catboost_gets_shap_and_importances_from_its_own_routines():
    model, rows, _ = KINDS["cat-statistics"].fit(0)
    assert_allclose(predictions(model, rows, method="shap"), model.predict(rows))
    ours = compute.importances(model).to_frame().iloc[:, 0][list(rows)]
    assert_allclose(ours / ours.sum(), model.feature_importances_ / 100)
