"""Every supported kind of model against its own predict and brute force."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import assert_conditions_route, by_target, own_margins, own_predictions, with_value
from zoo import KINDS, shared_fit

from treeviz import compute
from treeviz.compute._importances.shuffler import shuffles

# The quick tests take a model of each library, a forest and a pipeline. The whole zoo is slow.
QUICK = ("forest-outputs", "gradient-labels", "histogram-poisson", "xgb-binary", "lgb-labels", "cat", "one-hot")
SUMS = [name for name, kind in KINDS.items() if kind.is_sum]
MIXING_COLUMNS = ("bins", "splines", "pca", "polynomial", "knn-imputer")


def every(names, n_seeds):
    """Parametrises a test by the kind of model, and the seed of its table."""
    cases = []
    for name, seed in product(names, range(n_seeds)):
        marks = () if name in QUICK and seed == 0 else pytest.mark.slow
        cases.append(pytest.param(name, seed, marks=marks))
    return pytest.mark.parametrize(("name", "seed"), cases)


@cache
def fitted(name, seed):
    """The model, the same prepared, and new rows with their targets."""
    model, X, y = shared_fit(KINDS[name], seed)
    return model, compute.prepare(model), X, y


def close(ours, theirs, kind):
    assert_allclose(ours, theirs, rtol=kind.tolerance, atol=kind.tolerance * max(1, np.abs(theirs).max()))


def predictions_of_tables(model, tables):
    """(tables, rows, targets) from one call of the model's predict."""
    stacked = own_predictions(model, pd.concat(tables, ignore_index=True))
    return stacked.reshape(len(tables), len(tables[0]), -1)


@every(SUMS, n_seeds=4)
def test_contributions_add_up_to_the_models_prediction(name, seed):
    kind = KINDS[name]
    model, prepared, X, _ = fitted(name, seed)
    for method in ("path", "shap"):
        result = compute.contributions(prepared, X, method=method)
        total = by_target(result.base + result.to_frame().sum(axis=1), len(X))
        close(total, by_target(result.prediction, len(X)), kind)
        own = own_margins if result.scale == "raw" else own_predictions
        close(total, own(model, X), kind)


@every(KINDS, n_seeds=2)
def test_each_rows_prediction_is_the_models_own(name, seed):
    model, prepared, X, _ = fitted(name, seed)
    predicted = compute.what_if(prepared, X, "b", [3])["predicted"]
    close(by_target(predicted, len(X)), own_predictions(model, with_value(X, "b", 3)), KINDS[name])


@pytest.mark.slow
@every(KINDS, n_seeds=2)
def test_partial_dependence_equals_brute_force(name, seed):
    kind = KINDS[name]
    model, prepared, X, _ = fitted(name, seed)
    weights = np.random.default_rng(seed).random(len(X))
    for feature in [name for name in ("a", "c") if name in X]:
        frame = compute.pdp(prepared, X, feature).to_frame()
        grid = frame.index.get_level_values(-1).unique()
        reads_zero_as_missing = name in ("xgb-missing-0", "lgb-zero-missing")
        values = X[feature].replace(0, np.nan) if reads_zero_as_missing else X[feature]
        assert len(grid) == values.nunique(dropna=False)
        curves = predictions_of_tables(model, [with_value(X, feature, value) for value in grid])
        close(by_target(frame["average"], len(grid)), curves.mean(axis=1), kind)
        close(by_target(frame["upper"], len(grid)), np.quantile(curves, 0.9, axis=1), kind)
        weighted = compute.pdp(prepared, X, feature, sample_weight=weights).to_frame()["average"]
        close(by_target(weighted, len(grid)), np.average(curves, axis=1, weights=weights), kind)


@every(KINDS, n_seeds=1)
def test_two_way_dependence_equals_brute_force(name, seed):
    kind = KINDS[name]
    model, prepared, X, _ = fitted(name, seed)
    pair = ("c" if "c" in X else "b", "a")
    frame = compute.pdp(prepared, X, pair, grid_resolution=3).to_frame()
    grid = (frame.index.droplevel(0) if frame.index.nlevels == 3 else frame.index).unique()
    tables = [with_value(with_value(X, pair[0], first), "a", second) for first, second in grid]
    close(by_target(frame["average"], len(grid)), predictions_of_tables(model, tables).mean(axis=1), kind)


def default_loss(model, X, y, task):
    predicted = own_predictions(model, X)
    for parameter, power in (("quantile_alpha", 1), ("expectile_alpha", 2)):
        if (alphas := model.get_params().get(parameter)) is not None:
            errors = y[:, None] - predicted
            return (np.abs(np.array(alphas) - (errors < 0)) * np.abs(errors) ** power).mean()
    if task in ("labels", "classes"):
        return ((predicted - (y[:, None] == np.asarray(model.classes_))) ** 2).sum(axis=1).mean()
    if task == "outputs":
        errors = (predicted - np.c_[y[:, :1] == [0, 1], y[:, 1:] == [0, 1, 2]]) ** 2
        return (errors[:, 1].mean() + errors[:, 2:].sum(axis=1).mean()) / 2
    return ((predicted[:, 1::2] - y if task == "flags" else predicted - y.reshape(len(y), -1)) ** 2).mean()


@pytest.mark.slow
@every(KINDS, n_seeds=2)
def test_permutation_equals_brute_force(name, seed):
    kind = KINDS[name]
    model, prepared, X, y = fitted(name, seed)
    if name == "isolation":
        y = own_predictions(model, X)
    repeats = compute.importances(prepared, X, y, method="permutation", n_repeats=2).repeats["permutation"]
    baseline = default_loss(model, X, y, kind.task)
    for feature in X:
        tables = [
            X.assign(**{feature: X[feature].iloc[order].set_axis(X.index)})
            for order in shuffles(len(X), 2, np.random.RandomState(0))
        ]
        close(repeats.loc[feature], [default_loss(model, table, y, kind.task) - baseline for table in tables], kind)


@every([name for name in SUMS if name not in MIXING_COLUMNS], n_seeds=3)
def test_a_trees_conditions_route_the_rows_as_the_model_does(name, seed):
    _, prepared, X, _ = fitted(name, seed)
    assert_conditions_route(compute.tree_graph(prepared, X, tree=0).to_frame(), X)


@every(SUMS, n_seeds=1)
def test_a_tree_can_be_read_without_rows(name, seed):
    model, X, _ = shared_fit(KINDS[name], seed)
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
    with pytest.raises(ValueError, match="tree='surrogate'"):
        compute.tree_graph(model, X)
    with pytest.raises(
        ValueError, match=r"cannot be given.*(Permutation importance and partial dependence|method='shap')"
    ):
        compute.contributions(model, X, method="path")
