"""`compute.performance`: checks its arguments, and gathers the scores and tables."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.periods import Periods, cut_periods
from treeviz._docstrings import fill_parameters
from treeviz._models.outputs import PROBABILITY_DIGITS, LossKind, ModelTarget, Outputs
from treeviz.compute._common.losses import OF_ALL_ROWS, default_loss, judged_targets, loss_truth
from treeviz.compute._common.scoring import Scorer
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._performance.judge import ClassifierJudge, Judge, RegressorJudge
from treeviz.compute._performance.scores import MAX_JACKKNIFE_ROWS, Score
from treeviz.results.measure import Measure, Note, Quantity
from treeviz.results.performance import SCORE_COLUMNS, Performance, score_names
from treeviz.results.result import stack

_OUTCOMES = ("tp", "fp", "fn", "tn")
_SEEN_ROWS = {
    SeenRows.TRAINING: "performance.note_training_rows",
    SeenRows.SOME_TRAINING: "performance.note_some_training_rows",
}


class OneClassError(ValueError):
    """y holds one class only."""


@fill_parameters()
def performance(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    scoring: Any = None,
    threshold: float | None = None,
    payoff: Mapping[str, float] | None = None,
    bins: int | Sequence[float] | None = None,
    over: Any = None,
    freq: Any = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Performance:
    """Measure how good a model is, on rows that it has not seen.

    The scores suit the model's objective, and are scikit-learn's numbers, with errors positive:

    - A regressor: ``root_mean_squared_error``, ``mean_absolute_error`` and ``r2``, after the Poisson, gamma or
      Tweedie deviance if it was fitted with one.
    - Two classes, or `target` against the rest: ``roc_auc``, ``average_precision``, ``accuracy``,
      ``balanced_accuracy``, ``precision``, ``recall``, ``f1``, ``false_positive_rate``, ``selection_rate`` (the
      share flagged), ``log_loss`` and ``brier_score``.
    - More classes: ``roc_auc_ovr``, ``accuracy``, ``balanced_accuracy``, ``log_loss`` and ``brier_score``.
    - Other objectives: ``mean_pinball_loss`` or ``mean_expectile_loss``, averaged over the levels; ``cox_loss`` or
      ``aft_loss``, a negative log-likelihood; or the share of ``misordered_pairs`` among all rows.
    - scikit-survival's models: Harrell's ``concordance``.

    The baseline always guesses these rows' mean, quantile or class shares, whatever their offsets, and so names the
    commonest class. That of precision is the share of the class, as for flags drawn by lot. The intervals take the
    rows as independent and the model as fixed.

    Parameters
    ----------
    y : array of shape (rows,) or (rows, outputs), or str
        The true values, paired with the rows by position, or the name of the table's column that holds them.
    scoring : str, scorer, or a list of them, optional
        Scores to put first, and to draw: names of those above or of scikit-learn's scorers, or scorers from
        ``make_scorer``.
    threshold : float, optional
        The probability, from 0 to 1, from which a row is flagged as the class. The default is the model's own decision.
    payoff : dict, optional
        What a row gains if it is flagged rightly (``"tp"``) or wrongly (``"fp"``), or is passed over wrongly (``"fn"``)
        or rightly (``"tn"``). A cost is negative, and what is left out is 0. It adds the score ``payoff``, the total
        at the cut-off in force, and gives the result its ``best_threshold``.
    bins : int or list of float, optional
        The most bins of the prediction in which it is set against y, or their edges. The outer two bins take in all
        beyond them. The default is up to ten.
    target : class label, int or tuple, optional
        The class to judge against the rest, or the output to judge. The default is a binary classifier's second
        class, and otherwise all classes. A model with several columns of y needs one.

    Returns
    -------
    Performance

    References
    ----------
    Wilson (1927). Probable inference, the law of succession, and statistical inference. JASA 22.

    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated receiver operating
    characteristic curves: a nonparametric approach. Biometrics 44.

    Kott (2001). The delete-a-group jackknife. Journal of Official Statistics 17.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from treeviz import compute
    >>> model = DecisionTreeClassifier().fit([[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 0, 1, 1, 1])
    >>> result = compute.performance(model, [[0], [0], [1], [1]], [0, 0, 0, 1], payoff={"tp": 10, "fp": -3})
    >>> result.to_frame().loc[["accuracy", "recall", "payoff"], ["value", "baseline"]]
              value  baseline
    score
    accuracy   0.75      0.75
    recall     1.00      0.00
    payoff     7.00      1.00
    >>> result.best_threshold
    0.5
    """
    arguments = dict(locals())
    study = load_study(arguments)
    data = study.data
    if data.y is None:
        raise TypeError("y is missing; the scores compare the predictions with the true values, so pass y after X")
    targets = choose_targets(study.outputs, target)
    _check_decision(targets, threshold, payoff)
    _check_bins(bins)
    if freq is not None and data.over is None:
        raise ValueError("freq= is the length of the periods of over=; pass over= too")
    # All groups of rows get the same periods.
    all_times = (study.whole or study).data.over
    periods = None if all_times is None else cut_periods(all_times, freq)

    judge = _make_judge(study, targets, threshold, None if payoff is None else _read_payoff(payoff))
    own_scores = judge.scores()
    scorers = _read_scoring(judge, scoring, own_scores, target is not None, threshold)
    summary = {
        "count": len(judge.rows),
        "weight": np.nan if data.weights is None else judge.weights.sum(),
        "threshold": judge.cut_off if isinstance(judge, ClassifierJudge) else None,
    }
    tables = {
        "scores": _score_table(judge, own_scores, scorers),
        "summary": pd.DataFrame([summary]).astype({"threshold": float}),
        **judge.tables(bins),
    }

    notes = study.notes
    if study.seen_rows in _SEEN_ROWS:
        notes.append(Note(_SEEN_ROWS[study.seen_rows]))
    is_resampled = any(scorers.values()) or targets[0].loss.kind in OF_ALL_ROWS
    if is_resampled and len(judge.rows) > MAX_JACKKNIFE_ROWS:
        notes.append(Note("performance.note_interval_sample", {"count": MAX_JACKKNIFE_ROWS}))
    if periods is not None:
        tables["periods"] = _period_table(judge, periods, scorers, tables["scores"].index)
        if n_undated := len(judge.rows) - int(tables["periods"]["count"].sum()) // len(tables["scores"]):
            notes.append(Note("performance.note_no_period", {"count": n_undated}))
    settings = settings_of(arguments, scoring=list(scorers), freq=periods and periods.freq)
    return Performance(tables, Measure("performance", targets), notes, settings)


def has_loss(outputs: Outputs, target: ModelTarget | None = None) -> bool:
    """Whether anything compares the predictions with y."""
    return outputs.has_response and judged_targets(outputs, target)[0].loss.kind is not LossKind.NONE


def choose_targets(outputs: Outputs, key: Hashable) -> list[ModelTarget]:
    """Those that are judged, which all describe one column of y."""
    targets = outputs.choose(key)
    if not has_loss(outputs, None if key is None else targets[0]):
        raise ValueError(
            "this model's output, such as an anomaly score or the margin of a custom objective, cannot be compared "
            "with y; score its predictions with sklearn.metrics"
        )
    targets = [each for each in targets if each.loss.kind is not LossKind.NONE]
    if len({each.output for each in targets}) > 1 and not outputs.shares_y:
        keys = checks.listing(each.key for each in targets)
        raise ValueError(
            f"the scores judge one output, but the model has {outputs.n_outputs}; pass target= as one of {keys}"
        )
    return targets


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))


def _check_decision(targets: Sequence[ModelTarget], threshold: Any, payoff: Any) -> None:
    if threshold is not None and not (_is_number(threshold) and 0 <= threshold <= 1):
        raise ValueError(f"threshold must be a probability from 0 to 1, got {threshold!r}; for 30% pass threshold=0.3")
    for name, value in (("threshold", threshold), ("payoff", payoff)):
        if value is not None and targets[0].quantity is not Quantity.PROBABILITY:
            raise ValueError(f"{name}= is for a classifier's probabilities, and this model gives none; leave it out")
        if value is not None and len(targets) > 1:
            keys = checks.listing(each.key for each in targets)
            raise ValueError(f"{name}= is about flagging one class; pass target= as one of {keys}")


def _read_payoff(payoff: Any) -> dict[str, float]:
    if not isinstance(payoff, Mapping) or not payoff:
        raise TypeError(f"payoff must be a dict such as {{'tp': 120, 'fp': -30}}, got {payoff!r}")
    for key, amount in payoff.items():
        if key not in _OUTCOMES:
            raise ValueError(
                f"payoff has the unknown key {key!r}; pass 'tp' and 'fp' for a row that is flagged rightly and "
                "wrongly, and 'fn' and 'tn' for one that is passed over wrongly and rightly"
            )
        if not _is_number(amount):
            raise ValueError(f"payoff[{key!r}] must be one finite number, got {amount!r}")
    return {key: float(payoff.get(key, 0)) for key in _OUTCOMES}


def _check_bins(bins: Any) -> None:
    if isinstance(bins, str) or not np.iterable(bins):
        if bins is not None:
            checks.at_least("bins", bins, 1)
    elif len(edges := list(bins)) < 2 or not all(isinstance(e, Real) for e in edges) or not (np.diff(edges) > 0).all():
        raise ValueError(f"bins must be a number of bins, or their edges in rising order, got {bins!r}")


def _make_judge(
    study: Study, targets: list[ModelTarget], threshold: float | None, payoff: dict[str, float] | None
) -> Judge:
    """Refuses a y that cannot be scored. A group of the rows passes, and gets NaN for what is undefined."""
    outputs, weights = study.outputs, study.data.row_weights
    truth = loss_truth(outputs, study.data)
    every_row = (study, targets, np.arange(len(weights)), truth)
    judge: Judge
    if outputs.classes is None:
        judge = RegressorJudge(*every_row, study.predictions, weights)
    else:
        threshold = None if threshold is None else round(float(threshold), PROBABILITY_DIGITS)
        judge = ClassifierJudge(
            *every_row, study.predictions.round(PROBABILITY_DIGITS).clip(0, 1), weights, threshold, payoff
        )
    if not weights.all():
        judge = judge.take(np.flatnonzero(weights))
    if study.whole is None and outputs.classes is None:
        default_loss(outputs, truth, weights)  # refuses rows with no event, or with one grade
    elif study.whole is None and not any(0 < judge.truth[:, each.column].mean() < 1 for each in targets):
        present = [
            each.label
            for each in outputs.targets
            if each.output == targets[0].output and judge.truth[:, each.column].any()
        ]
        problem = f"only the class {present[0]!r}" if len(present) == 1 else f"no row of the class {targets[0].label!r}"
        raise OneClassError(f"y holds {problem}, and scores such as roc_auc need two classes; pass rows of both")
    return judge


def _read_scoring(
    judge: Judge, scoring: Any, own_scores: Mapping[str, Score], has_target: bool, threshold: float | None
) -> dict[str, Scorer | None]:
    """The scorer of each name that the user asks for, or None if that score is computed anyway."""
    study, target = judge.study, judge.one_target if has_target or threshold is not None else None
    predictor = study.predictor
    if threshold is not None and target is not None:  # a scorer takes the cut-off as that of the second class
        cut_off = 1 - threshold + 10.0**-PROBABILITY_DIGITS if target.class_position == 0 else threshold
        predictor = replace(predictor, outputs=replace(study.outputs, threshold=cut_off))
    scorers: dict[str, Scorer | None] = {}
    for given, name in zip(
        scoring if isinstance(scoring, list | tuple) else [scoring], score_names(scoring), strict=False
    ):
        if isinstance(name, str) and name in own_scores:
            scorers[name] = None
            continue
        truth = loss_truth(study.outputs, study.data)
        scorer = Scorer(predictor, given, truth, target, study.data.weights, study.data.offset is not None)
        name = (scorer.name or "score").removeprefix("neg_")
        if scorer.positive_class is not None and scorer.positive_class.column != judge.targets[0].column:
            name = f"{name}_of_{scorer.positive_class.label}"
        if name in own_scores and np.isclose(judge.score_by(scorer).value, own_scores[name].value, 1e-9, 0):
            scorers[name] = None
            continue
        while name in own_scores or name in scorers:  # make_scorer has given it other options
            name = f"custom_{name}"
        scorers[name] = scorer
    return scorers


def _score_table(judge: Judge, own_scores: Mapping[str, Score], scorers: Mapping[str, Scorer | None]) -> pd.DataFrame:
    asked = {name: judge.score_by(each) if each else own_scores.get(name, Score()) for name, each in scorers.items()}
    scores = {**asked, **own_scores}
    return pd.DataFrame(list(scores.values()), pd.Index(list(scores), name="score"), SCORE_COLUMNS, float)


def _period_table(
    judge: Judge, periods: Periods, scorers: Mapping[str, Scorer | None], names: pd.Index
) -> pd.DataFrame:
    assert judge.study.data.over is not None
    of_row = periods.of(judge.study.data.over)[judge.rows]
    rows_of = pd.Series(of_row).groupby(of_row).indices
    tables = []
    for period in range(len(periods.starts)):
        if period in rows_of:
            part = judge.take(rows_of[period])
            tables.append(_score_table(part, part.scores(), scorers).reindex(names).assign(count=len(part.rows)))
        else:
            tables.append(pd.DataFrame(np.nan, names, SCORE_COLUMNS).assign(count=0))
    return stack(tables, list(periods.starts), periods.starts.name)
