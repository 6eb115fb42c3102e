"""`neighbors`: reads its arguments and builds the tables."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.dataset import read_weights
from treeviz._docstrings import fill_parameters
from treeviz._models.outputs import ModelTarget, Outputs
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.loading import named_weights, take_row
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._contributions.contributions import contributions, feature_table
from treeviz.compute._neighbors.weights import find_shared_leaves, forest_weights, similarities
from treeviz.results.measure import Measure
from treeviz.results.neighbors import Neighbors

_MAX_FEATURES = 100
_MAX_SHAP_NODES = 500_000  # SHAP visits every node, which in a larger model costs more than finding the cases


@fill_parameters()
def neighbors(
    model: Any,
    X: Any,
    *,
    row: int,
    train: Any,
    top: int | None = 5,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Neighbors:
    """Find the known cases that the model treats as most like one row.

    A tree or forest that averages y predicts a weighted mean of its training rows. Given those rows, ``weight`` is
    the forest's own, with its bootstrap counts and its sample and class weights: the weights sum to 1, and with
    ``true`` they rebuild the prediction. Both are checked. Otherwise, as for a booster, ``weight`` is a similarity:
    the share of trees in which the two rows end in one leaf, each tree counting by the variance of its leaves'
    values. ``result.measure.quantity`` says which it is.

    Features are ranked by the row's SHAP values, or in a model of over 500,000 nodes by its path contributions.

    Parameters
    ----------
    row : int
        The position of one row of X, as in ``iloc``.
    train : tuple
        The known cases, as ``(X, y)`` or ``(X, y, offset)``. A forest's own weights need the very rows that went
        to ``fit``, in the same order. If the row is among them, it is one of its own neighbours.
    top : int or None, default 5
        The most cases to keep. None keeps all that have any weight. Equal weights keep the order of `train`.
    target : class label, int or tuple, optional
        What ``true`` and ``predicted`` are about: by default a binary classifier's second class, or of more
        classes the row's likeliest. A model with several outputs needs it.
    sample_weight : array of shape (rows of train,), or str, optional
        The weights that went to ``fit``, or the name of the column of `train` that holds them. Similarity does
        not use them.

    Returns
    -------
    Neighbors

    References
    ----------
    Lin, Y. and Jeon, Y. (2006). Random forests and adaptive nearest neighbors. *Journal of the American Statistical
    Association*, 101, 578–590.

    Tan, S., Soloviev, M., Hooker, G. and Wells, M. T. (2020). Tree space prototypes: another look at making tree
    ensembles interpretable. *ACM-IMS Foundations of Data Science Conference*.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X, y = [[0], [0], [1], [1]], [1, 3, 10, 20]
    >>> model = DecisionTreeRegressor().fit(X, y)
    >>> compute.neighbors(model, X, row=0, train=(X, y)).to_frame()
       weight  true  predicted
    0     0.5   1.0        2.0
    1     0.5   3.0        2.0
    """
    arguments = dict(locals())
    if row is None:
        raise TypeError("row= is missing; pass the position of the row of X whose neighbours you want")
    top = None if top is None else checks.at_least("top", top, 1)
    study = load_with_train(arguments)
    predictor, known, runner = study.predictor.require_trees("Neighbours"), study.tables["train"], study.runner
    assert known.y is not None
    one = replace(study, rows=take_row(predictor, study.data, row), tables={}, cache={})
    predicted = one.predictions[0]
    outputs = study.outputs if study.outputs.output_names else study.outputs.named_after(known.y)
    chosen = _choose_target(outputs, target, predicted)
    truth = outputs.truth(known.y, "y of train=")

    shared = find_shared_leaves(predictor, one.data.table, known.table, runner)
    own_weights = forest_weights(shared, known, truth, predicted) if outputs.is_on_y_scale else None
    weights = similarities(shared, chosen) if own_weights is None else own_weights
    heaviest = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)][:top]
    cases = known.take(heaviest)

    names = _leading_features(one, predictor, chosen)
    row_data = feature_table(study, names, one.data.table)
    names = [name for name in names if name in row_data]
    their_predictions = runner.predict(predictor, cases)[:, chosen.column] if len(cases) else np.empty(0)
    labels = known.y.iloc[heaviest, 0 if chosen.shares_y else chosen.output].to_numpy()
    tables = {
        "neighbors": pd.DataFrame({"weight": weights[heaviest], "predicted": their_predictions}, cases.index),
        "row": pd.DataFrame(
            {"predicted": [predicted[chosen.column]], "n": np.count_nonzero(weights), "weight": weights.sum()}
        ),
        "truth": pd.DataFrame({"true": truth[heaviest, chosen.column], "label": labels}, cases.index),
        "data": feature_table(study, names, cases.table).loc[:, names],
        "row_data": row_data.loc[:, names],
    }
    measure = Measure("similarity" if own_weights is None else "weight", [chosen])
    return Neighbors(tables, measure, study.notes, settings_of(arguments))


def load_with_train(arguments: Mapping[str, Any]) -> Study:
    """As `load_study`, but `sample_weight` belongs to the rows of `train`, since one row needs none."""
    study = load_study({**arguments, "sample_weight": None})
    if study.rows is None or "train" not in study.tables:
        raise TypeError("neighbours are sought for a row of X among known cases; pass X and train=(X_train, y_train)")
    given, known = arguments.get("sample_weight"), study.tables["train"]
    if given is None:
        return study
    if not isinstance(given, str):
        weights = read_weights(given, known.table)
    elif (named := named_weights(study.predictor, arguments["train"][0], given, "train=")) is not None:
        weights = named
    else:
        raise ValueError(f"sample_weight={given!r} is not a column of train=; pass one that is, or the weights")
    return replace(study, tables={"train": replace(known, weights=weights)})


def _choose_target(outputs: Outputs, target: Hashable, predicted: np.ndarray) -> ModelTarget:
    targets = outputs.choose(target)
    if len(targets) > 1 and outputs.n_outputs > 1:
        keys = checks.listing(each.key for each in targets)
        raise ValueError(
            f"neighbours are about one target, but there are {len(targets)}; pass target= as one of {keys}"
        )
    return max(targets, key=lambda each: predicted[each.column])


def _leading_features(one: Study, predictor: TreePredictor, target: ModelTarget) -> list[Hashable]:
    """The user's columns by the size of their contributions. A column made from several shares its own among them."""
    method = "shap" if len(predictor.ensemble.nodes) <= _MAX_SHAP_NODES else "path"
    amounts = contributions(one, None, method=method, target=target.key).to_frame().iloc[0].abs()
    names = one.feature_names
    sources = {column.name: list(column.sources) for column in predictor.features.lineage}
    sources |= {name: [position] for position, name in enumerate(names)}
    sizes = np.zeros(len(names))
    for name, amount in amounts.items():
        own = sources.get(name, [])
        sizes[own] += amount / max(len(own), 1)
    return [names[position] for position in np.argsort(-sizes, kind="stable")[:_MAX_FEATURES]]
