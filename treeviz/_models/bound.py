"""A converted model together with the user's table, for the length of one call."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import missing_markers, readable, refuse_other_kind
from treeviz._data.table import (
    NUMBERS_AT_ONCE,
    Table,
    is_plain_number,
    listing,
    plain_frame,
    read_documents,
    read_table,
    read_vector,
    to_polars,
)
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.alignment import align, names_without_table, needed_names
from treeviz._models.pipeline.lineage import Lineage, users_columns
from treeviz._models.pipeline.steps import is_resampler, run_step
from treeviz._models.prepared import Prepared
from treeviz._models.readers.base import Adapter
from treeviz._models.verify import disagreement, rows_to_verify, varied_rows


class Bound:
    """Speaks of columns as the user does, and turns any table of them into what the trees compare."""

    def __init__(
        self, prepared: Prepared, X: Any = None, y: Any = None, feature_names: Sequence[Hashable] | None = None
    ) -> None:
        if prepared.is_stale:
            raise ValueError("the model was fitted again after prepare(); prepare it again")
        self.prepared = prepared
        self._read = read_documents if prepared.takes_documents else read_table
        self._fitted_names = prepared.fitted_names
        self.adapter = prepared.adapter
        self.outputs = prepared.outputs
        self._feature_names = feature_names
        self.y: pd.DataFrame | None = None
        self.has_rows = X is not None
        if X is None:
            if y is not None:
                raise ValueError("y was given without X; pass both")
            self.names = names_without_table(prepared, feature_names)
            self._trace(None)
            return
        table = self._read(X)
        self._fitted_names = needed_names(prepared, table)
        self.table, self.names = align(prepared, table, self._fitted_names, feature_names, "X")
        self.y = None if y is None else read_vector(y, self.table, "y")
        self._trace(self.table)
        self.verify(self.table)
        if self.y is not None:
            self.outputs = self.outputs.named_after(self.y)

    def _trace(self, table: Table | None) -> None:
        self.lineage: list[Lineage] = users_columns(self.names)
        self._markers: dict[int, tuple[Any, ...]] = {}
        self._encoded_labels: dict[int, tuple[Any, ...]] = {}
        self._untouched: set[int] = set()
        if table is not None and table.is_sparse:
            self.lineage = [replace(column, sparse=True) for column in self.lineage]
        if self.prepared.steps:
            self.lineage = self._through_steps(self.lineage)
        elif type(self.adapter) is Adapter:  # an unknown model may rely on the dtypes
            self._untouched = set(range(len(self.names)))
        self._input_names = [column.name for column in self.lineage]
        if self.prepared.trees is not None and table is not None and not table.is_sparse:
            self._refuse_other_labels(table.take([0]))
            self._note_native_markers(table)

    def _through_steps(self, columns: list[Lineage]) -> list[Lineage]:
        from treeviz._models.pipeline.tracing import Tracer, with_distinct_names

        if self._lacks_dropped_columns:
            present = dict(zip(self._fitted_names or (), columns, strict=True))
            columns = [present.get(name, Lineage(name, frozenset(), None)) for name in self.prepared.fitted_names or ()]
        tracer = Tracer(self._markers, self._encoded_labels, self._untouched)
        traced = tracer.through(self.prepared.steps, columns, self._sample, self.adapter.n_columns, self.adapter.names)
        if self.prepared.takes_documents:  # one bar for the whole text would say nothing
            traced = [replace(column, owner=None) for column in traced]
        return with_distinct_names(traced, self.names)

    @cached_property
    def _lacks_dropped_columns(self) -> bool:
        return self._fitted_names != self.prepared.fitted_names

    @cached_property
    def _varied_rows(self) -> np.ndarray:
        return varied_rows(self.table)

    def _sample(self) -> Any:
        return self.as_given(self.table.take(self._varied_rows)) if self.has_rows and not self.table.is_sparse else None

    def _note_native_markers(self, table: Table) -> None:
        for position, categories in self.adapter.categories(self.inputs(table.take([0]))).items():
            column = self.lineage[position]
            if column.is_users and column.owner is not None and not column.maps:
                self._markers.setdefault(column.owner, missing_markers(categories.labels or ()))

    @cached_property
    def native_categories(self) -> dict[int, Any]:
        """The model's input columns that it splits as categories."""
        return self.adapter.categories(self.inputs(self.table.take([0])) if self.has_rows else None)

    @cached_property
    def categorical(self) -> set[int]:
        """The user's columns that the model, or an encoder before it, reads as categories."""
        native = (self.lineage[position] for position in self.native_categories if position < len(self.lineage))
        verbatim = {c.owner for c in native if c.is_users and c.keeps_labels and c.owner is not None}
        return verbatim | set(self._encoded_labels)

    def known_labels(self, feature: int) -> list[Any]:
        """The categories of one of the user's columns that the model stores."""
        native = (each for k, each in self.native_categories.items() if self.lineage[k].owner == feature)
        return [*self._encoded_labels.get(feature, ()), *(label for each in native for label in each.labels or ())]

    def learned_gaps(self, feature: int | None) -> bool:
        """Whether an encoder, or the model, has a category for the column's missing values."""
        return feature is not None and bool(self._markers.get(feature))

    def values(self, feature: int, table: Table | None = None) -> pd.Series:
        """One of the user's columns as readers should see it: plain numbers, or a category."""
        return readable((self.table if table is None else table).column(feature), feature in self.categorical)

    @property
    def ensemble(self) -> Ensemble:
        return self.prepared.require_trees("This")[1]

    @property
    def has_trees(self) -> bool:
        return self.prepared.ensemble is not None

    @property
    def width(self) -> int:
        """The most numbers per row that a chunk holds on its way to the trees."""
        dense_inputs = 0 if self.lineage and self.lineage[0].sparse else len(self.lineage)
        own = 1 if self.table.is_sparse else self.table.width
        return max(own, dense_inputs, len(self.ensemble.columns) if self.has_trees else 1)

    def require_response(self, purpose: str, instead: str) -> None:
        if not self.outputs.has_response:
            raise ValueError(f"{purpose} needs probabilities, but a custom objective gives only margins; {instead}")

    def other_rows(self, pair: Any, argument: str) -> tuple[Table, np.ndarray]:
        """The table and the true values of `train=` or `calibration=`."""
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"{argument} must be a pair, got {type(pair).__name__}; pass {argument}(X, y)")
        table = self._read(pair[0], argument)
        if self.prepared.fitted_names is None and table.names and set(table.names) == set(self.table.names or ()):
            table = replace(table, data=table.data[self.table.names], names=self.table.names)
        same_layout = table.names is None and self.table.names is None
        table, _ = align(
            self.prepared, table, self._fitted_names, self._feature_names if same_layout else None, argument
        )
        self.verify(table, argument)
        return table, self.outputs.truth(read_vector(pair[1], table, f"y of {argument}"), f"y of {argument}")

    def as_given(self, table: Table) -> Any:
        """The table as the outermost model takes it."""
        if table.is_sparse:
            return table.data
        frame = plain_frame(table.data, self._markers, self._untouched)
        if self.prepared.takes_documents:
            return frame.iloc[:, 0]
        if (names := self._fitted_names) is not None:
            frame = frame.set_axis(names, axis=1)
        if self._lacks_dropped_columns:
            frame = frame.reindex(columns=self.prepared.fitted_names)
        if not self.prepared.steps and type(self.adapter) is not Adapter:
            is_integer_array = table.names is None and all(dtype.kind in "iu" for dtype in frame.dtypes)
            return frame.to_numpy() if is_integer_array else frame  # LightGBM reads those two differently
        if table.library == "polars" and self._untouched:  # code that the user wrote may need that kind of table
            return to_polars(frame)
        return frame.to_numpy() if table.names is None and names is None else frame

    def inputs(self, table: Table) -> Any:
        """What the Pipeline's steps make of a table."""
        data = self.as_given(table)
        steps = [step for step in self.prepared.steps if not is_resampler(step)]
        try:
            for step in steps:
                # An array may be the user's own, and a step with copy=False would write into it.
                data = run_step(step, data.copy() if step is steps[0] and hasattr(data, "copy") else data)
        except Exception as error:  # the steps are anyone's code
            raise ValueError(
                f"the Pipeline's {type(step).__name__} cannot transform these rows: {error}\n"
                f"Pass the columns as they were for fitting.{self._gap_hint(table)}"
            ) from error
        if not steps or isinstance(data, np.ndarray) or sparse.issparse(data):
            return data
        return plain_frame(read_table(data).data, {}) if self.has_trees else data

    def matrix(self, table: Table, columns: np.ndarray | None = None) -> np.ndarray:
        """The numbers that the trees compare, for the ensemble's columns or the given input columns."""
        inputs = self.inputs(table)
        if inputs.shape != (len(table), self.adapter.n_columns):
            raise ValueError(
                f"the Pipeline made a table of shape {inputs.shape} from {len(table)} rows, but its model takes "
                f"{self.adapter.n_columns} columns; its steps must keep every row and always give the same columns"
            )
        return self.adapter.encode(inputs, self.ensemble.columns if columns is None else columns, self._input_names)

    def step_outputs(self, table: Table, columns: Sequence[int]) -> dict[int, pd.Series]:
        """Input columns as the step that named them made them, where later steps can be undone."""
        columns = [k for k in columns if self.lineage[k].undo(np.zeros(1)) is not None and self.has_trees]
        if not columns:
            return {}
        size = max(1, NUMBERS_AT_ONCE // max(self.width, len(columns)))
        chunks = (table.take(slice(start, start + size)) for start in range(0, len(table), size))
        matrix = np.concatenate([self.matrix(chunk, np.array(columns)) for chunk in chunks])
        return {k: pd.Series(self.lineage[k].undo(values)) for k, values in zip(columns, matrix.T, strict=True)}

    def own_response(self, table: Table) -> np.ndarray:
        inputs = self.inputs(table)
        try:
            return self.prepared.own_response(inputs)
        except Exception as error:  # each library has its own classes
            raise ValueError(
                f"the model's own predict fails on these rows: {error}\n"
                f"Pass the columns as they were for fitting.{self._gap_hint(table)}"
            ) from error

    def _gap_hint(self, table: Table) -> str:
        if table.is_sparse:
            return ""
        gappy = [name for name, (_, column) in zip(self.names, table.data.items(), strict=True) if _odd(column).any()]
        return f" Missing or infinite values are in {listing(gappy)}." if gappy else ""

    def _refuse_other_labels(self, table: Table) -> None:
        for position, labels in self._encoded_labels.items():
            refuse_other_kind(table.column(position).dropna().unique().tolist(), labels, self.names[position])

    def verify(self, table: Table, argument: str = "X") -> None:
        """Compare with the model's own predictions on some rows, among them each column's first gap."""
        sample = table.take(rows_to_verify(table))
        self._refuse_other_labels(sample)
        matrix = self.matrix(sample) if self.has_trees else None
        with joblib.parallel_config(backend="sequential"):  # a few rows are not worth a pool, let alone a cluster
            own = self.own_response(sample)
        if matrix is None:
            if self.outputs.classes is None:
                self.outputs = replace(self.outputs, n_outputs=own.shape[1])
            return
        if gap := disagreement(self.ensemble, self.outputs, matrix, own, self.adapter.precision):
            raise ValueError(
                f"the trees read from this {self.prepared.name} do not reproduce its own predictions on {argument} "
                f"(they differ by up to {gap:.3g}), so nothing is shown. If the model was fitted again after "
                "prepare(), prepare it again; otherwise its class, options or library version are not supported"
            )

    def players(self) -> tuple[list[Hashable], np.ndarray]:
        """Who gets credit: the user's columns, then a step's outputs; and the player of each input column.

        A column that reaches the model only inside a mix is left out, as a credit of 0 would mislead.
        """
        owners = {column.owner for column in self.lineage}
        mixes = {column.sources for column in self.lineage if column.owner is None or not column.is_users}
        mixed = frozenset().union(*mixes)
        keys: list[Any] = [k for k in range(len(self.names)) if k in owners or k not in mixed]
        names = [self.names[k] for k in keys]
        names += dict.fromkeys(column.name for column in self.lineage if column.owner is None)
        place = {name: position for position, name in enumerate(names)}
        credited = (c.name if c.owner is None else self.names[c.owner] for c in self.lineage)
        return names, np.array([place[name] for name in credited], np.uint32)

    def columns_set_by(self, features: Sequence[int]) -> np.ndarray | None:
        """The matrix columns that depend on the features, or None if one of them depends on others too."""
        if not self.has_trees:
            return None
        chosen = frozenset(features)
        slots = sorted({slot for feature in chosen for slot in self._slots_of.get(feature, ())})
        is_separate = all(self.lineage[self.ensemble.columns[slot]].sources <= chosen for slot in slots)
        return np.array(slots, np.int64) if is_separate else None

    @cached_property
    def _slots_of(self) -> dict[int, list[int]]:
        slots: dict[int, list[int]] = {}
        for slot, position in enumerate(self.ensemble.columns):
            for source in self.lineage[position].sources:
                slots.setdefault(source, []).append(slot)
        return slots


def _odd(column: pd.Series) -> np.ndarray:
    return np.asarray(~np.isfinite(column.to_numpy()) if is_plain_number(column.dtype) else column.isna())
