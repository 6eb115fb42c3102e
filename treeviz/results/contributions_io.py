"""Contributions from elsewhere and back: arrays, frames and shap's Explanation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz.results.measure import Measure, Quantity, Target, Unit
from treeviz.results.result import count, label_index, with_targets

_SCALES = (None, "response", "probability", "log-odds", "log", "margin")


def is_explanation(value: Any) -> bool:
    return type(value).__name__ == "Explanation" and hasattr(value, "base_values")


def read_values(
    values: Any, base: Any, data: Any, method: str | None, scale: str | None, classes: Any
) -> tuple[dict[str, Any], Measure]:
    """The tables and the measure for `Contributions.from_values`."""
    checks.one_of("method", method, (None, "shap", "path"))
    checks.one_of("scale", scale, _SCALES)
    output_names = None
    if is_explanation(values):
        base = values.base_values if base is None else base
        values, data, output_names = _read_explanation(values, data)
    if isinstance(values, Mapping):
        classes = list(values) if classes is None else classes
        base = [base.get(label) for label in values] if isinstance(base, Mapping | pd.Series) else base
        values = list(values.values())
    elif getattr(values, "ndim", 0) == 3:
        values = list(np.moveaxis(values, 2, 0))
    is_several = isinstance(values, list | tuple) and len(values) > 0 and np.ndim(values[0]) == 2
    frames = [_frame(each, "values") for each in (values if is_several else [values])]
    *frames, data = _aligned(frames, None if data is None else _frame(data, "data"))

    measure = _measure(method, scale, classes, output_names or [None] * len(frames))
    index = with_targets(frames[0].index, measure.targets)
    numbers = np.concatenate([_finite(frame, "values") for frame in frames])
    tables = {
        "contributions": pd.DataFrame(numbers, index, frames[0].columns, copy=False),
        "rows": pd.DataFrame({"base": _read_base(base, frames[0].index, len(frames))}, index),
        "data": None if data is None else data.infer_objects().copy(),
    }
    return tables, measure


def _read_explanation(explanation: Any, data: Any) -> tuple[list[pd.DataFrame], Any, list[str] | None]:
    """A frame per output, the features' values, and the outputs' names."""
    values, names, outputs = np.asarray(explanation.values), explanation.feature_names, explanation.output_names
    if isinstance(names, str) or not values.ndim:
        raise ValueError("this Explanation holds only one feature; pass all of it, and choose one with feature=")
    if isinstance(data, pd.DataFrame) and explanation.instance_names is None:
        rows = data.index if len(data) == len(values) else None
    else:
        rows = explanation.instance_names
    if data is None:
        data = explanation.data if explanation.display_data is None else explanation.display_data
    # One row of several outputs has two dimensions, as several rows of one output have.
    has_outputs = np.ndim(outputs) == 1 and len(outputs) == values.shape[-1]
    if values.ndim == 1 or (values.ndim == 2 and (has_outputs if data is None else np.ndim(data) == 1)):
        values, rows = values[np.newaxis], [rows if isinstance(rows, str | int) else None]
    index, columns = (None if labels is None else label_index(labels) for labels in (rows, names))
    frames = [pd.DataFrame(each, index, columns, copy=False) for each in np.moveaxis(np.atleast_3d(values), 2, 0)]
    return frames, data, [str(name) for name in outputs] if has_outputs and len(frames) > 1 else None


def _frame(table: Any, argument: str) -> pd.DataFrame:
    """Where the table has no labels, the frame has a default RangeIndex, or None for a lone row."""
    if hasattr(table, "to_pandas"):  # polars and pyarrow
        table = table.to_pandas()
    if isinstance(table, pd.Series):
        return table.to_frame().T.set_axis(label_index([table.name]))
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "toarray"):  # SciPy's sparse matrices
        table = table.toarray()
    array = table if isinstance(table, np.ndarray) else np.array(table, object)
    if array.ndim not in (1, 2):
        raise ValueError(f"{argument} has the shape {array.shape}; pass a table of rows by features")
    return pd.DataFrame(np.atleast_2d(array), [None] if array.ndim == 1 else None, copy=False)


def _aligned(frames: list[pd.DataFrame], data: pd.DataFrame | None) -> list[Any]:
    """The frames and then `data`, all with the labels of whichever has some. Named columns are matched by name."""
    tables = frames if data is None else [*frames, data]
    named = [table.columns for table in tables if not table.columns.equals(pd.RangeIndex(table.shape[1]))]
    columns = label_index(named[0] if named else [f"x{position}" for position in range(frames[0].shape[1])])
    labelled = [table.index for table in tables if _has_labels(table.index)]
    index = labelled[0] if labelled else frames[0].index
    aligned = []
    for table in tables:
        argument = "data" if table is data else "values"
        is_named = any(table.columns is each for each in named)
        if is_named and table.columns.tolist() != columns.tolist():
            if lacking := [name for name in columns if name not in table]:
                raise ValueError(f"{argument} lacks the columns {checks.listing(lacking)}; give all the same names")
            table = table[columns]
        if table.shape != frames[0].shape:
            raise ValueError(
                f"{argument} has the shape {table.shape}, but needs {frames[0].shape}, as the contributions have; "
                "pass the rows and features that were explained, with no column for the base"
            )
        # A frame with a default index is paired by position, unless the other has those numbers in another order.
        if not table.index.equals(index) and (_has_labels(table.index) or (is_named and table.index.isin(index).all())):
            raise ValueError(
                f"{argument} has another index than the other table; pass the same rows in the same order, "
                "or reset the indexes to pair them by position"
            )
        aligned.append(table.set_axis(index).set_axis(columns, axis=1))
    return [*aligned, None] if data is None else aligned


def _has_labels(index: pd.Index) -> bool:
    return not index.equals(pd.RangeIndex(len(index))) and index[0] is not None


def _finite(values: Any, argument: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{argument} is missing, infinite or no number; pass {argument}= as finite numbers")
    return numbers


def _read_base(base: Any, index: pd.Index, n_outputs: int) -> np.ndarray:
    """A number for each output and row, in that order."""
    numbers, n_rows = _finite(base, "base"), len(index)
    shapes = [(), (1,), (n_rows,), (n_rows, 1)] if n_outputs == 1 else [(n_outputs,), (n_rows, n_outputs)]
    if numbers.shape not in shapes:
        wanted = "one number, or one per row" if n_outputs == 1 else f"the shape {shapes[0]} or {shapes[1]}"
        raise ValueError(
            f"base has the shape {numbers.shape}, but values has {count(n_rows, 'row')} "
            f"and {count(n_outputs, 'output')}; pass {wanted}"
        )
    by_row = numbers.reshape(-1, n_outputs)
    has_labels = isinstance(base, pd.Series | pd.DataFrame) and len(by_row) > 1 and _has_labels(base.index)
    if has_labels and _has_labels(index) and not base.index.equals(index):
        raise ValueError("base has another index than the contributions; pass the same rows in the same order")
    return np.broadcast_to(by_row, (n_rows, n_outputs)).T.ravel()


def _measure(method: str | None, scale: str | None, classes: Any, names: Sequence[str | None]) -> Measure:
    n = len(names)
    if classes is None and scale in ("probability", "log-odds"):
        classes = [1] if n == 1 else [name or position for position, name in enumerate(names)]
    if classes is None:
        targets = [Target(k, output_name=names[k], output=k, n_outputs=n, column=k, n_columns=n) for k in range(n)]
    else:
        labels = label_index(checks.one_or_many(classes)).tolist()
        if len(set(labels)) != n or len(labels) != n:
            raise ValueError(f"classes is {labels!r}, but values has {count(n, 'output')}; pass one label for each")
        quantity = Quantity.VALUE if scale is None else Quantity.PROBABILITY
        targets = [
            Target(label, quantity, label=label, class_position=k, column=k, n_columns=n)
            for k, label in enumerate(labels)
        ]
    if scale in ("response", "probability"):
        return Measure(method or "contribution", targets)
    return Measure(method or "contribution", targets, "raw", Unit(scale or ""))


def write_explanation(result: Any) -> Any:
    """The Explanation for `Contributions.to_shap`."""
    try:
        import shap
    except ImportError as error:
        raise ImportError("to_shap() needs the package shap; install it with `pip install shap`") from error

    values = np.moveaxis(result.values, 0, 2).copy()
    base = result.tables["rows"]["base"].to_numpy(float).reshape(len(result.targets), -1).T.copy()
    outputs = [
        str(each.key if each.class_position is not None else each.output_name or each.key) for each in result.targets
    ]
    has_outputs = len(outputs) > 1
    data = labels = None
    if "data" in result.tables:
        # A group has no values, even if it is named after a member.
        frame = result.tables["data"].drop(columns=list(result.group_of), errors="ignore")
        frame = frame.reindex(columns=label_index(result.features))
        data = np.column_stack([_numbers_or_codes(column) for _, column in frame.items()])
        if any(dtype.kind not in "iuf" for dtype in frame.dtypes):
            labels = frame.astype(object).where(frame.notna(), np.nan).to_numpy()
    return shap.Explanation(
        values if has_outputs else values[:, :, 0],
        base if has_outputs else base[:, 0],
        data,
        display_data=labels,
        instance_names=None if result.index[0] is None else [str(label) for label in result.index],
        feature_names=[str(name) for name in result.features],
        output_names=outputs if has_outputs else None,
    )


def _numbers_or_codes(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    codes = pd.Categorical(column).codes
    return np.where(codes < 0, np.nan, codes)
