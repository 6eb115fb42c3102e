"""Turns results into a share for each series and bin."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treeviz._plots.comparison import Comparison, Entry
from treeviz._plots.intervals import words
from treeviz._text.labels import Labels
from treeviz.compute import Intervals
from treeviz.compute._intervals.coverage import Shares, group_members, largest_groups, over_folds

_MAX_GROUPS = 6
MIN_ROWS = 5  # the share among fewer could be almost anything


def shares_of(
    labels: Labels,
    comparison: Comparison[Intervals],
    statistic: Callable[[Intervals], Shares],
) -> tuple[list[Shares], list[str]]:
    """Each series' shares in the same bins, and a note if some are left out."""
    series = [over_folds([statistic(result) for result in entry.results]) for entry in comparison.entries]
    if len(series) == 1:
        return series, []
    # Bins are cut from the pooled rows, so one series may have next to none in some.
    is_sparse = [(shares.counts > 0) & (shares.counts < min(MIN_ROWS, shares.counts.max())) for shares in series]
    if not np.any(is_sparse):
        return series, []
    series = [_without(shares, bins) for shares, bins in zip(series, is_sparse, strict=True)]
    return series, [labels.say("intervals.note_sparse_bins", count=MIN_ROWS)]


def by_own_groups(labels: Labels, comparison: Comparison[Intervals]) -> tuple[Comparison[Intervals], list[str]]:
    """Where `by` has groups and there are no other series: one for each of the largest, and a note on the rest."""
    result = comparison.first
    if result._groups is None or not comparison.is_single:
        return comparison, []
    n_large = np.count_nonzero(result._groups.value_counts(dropna=False) >= MIN_ROWS)
    keys, _ = largest_groups([result], int(np.clip(n_large, 1, _MAX_GROUPS)))
    members = group_members(result, keys)
    entries = [Entry(key, [result._take(np.flatnonzero(rows))]) for key, rows in zip(keys, members.T, strict=True)]
    grouped = Comparison(entries, is_grouped=True, hue_name=result._groups.name)
    return grouped, words.groups_left_out(labels, [result], len(keys))


def _without(shares: Shares, bins: np.ndarray) -> Shares:
    share, low, high = np.where(bins, np.nan, [shares.share, shares.low, shares.high])
    return replace(shares, share=share, low=low, high=high)
