"""How sure the model is of each prediction."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._data.table import Table
from treeviz._docstrings import fill_parameters
from treeviz._models.outputs import Target
from treeviz._models.predictor import Predictor
from treeviz._warning import warn
from treeviz.compute._common import checks
from treeviz.compute._common.loading import load_labelled, true_values
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows
from treeviz.compute._intervals.methods import METHODS, check_method, choose_source, default_method, suited_to_size
from treeviz.compute._intervals.quantile import QuantileModels, load_models, middle_target
from treeviz.compute._intervals.request import Member, Request, Source
from treeviz.compute._intervals.result import Intervals
from treeviz.compute._intervals.spread import has_spread
from treeviz.compute._intervals.support import is_comparable_with_y, scale_error, within_support

DEFAULT_LEVEL = 0.9
_FRAME_COLUMNS = 7
_ROWS_COMPARED = 100


@fill_parameters()
def intervals(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    level: float = DEFAULT_LEVEL,
    method: str | None = None,
    train: tuple[Any, ...] | None = None,
    calibration: tuple[Any, ...] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Intervals:
    """Put bounds around each prediction.

    Calibrated bounds stay within the values that the model's objective allows: a Poisson model gets none below 0.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster, or a tuple of three
        A tuple holds the models of a low, a middle and a high quantile, in that order.
    y : array of shape (rows,) or (rows, outputs), or str, optional
        The true values, or the name of their column, to see how well the bounds held.
    level : float, default 0.9
        The share of rows that the bounds should hold, between 0 and 1. Without `calibration`, a model's own
        quantiles set the level themselves.
    method : {"trees", "oob", "split", "adaptive", "quantile", "venn-abers"}, optional
        ``"trees"`` is the spread of a forest's trees, which is not calibrated. ``"oob"`` needs `train`.
        ``"split"`` (one width) and ``"adaptive"`` (a width for each row) need `calibration`. ``"quantile"`` takes
        the model's outer quantiles, sorted where they cross, and with `calibration` moves them to hold `level`.
        ``"venn-abers"`` bounds a classifier's calibrated probability. The default is ``"quantile"`` where there
        are several quantiles, and else the best that `train` and `calibration` allow; see :doc:`/methods`.
    train : (X, y), optional
        The rows that a bagged forest was fitted on, in the same order.
    calibration : (X, y) or (X, y, offset), optional
        Rows that the model was not fitted on. y may be a column's name. Where `offset` is a name it is looked up
        in this table too, and a number serves these rows too; otherwise they need offsets of their own.
    target : class label, int or tuple, optional
        A class label, an output's position, or ``(output, label)``. The default is a binary classifier's second
        class, and otherwise all. With ``"quantile"``, it is the quantile that serves as the prediction: by default,
        the one nearest to the median.

    Returns
    -------
    Intervals
        Each row's prediction and bounds.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> model = DecisionTreeRegressor().fit([[0], [1]], [0, 100])
    >>> held_out = [[0]] * 9, range(1, 10)
    >>> compute.intervals(model, [[1]], calibration=held_out).to_frame()[["lower", "upper"]]
       lower  upper
    0   91.0  109.0
    """
    models, data = load_models(model, X, y=y, offset=offset, feature_names=feature_names, n_jobs=n_jobs)
    return intervals_of(
        models,
        data,
        level=level,
        method=method,
        train=train,
        calibration=calibration,
        target=target,
        offset=offset,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )


def intervals_of(
    model: Predictor | QuantileModels,
    data: Dataset,
    *,
    level: float = DEFAULT_LEVEL,
    method: str | None = None,
    train: Any = None,
    calibration: Any = None,
    target: Hashable = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Intervals:
    """`intervals` of a model and rows that are loaded already. `offset` is the user's argument, for `calibration`."""
    level = checks.level(level)
    seed = checks.seed(random_state)
    runner = Runner(n_jobs, progress)
    loaded = model.loaded if isinstance(model, QuantileModels) else [(model, data)]
    predictor = loaded[len(loaded) // 2][0]
    predictor.require_response("An interval", "fit the model with a built-in objective")

    other_rows = {Source.TRAIN: train, Source.CALIBRATION: calibration}
    given = [source for source, rows in other_rows.items() if rows is not None]
    name = _read_method(model, method, given)
    source = choose_source(name, given)
    targets = _choose_targets(predictor, name, target, compares_with_y=source is not None or data.y is not None)
    checks.memory(_FRAME_COLUMNS * len(data) * len(targets), max_memory, "pass fewer rows of X or one target=")

    members = []
    for each, rows in loaded:
        calibration_rows = None if source is None else load_labelled(each, other_rows[source], source.value, offset)
        members.append(Member(each, rows, calibration_rows))
    request = Request(members=members, source=source, targets=targets, level=level, seed=seed, runner=runner)
    if method is None:
        name = suited_to_size(name, request.main.calibration_rows)
    return _compute(request, name, random_state)


def _read_method(model: Predictor | QuantileModels, method: str | None, given: list[Source]) -> str:
    if method is not None:
        checks.one_of("method", method, list(METHODS))
    if isinstance(model, QuantileModels):
        if method not in (None, "quantile"):
            raise ValueError(f"a tuple of models is for method='quantile'; for method={method!r} pass one model")
        return "quantile"
    # This comes first, as the methods' own advice to pass calibration= would be of no use.
    if not any(map(is_comparable_with_y, model.outputs.targets)) and not has_spread(model):
        raise scale_error(model, model.outputs.targets[0])
    name = method or default_method(model, given)
    check_method(name, model)
    return name


def _choose_targets(predictor: Predictor, method: str, target: Hashable, compares_with_y: bool) -> list[Target]:
    if method == "quantile" and target is None:
        return [middle_target(predictor)]
    targets = predictor.outputs.choose(target)
    comparable = [each for each in targets if is_comparable_with_y(each)]
    if compares_with_y and not comparable:
        raise scale_error(predictor, targets[0])
    return comparable or targets


def _compute(request: Request, method: str, random_state: Any) -> Intervals:
    predictor, data = request.main.predictor, request.main.data
    true = true_values(predictor, data)
    if true is not None:
        true = true[:, request.columns]
    bounds = METHODS[method].compute(request)
    if request.source is not None:
        bounds = within_support(request, bounds)
    elif request.level != DEFAULT_LEVEL and not math.isclose(request.level, bounds.level or 0):
        # The default cannot be told from the same level passed; `.level` and the legend state the true one.
        warn(f"level={request.level:g} is not used, as the quantiles set the level; pass calibration= to reach it")

    calibrated_on_training = request.source is Source.CALIBRATION and any(
        detect_training_rows(member.predictor, member.calibration_rows.table, request.runner)
        for member in request.members
        if member.calibration_rows is not None
    )
    if calibrated_on_training:
        warn(
            "calibration= holds rows that the model was fitted on, so the bounds are too narrow; "
            "pass held-out rows, or for a bagged forest pass the training rows as train="
        )
    return Intervals(
        method=method,
        level=bounds.level,
        _predicted=bounds.predicted,
        _lower=bounds.lower,
        _upper=bounds.upper,
        _true=true,
        _index=data.index,
        _targets=request.targets,
        _is_calibrated=request.source is not None,
        _n_crossed=bounds.n_crossed,
        _seen_rows=None if true is None else _seen_rows(request, true),
        _calibrated_on_training=calibrated_on_training,
        _random_state=random_state if checks.is_integer(random_state) else None,
    )


def _seen_rows(request: Request, true: np.ndarray) -> SeenRows | None:
    """Whether the rows of X were used in fitting or calibrating, which flatters the coverage."""
    main = request.main
    seen = detect_training_rows(main.predictor, main.data.table, request.runner)
    if seen is not None or main.calibration_rows is None:
        return seen
    if not np.array_equal(true, request.calibration_truth()) or not _are_same_rows(
        main.data.table, main.calibration_rows.table
    ):
        return None
    return SeenRows.TRAINING if request.source is Source.TRAIN else SeenRows.CALIBRATION


def _are_same_rows(first: Table, second: Table) -> bool:
    """For tables of one length. Dense ones are compared as text, as their dtypes may differ."""
    if first.is_sparse != second.is_sparse:
        return False
    if first.is_sparse:
        return not (first.data != second.data).nnz
    texts = [pd.DataFrame(table.take(slice(_ROWS_COMPARED)).data.astype(str).to_numpy()) for table in (first, second)]
    return bool(texts[0].equals(texts[1]))
