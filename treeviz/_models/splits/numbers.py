"""Reads a tree's splits on a column of numbers, in the user's units."""

import numpy as np

from treeviz._models.pipeline.lineage import Lineage
from treeviz._models.splits import rounding
from treeviz._models.splits.routing import Router
from treeviz._models.splits.splits import KnownValues, NumberSplits, is_count, starts_at_zero
from treeviz.results.derived_names import as_transformed

_FLOAT32_NOISE = 2e-7


def in_readable_units(router: Router) -> tuple[Router, np.ndarray, bool]:
    """The router whose column the splits are shown on, the thresholds there, and whether larger values go right.

    That is the user's column, unless no threshold on it says the same: then it is the steps' output.
    """
    compared = np.asarray(router.tree.threshold[router.nodes], float)
    stored = np.nextafter(compared, np.inf) if router.strict else compared
    stored = np.where(np.abs(stored) >= rounding.HUGE, np.copysign(np.inf, stored), stored)
    crossing = router.column.crossing(stored if _is_linear(router.column) else compared)
    if crossing is None:
        name = as_transformed(router.column.name)
        return router.with_column(Lineage(name, frozenset(), None, is_users=False)), stored, True

    thresholds, rises = crossing
    infinite = stored if rises else -stored
    thresholds = np.where(np.isinf(stored), infinite, thresholds)
    if router.column.maps:
        thresholds = _without_noise(thresholds, stored, router)
    return router, thresholds, rises


def read_number_splits(router: Router, thresholds: np.ndarray, rises: bool, known: KnownValues | None) -> NumberSplits:
    special = router.special_value()
    if known is None or len(known.distinct) == 0:
        values, n_rows = np.empty(0), 0
        shown = rounding.without_rows(thresholds)
        strict = _is_linear(router.column) and router.strict == rises
    else:
        markers = [fill.marker for fill in router.column.fills]
        if special is not None:
            markers.append(special[0])
            is_in_rows = np.isclose(known.distinct, special[0], rtol=_FLOAT32_NOISE, atol=0).any()
            if len(known.values) >= rounding.FEW_ROWS and not is_in_rows:
                special = None  # like missing values, it is spoken of only if X holds it
        values, n_rows = known.distinct[~np.isin(known.distinct, markers)], len(known.values)
        shown = _shown_for_rows(router, thresholds, rises, values, known)
        strict = False
    return NumberSplits(
        feature=router.column.name,
        thresholds=np.where(np.isinf(shown), np.nan, thresholds),
        shown=shown,
        rises=rises,
        strict=strict,
        special=special,
        is_count=is_count(values, n_rows),
        starts_at_zero=starts_at_zero(values),
    )


def _is_linear(column: Lineage) -> bool:
    return column.undo(np.zeros(1)) is not None


def _shown_for_rows(
    router: Router, thresholds: np.ndarray, rises: bool, values: np.ndarray, known: KnownValues
) -> np.ndarray:
    cuts = router.first_larger(values, rises)
    shown = rounding.shortest(thresholds, values, cuts, len(known.values))
    if len(known.values) < rounding.FEW_ROWS or not known.has_nan:
        return shown
    missing_right = router.missing_goes_right(is_label=False)
    if missing_right is not None:
        # To split off the missing values, XGBoost uses a finite threshold beyond all others, and LightGBM may use 0.
        may_isolate = router.strict | (np.abs(thresholds) < rounding.TINY)
        shown[may_isolate & (cuts == len(values)) & (missing_right == rises)] = np.inf
        shown[may_isolate & (cuts == 0) & (missing_right != rises)] = -np.inf
    return shown


def _without_noise(thresholds: np.ndarray, stored: np.ndarray, router: Router) -> np.ndarray:
    """Undoing a scaler on a threshold that was found in float32 turns 2050 into 2049.999991."""
    cleaned, finite = thresholds.copy(), np.isfinite(thresholds)
    nudged = router.column.undo(stored[finite] + _FLOAT32_NOISE * np.abs(stored[finite]))
    noise: np.ndarray | float = 0.0
    if nudged is not None and router.adapter.rounds_to_float32:
        noise = np.abs(nudged - thresholds[finite])
    cleaned[finite] = rounding.within(thresholds[finite], noise)
    return cleaned
