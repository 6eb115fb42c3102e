"""How sure the model is of each prediction."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from treeviz import _checks as checks
from treeviz._checks import listing
from treeviz._docstrings import fill_parameters
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._common.study import Study, settings_of
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._intervals.calibration import DEFAULT_LEVEL, Problem, Source, clip_to_support, is_comparable_with_y
from treeviz.compute._intervals.choice import (
    METHODS,
    are_memorized,
    are_same_rows,
    check_method,
    choose_calibration,
    feature_beyond,
)
from treeviz.compute._intervals.methods import has_spread
from treeviz.compute._intervals.quantile import QuantileStudy, has_quantiles, load_models, middle_target, own_levels
from treeviz.results.intervals import SETS_TAKE_NO_TARGET, Intervals
from treeviz.results.measure import Measure, Note
from treeviz.results.result import with_targets

_FRAME_COLUMNS = 7
_MIN_ROWS_FOR_ADAPTIVE = 200
_OWN_NOTES = {Source.TRAIN: "intervals.note_out_of_bag", Source.Y: "intervals.note_self_calibrated"}
_SEEN_NOTES = {
    SeenRows.TRAINING: "intervals.note_training_rows",
    SeenRows.SOME_TRAINING: "intervals.note_some_training_rows",
    SeenRows.CALIBRATION: "intervals.note_calibration_rows",
}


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
    over: Any = None,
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
    bound is. See :doc:`/how-sure`.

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
    over : str, or array of shape (rows,), optional
        Dates or numbers that put the rows in order: a column's name, the index's name, or one value per row. They
        change no bound, and are kept so that `plot_intervals` draws the rows in time order.
    target : class label, int or tuple, optional
        A class label, an output's position, or ``(output, label)``. The default is a binary classifier's second
        class, and otherwise all. With ``"quantile"``, it is the quantile that serves as the prediction: by default,
        the one nearest to the median.

    Returns
    -------
    Intervals
        Each row's prediction and bounds.

    Notes
    -----
    X lies *beyond* other rows if over half of its rows, and at least 20, are outside their range in one number or
    date column, as later years are. The picture then names the column: no method can promise its level there.

    The default passes over ``"oob"`` if X lies beyond the training rows, or is plainly farther from them than they
    are from each other. That happens with new patients or later days, whose errors are larger than those out of
    bag.

    Bounds stay within the objective's range. Every distinct value of ``by`` is a group, so cut a continuous number
    into ranges first.

    Without ``calibration=``, a ``level`` that no two of a model's own quantiles span is an error. With it, both
    bounds move by one amount. Quantiles that cross are sorted, and the picture counts those rows.

    A class with too few calibration rows is in every set, and a set can be empty. ``"venn-abers"`` needs
    ``calibration=`` or ``train=``.

    ``"adaptive"`` cuts the calibration rows into five contiguous blocks. For each, a forest of 20 trees with at
    least 40 rows per leaf learns the size of the errors in the other four, from the features and the prediction.
    Half of the mean size is added. A new row gets the mean of the five forests. Keep rows of one group or day
    together in the table, so that they share a block.

    ``"oob"`` weights a training row by the sum of 1 / (distinct in-bag rows in the leaf), over the trees in which
    it is in the bag and shares the leaf. The weighted 1 − level and level quantiles of y, stretched to include the
    prediction, are then widened by the chosen score, which can be negative. If X and y are the training rows, each
    row's bounds come from the trees that did not see it, while the prediction is the whole forest's.

    ``"observed"`` is a Wilson interval from the n^(2/3) calibration rows that are nearest by the rank of their
    score. Equal scores stay together. Toward the highest scores the window of the upper bound narrows, to no fewer
    than five rows on each side, and toward the lowest that of the lower bound does. With X and y alone, a row
    counts in its own window.

    These are refused:

    - **Calibrating on training rows**, by ``calibration=`` or by y. Such bounds can hold a fifth of new rows. A
      bagged forest's own training rows get ``"oob"`` instead. The whole training table is known from the counts in
      the leaves. A part of it is known only where fully grown trees hold its very y, or where its errors are under
      40% of those in X although the features are alike. So a call that passes is no proof that its rows are new.
    - **A ``train=`` that is not the training table**, in its order. It is checked against the counts and values in
      the leaves. With fit weights or median leaves, y is checked only against each leaf's range. With scikit-learn
      before 1.9 and NaN in X, a shuffled y can pass.
    - **Out-of-bag methods where rows are not out of bag**: after a step that cross-fits or resamples, such as
      ``TargetEncoder``, or where weights put many rows in every bag. Use ``calibration=``.
    - **Too few rows** for a regressor's level. It needs level / (1 − level) of them: 9 for 90%.

    ``error`` is true − predicted, and ``deviation`` is (upper − lower) / abs(predicted). For a classifier, ``true`` is
    1 for the target class and ``covered`` is missing.

    References
    ----------
    Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018). Distribution-free predictive inference for regression.
    Journal of the American Statistical Association. For ``"split"`` and ``"adaptive"``.

    Meinshausen (2006). Quantile regression forests. Journal of Machine Learning Research. For ``"oob"``.

    Romano, Patterson and Candès (2019). Conformalized quantile regression. NeurIPS. For ``"quantile"``.

    Sadinle, Lei and Wasserman (2019). Least ambiguous set-valued classifiers with bounded error levels.
    Journal of the American Statistical Association. For ``"sets"``.

    Vovk and Petej (2014). Venn–Abers predictors. Uncertainty in Artificial Intelligence.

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
    arguments = dict(locals())
    study = load_models(arguments)
    predictor, data = study.predictor, study.data
    studies = study.members if isinstance(study, QuantileStudy) else [study]
    level = None if level is None else checks.level(level)
    seed = checks.seed(random_state)
    predictor.require_response("An interval", "fit the model with a built-in objective")

    method = _read_method(study, method)
    targets = _choose_targets(predictor, method, target, compares_with_y=method != "trees" or data.y is not None)
    checks.memory(_FRAME_COLUMNS * len(data) * len(targets), max_memory, "pass fewer rows of X or one target=")
    levels = own_levels(studies) if method == "quantile" else []
    if level is not None and method == "venn-abers":
        raise ValueError("Venn–Abers bounds have no level; leave out level=, or pass method='observed'")
    is_fixed = method == "quantile" and "calibration" not in study.tables
    if level is not None and is_fixed and not any(math.isclose(level, own) for own in levels):
        cause = f"the quantiles span {listing(levels)}" if levels else "the models do not store their quantiles"
        raise ValueError(
            f"level={level:g} cannot be met, as {cause}; pass held-out rows as calibration=(X, y), or leave out level="
        )
    problem = Problem(studies=studies, targets=targets, level=level or (*levels, DEFAULT_LEVEL)[0], seed=seed)
    known = choose_calibration(problem, method)
    if known is None and data.by is not None:
        instead = "pass calibration=(X, y)" if method == "quantile" else "leave out method="
        raise ValueError(f"by= calibrates each group, but method={method!r} is not calibrated here; {instead}")
    problem = replace(problem, calibration=known)
    if study.whole is not None and known is not None and known.is_own and known.bags is not None:
        # The bags are those of the whole training table, so a sample of it takes its bounds from the whole's.
        return _compute(replace(problem, studies=[study.whole]), method, arguments).select(rows=study.positions)
    return _compute(problem, method, arguments)


def _read_method(study: Study, method: str | None) -> str | None:
    """None if the rows are to decide."""
    if method is not None:
        checks.one_of("method", method, list(METHODS))
    if isinstance(study, QuantileStudy):
        if method not in (None, "quantile"):
            raise ValueError(f"a tuple of models is for method='quantile'; for method={method!r} pass one model")
        return "quantile"
    # This comes first, as the methods' own advice to pass calibration= would be of no use.
    if not any(map(is_comparable_with_y, study.outputs.targets)) and not has_spread(study.predictor):
        raise _scale_error(study.predictor, study.outputs.targets[0])
    if method is None:
        return "quantile" if has_quantiles(study.predictor) else None
    check_method(method, study.predictor)
    return method


def _scale_error(predictor: Predictor, target: ModelTarget) -> ValueError:
    quantity = target.quantity.replace("_", " ")
    if has_spread(predictor):
        instead = "for the spread of its trees, pass method='trees' and leave y out"
    elif predictor.outputs.takes_events:
        instead = "to see how far it can be trusted, pass X and y to plot_performance"
    else:
        instead = "pass a model, or a target=, that predicts y itself"
    return ValueError(
        f"an interval holds y, but the output of this {predictor.model_name} ({quantity}) is not on the scale of y; "
        f"{instead}"
    )


def _choose_targets(
    predictor: Predictor, method: str | None, target: Hashable, compares_with_y: bool
) -> list[ModelTarget]:
    if method == "quantile" and target is None:
        return [middle_target(predictor)]
    if method == "sets":
        if target is not None:
            raise ValueError(SETS_TAKE_NO_TARGET)
        return predictor.outputs.targets
    targets = predictor.outputs.choose(target)
    comparable = [each for each in targets if is_comparable_with_y(each)]
    if compares_with_y and not comparable:
        raise _scale_error(predictor, targets[0])
    return comparable or targets


def _compute(problem: Problem, method: str | None, arguments: dict[str, Any]) -> Intervals:
    study, known, data = problem.study, problem.calibration, problem.study.data
    truth = study.truth  # refuses a bad y before the work starts
    notes = list(study.notes)
    # Rows of X that were used in fitting or calibrating flatter the coverage.
    if known is not None and known.is_own and data.y is not None:
        notes.append(Note(_OWN_NOTES[known.source]))
    elif data.y is not None:
        seen = study.seen_rows or (SeenRows.TRAINING if are_memorized(study) else None)
        if seen is None and known is not None and are_same_rows((study.whole or study).data, known.data):
            seen = SeenRows.CALIBRATION
        notes += [] if seen is None else [Note(_SEEN_NOTES[seen])]
    beyond = None if known is None or known.is_own else feature_beyond(study.predictor, known.data.table, data.table)
    if method is None and study.outputs.classes is not None:
        method = "observed"
    elif method is None and problem.known.source is Source.TRAIN:
        method = "oob"
    elif method is None:  # the helper forests need enough rows, and know nothing of the errors beyond them
        method = "adaptive" if beyond is None and len(problem.known.truth) >= _MIN_ROWS_FOR_ADAPTIVE else "split"
    bounds = METHODS[method].compute(problem)
    if known is not None and method != "sets":
        clip_to_support(problem, bounds)

    index = with_targets(data.index, problem.targets)
    # Each matrix is let go once it is flat, so that they are not all held twice.
    columns = {name: bounds.columns.pop(name).T.ravel() for name in list(bounds.columns)}
    tables = {
        "predictions": pd.DataFrame(columns, index, copy=False),
        "truth": None if truth is None else pd.DataFrame({"true": truth.T[problem.columns].ravel()}, index, copy=False),
        "groups": None if data.by is None else data.by.to_frame(data.by.name).set_axis(data.index).copy(),
        "over": None if data.over is None else data.over.to_frame(data.over.name).set_axis(data.index).copy(),
        "quantiles": None if bounds.quantiles is None else pd.DataFrame([bounds.quantiles], columns=["lower", "upper"]),
    }
    if beyond is not None:
        notes.append(Note("intervals.note_beyond", {"feature": beyond}))
    if data.by is not None and problem.pools[-1].is_fallback:
        pooled = data.by.iloc[problem.pools[-1].rows]
        groups = [*pooled.dropna().drop_duplicates(), *([None] if pooled.hasnans else [])]
        notes.append(Note("intervals.note_pooled", {"groups": groups, "column": data.by.name}))
    settings = settings_of(arguments, method=method, level=bounds.level, by=None if data.by is None else data.by.name)
    measure = Measure("sets" if method == "sets" else "bounds", problem.targets)
    return Intervals(tables, measure, [*notes, *bounds.notes], settings)
