"""The tables behind the pictures of one target: calibration, cut-offs and gain."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from treeviz.compute._common.weighting import weighted_quantile
from treeviz.compute._performance.scores import Ranking, from_top
from treeviz.results.binned import binned, equal_weight_edges, probability_edges
from treeviz.results.measure import Quantity, Target
from treeviz.results.performance import best_line

_MAX_BINS, _ROWS_PER_BIN = 10, 15
_STEPS = 1000


def calibration_table(
    target: Target, true: np.ndarray, predicted: np.ndarray, weights: np.ndarray, bins: Any
) -> pd.DataFrame:
    """`bins` is their number, their edges or None. Empty ones are left out."""
    is_class = target.class_position is not None
    if np.iterable(bins):
        edges = np.asarray(bins, float)[1:-1]
    elif is_class:
        edges = probability_edges(predicted, bins)
    else:
        edges = equal_weight_edges(predicted, bins or min(max(len(true) // _ROWS_PER_BIN, 2), _MAX_BINS), weights)
    of_row = np.searchsorted(edges, predicted)
    table = binned(of_row, len(edges) + 1, predicted, true, weights, is_share=is_class).query("count > 0")
    if target.quantity is Quantity.QUANTILE and target.alpha is not None:
        in_bin = (of_row == each for each in table.index)
        quantiles = [float(weighted_quantile(true[rows], weights[rows], target.alpha)) for rows in in_bin]
        return table.assign(observed=quantiles, lower=np.nan, upper=np.nan)
    return table.assign(lower=table["lower"].clip(lower=0)) if true.min() >= 0 else table


def threshold_table(ranking: Ranking, payoff: Mapping[str, float] | None) -> pd.DataFrame:
    flagged, caught = (np.r_[from_top(each), 0] for each in (ranking.weights, ranking.outcomes))
    alarms = np.r_[from_top(ranking.weights - ranking.outcomes), 0]
    thresholds = np.r_[ranking.values, np.inf]
    columns = {
        "selection_rate": flagged / flagged[0],
        "precision": _ratio(caught, flagged),
        "recall": _ratio(caught, caught[0]),
        "false_positive_rate": _ratio(alarms, alarms[0]),
    }
    kept = np.arange(len(thresholds))
    if len(kept) > _STEPS:  # evenly among the rows, and evenly along the axis
        steps = np.linspace(0, 1, _STEPS // 2 + 1)
        kept = np.r_[(steps * kept[-1]).astype(int), np.searchsorted(thresholds, steps), kept[-2]]
    if payoff is not None:
        missed, passed = caught[0] - caught, alarms[0] - alarms
        columns["payoff"] = (
            caught * payoff["tp"] + alarms * payoff["fp"] + missed * payoff["fn"] + passed * payoff["tn"]
        )
        best = best_line(columns["payoff"])
        kept = np.r_[kept, max(best - 1, 0), best]
    kept = np.unique(kept)
    return pd.DataFrame(
        {name: each[kept] for name, each in columns.items()}, pd.Index(thresholds[kept], name="threshold")
    )


def gain_table(ranking: Ranking, perfect: Ranking, unit: str) -> pd.DataFrame:
    """Rows with equal predictions are taken in no order, which is a straight line."""
    taken = np.arange(_STEPS + 1) / _STEPS

    def caught(order: Ranking) -> np.ndarray:
        weights, outcomes = (np.r_[0, np.cumsum(each[::-1])] for each in (order.weights, order.outcomes))
        return np.asarray(np.interp(taken, weights / weights[-1], _ratio(outcomes, outcomes[-1])))

    return pd.DataFrame({"caught": caught(ranking), "perfect": caught(perfect)}, pd.Index(taken, name=unit))


def _ratio(parts: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where there is no whole."""
    return np.asarray(parts / np.where(whole > 0, whole, np.nan))
