"""Turns the user's table into the input of the estimator at a model's core."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._checks import listing
from treeviz._data.table import Table, is_plain_number, plain_frame, read_table, to_polars
from treeviz._models.pipeline.steps import is_resampler, run_step
from treeviz._models.prepared import Prepared


@dataclass(frozen=True)
class Preprocessor:
    """Gives a table the dtypes and names that the model expects, and runs the Pipeline's steps on it."""

    prepared: Prepared
    names: Sequence[Hashable]  # of the user's columns
    fitted_names: list[Hashable] | None  # what the model calls the same columns
    # All by the position of the user's column. Tracing the Pipeline fills them in.
    missing_markers: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)
    keeps_dtype: set[int] = field(default_factory=set)  # read by unknown code, which may rely on the dtype
    text_columns: set[int] = field(default_factory=set)  # the model learned text labels for them

    @property
    def lacks_dropped_columns(self) -> bool:
        """The table lacks columns that a ColumnTransformer was fitted with but never reads."""
        return self.fitted_names != self.prepared.fitted_names

    def model_input(self, table: Table) -> Any:
        """The table as the outermost model takes it."""
        if table.is_sparse:
            return table.data
        frame = plain_frame(self._with_text_dtypes(table).data, self.missing_markers, self.keeps_dtype)
        if self.prepared.takes_documents:
            return frame.iloc[:, 0]
        if self.fitted_names is not None and frame.columns.tolist() != self.fitted_names:
            frame = frame.set_axis(self.fitted_names, axis=1)
        if self.lacks_dropped_columns:
            frame = frame.reindex(columns=self.prepared.fitted_names)
        if not self.prepared.steps and self.prepared.is_known_library:
            # LightGBM reads an array of integers otherwise than a frame of them.
            is_integer_array = table.names is None and all(dtype.kind in "iu" for dtype in frame.dtypes)
            return frame.to_numpy() if is_integer_array else frame
        if table.library == "polars" and self.keeps_dtype:  # code that the user wrote may need that kind of table
            return to_polars(frame)
        if table.names is None and self.fitted_names is None:
            return frame.to_numpy()
        return frame

    def _with_text_dtypes(self, table: Table) -> Table:
        """pandas makes floats of a text column in which every value is missing, as in a single row."""
        retyped = {}
        for position in self.text_columns:
            column = table.column(position)
            if column.dtype.kind == "f" and column.isna().all():
                retyped[position] = column.astype(object)
        return table.with_columns(retyped) if retyped else table

    def transform(self, table: Table) -> Any:
        """What the Pipeline's steps make of a table."""
        data = self.model_input(table)
        steps = [step for step in self.prepared.steps if not is_resampler(step)]
        if not steps:
            return data
        if hasattr(data, "copy"):  # an array may be the user's own, and a step with copy=False would write into it
            data = data.copy()
        for step in steps:
            try:
                data = run_step(step, data)
            except Exception as error:  # the steps are anyone's code
                problem = f"the Pipeline's {type(step).__name__} cannot transform these rows: {error}"
                raise self.refusal(problem, table) from error
        if isinstance(data, np.ndarray) or sparse.issparse(data) or self.prepared.ensemble is None:
            return data
        return plain_frame(read_table(data).data, {})

    def refusal(self, problem: str, table: Table) -> ValueError:
        """The error for rows that the model does not take. It names the likeliest culprits."""
        message = f"{problem}\nPass the columns as they were for fitting."
        if table.is_sparse:
            return ValueError(message)
        culprits = [name for position, name in enumerate(self.names) if _has_unusable(table.column(position))]
        if culprits:
            message += f" Missing or infinite values are in {listing(culprits)}."
        return ValueError(message)


def _has_unusable(column: pd.Series) -> bool:
    if is_plain_number(column.dtype):
        return not np.isfinite(column.to_numpy()).all()
    return bool(column.isna().any())
