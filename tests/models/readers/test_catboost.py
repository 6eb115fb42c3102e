"""CatBoost models that were loaded, summed or rescaled, or fitted on unusual data."""

import catboost
import numpy as np
import pandas as pd
import pytest
from boosters import NUMBERS, QUIET, y
from numpy.testing import assert_allclose
from oracles import assert_explained, by_target
from zoo import KINDS
from zoo_objectives import X, fitted

from treeviz import compute
from treeviz._models.objectives import Family
from treeviz.results.measure import Quantity

TEXTS = NUMBERS.assign(c=np.random.default_rng(0).choice(list("pqrstu"), len(y)))
TEXT_Y = y + 5 * (TEXTS["c"] == "p")


def what_if(model, rows):
    return by_target(compute.what_if(model, rows, "b", [3])["predicted"], len(rows))


def shap_totals(model, rows):
    result = compute.contributions(model, rows, method="shap")
    return by_target(result.base + result.to_frame().sum(axis=1), len(rows))


@pytest.mark.parametrize("name", ["Poisson", "Tweedie", "RMSEWithUncertainty", "MultiQuantile"])
def test_the_plain_class_is_shown_as_the_regressor_is(tmp_path, name):
    model, rows, target = fitted(Family.CATBOOST, name)
    model.save_model(path := str(tmp_path / "model.cbm"))
    for plain in catboost.CatBoost().load_model(path), catboost.CatBoost(model.get_params()).fit(rows, target):
        assert_allclose(what_if(plain, rows).ravel(), model.predict(rows.assign(b=3)).ravel())
        assert compute.prepare(plain).outputs.meanings == compute.prepare(model).outputs.meanings


@pytest.mark.parametrize(
    "options",
    [{"objective": "Poisson"}, {"loss_function": catboost.metrics.Poisson()}],
    ids=["alias", "object"],
)
def test_a_loss_may_be_given_in_other_ways(options):
    model = catboost.CatBoostRegressor(3, **options, **QUIET).fit(X, np.exp(X["a"]))
    assert_allclose(what_if(model, X)[:, 0], model.predict(X.assign(b=3), "Exponent"))


@pytest.mark.parametrize(
    ("name", "prediction_type"), [("RMSE", "RawFormulaVal"), ("Poisson", "Exponent"), ("MultiClass", "Probability")]
)
def test_a_sum_of_models_keeps_their_loss(name, prediction_type):
    model = fitted(Family.CATBOOST, name)[0]
    summed = catboost.sum_models([model, model], weights=[1, 0.5])
    assert_allclose(what_if(summed, X).ravel(), summed.predict(X.assign(b=3), prediction_type).ravel())
    assert_allclose(shap_totals(summed, X).ravel(), summed.predict(X).ravel())


def test_a_sum_of_models_with_different_losses_is_a_margin():
    summed = catboost.sum_models([fitted(Family.CATBOOST, name)[0] for name in ("RMSE", "Poisson")])
    assert compute.prepare(summed).outputs.quantity is Quantity.MARGIN
    assert_explained(summed, X, ["a"])


@pytest.mark.parametrize("labels", [[b"x", b"y"], [b"\xff", "é".encode()], ["é", "x"]])
def test_labels_may_be_bytes(labels):
    table = pd.DataFrame({"c": pd.Series(labels * 5, dtype=object)})
    model = catboost.CatBoostRegressor(1, learning_rate=1, l2_leaf_reg=0, cat_features=["c"], **QUIET)
    model.fit(table, [0, 100] * 5)
    assert_allclose(compute.contributions(model, table[:2]).prediction, [0, 100], atol=1e-9)
    assert compute.pdp(model, table, "c").to_frame()["average"][labels].tolist() == pytest.approx([0, 100])


def test_a_model_with_infinite_thresholds_goes_through_its_own_routines():
    table = NUMBERS.assign(d=np.select([y > 1, y < -1], [np.inf, -np.inf], NUMBERS["d"]))
    model = catboost.CatBoostRegressor(5, depth=3, **QUIET).fit(table, y)
    assert_allclose(what_if(model, table)[:, 0], model.predict(table.assign(b=3)))
    assert_allclose(shap_totals(model, table)[:, 0], model.predict(table))
    with pytest.raises(ValueError, match="fitted on infinite values"):
        compute.tree_graph(model, table)


@pytest.mark.parametrize("loss", ["MultiClass", "MultiClassOneVsAll"])
@pytest.mark.parametrize(("table", "texts"), [(NUMBERS, None), (TEXTS, ["c"])], ids=["trees", "statistics"])
def test_a_class_that_was_never_seen_has_probability_zero(loss, table, texts):
    labels = np.array([0, 1, 3])[np.digitize(TEXT_Y, [-1, 2])]
    model = catboost.CatBoostClassifier(4, depth=3, loss_function=loss, classes_count=4, cat_features=texts, **QUIET)
    model.fit(table, labels)
    assert_allclose(what_if(model, table), model.predict_proba(table.assign(b=3)), atol=1e-12)
    seen = [0, 1, 3]
    assert_allclose(shap_totals(model, table)[:, seen], model.predict(table, "RawFormulaVal")[:, seen])


def test_soft_labels_and_a_target_border_give_the_truth():
    soft, rows, fractions = fitted(Family.CATBOOST, "CrossEntropy")
    assert_allclose(compute.prepare(soft).outputs.truth(pd.DataFrame(fractions)), np.c_[1 - fractions, fractions])
    bordered = catboost.CatBoostClassifier(2, target_border=0.3, **QUIET).fit(rows, fractions)
    assert_allclose(compute.prepare(bordered).outputs.truth(pd.DataFrame(fractions))[:, 1], fractions > 0.3)
    for model in soft, bordered:
        assert compute.importances(model, rows, fractions, method="permutation").to_frame().index[0] == "a"


@pytest.mark.parametrize("name", ["cat", "cat-statistics"])
def test_shap_values_follow_a_new_scale_and_bias(name):
    model, rows, _ = KINDS[name].fit(0)
    before = compute.contributions(model, rows, method="shap").to_frame()
    model.set_scale_and_bias(-2, [7])
    assert_allclose(compute.contributions(model, rows, method="shap").to_frame(), -2 * before, atol=1e-12)
    assert_allclose(shap_totals(model, rows)[:, 0], model.predict(rows))
    assert model.get_scale_and_bias() == (-2, 7)


@pytest.mark.parametrize("policy", ["Lossguide", "Depthwise"])
def test_catboosts_own_shap_values_add_up_or_are_refused(policy):
    model = catboost.CatBoostRegressor(20, depth=4, grow_policy=policy, cat_features=["c"], **QUIET).fit(TEXTS, TEXT_Y)
    own = model.get_feature_importance(catboost.Pool(TEXTS, cat_features=["c"]), type="ShapValues")
    if np.allclose(own.sum(axis=1), model.predict(TEXTS)):  # a later CatBoost may mend this
        assert_allclose(shap_totals(model, TEXTS)[:, 0], model.predict(TEXTS))
    else:
        with pytest.raises(ValueError, match=r"do not add up to this model's predictions.*default grow_policy"):
            shap_totals(model, TEXTS)


def test_catboosts_own_shap_takes_the_number_of_threads(monkeypatch):
    model, rows, _ = KINDS["cat-statistics"].fit(0)
    original, asked = catboost.CatBoost.get_feature_importance, []

    def spy(self, *arguments, **options):
        asked.append(options["thread_count"])
        return original(self, *arguments, **options)

    monkeypatch.setattr(catboost.CatBoost, "get_feature_importance", spy)
    compute.prepare(model).adapter.own_shap(rows, n_threads=1)
    assert asked == [1]
