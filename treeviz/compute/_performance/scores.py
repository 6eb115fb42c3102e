"""The scores of predictions, each with its 95% interval over rows and the score of guessing.

Most intervals come from each row's influence on the score, which takes one pass and no resampling. Throughout,
`shares` are the rows' weights as shares of their sum, and `true` is 1 for a row of the class, or its probability.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit, xlogy

from treeviz._data.sampling import sample_rows
from treeviz.results.binned import wilson

MAX_JACKKNIFE_ROWS = 50_000
_JACKKNIFE_GROUPS = 20
_MIN_DEGREES = 3  # with fewer, one outlier would make an interval a hundred times its score
_EPSILON = np.finfo(float).eps  # where scikit-learn's log loss clips
_DEVIANCES = {1.0: "mean_poisson_deviance", 2.0: "mean_gamma_deviance"}


class Score(NamedTuple):
    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    baseline: float = np.nan


@dataclass(frozen=True)
class Ranking:
    """The distinct predictions in rising order, with the weight of the rows and of the outcome at each."""

    values: np.ndarray
    ranks: np.ndarray  # for each row, its position among the values
    weights: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(cls, predicted: np.ndarray, true: np.ndarray, weights: np.ndarray) -> "Ranking":
        values, ranks = np.unique(predicted, return_inverse=True)
        return cls(values, ranks, np.bincount(ranks, weights), np.bincount(ranks, weights * true))


def from_top(values: np.ndarray) -> np.ndarray:
    """The sum of each value and all after it."""
    return np.cumsum(values[::-1])[::-1]


# Intervals


def _spread(influence: np.ndarray) -> tuple[float, float]:
    """The standard error, and Student's factor, which grows when the error rests on few rows (Satterthwaite, 1946)."""
    if len(influence) < 2:
        return np.nan, np.nan
    largest = np.abs(influence).max()
    squares = (influence / largest) ** 2 if largest else np.ones(len(influence))
    total = squares.sum()
    degrees = min(max(total**2 / (squares @ squares), _MIN_DEGREES), len(squares) - 1)
    return float(largest * np.sqrt(total)), float(stdtrit(degrees, 0.975))


def _positive(value: float, influence: np.ndarray, baseline: float) -> Score:
    """A mean of losses is skewed, so its interval is even on a log scale."""
    error, factor = _spread(influence)
    ratio = np.exp(min(factor * error / value, 50)) if value > 0 else 1.0
    return Score(value, value / ratio, value * ratio, baseline)


def _bounded(value: float, influence: np.ndarray, n_rows: float, baseline: float) -> Score:
    """Wilson's interval, for as many rows as give a share this error. A score with no error takes `n_rows`."""
    value = min(max(value, 0.0), 1.0)
    error, factor = _spread(influence)
    if error > 1e-12:
        lower, upper = wilson(np.array(value), np.array(value * (1 - value) / error**2), factor)
    else:
        lower, upper = wilson(np.array(value), np.array(n_rows))
    return Score(value, min(float(lower), value), max(float(upper), value), baseline)


def _effective_rows(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _share(hits: np.ndarray, among: np.ndarray, baseline: float) -> Score:
    """The weight of the hits as a share of the weight `among`, with Wilson's interval."""
    if not among.any():
        return Score(baseline=baseline)
    value = min(float(hits.sum() / among.sum()), 1.0)
    lower, upper = wilson(np.array(value), np.array(_effective_rows(among)))
    return Score(value, min(float(lower), value), max(float(upper), value), baseline)


def mean_loss(losses: np.ndarray, guessed: np.ndarray, shares: np.ndarray) -> Score:
    """The mean of the rows' losses. `guessed` are their losses when guessing."""
    value, baseline = float(shares @ losses), float(shares @ guessed)
    influence = shares * (losses - value)
    return _positive(value, influence, baseline) if losses.min() >= 0 else _even(value, influence, baseline)


def _even(value: float, influence: np.ndarray, baseline: float) -> Score:
    error, factor = _spread(influence)
    return Score(value, value - factor * error, value + factor * error, baseline)


def jackknife(score: Callable[[np.ndarray], float], value: float, n_rows: int, baseline: float) -> Score:
    """For any function of some rows' positions: its spread as each of twenty random groups is left out (Kott, 2001)."""
    rows = np.random.default_rng(0).permutation(sample_rows(n_rows, MAX_JACKKNIFE_ROWS))
    n_groups = min(_JACKKNIFE_GROUPS, len(rows))
    if n_groups < 3 or np.isnan(value):
        return Score(value, baseline=baseline)
    groups = np.arange(len(rows)) % n_groups
    values = [score(rows[groups != group]) for group in range(n_groups)]
    margin = stdtrit(n_groups - 1, 0.975) * np.sqrt((n_groups - 1) * np.var(values) * len(rows) / n_rows)
    return Score(value, value - margin, value + margin, baseline)


# Regressors


def regression_scores(
    true: np.ndarray, predicted: np.ndarray, shares: np.ndarray, power: float | None
) -> dict[str, Score]:
    """`power` is that of the Tweedie deviance that the model was fitted with, if any."""
    scores = {}
    mean = np.array(shares @ true)
    if power:
        name = _DEVIANCES.get(power, "mean_tweedie_deviance")
        is_in_support = true.min() > 0 if power >= 2 else true.min() >= 0
        if is_in_support and predicted.min() > 0 and mean > 0:
            scores[name] = mean_loss(_deviances(true, predicted, power), _deviances(true, mean, power), shares)

    errors, deviations = (true - predicted) ** 2, (true - mean) ** 2
    squared = mean_loss(errors, deviations, shares)
    scores["root_mean_squared_error"] = Score(*np.sqrt(squared))
    scores["mean_absolute_error"] = mean_loss(np.abs(true - predicted), np.abs(true - mean), shares)
    scores["r2"] = Score()
    if np.ptp(true) > 0:
        ratio = squared.value / squared.baseline
        unexplained = _positive(ratio, shares * (errors - ratio * deviations) / squared.baseline, 1.0)
        scores["r2"] = Score(1 - ratio, 1 - unexplained.upper, 1 - unexplained.lower, 0.0)
    return scores


def _deviances(true: np.ndarray, predicted: np.ndarray, power: float) -> np.ndarray:
    if power == 1:
        halves = xlogy(true, true / predicted) - true + predicted
    elif power == 2:
        halves = np.log(predicted / true) + true / predicted - 1
    else:
        first, second = 1 - power, 2 - power
        halves = true**second / (first * second) - true * predicted**first / first + predicted**second / second
    return np.asarray(np.maximum(2 * halves, 0))


# Classifiers


def decision_scores(true: np.ndarray, flagged: np.ndarray, shares: np.ndarray) -> dict[str, Score]:
    """Of one class against the rest. Guessing always names the commoner side, but its precision is that of chance."""
    cases, others, flags = shares * true, shares * (1 - true), shares * flagged
    caught, rate = cases * flagged, float(cases.sum())
    guess = float(rate > 0.5)
    # F1 rises with the share of the caught among all that are cases or flagged.
    overlap = _share(caught, cases + others * flagged, guess * rate)
    return {
        "accuracy": _share(np.where(flagged, cases, others), shares, max(rate, 1 - rate)),
        "balanced_accuracy": balanced_accuracy(np.column_stack([1 - true, true]), flagged.astype(int), shares),
        "precision": _share(caught, flags, rate),
        "recall": _share(caught, cases, guess),
        "f1": Score(*(2 * each / (1 + each) for each in overlap)),
        "false_positive_rate": _share(others * flagged, others, guess),
        "selection_rate": _share(flags, shares, guess),
    }


def accuracy(truth: np.ndarray, decided: np.ndarray, shares: np.ndarray) -> Score:
    return _share(shares * truth[np.arange(len(truth)), decided], shares, float((shares @ truth).max()))


def balanced_accuracy(truth: np.ndarray, decided: np.ndarray, shares: np.ndarray) -> Score:
    """The mean recall of the classes that occur, with their intervals combined as by Zou and Donner (2008)."""
    cases = (shares * column for column in truth.T)
    recalls = np.array([_share(each * (decided == k), each, np.nan) for k, each in enumerate(cases) if each.any()])
    value, lower, upper, _ = recalls.T
    below, above = np.linalg.norm([value - lower, upper - value], axis=1) / len(value)
    return Score(value.mean(), value.mean() - below, value.mean() + above, 1 / len(value))


def payoff_score(true: np.ndarray, flagged: np.ndarray, weights: np.ndarray, payoff: Mapping[str, float]) -> Score:
    """The total. Guessing flags every row or none, whichever pays more."""
    if_flagged = weights * (true * payoff["tp"] + (1 - true) * payoff["fp"])
    if_passed = weights * (true * payoff["fn"] + (1 - true) * payoff["tn"])
    gains = np.where(flagged, if_flagged, if_passed)
    return _even(float(gains.sum()), gains - gains.mean(), max(if_flagged.sum(), if_passed.sum()))


def roc_auc(rankings: Sequence[Ranking], truth: np.ndarray, shares: np.ndarray) -> Score:
    """The mean over the classes that occur, each against the rest, with the variance of DeLong and others (1988)."""
    areas, influence, n_rows = [], np.zeros(len(shares)), np.inf
    for ranking, true in zip(rankings, truth.T, strict=True):
        cases, others = shares * true, shares * (1 - true)
        if not (cases.any() and others.any()):
            continue
        at_cases = ranking.outcomes / ranking.outcomes.sum()
        at_others = (ranking.weights - ranking.outcomes) / (ranking.weights - ranking.outcomes).sum()
        others_below, cases_above = np.cumsum(at_others) - at_others / 2, from_top(at_cases) - at_cases / 2
        area = float(at_cases @ others_below)
        areas.append(area)
        influence += cases / cases.sum() * (others_below[ranking.ranks] - area)
        influence += others / others.sum() * (cases_above[ranking.ranks] - area)
        n_rows = min(n_rows, _effective_rows(cases), _effective_rows(others))
    if not areas:
        return Score(baseline=0.5)
    # A lone case shows nothing of how cases vary.
    return _bounded(float(np.mean(areas)), influence / len(areas) * (n_rows > 1.5), n_rows, 0.5)


def average_precision(ranking: Ranking, true: np.ndarray, shares: np.ndarray) -> Score:
    cases = shares * true
    rate = float(cases.sum())
    if not (cases.any() and (true < 1).any()):
        return Score(baseline=rate)
    taken = from_top(ranking.weights) / ranking.weights.sum()
    at_cases = ranking.outcomes / ranking.outcomes.sum()
    precision = rate * from_top(at_cases) / taken
    value = float(at_cases @ precision)
    # A row counts as a case itself, and moves the precision at every case that it ranks with or above.
    on_others = (
        true * np.cumsum(at_cases / taken)[ranking.ranks] - np.cumsum(at_cases * precision / taken)[ranking.ranks]
    )
    influence = cases / rate * (precision[ranking.ranks] - value) + shares * on_others
    return _bounded(value, influence, _effective_rows(cases), rate)


def probability_scores(truth: np.ndarray, probabilities: np.ndarray, shares: np.ndarray) -> dict[str, Score]:
    """Both have a column for each class. As in scikit-learn, the Brier score of two classes counts the error once."""

    def log_losses(predicted: np.ndarray) -> np.ndarray:
        return np.asarray(-(truth * np.log(predicted.clip(_EPSILON, 1 - _EPSILON))).sum(axis=1))

    def squared_errors(predicted: np.ndarray) -> np.ndarray:
        return np.asarray(((truth - predicted) ** 2).sum(axis=1) / (2 if truth.shape[1] == 2 else 1))

    rates = shares @ truth
    return {
        "log_loss": mean_loss(log_losses(probabilities), log_losses(rates), shares),
        "brier_score": mean_loss(squared_errors(probabilities), squared_errors(rates), shares),
    }
