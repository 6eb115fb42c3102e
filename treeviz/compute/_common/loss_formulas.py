"""The formulas of the default losses, on plain arrays."""

import numpy as np

_MIN_LIKELIHOOD = 1e-12  # as in XGBoost: one hopeless row must not make the mean infinite
_SCORE_DIGITS = 11


def pinball(error: np.ndarray, alpha: float) -> np.ndarray:
    """Each row's loss, where `error` is y minus the predicted quantile."""
    return np.asarray(np.maximum(alpha * error, (alpha - 1) * error))


def expectile(error: np.ndarray, alpha: float) -> np.ndarray:
    """Each row's loss, where `error` is y minus the predicted expectile."""
    return np.asarray(np.where(error < 0, 1 - alpha, alpha) * error**2)


def failure_time(log_time: np.ndarray, bounds: np.ndarray, scale: float, distribution: str) -> np.ndarray:
    """Each row's negative log-likelihood under an accelerated failure time model. `bounds` is (rows, 2)."""
    from scipy import stats  # slow to import

    noise = {"normal": stats.norm, "logistic": stats.logistic, "extreme": stats.gumbel_l}[distribution]
    lower, upper = bounds.T
    with np.errstate(divide="ignore", over="ignore"):  # a lower bound may be 0
        z_lower = (np.log(lower) - log_time) / scale
        z_upper = (np.log(upper) - log_time) / scale
        likelihood = noise.cdf(z_upper) - noise.cdf(z_lower)
        is_observed = lower == upper
        likelihood[..., is_observed] = noise.pdf(z_lower[..., is_observed]) / (scale * lower[is_observed])
    return np.asarray(-np.log(np.maximum(likelihood, _MIN_LIKELIHOOD)))


def cox(log_hazard: np.ndarray, signed_time: np.ndarray, weights: np.ndarray) -> float:
    """The negative log partial likelihood per event, with Breslow's rule for ties. A censored time is negative."""
    weights = weights / weights[weights > 0].mean()  # their unit would add a constant to the loss
    _, time_rank = np.unique(np.abs(signed_time), return_inverse=True)
    log_hazard = log_hazard - log_hazard.max()
    hazard_by_time = np.bincount(time_rank, weights * np.exp(log_hazard))
    hazard_at_risk = np.cumsum(hazard_by_time[::-1])[::-1]
    is_event = (signed_time > 0) & (weights > 0)
    losses = np.log(hazard_at_risk[time_rank[is_event]]) - log_hazard[is_event]
    return float(np.average(losses, weights=weights[is_event]))


def misordered_pairs(score: np.ndarray, grade: np.ndarray, weights: np.ndarray) -> float:
    """Of the pairs of rows with different grades, the share whose scores are in the other order. A tie counts half.

    Each pair is counted at the highest bit in which the ranks of its grades differ, so one sort per bit is enough.
    """
    # Rounding restores the ties that the order of summing the trees blurs.
    rounded = np.round(score / (np.abs(score).max() or 1.0), _SCORE_DIGITS)
    _, score_rank = np.unique(rounded, return_inverse=True)
    _, grade_rank = np.unique(grade, return_inverse=True)
    misordered = 0.0
    for bit in range(int(grade_rank.max()).bit_length()):
        block_start = (grade_rank >> (bit + 1)) * len(score)
        is_higher = (grade_rank >> bit) % 2 == 1
        # A cell holds the rows that agree in the higher bits and in their score.
        cells, cell_of_row = np.unique(block_start + score_rank, return_inverse=True)
        higher = np.bincount(cell_of_row, weights * is_higher)
        higher_before = np.cumsum(higher) - higher
        first_cell = np.searchsorted(cells, block_start)
        outscored = higher_before[cell_of_row] - higher_before[first_cell] + higher[cell_of_row] / 2
        misordered += np.sum((weights * outscored)[~is_higher])
    all_pairs = (weights.sum() ** 2 - np.sum(np.bincount(grade_rank, weights) ** 2)) / 2
    return float(misordered / all_pairs)
