"""Reads splits on the one-hot bins of a discretizer as ranges of the column that it binned."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from treeviz._data.table import Table
from treeviz._models.predictor import TreePredictor
from treeviz._models.splits import rounding
from treeviz._models.splits.conditions import Condition, Limit, Region, Relation
from treeviz._models.splits.routing import Router
from treeviz.results.derived_names import BinName


def imputed_goes_right(predictor: TreePredictor, table: Table, router: Router) -> np.ndarray | None:
    """For each split on a bin, where the rows go that lack the binned value. None if there are none, or they part."""
    name, owner = router.column.name, router.column.owner
    if not isinstance(name, BinName) or owner is None or name.source != predictor.features.names[owner]:
        return None
    rows = np.flatnonzero(table.column(owner).isna())
    if not len(rows):
        return None
    flags = predictor.step_outputs(table.take(rows), [router.position])[router.position].unique()
    return router.goes_right(np.asarray(flags))[:, 0] if len(flags) == 1 else None


def bin_ranges(regions: Mapping[BinName, Region]) -> list[Condition]:
    """The ranges, in order, of which a value must lie in one. `regions` are those of some of one column's bins."""
    ranges = [(-np.inf, np.inf)]
    for name, region in regions.items():
        assert region.has_label is not None
        allowed = []
        if region.has_label[region.labels.index(False)]:
            allowed += [(-np.inf, name.low), (name.high, np.inf)]
        if region.has_label[region.labels.index(True)]:
            allowed += [(name.low, name.high)]
        overlaps = [(max(low, start), min(high, end)) for low, high in ranges for start, end in allowed]
        ranges = sorted((low, high) for low, high in overlaps if low < high)

    takes_missing = all(region.knows_missing and region.has_missing for region in regions.values())
    if not ranges:
        return [Condition(Relation.IS_OTHER)]
    conditions = [Condition(Relation.RANGE, low=_limit(low, True), high=_limit(high, False)) for low, high in ranges]
    conditions[-1] = replace(conditions[-1], or_missing=takes_missing)
    return conditions


def _limit(edge: float, is_included: bool) -> Limit | None:
    return Limit(rounding.bin_edge(edge), is_included) if np.isfinite(edge) else None
