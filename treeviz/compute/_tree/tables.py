"""The tables that a model's own tree and a surrogate have in common."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.sampling import sample_rows
from treeviz._models.outputs import events_and_times
from treeviz._models.splits.splits import TINY, CategorySplits, Splits
from treeviz.compute._common.study import Study
from treeviz.results.conditions import Split
from treeviz.results.measure import Target
from treeviz.results.nodes import Shape
from treeviz.results.result import label_index
from treeviz.results.survival import kaplan_meier

_MAX_DRAWN_ROWS = 5000
_SIDES = pd.CategoricalDtype(pd.Index(["left", "right"], object))


def target_table(values: np.ndarray, targets: Sequence[Target], index: pd.Index | None = None) -> pd.DataFrame:
    return pd.DataFrame(values, index, label_index([target.key for target in targets], "target"), copy=False)


def split_table(all_splits: Sequence[Splits], nodes: Sequence[np.ndarray], meets_missing: np.ndarray) -> pd.DataFrame:
    """`nodes` has the node numbers of each of `all_splits`, and `meets_missing` is indexed by those numbers."""
    ids = np.concatenate([np.empty(0, np.int64), *nodes])
    sides = ("side", "missing_side", "marker_side")
    defaults = {"feature": None, "threshold": np.nan, **Split._field_defaults, **dict.fromkeys(sides, np.int8(-1))}
    columns = {name: np.full(len(ids), default) for name, default in defaults.items()}
    start = 0
    for splits, own in zip(all_splits, nodes, strict=True):
        lines = slice(start, start + len(own))
        start += len(own)
        columns["feature"][lines].fill(splits.feature)
        for name, cells in _cells(splits).items():
            columns[name][lines] = cells
    columns["meets_missing"] = meets_missing[ids]
    index = pd.Index(ids, name="node")
    # Stating the type keeps pandas from turning labels into text or times.
    typed = {name: pd.Series(columns[name], index, object, copy=False) for name in ("feature", "time", "categories")}
    typed |= {name: pd.Categorical.from_codes(columns[name], dtype=_SIDES, validate=False) for name in sides}
    return pd.DataFrame(columns | typed, index, copy=False)


def _cells(splits: Splits) -> dict[str, Any]:
    """What some splits say beyond the table's defaults. A side is True for right."""
    cells: dict[str, Any] = {} if splits.missing_right is None else {"missing_side": splits.missing_right}
    if isinstance(splits, CategorySplits):
        categories = (tuple(splits.labels[k] for k in listed.tolist()) for listed in splits.listed)
        return cells | {"side": splits.listed_right, "categories": np.fromiter(categories, object)}
    is_beside_zero = (splits.shown != 0) & (np.abs(splits.shown) < TINY)  # how LightGBM sets zero apart
    cells |= {
        "side": splits.rises,
        "threshold": splits.thresholds,
        "cut": np.where(is_beside_zero, 0.0, splits.shown),
        "includes_cut": np.where(is_beside_zero, splits.shown < 0, splits.strict),
        "is_count": splits.is_count,
        "starts_at_zero": splits.starts_at_zero,
    }
    if splits.special is not None:
        cells["marker"], cells["marker_side"] = splits.special
    if splits.time is not None:
        is_finite = np.isfinite(splits.shown)
        times = pd.Index(splits.time.from_days(np.where(is_finite, splits.shown, 0)))
        cells["time"] = np.where(is_finite, times.to_numpy(object), np.array(None))
    return cells


def model_tables(study: Study, all_splits: Sequence[Splits], **origin: Any) -> dict[str, Any]:
    """The tables "features", "classes" and "origin"."""
    labels: dict[Hashable, Any] = dict.fromkeys(study.feature_names)
    labels |= {splits.feature: splits.labels for splits in all_splits if isinstance(splits, CategorySplits)}
    features = pd.Index(list(labels), dtype=object, name="feature", tupleize_cols=False)
    tables = {
        "features": pd.DataFrame({"categories": np.fromiter(labels.values(), object)}, features),
        "origin": pd.DataFrame([origin | {"has_cutoff": study.outputs.threshold is not None}]),
    }
    if (targets := study.outputs.targets)[0].class_position is not None:
        keys = label_index([target.key for target in targets], "target")
        classes = pd.Series([target.label for target in targets], keys, object)
        tables["classes"] = pd.DataFrame({"label": classes, "output": [target.output for target in targets]})
    return tables


def row_tables(study: Study, leaves: np.ndarray, columns: Mapping[Hashable, pd.Series], seed: int) -> dict[str, Any]:
    """The tables "rows", "data", and with y either "sample" and "truth", or "survival"."""
    rows = study.data
    data = pd.DataFrame(
        {position: column.array for position, column in enumerate(columns.values())}, rows.index, copy=False
    )
    data.columns = label_index(list(columns), "feature")
    tables = {"rows": pd.DataFrame({"leaf": leaves}, rows.index, copy=False), "data": data}
    if study.outputs.is_on_y_scale and study.truth is not None:
        sample = pd.Index(sample_rows(len(rows), _MAX_DRAWN_ROWS, seed), name="position")
        tables["sample"] = pd.DataFrame({"weight": rows.row_weights[sample]}, sample)
        tables["truth"] = target_table(study.truth[sample], study.outputs.targets, sample)
    elif study.outputs.takes_events and rows.y is not None:
        (events, times), weights = events_and_times(rows.y).T, rows.row_weights
        counts = {"node": leaves, "time": times, "events": weights * events, "censored": weights * (1 - events)}
        tables["survival"] = kaplan_meier(pd.DataFrame(counts)[weights > 0])
    return tables


def reached_by_missing(shape: Shape, leaves: np.ndarray, column: pd.Series) -> np.ndarray:
    """For each node, whether a row passes it that has no value in this column."""
    return shape.count(leaves[column.isna().to_numpy()]) > 0


def stored_sparsely(column: pd.Series) -> pd.Series:
    return column.astype(pd.SparseDtype(column.dtype, 0))
