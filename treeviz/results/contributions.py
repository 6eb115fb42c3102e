"""Prediction = base + one contribution per feature."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz.results.contributions_io import read_values, write_explanation
from treeviz.results.measure import Unit, find_target
from treeviz.results.result import Result, Schema, count, label_index, with_targets

_VALUES_PER_SUM = 2**16  # these stay in the cache, and no second array of the result's size is made


def _summarise(result: "Contributions") -> pd.DataFrame:
    weights = np.ones(result.values.shape[1]) if result.weights is None else result.weights
    total, size = np.zeros((2, len(result.targets), len(result.features)))
    step = _VALUES_PER_SUM // total.size + 1
    for start in range(0, len(weights), step):
        rows = slice(start, start + step)
        total += weights[rows] @ result.values[:, rows]
        size += weights[rows] @ np.abs(result.values[:, rows])
    weight = weights.sum() or np.nan
    columns = {"mean_abs": size.ravel() / weight, "mean": total.ravel() / weight, "sum": total.ravel()}
    return pd.DataFrame(columns, with_targets(label_index(result.features, "feature"), result.targets))


class Contributions(Result):
    """How much each feature moved each prediction away from the base.

    The measure's quantity is ``"shap"``, ``"path"`` or, if the method is not known, ``"contribution"``. The numbers
    in the tables add up, on the measure's `unit`. So under ``scale="ratio"`` they are the logs of what `to_frame`,
    `base` and `prediction` give. With several targets, ``target`` is the outermost index level of the first four.

    ``contributions``
        A line per row, and a column per feature or group.
    ``rows``
        A line per row: ``base``, and where they apply ``offset`` (its part of the base), ``response`` (the model's
        own prediction, if the contributions add up to a margin) and ``rival_response`` (that of ``versus=``).
    ``summary``
        A line per feature: the weighted ``mean_abs``, ``mean`` and ``sum``. It is derived if it is left out.
    ``baseline``, optional
        One line, with any of: ``is_average`` (the base is a mean prediction), ``response`` (the prediction at the
        base, without offsets), ``n_background``, ``cutoff`` (a classifier's own, as a probability),
        ``cutoff_position`` (on the contributions' scale; NaN if it is never reached), ``mixes_margins`` (a
        prediction depends on several) and ``softmax_factor`` (what a softmax multiplies the margins by).
    ``data``, optional
        A line per row, with the features' values. Numbers that stand for categories have the category dtype.
    ``weights``, optional
        A line per row: ``weight``.
    ``background_row``, optional
        The ``label`` of a background of one row.
    """

    _QUANTITIES = ("shap", "path", "contribution")
    _SCHEMAS: ClassVar[Mapping[str, Schema]] = {
        "contributions": Schema(None, by_row=True),
        "rows": Schema(["base"], by_row=True),
        "summary": Schema(["mean_abs", "mean", "sum"], derive=_summarise),
        "baseline": Schema(None, is_optional=True),
        "data": Schema(by_target=False, by_row=True, is_data=True),
        "weights": Schema(["weight"], by_target=False, by_row=True, is_optional=True),
        "background_row": Schema(labels=["label"], by_target=False, is_data=True),
    }

    def _check(self) -> None:
        if self.tables["contributions"].empty:
            raise ValueError("the table 'contributions' is empty; give it at least one row and one feature")
        for name, table in self.tables.items():
            if not table.columns.is_unique:
                raise ValueError(f"the table {name!r} has two columns of one name; give each its own")
        for name, n_lines in (("baseline", 1), ("summary", len(self.features))):
            if name in self.tables and len(self.tables[name]) != n_lines * len(self.targets):
                raise ValueError(f"the table {name!r} needs {count(n_lines, 'line')} for each target")

    @classmethod
    def from_values(
        cls,
        values: Any,
        base: Any = None,
        data: Any = None,
        *,
        method: str | None = None,
        scale: str | None = None,
        classes: Sequence[Hashable] | None = None,
    ) -> Self:
        """Contributions that were computed elsewhere.

        Parameters
        ----------
        values : DataFrame, array or shap.Explanation
            Of shape (rows, features), or (features,) for one row. For several classes or outputs: of shape
            (rows, features, outputs), or a list of tables, or a dict of them by class.
        base : float or array
            What they are added to: one number, or one per row. For several outputs, the shape is (outputs,) or
            (rows, outputs). An Explanation brings its own.
        data : DataFrame or array, optional
            The features' values in the same rows, which label and colour the pictures.
        method : {"shap", "path"}, optional
            How they were computed. Without it, figures speak of contributions.
        scale : {"response", "probability", "log-odds", "log", "margin"}, optional
            What they add up to. Without it, figures speak of the model's output.
        classes : list, optional
            The class that each output is about. Probabilities and log-odds are by default about the classes
            0, 1, ..., or with one output about class 1.

        Examples
        --------
        >>> from treeviz import compute
        >>> compute.Contributions.from_values([[2.0, -0.5], [-1.0, 0.5]], base=10).prediction
        array([11.5,  9.5])
        """
        return cls(*read_values(values, base, data, method, scale, classes))

    def to_shap(self) -> Any:
        """A ``shap.Explanation``, for shap's own plots. It adds up, so it holds the logs of factors."""
        return write_explanation(self)

    @property
    def method(self) -> str | None:
        """How the credit was shared out: ``"shap"``, ``"path"``, or None if that is not known."""
        return None if self.measure.quantity == "contribution" else self.measure.quantity

    @property
    def scale(self) -> str:
        """``"response"`` for the prediction's own units, ``"raw"`` for a margin, or ``"ratio"`` for factors.

        With factors under a logit link, base and prediction are odds. An unknown scale is raw, and has no unit.
        """
        return self.measure.scale

    @property
    def base(self) -> np.ndarray:
        """For each row of the frame, the trees' mean over the training rows or the background, with its offset."""
        return self.on_scale(self.tables["rows"]["base"].to_numpy(float))

    @property
    def prediction(self) -> np.ndarray:
        """Base plus contributions, or base times factors, once per row of the frame."""
        return self.on_scale(self.tables["rows"]["base"].to_numpy(float) + self.values.sum(axis=2).ravel())

    def to_frame(self) -> pd.DataFrame:
        """One row per row of X, and one column per feature or group."""
        table = self.tables["contributions"]
        return pd.DataFrame(self.on_scale(table.to_numpy(float)), table.index.copy(), table.columns.copy(), copy=False)

    def to_reasons(self, top: int = 3, sign: str | None = None) -> pd.DataFrame:
        """Each row's largest contributions, as a table for letters or a database.

        Parameters
        ----------
        top : int, default 3
            How many reasons each row gets. A contribution of zero is none, and too few leave missing cells.
        sign : {"+", "-"}, optional
            Keep only what raises the prediction, or only what lowers it.

        Returns
        -------
        DataFrame
            With the index of `to_frame`, and on its scale: ``prediction``, then ``feature_1``, ``value_1``,
            ``contribution_1`` and so on, the largest first. A group of features has no value.

        Examples
        --------
        >>> from treeviz import compute
        >>> result = compute.Contributions.from_values([[2.0, -3.0]], base=10, data=[[40, 7]])
        >>> result.to_reasons(top=1)
           prediction feature_1  value_1  contribution_1
        0         9.0        x1        7            -3.0
        """
        top = checks.at_least("top", top, 1)
        checks.one_of("sign", sign, (None, "+", "-"))
        amounts = self.values.reshape(-1, len(self.features))
        sizes = np.abs(amounts) if sign is None else amounts * (1 if sign == "+" else -1)
        lines, data = np.arange(len(amounts)), self.tables.get("data", pd.DataFrame())
        columns = {"prediction": self.prediction}
        for rank in range(1, top + 1):
            largest = sizes.argmax(axis=1)
            is_reason = sizes[lines, largest] > 0
            sizes[lines, largest] = 0
            names, values = np.full((2, len(lines)), None)
            for position in np.unique(largest[is_reason]):
                name, own = self.features[position], np.flatnonzero(is_reason & (largest == position))
                names[own] = label_index([name]).to_numpy(object)
                if name in data and name not in self.group_of.values():
                    values[own] = data[name].iloc[own % len(data)].astype(object).to_numpy()
            contributions = self.on_scale(np.where(is_reason, amounts[lines, largest], np.nan))
            columns |= {f"feature_{rank}": names, f"value_{rank}": values, f"contribution_{rank}": contributions}
        return pd.DataFrame(columns, self.tables["contributions"].index.copy()).infer_objects()

    def on_scale(self, amounts: np.ndarray) -> np.ndarray:
        """Numbers from the tables as `to_frame` gives them, in a new array.

        Parameters
        ----------
        amounts : array
            Numbers from the tables, which hold the logs of factors.
        """
        return np.asarray(np.exp(amounts)) if self.scale == "ratio" else amounts.copy()

    @cached_property
    def values(self) -> np.ndarray:
        """The table ``contributions`` as an array of shape (targets, rows, features)."""
        return self.tables["contributions"].to_numpy(float).reshape(len(self.targets), -1, len(self.features))

    @cached_property
    def features(self) -> list[Hashable]:
        """The features and groups that have contributions."""
        return self.tables["contributions"].columns.tolist()

    @cached_property
    def group_of(self) -> dict[Hashable, Hashable]:
        """The group of each column that is in one."""
        return {member: group for group, members in (self.settings.get("groups") or {}).items() for member in members}

    @cached_property
    def baseline(self) -> dict[Hashable, Any]:
        """The first target's line of the table ``baseline``."""
        return {name: column.iloc[0] for name, column in self.tables.get("baseline", {}).items()}

    @property
    def weights(self) -> np.ndarray | None:
        """Each row's weight, if they have any."""
        return self.tables["weights"]["weight"].to_numpy(float) if "weights" in self.tables else None

    @property
    def versus(self) -> Hashable:
        """The class that the log-odds or odds are against, or None."""
        return self.settings.get("versus")

    @property
    def feature_names(self) -> list[Hashable]:
        return list(dict.fromkeys([*self.tables.get("data", ()), *self.features, *self.group_of]))

    def agrees_with(self, argument: str, value: Any) -> bool:
        if argument == "scale":  # without a link, the raw scale is the response
            has_no_link = self.scale == "response" and "n_background" not in self.baseline
            return bool(value == self.scale or (value == "raw" and has_no_link))
        if argument == "groups" and isinstance(value, Mapping):
            names = self.feature_names
            return self.group_of == {
                member if member in self.group_of else names[checks.find_feature(names, member)]: group
                for group, members in value.items()
                for member in checks.one_or_many(members)
            }
        return value == self.method if argument == "method" else super().agrees_with(argument, value)

    def select(self, *, target: Any = None, rows: Any = None, versus: Hashable = None) -> Self:
        """One `target`, the `rows` at some positions, or from a softmax's margins the log-odds `versus` a class.

        Parameters
        ----------
        target : class label, int or tuple, optional
            The one target to keep.
        rows : array of int, optional
            The positions of the rows to keep.
        versus : class label, optional
            The class to set the others against.
        """
        if versus is None or versus == self.versus:
            return super().select(target=target, rows=rows)
        if "softmax_factor" not in self.baseline or len(self.targets) == 1:
            raise TypeError(
                "versus= would need computing again, as this result lacks the margins of a softmax's other classes; "
                "pass it to the compute function, or pass the model to the plot"
            )
        return self.select(rows=rows)._against(versus).select(target=target)

    def _against(self, versus: Hashable) -> Self:
        rival = find_target(self.targets, versus)
        others = [position for position in range(len(self.targets)) if position != rival]
        targets = [self.targets[position] for position in others]

        def log_odds(margins: np.ndarray) -> np.ndarray:
            return np.asarray(self.baseline["softmax_factor"] * (margins[others] - margins[rival]))

        old = {name: each.to_numpy().reshape(len(self.targets), -1) for name, each in self.tables["rows"].items()}
        rows = {name: log_odds(old[name]).ravel() for name in ("base", "offset") if name in old}
        rows["response"] = old["response"][others].ravel()
        rows["rival_response"] = np.tile(old["response"][rival], len(others))
        index, columns = with_targets(self.index, targets), self.tables["contributions"].columns
        baseline = self.tables["baseline"].iloc[others].set_axis(with_targets(pd.RangeIndex(1), targets))
        tables = {
            "contributions": pd.DataFrame(log_odds(self.values).reshape(len(index), -1), index, columns, copy=False),
            "rows": pd.DataFrame(rows, index),
            "baseline": baseline.drop(columns=["response", "mixes_margins", "softmax_factor"], errors="ignore"),
        }
        tables |= {name: table for name, table in self.tables.items() if not self._SCHEMAS[name].by_target}
        measure = replace(self.measure, targets=targets, unit=Unit.LOG_ODDS)
        settings = {**self.settings, "versus": self.targets[rival].key}
        return replace(self, tables=tables, measure=measure, settings=settings)

    def _summary(self) -> str:
        sizes = [count(len(self.index), "row"), count(len(self.features), "feature")]
        if len(self.targets) > 1:
            sizes.append(count(len(self.targets), "target"))
        method = self.method or "given"
        if "n_background" in self.baseline:
            method += f" against {count(self.baseline['n_background'], 'background row')}"
        if self.versus is not None:
            method += f", versus {self.versus!r}"
        scale = (self.measure.unit or "model's own") if self.scale == "raw" else self.scale
        return f"{method}, {' × '.join(sizes)}, on the {scale} scale"
