"""How sure the model is of each prediction."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from treeviz import _checks as checks
from treeviz._checks import listing
from treeviz._data.dataset import Dataset
from treeviz._docstrings import fill_parameters
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._common.loading import load_labelled, true_values
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows
from treeviz.compute._intervals.alarms import are_memorized, are_same_rows, feature_beyond
from treeviz.compute._intervals.calibration import Source
from treeviz.compute._intervals.choice import choose_calibration
from treeviz.compute._intervals.methods import METHODS, check_method, default_method
from treeviz.compute._intervals.quantile import QuantileModels, has_quantiles, load_models, middle_target, own_levels
from treeviz.compute._intervals.request import DEFAULT_LEVEL, Request
from treeviz.compute._intervals.result import Intervals
from treeviz.compute._intervals.spread import has_spread
from treeviz.compute._intervals.support import is_comparable_with_y, scale_error, within_support

_FRAME_COLUMNS = 7


@fill_parameters()
def intervals(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    level: float | None = None,
    method: str | None = None,
    train: tuple[Any, ...] | None = None,
    calibration: tuple[Any, ...] | None = None,
    by: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Intervals:
    """Put bounds around each prediction.

    The bounds are calibrated on `calibration`, or else on a bagged forest's training rows, or else on X and y, each
    row on the others. Other rows that the model was fitted on are refused. If no calibration y is negative, no
    bound is. See :doc:`/intervals`.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster, or a tuple of three
        A tuple holds the models of a low, a middle and a high quantile, in that order.
    y : array of shape (rows,) or (rows, outputs), or str, optional
        The true values, or the name of their column. They show how well the bounds held, or with no other rows
        calibrate them.
    level : float, optional
        The share of rows that the bounds should hold, between 0 and 1. The default is 0.9, or a quantile model's
        own. A level that cannot be met is an error.
    method : {"adaptive", "split", "oob", "quantile", "trees", "observed", "sets", "venn-abers"}, optional
        ``"adaptive"`` gives each row a width of its own, and is a regressor's default. ``"split"`` gives one
        width, and is the default below 200 calibration rows or where X lies beyond them. ``"oob"`` is the default
        for a bagged forest's training rows, unless X is unlike them. ``"quantile"`` is a quantile model's default:
        its own quantiles, which `calibration` moves to hold `level`. ``"trees"`` is the spread of a forest's trees,
        which is not calibrated. ``"observed"``, a classifier's default, bounds the share of the class among rows
        that the model scores alike. ``"sets"`` gives each row the classes that cannot be ruled out.
        ``"venn-abers"`` bounds the calibrated probability, and has no level.
    train : (X, y), optional
        The rows that a bagged forest was fitted on, in the same order.
    calibration : (X, y) or (X, y, offset), optional
        Rows that the model was not fitted on. y may be a column's name. Where `offset` is a name it is looked up
        in this table too, and a number serves these rows too; otherwise they need offsets of their own.
    by : str, optional
        A column of X and of the table that calibrates, feature or not. Each group is calibrated on its own rows.
        One with too few, under 9 at 90%, gets the bounds of all the rows together.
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
    models, data = load_models(model, X, y=y, by=by, offset=offset, feature_names=feature_names, n_jobs=n_jobs)
    return intervals_of(
        models,
        data,
        level=level,
        method=method,
        train=train,
        calibration=calibration,
        by=by,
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
    level: float | None = None,
    method: str | None = None,
    train: Any = None,
    calibration: Any = None,
    by: Any = None,
    target: Hashable = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Intervals:
    """`intervals` of a model and rows that are loaded already. `offset` and `by` are for reading the other tables.

    It raises `CalibrationError` if none of the rows can calibrate.
    """
    level = None if level is None else checks.level(level)
    seed = checks.seed(random_state)
    runner = Runner(n_jobs, progress)
    members = model.loaded if isinstance(model, QuantileModels) else [(model, data)]
    predictor = members[len(members) // 2][0]
    predictor.require_response("An interval", "fit the model with a built-in objective")

    method = _read_method(model, method)
    targets = _choose_targets(predictor, method, target, compares_with_y=method != "trees" or data.y is not None)
    checks.memory(_FRAME_COLUMNS * len(data) * len(targets), max_memory, "pass fewer rows of X or one target=")
    levels = own_levels(members) if method == "quantile" else []
    if level is not None:
        _check_level(level, method, levels, has_calibration=calibration is not None)
    request = Request(
        members=members, targets=targets, level=level or (*levels, DEFAULT_LEVEL)[0], seed=seed, runner=runner
    )

    other_rows = {
        source: [load_labelled(each, rows, source.value, offset, by) for each, _ in members]
        for source, rows in ((Source.CALIBRATION, calibration), (Source.TRAIN, train))
        if rows is not None and method != "trees"
    }
    request = replace(request, calibration=choose_calibration(request, method, other_rows))
    if request.calibration is None and data.by is not None:
        instead = "pass calibration=(X, y)" if method == "quantile" else "leave out method="
        raise ValueError(f"by= calibrates each group, but method={method!r} is not calibrated here; {instead}")
    return _compute(request, method, random_state)


def _read_method(model: Predictor | QuantileModels, method: str | None) -> str | None:
    """None if the rows are to decide."""
    if method is not None:
        checks.one_of("method", method, list(METHODS))
    if isinstance(model, QuantileModels):
        if method not in (None, "quantile"):
            raise ValueError(f"a tuple of models is for method='quantile'; for method={method!r} pass one model")
        return "quantile"
    # This comes first, as the methods' own advice to pass calibration= would be of no use.
    if not any(map(is_comparable_with_y, model.outputs.targets)) and not has_spread(model):
        raise scale_error(model, model.outputs.targets[0])
    if method is None:
        return "quantile" if has_quantiles(model) else None
    check_method(method, model)
    return method


def _choose_targets(
    predictor: Predictor, method: str | None, target: Hashable, compares_with_y: bool
) -> list[ModelTarget]:
    if method == "quantile" and target is None:
        return [middle_target(predictor)]
    if method == "sets":
        if target is not None:
            raise ValueError("target= has no effect on class sets, which are of all the classes; leave it out")
        return predictor.outputs.targets
    targets = predictor.outputs.choose(target)
    comparable = [each for each in targets if is_comparable_with_y(each)]
    if compares_with_y and not comparable:
        raise scale_error(predictor, targets[0])
    return comparable or targets


def _check_level(level: float, method: str | None, levels: list[float], has_calibration: bool) -> None:
    """`levels` are those that a quantile model's own quantiles give."""
    if method == "venn-abers":
        raise ValueError("Venn–Abers bounds have no level; leave out level=, or pass method='observed'")
    if method == "quantile" and not has_calibration and not any(math.isclose(level, own) for own in levels):
        cause = f"the quantiles span {listing(levels)}" if levels else "the models do not store their quantiles"
        raise ValueError(
            f"level={level:g} cannot be met, as {cause}; pass held-out rows as calibration=(X, y), or leave out level="
        )


def _compute(request: Request, method: str | None, random_state: Any) -> Intervals:
    predictor, data, known = request.predictor, request.data, request.calibration
    true = true_values(predictor, data)
    if true is not None:
        true = true[:, request.columns]
    beyond = None if known is None or known.is_own else feature_beyond(predictor, known.data.table, data.table)
    method = method or default_method(predictor, request.known, lies_beyond=beyond is not None)
    bounds = METHODS[method].compute(request)
    if known is not None:
        bounds = within_support(request, bounds)
    return Intervals(
        method=method,
        level=bounds.level,
        _predicted=bounds.predicted,
        _lower=bounds.lower,
        _upper=bounds.upper,
        _true=true,
        _index=data.index,
        _targets=request.targets,
        _is_calibrated=known is not None,
        _quantiles=bounds.quantiles,
        _in_set=bounds.in_set,
        _rare_targets=bounds.rare_targets,
        _groups=None if data.by is None else data.by.copy(),
        _pooled_groups=_pooled_groups(request),
        _feature_names=predictor.features.names,
        _feature_beyond=beyond,
        _n_crossed=bounds.n_crossed,
        _seen_rows=None if true is None else _seen_rows(request),
        _is_self_calibrated=known is not None and known.is_own,
        _random_state=random_state if checks.is_integer(random_state) else None,
    )


def _pooled_groups(request: Request) -> tuple[Hashable, ...]:
    if request.data.by is None or not request.pools[-1].is_fallback:
        return ()
    groups = request.data.by.iloc[request.pools[-1].rows]
    return (*groups.dropna().drop_duplicates(), *([None] if groups.hasnans else []))


def _seen_rows(request: Request) -> SeenRows | None:
    """Whether the rows of X were used in fitting or calibrating, which flatters the coverage."""
    known = request.calibration
    if known is not None and known.is_own:
        return SeenRows.TRAINING if known.source is Source.TRAIN else None
    seen = detect_training_rows(request.predictor, request.data.table, request.runner)
    if seen is None and are_memorized(request.predictor, request.data, request.runner):
        return SeenRows.TRAINING
    if seen is None and known is not None and are_same_rows(request.data, known.data):
        return SeenRows.CALIBRATION
    return seen
