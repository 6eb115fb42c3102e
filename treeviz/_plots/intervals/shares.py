"""Brings the binned tables of several results into the same bins and groups, and pools their folds."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from treeviz._text.labels import Labels
from treeviz.results.comparison import Comparison
from treeviz.results.intervals import Intervals, bin_edges, by_prediction, number_groups

MIN_ROWS = 5  # the share among fewer could be almost anything
DASHED = (0, (4, 2))  # the line that the shares should lie on


def own_bins(result: Intervals) -> pd.DataFrame | None:
    """The result's table by bins of the prediction. None without y."""
    return result.tables.get("reliability" if result.is_classifier else "coverage_by_prediction")


def shared_edges(results: Sequence[Intervals]) -> np.ndarray:
    table = own_bins(results[0]) if len(results) == 1 else None
    return bin_edges(results) if table is None else table["up_to"].to_numpy()[:-1]


def in_bins(result: Intervals, edges: np.ndarray) -> pd.DataFrame:
    """The result's own table if it has these edges, or else one that is made anew from its rows."""
    table = own_bins(result)
    if table is None or not np.array_equal(table["up_to"].to_numpy()[:-1], edges):
        table = by_prediction(result, edges)
    if table is None:
        raise ValueError(
            "to share bins with others, a result needs its true values, which save(data=False) leaves out; "
            "draw it in an Axes of its own, or save it with its data"
        )
    return table


def by_group(result: Intervals) -> pd.DataFrame | None:
    """The result's table by the groups of `by`. None without them."""
    return result.tables.get("sets_by_group" if result.method == "sets" else "coverage_by_group")


def largest_groups(tables: Sequence[pd.DataFrame], n_groups: int) -> tuple[pd.Index, pd.Index]:
    """That many of the tables' groups, in their own order, and the others by size."""
    counts = pd.concat([table["count"] for table in tables])
    numbers, groups = number_groups(pd.Series(counts.index, dtype=counts.index.dtype, name=tables[0].index.name))
    by_size = np.argsort(-np.bincount(numbers, counts), kind="stable")
    return groups[np.sort(by_size[:n_groups])], groups[by_size[n_groups:]]


def group_keys(groups: pd.Index) -> list[Hashable]:
    """With None for the missing values, which unlike NaN can be looked up."""
    return [None if is_missing else key for key, is_missing in zip(groups, groups.isna(), strict=True)]


def shares_of(
    labels: Labels, comparison: Comparison[Intervals], table_of: Callable[[Intervals], pd.DataFrame]
) -> tuple[list[pd.DataFrame], list[str]]:
    """A binned table for each series, and a note if some of its shares are left out."""
    series = [_over_folds(folds) for folds in comparison.map(table_of).series.values()]
    # Bins are cut from the pooled rows, so one series may have next to none in some.
    is_sparse = [(table["count"] > 0) & (table["count"] < min(MIN_ROWS, table["count"].max())) for table in series]
    if len(series) == 1 or not np.any(is_sparse):
        return series, []
    series = [table.mask(bins, axis=0) for table, bins in zip(series, is_sparse, strict=True)]
    return series, [labels.say("intervals.note_sparse_bins", count=MIN_ROWS)]


def _over_folds(folds: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The mean and the range of the folds that have rows in each bin. A single fold keeps its Wilson interval."""
    if len(folds) == 1:
        return folds[0]
    bins = pd.concat(folds).groupby(level=0)
    table = bins.mean()
    return table.assign(count=bins["count"].sum(), lower=bins["observed"].min(), upper=bins["observed"].max())
