"""The result of `intervals`, and its summaries in bins, groups and classes."""

import math
from collections.abc import Hashable, Sequence
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz.results.binned import binned, equal_weight_edges
from treeviz.results.result import Result, Schema, count, label_index, stack_targets

METHOD_NAMES = ("trees", "oob", "split", "adaptive", "quantile", "observed", "sets", "venn-abers")
SETS_TAKE_NO_TARGET = "target= has no effect on class sets, which are of all the classes; leave it out"
_BINNED = ("count", "predicted", "observed", "lower", "upper")
_SETS = ("count", "size", "observed", "lower", "upper")
_MIN_ROWS_FOR_TEN_BINS = 500
_SEEN_ROWS = {
    "intervals.note_out_of_bag": "training rows",
    "intervals.note_training_rows": "training rows",
    "intervals.note_some_training_rows": "rows that include the training rows",
    "intervals.note_calibration_rows": "calibration rows",
}


def bin_edges(results: Sequence["Intervals"], target: int = 0) -> np.ndarray:
    """The edges of fifths of the results' pooled predictions, or of tenths of many probabilities."""
    predicted = np.concatenate([result.matrix("predicted")[:, target] for result in results])
    has_many = results[0].is_classifier and len(predicted) >= _MIN_ROWS_FOR_TEN_BINS * len(results)
    return equal_weight_edges(predicted, 10 if has_many else 5)


def by_prediction(result: "Intervals", edges: np.ndarray | None = None) -> pd.DataFrame | None:
    """The table "coverage_by_prediction", or a classifier's "reliability". Other `edges` let results share bins."""
    if "truth" not in result.tables or result.method == "sets":
        return None
    outcomes, tables = result.matrix("true") if result.is_classifier else result.covered, []
    assert outcomes is not None
    for target, predicted in enumerate(result.matrix("predicted").T):
        own = bin_edges([result], target) if edges is None else edges
        table = binned(np.searchsorted(own, predicted), len(own) + 1, predicted, outcomes[:, target], is_share=True)
        table["up_to"] = np.append(own, np.inf)
        tables.append(table)
    return stack_targets(tables, result.targets)


def number_groups(groups: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's group as a number, and the groups in their order. The missing values are the last group."""
    codes = pd.Categorical(groups).codes.astype(int)
    _, first_rows, numbers = np.unique(np.where(codes < 0, len(codes) + codes.max() + 1, codes), True, True)
    return numbers, pd.Index(groups.iloc[first_rows], dtype=groups.dtype, tupleize_cols=False)


def _coverage_by_group(result: "Intervals") -> pd.DataFrame | None:
    if result.groups is None or result.method == "sets":
        return None
    (numbers, groups), covered, tables = number_groups(result.groups), result.covered, []
    for target, predicted in enumerate(result.matrix("predicted").T):
        observed = None if covered is None else covered[:, target]
        tables.append(binned(numbers, len(groups), predicted, observed, is_share=True).set_axis(groups))
    return stack_targets(tables, result.targets)


def _sets_among(result: "Intervals", by_group: bool = False) -> pd.DataFrame | None:
    if result.method != "sets" or (by_group and result.groups is None):
        return None
    if by_group:
        numbers, index = number_groups(result.groups)
    else:
        numbers = result.matrix("true" if "truth" in result.tables else "predicted").argmax(axis=1)
        index = label_index([target.key for target in result.targets], "class")
    observed = None if result.covered is None else result.covered[:, 0]
    table = binned(numbers, len(index), result.matrix("in_set").sum(axis=1), observed, is_share=True)
    return table.set_axis(index).rename(columns={"predicted": "size"})


def overall_share(table: pd.DataFrame) -> float:
    """The observed share among all the rows of a table of coverage. NaN without y."""
    table = table[table["count"] > 0]
    return float(np.round(table["observed"] * table["count"]).to_numpy().sum() / table["count"].sum())


class Intervals(Result):
    """A lower and an upper bound for each row, or a set of classes.

    The measure's quantity is ``"bounds"`` or ``"sets"``, and `settings` must hold the ``"method"``. With several
    targets, the first five tables have the outermost index level ``target``.

    ``"predictions"``
        By row: ``predicted``, and either ``lower`` and ``upper`` or, for class sets, ``in_set``.
    ``"truth"``, given y
        By row: ``true``. For a class it is 1 or 0.
    ``"coverage_by_prediction"``, for a regressor, given y
        By fifth of the predictions: ``up_to``, where it ends, ``count``, ``weight`` (the same), the mean
        ``predicted``, the ``observed`` share of true values inside their bounds, and its 95% Wilson interval,
        ``lower`` and ``upper``.
    ``"reliability"``, for bounds on a probability, given y
        The same columns for the ``observed`` share of the class, by fifth or from 500 rows on by tenth.
    ``"coverage_by_group"``, given `by`
        By group: the same without ``up_to``. The shares are missing without y, and for bounds on a probability.
    ``"sets_by_class"`` and, given `by`, ``"sets_by_group"``
        By true class (without y, the likeliest) or by group: the same, with the sets' mean ``size`` in place of
        ``predicted``.
    ``"groups"``, given `by`
        By row: one column, named as `by` is.
    ``"over"``, given `over`
        By row: one column of dates or numbers, named as `over` is. Some may be missing.
    ``"quantiles"``, if the bounds are a model's own quantiles
        One line that says which: ``lower`` and ``upper``, missing if the models do not store them.

    The tables by fifth, group and class are made from the others if you leave them out.
    """

    _QUANTITIES = ("bounds", "sets")
    _SCHEMAS: ClassVar = {
        "predictions": Schema(["predicted"], by_row=True),
        "truth": Schema(["true"], by_row=True, is_data=True),
        "groups": Schema(by_target=False, by_row=True, is_data=True),
        "over": Schema(by_target=False, by_row=True, is_data=True),
        "quantiles": Schema(["lower", "upper"], by_target=False, is_optional=True),
        "coverage_by_prediction": Schema(
            [*_BINNED, "up_to"], derive=lambda result: None if result.is_classifier else by_prediction(result)
        ),
        "reliability": Schema(
            [*_BINNED, "up_to"], derive=lambda result: by_prediction(result) if result.is_classifier else None
        ),
        "coverage_by_group": Schema(_BINNED, derive=_coverage_by_group),
        "sets_by_class": Schema(_SETS, by_target=False, derive=_sets_among),
        "sets_by_group": Schema(_SETS, by_target=False, derive=partial(_sets_among, by_group=True)),
    }

    def _check(self) -> None:
        checks.one_of("method", self.settings.get("method"), METHOD_NAMES)
        if (self.method == "sets") != (self.measure.quantity == "sets"):
            raise ValueError("the quantity must be 'sets' for method='sets', and 'bounds' for any other; change it")
        if self.level is not None:
            checks.level(self.level)
        self._check_table("predictions", Schema(["in_set"] if self.method == "sets" else ["lower", "upper"]))
        if self.tables["predictions"].empty:
            raise ValueError("the table 'predictions' has no rows; give it at least one")
        if "groups" in self.tables and self.tables["groups"].shape[1] != 1:
            raise ValueError("the table 'groups' must have one column; keep the one that holds the groups")
        over = self.tables.get("over")
        if over is not None and (over.shape[1] != 1 or over.dtypes.iloc[0].kind not in "iufM" or over.dropna().empty):
            raise ValueError("the table 'over' must have one column, with some dates or numbers; convert or remove it")

    @property
    def method(self) -> str:
        """The method that gave the bounds, also where it was left to the default."""
        return str(self.settings["method"])

    @property
    def level(self) -> float | None:
        """The share of rows that the bounds aim to hold.

        For ``"quantile"`` without calibration it is the distance between the two quantiles, or None if the models do
        not store them. For ``"observed"`` it is the confidence in the bounds on a share. None for ``"venn-abers"``.
        """
        return self.settings.get("level")

    @property
    def coverage(self) -> float | None:
        """The share of true values inside their bounds or sets. None without y, and for bounds on a probability.

        Where y itself calibrated the bounds, this is close to `level` by construction, and no check.
        """
        table = self.tables.get("sets_by_class", self.tables.get("coverage_by_prediction"))
        return None if table is None or table["observed"].isna().all() else overall_share(table)

    @property
    def covered(self) -> np.ndarray | None:
        """Whether each true value is inside its bounds, (rows, targets), or in its set, (rows, 1). Else None."""
        if "truth" not in self.tables or (self.is_classifier and self.method != "sets"):
            return None
        true = self.matrix("true")
        if self.method == "sets":
            return np.asarray((self.matrix("in_set") & (true == 1)).any(axis=1, keepdims=True))
        slack = 1e-12 * np.abs(true)  # a bound that equals the true value must not miss it by rounding
        return np.asarray((self.matrix("lower") <= true + slack) & (true - slack <= self.matrix("upper")))

    @property
    def groups(self) -> pd.Series | None:
        """Each row's value of `by`."""
        return self.tables["groups"].iloc[:, 0] if "groups" in self.tables else None

    @property
    def is_classifier(self) -> bool:
        """Whether the predictions are probabilities of classes."""
        return self.targets[0].class_position is not None

    @property
    def is_self_calibrated(self) -> bool:
        """Whether each row was calibrated on the others, so that the coverage is no check."""
        return any(note.code in ("intervals.note_self_calibrated", "intervals.note_out_of_bag") for note in self.notes)

    @property
    def feature_names(self) -> list[Hashable]:
        named = [note.values["feature"] for note in self.notes if "feature" in note.values]
        named += list(self.tables.get("over", ()))
        return named if self.settings.get("by") is None else [*named, self.settings["by"]]

    def matrix(self, column: str) -> np.ndarray:
        """A column of the table "predictions" or "truth", as (rows, targets).

        Parameters
        ----------
        column : {"predicted", "lower", "upper", "in_set", "true"}
            Which column.
        """
        values = self.tables["truth" if column == "true" else "predictions"][column]
        return np.asarray(values.to_numpy(bool if column == "in_set" else float).reshape(len(self.targets), -1).T)

    def agrees_with(self, argument: str, value: Any) -> bool:
        if argument == "over":
            return isinstance(value, str) and value in self.tables.get("over", ())
        if argument == "level":
            return isinstance(value, Real) and self.level is not None and math.isclose(value, self.level)
        return super().agrees_with(argument, value)

    def select(self, *, target: Any = None, rows: Any = None) -> Self:
        if self.method == "sets" and target is not None:
            raise ValueError(SETS_TAKE_NO_TARGET)
        return super().select(target=target, rows=rows)

    def to_frame(self) -> pd.DataFrame:
        """For each row: ``true``, ``predicted``, ``error``, ``lower``, ``upper``, ``deviation`` and ``covered``.

        For ``"sets"``, a boolean column per class instead.
        """
        if self.method == "sets":
            return pd.DataFrame(self.matrix("in_set"), self.index.copy(), [t.key for t in self.targets], copy=True)
        table, covered = self.tables["predictions"], self.covered
        predicted, lower, upper = (table[name].to_numpy(float) for name in ("predicted", "lower", "upper"))
        true = self.tables["truth"]["true"].to_numpy(float) if "truth" in self.tables else np.full(len(table), np.nan)
        unknown = pd.arrays.BooleanArray(np.zeros(len(true), bool), mask=np.ones(len(true), bool))
        columns = {
            "true": true,
            "predicted": predicted,
            "error": true - predicted,
            "lower": lower,
            "upper": upper,
            "deviation": (upper - lower) / np.where(predicted == 0, np.nan, np.abs(predicted)),
            "covered": unknown if covered is None else covered.T.ravel(),
        }
        return pd.DataFrame(columns, table.index.copy())

    def _summary(self) -> str:
        method, notes = self.method, {note.code: note.values for note in self.notes}
        if self.level is not None and "quantiles" in self.tables:
            method = "–".join(map(_percent, self.tables["quantiles"].iloc[0])) + " quantiles"
        elif self.level is not None:
            method += f" at {_percent(self.level)}"
        parts = [method, count(len(self.index), "row")]
        if crossed := notes.get("intervals.note_crossed"):
            parts.append(f"{crossed['count']:,} with crossed quantiles")
        if pooled := notes.get("intervals.note_pooled"):
            parts.append(f"pooled for {checks.listing(pooled['groups'], 5)}")
        if self.is_self_calibrated:
            parts.append("calibrated on each other")
        elif self.coverage is not None:
            parts.append(f"covering {_percent(self.coverage)}")
        return ", ".join(parts) + "".join(f" ({_SEEN_ROWS[code]})" for code in notes if code in _SEEN_ROWS)


def _percent(share: float) -> str:
    return f"{round(100 * share, 1 if 0.001 <= share <= 0.999 else 4):g}%"  # nearly all must not read as 100%
