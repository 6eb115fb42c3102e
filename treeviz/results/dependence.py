"""The result of `pdp`, and the grids of values that it is stated on."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.times import Time, axis_numbers, time_of
from treeviz.results.result import Result, Schema, count, with_targets

NO_POINT = -1
MAX_UNSUPPORTED = 0.5  # Where a value is implausible for a larger share of the rows, a curve is drawn pale.
SAMPLE_COLUMNS = ("value", "second_value")


@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    """One feature's rising numbers or times, or its categories; then a point for the missing values if it has any."""

    name: Hashable
    points: pd.Index
    has_missing: bool
    is_categorical: bool = False
    is_ordered: bool = False  # the categories have an order of their own
    n_left_out: int = 0  # categories that got no point
    bin_ends: pd.Index | None = None  # where each point stands for a bin: the last value in each but the last

    def __len__(self) -> int:
        return len(self.points) + int(self.has_missing)

    @cached_property
    def time(self) -> Time | None:
        return None if self.is_categorical else time_of(self.points)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Where the points lie on an axis. Times never run back, even where the clocks do."""
        numbers = axis_numbers(self.points)
        return numbers if self.time is None else np.maximum.accumulate(numbers)

    @property
    def index(self) -> pd.Index:
        """The points, and NaN for the missing one."""
        if not self.has_missing:
            return self.points.rename(self.name)
        if self.time is not None:
            return self.points.insert(len(self.points), pd.NaT).rename(self.name)
        if self.is_categorical:
            dtype = np.dtype(object)
        elif self.points.dtype.kind == "f":
            dtype = self.points.dtype
        else:
            dtype = np.dtype(float)
        return pd.Index(np.append(self.points.to_numpy(dtype), np.array([np.nan], dtype)), dtype, name=self.name)

    def locate(self, values: pd.Series) -> np.ndarray:
        """Each value's bin, category or nearest point, or NO_POINT if it has none."""
        if self.is_categorical:
            codes, labels = pd.factorize(values)
            place_of = {label: place for place, label in enumerate(self.points)}
            places = np.array([*(place_of.get(label, NO_POINT) for label in labels), NO_POINT])[codes]
        elif len(self.points):
            ends = midpoints(self.numbers) if self.bin_ends is None else axis_numbers(self.bin_ends)
            places = np.searchsorted(ends, axis_numbers(values))
        else:
            places = np.full(len(values), NO_POINT)
        return np.where(values.isna(), len(self.points) if self.has_missing else NO_POINT, places)


class PartialDependence(Result):
    """The average prediction at each value of one or two features, and some rows' own curves.

    The measure's quantity is the method: ``"pdp"``, ``"ale"``, ``"marginal"``, ``"marginal_per_exposure"`` or
    ``"interaction"``, or ``"row"`` for one row's own curve. With several targets, the tables of predictions and of y
    have an outermost level, ``target``. Only the first two tables are required. ``save(data=False)`` keeps the grid,
    by default every distinct value.

    ``"average"``
        A line per grid value, rising, with NaN last for the missing value; for two features, per pair of values.
        ``average`` is the result, ``lower`` and ``upper`` are the 10% and 90% points of the curves, and ``count``
        and ``weight`` are those of the nearest rows. Optional are ``implausible``, the share of the rows whose other
        features make the value unlikely; ``observed``, the mean of y wherever ``"trend"`` does not give it, with
        its 95% interval ``observed_lower`` and ``observed_upper`` for ``"marginal"``; ``bin_end``, the largest value
        in a bin; and ``cell``, the column of ``"curves"``.
    ``"features"``
        A line per feature: its ``kind``, which is ``"numeric"`` (also for times), ``"categorical"`` or ``"ordered"``.
        Optional are ``n_left_out``, the number of categories that are not on the grid; its ``reference`` value; and
        ``flat_until`` and ``flat_from``, where many rows lie before the trees' first split or past their last.
    ``"steps"``
        The curve between the grid values, by the ``start`` of each level stretch: ``average``, ``lower``, ``upper``,
        ``cell``, and ``is_point``, which marks the value exactly at a grid value.
    ``"curves"``
        The sampled rows' own predictions, by row. Values that the model treats alike share a column, their cell.
    ``"trend"``
        A LOESS line through y: ``observed``, by the feature's value.
    ``"sample"``, ``"sample_observed"``
        Up to 5,000 rows that show where the rows lie: the features' ``value`` and ``second_value``, and the
        ``weight`` that each stands for. The second table has their y, ``observed``. Both are your own data.
    ``"row"``
        With ``row=``: that row's ``value``, ``second_value`` and ``predicted``. It is your own data.
    ``"totals"``
        One line: ``n_rows``, ``n_nonzero``, the number of those that have any weight, and ``is_weighted``.

    Attributes
    ----------
    method : {"pdp", "ale", "marginal", "interaction"}
        How the values were computed.
    scale : {"response", "raw", "ratio"}
        Predictions, margins from behind a link, or ratios to the prediction at the reference.
    """

    _QUANTITIES = ("pdp", "ale", "marginal", "marginal_per_exposure", "interaction", "row")
    _SCHEMAS: ClassVar = {
        "average": Schema(["average", "lower", "upper", "count", "weight"]),
        "features": Schema(labels=["kind"], by_target=False),
        "steps": Schema(["average", "lower", "upper", "is_point"], is_optional=True),
        "curves": Schema(None, by_row=True, is_optional=True),
        "trend": Schema(["observed"], is_optional=True),
        "sample": Schema(["weight"], ["value"], by_target=False, is_data=True),
        "sample_observed": Schema(["observed"], is_data=True),
        "row": Schema(["predicted"], ["value"], is_data=True),
        "totals": Schema(["n_rows", "n_nonzero", "is_weighted"], by_target=False, is_optional=True),
    }

    def _check(self) -> None:
        tables, average = self.tables, self.tables["average"]
        for kind in tables["features"]["kind"]:
            checks.one_of("kind", kind, ("numeric", "categorical", "ordered"))
        n_features = average.index.nlevels - (len(self.targets) > 1)
        if n_features not in (1, 2) or n_features != len(tables["features"]):
            raise ValueError("the table 'features' needs a line for each of the one or two levels of 'average'")
        for grid in self.grids:
            is_numeric = grid.points.dtype.kind in "iuf" or grid.time is not None
            if not (grid.is_categorical or (is_numeric and grid.points.is_monotonic_increasing)):
                raise ValueError(f"the values of {grid.name!r} must be rising numbers; sort them, or change its kind")
        if not len(average) or len(average) != len(self.targets) * math.prod(len(grid) for grid in self.grids):
            raise ValueError("the table 'average' needs one line for each target and each value or pair of values")
        for name in ("average", "steps") if "curves" in tables else ():
            columns = tables["curves"].columns
            if name in tables and not ("cell" in tables[name] and np.isin(tables[name]["cell"], columns).all()):
                raise ValueError(f"the table {name!r} needs a column 'cell' that names columns of 'curves'; add it")
        if "sample" in tables and not ("totals" in tables and SAMPLE_COLUMNS[n_features - 1] in tables["sample"]):
            raise ValueError("the table 'sample' needs a column for each feature, and the table 'totals'; add them")

    @property
    def method(self) -> str:
        return {"row": "pdp", "marginal_per_exposure": "marginal"}.get(self.measure.quantity, self.measure.quantity)

    @property
    def is_per_exposure(self) -> bool:
        return self.measure.quantity == "marginal_per_exposure"

    @property
    def scale(self) -> str:
        return self.measure.scale

    @property
    def feature_names(self) -> list[Hashable]:
        return list(self.tables["features"].index)

    @property
    def reference(self) -> tuple[Any, ...] | None:
        """Each feature's value that the numbers are relative to, if they are."""
        features = self.tables["features"]
        return tuple(features["reference"]) if "reference" in features else None

    @cached_property
    def grids(self) -> list[Grid]:
        """Each feature's values, as the index of the main table has them."""
        index, features = self.tables["average"].index, self.tables["features"]
        index = index[: len(index) // len(self.targets)].set_names([None] * index.nlevels)  # A name may be a number.
        grids = []
        for level, (name, feature) in enumerate(features.to_dict("index").items(), index.nlevels - len(features)):
            values = index.get_level_values(level) if len(features) == 1 else index.unique(level)
            grid = Grid(
                name=name,
                points=values.dropna(),
                has_missing=values.hasnans,
                is_categorical=feature["kind"] != "numeric",
                is_ordered=feature["kind"] == "ordered",
                n_left_out=feature.get("n_left_out", 0),
            )
            grids.append(grid)
        return grids

    @property
    def curves(self) -> pd.DataFrame:
        """The sampled rows' predictions: one row each, and one column per grid value."""
        columns = grid_index(self.grids)
        if "curves" not in self.tables:
            return pd.DataFrame(index=with_targets(self.index, self.targets), columns=columns, dtype=float)
        cells = self.tables["average"]["cell"].iloc[: len(columns)]
        return self.tables["curves"][cells].set_axis(columns, axis=1)

    def to_frame(self) -> pd.DataFrame:
        """One row per grid value, with ``average``, ``lower``, ``upper`` and ``count``.

        With ``method="marginal"``, ``observed`` and ``weight`` follow.
        """
        more = ["observed", "weight"] if self.method == "marginal" else []
        return self.tables["average"].reindex(columns=["average", "lower", "upper", "count", *more]).copy()

    def agrees_with(self, argument: str, value: Any) -> bool:
        per_feature = list(value) if len(self.grids) == 2 and np.iterable(value) else [value]
        if argument == "feature":
            return self.feature_names in ([value], list(value) if isinstance(value, tuple | list) else None)
        if argument == "reference":
            return self.reference is not None and _same_values(per_feature, self.reference)
        if argument == "grid":
            if len(per_feature) != len(self.grids) or not all(np.iterable(points) for points in per_feature):
                return False
            return all(map(_same_values, per_feature, (grid.index for grid in self.grids)))
        return super().agrees_with(argument, value)

    def _summary(self) -> str:
        n_values = len(self.tables["average"]) // len(self.targets)
        summary = f"{self.method} of {' × '.join(map(str, self.feature_names))}, {count(n_values, 'value')}"
        if "totals" in self.tables:
            summary += f" over {count(self.tables['totals']['n_rows'].sum(), 'row')}"
        return summary if len(self.targets) == 1 else f"{summary}, {len(self.targets)} targets"


def _same_values(first: Any, second: Any) -> bool:
    return bool(pd.Index(list(first), object).equals(pd.Index(list(second), object)))


def grid_index(grids: Sequence[Grid], as_levels: bool = False) -> pd.Index:
    """Every combination of the grids' points, the last grid's varying fastest."""
    if len(grids) == 1 and not as_levels:
        return grids[0].index
    # `from_product` would infer the labels' types anew, and turn whole numbers beside a NaN into floats.
    own_codes = [np.r_[np.arange(len(grid.points)), np.full(int(grid.has_missing), -1)] for grid in grids]
    codes = [each.ravel() for each in np.meshgrid(*own_codes, indexing="ij")]
    levels = [grid.index[: len(grid.points)] for grid in grids]
    return pd.MultiIndex(levels, codes, names=[grid.name for grid in grids], verify_integrity=False)


def midpoints(points: np.ndarray) -> np.ndarray:
    """The values halfway between neighbours. Halving first keeps the largest floats from overflowing."""
    return np.asarray(points[:-1] + np.diff(points / 2))


def variance_shares(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each entry's part of the weighted variance of `values`, (entries, columns), summed over the columns."""
    weights = np.where(np.isnan(values), 0, weights[:, None] / (weights.sum() or 1))
    totals = weights.sum(axis=0)
    mean = np.nansum(weights * values, axis=0) / np.where(totals > 0, totals, np.nan)
    return np.asarray(np.nansum(weights * (values - mean) ** 2, axis=1))
