"""Every supported kind of model against its own predict and brute force."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import assert_conditions_route, by_target, own_predictions, with_value
from zoo import KINDS

from treeviz import compute
from treeviz.compute._importances.permutation import shuffles

seeds = st.integers(0, 10_000)
every_kind = pytest.mark.parametrize("name", KINDS)
every_sum = pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.is_sum])


def close(ours, theirs, kind):
    assert_allclose(ours, theirs, rtol=kind.tolerance, atol=kind.tolerance * max(1, np.abs(theirs).max()))


@every_sum
@settings(max_examples=4)
@given(seed=seeds)
def test_contributions_add_up_to_the_models_prediction(name, seed):
    kind = KINDS[name]
    model, X, _ = kind.fit(seed)
    prepared, own = compute.prepare(model), own_predictions(model, X)
    for method in ("path", "shap"):
        result = compute.contributions(prepared, X, method=method)
        total = by_target(result.base + result.to_frame().sum(axis=1), len(X))
        close(total, by_target(result.prediction, len(X)), kind)
        if result.scale == "raw":
            raw = np.zeros((len(X), len(prepared.ensemble.base)))
            for column, target in zip(total.T, result._targets, strict=True):
                raw[:, target.raw_column] = column * target.sign
            total = prepared.head.respond(raw)[:, [target.column for target in result._targets]]
        close(total, own, kind)


@every_kind
@settings(max_examples=2)
@given(seed=seeds)
def test_partial_dependence_equals_brute_force(name, seed):
    kind = KINDS[name]
    model, X, _ = kind.fit(seed)
    weights = np.random.default_rng(seed).random(len(X))
    for feature in [name for name in ("a", "c") if name in X]:
        frame = compute.pdp(model, X, feature).to_frame()
        grid = frame.index.get_level_values(-1).unique()
        assert len(grid) == X[feature].nunique(dropna=False)
        curves = np.array([own_predictions(model, with_value(X, feature, value)) for value in grid])
        close(by_target(frame["average"], len(grid)), curves.mean(axis=1), kind)
        close(by_target(frame["upper"], len(grid)), np.quantile(curves, 0.9, axis=1), kind)
        weighted = compute.pdp(model, X, feature, sample_weight=weights).to_frame()["average"]
        close(by_target(weighted, len(grid)), np.average(curves, axis=1, weights=weights), kind)


@every_kind
def test_two_way_dependence_equals_brute_force(name):
    kind = KINDS[name]
    model, X, _ = kind.fit(1)
    pair = ("c" if "c" in X else "b", "a")
    frame = compute.pdp(model, X, pair, grid_resolution=3).to_frame()
    grid = (frame.index.droplevel(0) if frame.index.nlevels == 3 else frame.index).unique()
    tables = [with_value(with_value(X, pair[0], first), "a", second) for first, second in grid]
    close(
        by_target(frame["average"], len(grid)), [own_predictions(model, table).mean(axis=0) for table in tables], kind
    )


def squared_loss(model, X, y, task):
    predicted = own_predictions(model, X)
    if task in ("labels", "classes"):
        return ((predicted - (y[:, None] == np.asarray(model.classes_))) ** 2).sum(axis=1).mean()
    if task == "outputs":
        errors = (predicted - np.c_[y[:, :1] == [0, 1], y[:, 1:] == [0, 1, 2]]) ** 2
        return (errors[:, 1].mean() + errors[:, 2:].sum(axis=1).mean()) / 2
    return ((predicted[:, 1::2] - y if task == "flags" else predicted - y.reshape(len(y), -1)) ** 2).mean()


@every_kind
@settings(max_examples=2)
@given(seed=seeds)
def test_permutation_equals_brute_force(name, seed):
    kind = KINDS[name]
    model, X, y = kind.fit(seed)
    if name == "isolation":
        y = own_predictions(model, X)
    elif name in ("xgb-quantiles", "xgb-expectiles"):
        y = np.c_[y, y]
    repeats = compute.importances(model, X, y, method="permutation", n_repeats=2).repeats["permutation"]
    baseline = squared_loss(model, X, y, kind.task)
    for feature in X:
        tables = [
            X.assign(**{feature: X[feature].iloc[order].set_axis(X.index)})
            for order in shuffles(len(X), 2, np.random.RandomState(0))
        ]
        close(repeats.loc[feature], [squared_loss(model, table, y, kind.task) - baseline for table in tables], kind)


@pytest.mark.parametrize(
    "name",
    [
        n
        for n, kind in KINDS.items()
        if kind.is_sum and n not in ("bins", "splines", "pca", "polynomial", "knn-imputer")
    ],
)
@settings(max_examples=3)
@given(seed=seeds)
def test_a_trees_conditions_route_the_rows_as_the_model_does(name, seed):
    model, X, _ = KINDS[name].fit(seed)
    assert_conditions_route(compute.tree_graph(model, X, tree=0).to_frame(), X)


@every_sum
def test_a_tree_can_be_read_without_rows(name):
    model, X, _ = KINDS[name].fit(0)
    with_rows = compute.tree_graph(model, X, tree=0).to_frame()
    if name.startswith("cat") and "c" in set(with_rows["feature"]):
        with pytest.raises(ValueError, match="does not store the labels of column 'c'; pass X"):
            compute.tree_graph(model)
    else:
        columns = ["parent", "feature", "weight"]
        pd.testing.assert_frame_equal(compute.tree_graph(model).to_frame()[columns], with_rows[columns])


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if not kind.is_sum])
def test_other_models_are_refused_with_what_would_work(name):
    model, X, _ = KINDS[name].fit(0)
    with pytest.raises(ValueError, match=r"Permutation importance .* partial dependence"):
        compute.tree_graph(model, X)
    with pytest.raises(ValueError, match="cannot be given"):
        compute.contributions(model, X)
