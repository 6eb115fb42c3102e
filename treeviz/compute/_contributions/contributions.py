"""Prediction = base + one contribution per feature."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._checks import listing
from treeviz._data.dataset import Dataset
from treeviz._docstrings import fill_parameters
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.groups import grouped_credit, read_groups
from treeviz.compute._common.loading import load, load_table, take_row
from treeviz.compute._common.runner import Runner
from treeviz.compute._contributions.average import is_mean_prediction
from treeviz.compute._contributions.feature_values import keep_feature_values
from treeviz.compute._contributions.methods import METHODS, choose_method
from treeviz.compute._contributions.request import Explanation, Request
from treeviz.compute._contributions.result import Contributions, Reference
from treeviz.compute._contributions.scales import choose_scale, find_base, find_cutoffs
from treeviz.results.measure import Unit

__all__ = ["Contributions", "contributions", "contributions_of"]


@fill_parameters()
def contributions(
    model: Any,
    X: Any,
    *,
    row: int | None = None,
    method: str | None = None,
    background: Any = None,
    scale: str | None = None,
    groups: Mapping[Hashable, Any] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    versus: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Contributions:
    """Split each prediction into a base and one amount per feature.

    Parameters
    ----------
    row : int, optional
        Explain only the row at this position, as in ``iloc``.
    method : {"shap", "path"}, optional
        ``"shap"``, the default, gives exact Shapley values: path-dependent TreeSHAP, or interventional ones against
        a `background`. ``"path"`` credits each split's feature with the change in value along the row's path. It is
        quicker on deep trees, but depends on the order of the splits.
    scale : {"raw", "response", "ratio"}, optional
        The default is ``"raw"``, the scale on which the trees add up, such as a boosted classifier's log-odds.
        ``"response"`` is the prediction's own units, such as probabilities. Under a link it needs a `background`,
        and takes time in proportion to rows × background rows. ``"ratio"`` gives factors, whose product with the
        base is the prediction under a log link, and its odds under a logit link or with `versus`.
    versus : class label, optional
        Under a softmax, explain the log-odds of `target`, or of every other class, against this class. One
        class's own margin can fall while its probability rises.
    groups : dict, optional
        From a group's name to its columns. Each group gets one column, the sum of its members' contributions
        (the product of their factors).
    sample_weight : array of shape (rows,), or str, optional
        Weights the sums and means that `plot_contributions` draws. A string names a column of X.

    Returns
    -------
    Contributions

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> result = compute.contributions(model, X, row=2, feature_names=["a", "b"])
    >>> result.to_frame()
         a    b
    2  5.0 -1.0
    >>> result.base, result.prediction
    (array([6.]), array([10.]))

    The same row, compared with the first two:

    >>> result = compute.contributions(model, X, row=2, background=X[:2], feature_names=["a", "b"])
    >>> result.to_frame()
          a    b
    2  10.0 -1.0
    >>> result.base
    array([1.])
    """
    runner = Runner(n_jobs, progress)
    predictor, data = load(
        model, X, sample_weight=sample_weight, offset=offset, feature_names=feature_names, n_jobs=n_jobs
    )
    return contributions_of(
        predictor,
        data,
        runner,
        row=row,
        method=method,
        background=background,
        scale=scale,
        groups=groups,
        target=target,
        versus=versus,
        max_memory=max_memory,
    )


def contributions_of(
    predictor: Predictor,
    data: Dataset,
    runner: Runner,
    *,
    row: int | None = None,
    method: str | None = None,
    background: Any = None,
    scale: str | None = None,
    groups: Any = None,
    target: Hashable = None,
    versus: Hashable = None,
    max_memory: int = checks.MAX_MEMORY,
) -> Contributions:
    """`contributions` for a model and rows that are loaded already. The options are as the user gave them."""
    method = choose_method(method, background is not None)
    result_scale = choose_scale(predictor, scale, background is not None, versus)
    link, targets = predictor.outputs.link, predictor.outputs.choose(target)
    if versus is not None:
        rival = find_rival(predictor.outputs.targets, target, versus)
        targets = [*(each for each in targets if each != rival), rival]
    names, credited = predictor.features.credit()
    group_of = read_groups(predictor.features.names, groups)
    columns, _ = grouped_credit(predictor.features, group_of)
    request = Request(
        predictor=predictor,
        data=take_row(predictor, data, row),
        targets=targets,
        credited=credited,
        n_features=len(names),
        runner=runner,
        background=None if background is None else load_table(predictor, background, "background"),
        in_responses=result_scale == "response" and not link.is_identity,
    )
    _check_memory(request, len(columns), max_memory)

    explanation = METHODS[method](request)
    # A group is the sum of its members, and not one player in their place.
    place_of = {name: place for place, name in enumerate(columns)}
    places = np.array([place_of[group_of.get(name, name)] for name in names])
    values = _collect(request, explanation, places, len(columns))
    responses = None
    if result_scale != "response" and predictor.outputs.has_response:
        responses = runner.predict(predictor, request.data).T[[each.column for each in request.targets]]
    is_average = is_mean_prediction(request, data, explanation.reference_margins[0])
    result = Contributions(
        method=method,
        scale=result_scale,
        _values=values,
        _base=find_base(request, explanation.reference_margins, is_average),
        _unit=Unit.RESPONSE if result_scale == "response" else link.unit,
        _features=columns,
        _index=request.data.index,
        _targets=request.targets,
        _data=keep_feature_values(predictor, request.data.table, group_of),
        _responses=responses,
        _weights=request.data.weights,
        _reference=None if request.background is None else _reference(request.background),
        _cutoffs=find_cutoffs(request),
        _softmax_factor=None if request.in_responses else link.softmax_factor,
        _mixes_margins=responses is not None and not link.is_elementwise,
        _asked_raw=scale == "raw",
    )
    return result._select(versus=versus)


def find_rival(targets: Sequence[ModelTarget], target: Hashable, versus: Hashable) -> ModelTarget:
    """The class that `versus=` names."""
    others = [each for each in targets if target is None or not each.answers_to(target)]
    for each in others:
        if each.answers_to(versus):
            return each
    raise ValueError(f"versus={versus!r} is not another class; pass one of {listing(each.key for each in others)}")


def _check_memory(request: Request, n_columns: int, max_memory: int) -> None:
    n_numbers = len(request.targets) * len(request.data) * n_columns
    checks.memory(n_numbers, max_memory, "pass fewer rows of X, one row= or one target=")
    if request.background is not None and isinstance(request.predictor, TreePredictor):
        n_numbers += len(request.background) * len(request.predictor.ensemble.columns)
        checks.memory(n_numbers, max_memory, "that includes the background, which is held whole; pass a sample of it")


def _collect(request: Request, explanation: Explanation, places: np.ndarray, n_columns: int) -> np.ndarray:
    """(targets, rows, columns), where `places` gives each feature's column. A group's features share one."""
    values = np.zeros((len(request.targets), len(request.data), n_columns))
    for rows, part in explanation.chunks:
        if n_columns == request.n_features:
            values[:, rows] = part
        else:
            np.add.at(values[:, rows].T, places, part.T)
    return values


def _reference(background: Dataset) -> Reference:
    if len(background) == 1 and background.table.library == "pandas":  # other tables do not name their rows
        return Reference(n_rows=1, row_label=background.index[0])
    return Reference(n_rows=len(background))
