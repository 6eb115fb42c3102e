"""`effects` against a greedy search over the terms from their definitions."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import own_margins, own_predictions
from pandas.testing import assert_frame_equal
from partial_dependences import SQUARE, centered, mean_square, terms_by_definition
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS

from treeviz import compute

ORACLES = {
    "forest": own_predictions,
    "one-hot": own_predictions,
    "pca": own_predictions,
    "ada-regressor": own_predictions,
    "lgb-tweedie": own_margins,
    "histogram-binary": own_margins,
}


@pytest.mark.parametrize("model", [DecisionTreeRegressor(), LinearRegression()])
def test_worked_example(model):
    frame = compute.effects(model.fit(SQUARE, [0, 4, 10, 14]), SQUARE).to_frame()
    assert frame.index.tolist() == [("a",), ("b",)]
    assert frame.index.name == "term"
    assert_allclose(frame[["strength", "fidelity"]], [[5, 25 / 29], [2, 1]])


def test_a_pair_can_come_first():
    frame = compute.effects(DecisionTreeRegressor().fit(SQUARE, [0, 10, 10, 0]), SQUARE).to_frame()
    assert frame.to_dict("index") == {("a", "b"): pytest.approx({"strength": 5, "fidelity": 1})}


@pytest.mark.slow
@settings(max_examples=15)
@given(st.sampled_from(list(ORACLES)), st.integers(0, 10_000), st.integers(1, 10))
def test_each_term_is_the_best_one_left(name, seed, top):
    model, rows, _ = KINDS[name].fit(0)
    rows = rows.sample(15, random_state=seed)
    weights = np.random.default_rng(seed).exponential(size=len(rows))
    margins_of = partial(ORACLES[name], model)
    left = terms_by_definition(margins_of, rows, weights)
    residual = centered(margins_of(rows), weights)
    variance = mean_square(residual, weights).item()

    def fidelity_with(values):
        return 1 - mean_square(residual - values, weights).item() / variance

    frame = compute.effects(model, rows, top=top, sample_weight=weights).to_frame()
    for term, row in frame.iterrows():
        assert row["fidelity"] == pytest.approx(max(map(fidelity_with, left.values())))
        assert row["fidelity"] == pytest.approx(fidelity_with(left[term]))
        assert row["strength"] ** 2 == pytest.approx(mean_square(left[term], weights).item())
        residual = residual - left.pop(term)
    assert len(frame) == top or all(fidelity_with(values) < fidelity_with(0) + 1e-9 for values in left.values())


@pytest.mark.parametrize(("y", "rows"), [([0.1] * 4, SQUARE), ([0, 1, 2, 5], SQUARE[:1])])
def test_a_margin_that_does_not_vary_has_no_terms(y, rows):
    result = compute.effects(DecisionTreeRegressor().fit(SQUARE, y), rows)
    assert result.to_frame().shape == (0, 2)
    assert "0 terms" in repr(result)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["one-hot", "pca", "ada-regressor"])
@pytest.mark.parametrize("given", [[(2,)], [(2,), (0, 2), (0,)]])
def test_given_terms_keep_their_order_and_get_their_fidelity(name, given):
    model, rows, _ = KINDS[name].fit(0)
    rows = rows[:15]
    terms = terms_by_definition(model.predict, rows)
    names = [tuple(rows.columns[list(term)]) for term in given]
    margins = centered(model.predict(rows))
    residuals = margins - np.cumsum([terms[term][:, 0] for term in names], axis=0)
    frame = compute.effects(model, rows, terms=names, top=1).to_frame()
    assert frame.index.tolist() == names
    assert_allclose(frame["fidelity"], 1 - residuals.var(axis=1) / margins.var(), atol=1e-9)


def test_each_target_has_its_own_terms():
    model, rows, _ = KINDS["lgb-labels"].fit(0)
    frame = compute.effects(model, rows, top=3).to_frame()
    assert frame.index.names == ["target", "term"]
    for label in model.classes_:
        assert_frame_equal(frame.loc[label], compute.effects(model, rows, top=3, target=label).to_frame())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "top must be"),
        ({"max_memory": 10}, "max_memory"),
        ({"terms": []}, "terms must list"),
        ({"terms": [("a", "a")]}, "terms must list"),
        ({"terms": ["z"]}, "'z' is not a column"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        compute.effects(DecisionTreeRegressor().fit(SQUARE, range(4)), SQUARE, **options)


@pytest.mark.parametrize("name", ["forest", "one-hot"])
def test_curves_and_pairs_hold_each_rows_term(name):
    model, rows, _ = KINDS[name].fit(0)
    rows, weights = rows[:15], np.arange(1.0, 16)
    terms = terms_by_definition(model.predict, rows, weights)
    tables = compute.effects(model, rows, terms=list(terms), sample_weight=weights).tables
    for term, expected in terms.items():
        table = tables["curves"].loc[list(term)] if len(term) == 1 else tables["pairs"].loc[[term]]
        columns = [column for column in table if column.startswith("value")]
        own = rows[list(term)].set_axis(columns, axis=1).astype(object).assign(expected=expected[:, 0], w=weights)
        joined = own.merge(table.astype(dict.fromkeys(columns, object)), on=columns, validate="many_to_one")
        assert len(joined) == table["n_rows"].sum() == len(rows)
        assert_allclose(joined["effect"], joined["expected"], atol=1e-9)
        assert_allclose(joined["weight"], joined.groupby(columns, dropna=False)["w"].transform("sum") / weights.sum())


@settings(max_examples=5)
@given(st.integers(0, 10_000))
def test_selecting_a_target_gives_its_own_tables(seed):
    model, rows, _ = KINDS["lgb-labels"].fit(0)
    rows, label = rows.sample(12, random_state=seed), model.classes_[seed % 3]
    selected = compute.effects(model, rows, top=4).select(target=label)
    own = compute.effects(model, rows, top=4, target=label)
    for name in {"terms", "curves", "pairs", "lines"} & set(own.tables):
        assert_frame_equal(selected.tables[name], own.tables[name], check_dtype=False, check_index_type=False)
    with pytest.raises(TypeError, match="rows= cannot select"):
        own.select(rows=[0])


def test_without_data_no_identifier_is_left():
    data = pd.DataFrame({"name": pd.Categorical(["Ann", "Bo", "Cy", "Di"]), "sex": pd.Categorical(list("fmmf"))})
    terms = pd.Index([("name",), ("sex",)], tupleize_cols=False)
    tables = {
        "terms": pd.DataFrame({"strength": [1.0, 1.0], "fidelity": [0.5, 1.0]}, terms),
        "by_row": pd.DataFrame([[1.0, 1], [1, -1], [-1, -1], [-1, 1]], columns=terms),
        "data": data,
    }
    curves = compute.Effects(tables, compute.Measure("effect")).without_data().tables["curves"]
    assert curves[["value", "effect"]].to_numpy().tolist() == [["f", 1], ["m", -1]]
    with pytest.raises(ValueError, match="a column for each feature"):
        compute.Effects(tables | {"data": data[["sex"]]}, compute.Measure("effect"))
