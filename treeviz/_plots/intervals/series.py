"""Turns results into a share for each series and bin."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treeviz._plots.comparison import Comparison
from treeviz._text.labels import Labels
from treeviz.compute import Intervals
from treeviz.compute._intervals.coverage import Shares, over_folds

FEWEST_ROWS = 5  # the share among fewer could be almost anything


def shares_of(
    labels: Labels,
    comparison: Comparison[Intervals],
    statistic: Callable[[Intervals, np.ndarray], Shares],
    edges: np.ndarray,
) -> tuple[list[Shares], list[str]]:
    """Each series' shares in the same bins, and a note if some are left out."""
    series = [over_folds([statistic(result, edges) for result in entry.results]) for entry in comparison.entries]
    if len(series) == 1:
        return series, []
    # Bins are cut from the pooled rows, so one series may have next to none in some.
    is_sparse = [(shares.counts > 0) & (shares.counts < min(FEWEST_ROWS, shares.counts.max())) for shares in series]
    if not np.any(is_sparse):
        return series, []
    series = [_without(shares, bins) for shares, bins in zip(series, is_sparse, strict=True)]
    return series, [labels.say("intervals.note_sparse_bins", count=FEWEST_ROWS)]


def _without(shares: Shares, bins: np.ndarray) -> Shares:
    share, low, high = np.where(bins, np.nan, [shares.share, shares.low, shares.high])
    return replace(shares, share=share, low=low, high=high)
