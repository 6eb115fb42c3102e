"""Predicts for any rows in the user's columns: through the model's own `predict`, or through its converted trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical, is_missing
from treeviz._data.dataset import Dataset
from treeviz._data.table import NUMBERS_AT_ONCE, Rows, Table
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.alignment import Schema
from treeviz._models.features import FeatureMap
from treeviz._models.outputs import Outputs
from treeviz._models.pipeline.lineage import Fill, IsMissing, Lineage
from treeviz._models.prepared import Prepared
from treeviz._models.readers.base import Adapter, TreeSum

_TREES_ROUNDING = 1e-12  # of the largest margin
_PREDICT_ROUNDING = 1e-6  # of the margins' spread; a model's own predict may work in single precision


@dataclass(frozen=True)
class Predictor:
    """Any fitted model, joined to the columns of the user's table. It holds only the first few rows."""

    prepared: Prepared
    schema: Schema
    features: FeatureMap
    outputs: Outputs

    @property
    def adapter(self) -> Adapter:
        return self.prepared.adapter

    @property
    def model_name(self) -> str:
        return self.prepared.name

    @cached_property
    def row_size(self) -> int:
        """The most numbers per row that a chunk holds on its way to the estimator."""
        lineage = self.features.lineage
        n_inputs = 0 if lineage and lineage[0].sparse else len(lineage)
        n_given = 1 if self.schema.is_sparse else len(self.features.names)
        return max(n_given, n_inputs)

    def inputs(self, table: Table) -> Any:
        """What the Pipeline's steps make of a table."""
        return self.features.preprocessor.transform(table)

    def own_predictions(self, data: Dataset) -> np.ndarray:
        """(rows, targets), from the model's own `predict`."""
        return self._ask(partial(self.prepared.own_predictions, offset=data.offset), data.table)

    def own_decisions(self, table: Table) -> np.ndarray | None:
        """The position of each row's class, from a classifier that may have a cut-off which we cannot see."""
        adapter, classes = self.adapter, self.outputs.classes
        if adapter.is_known_library or classes is None or len(classes) > 1:
            return None
        labels = np.ravel(adapter.estimator.predict(adapter.as_input(self.inputs(table))))
        return np.asarray(np.argmax([labels == label for label in classes[0]], axis=0))

    def own_margins(self, data: Dataset) -> np.ndarray:
        """(rows, margins), offsets included, for a model that has a `margin_unit` but no trees."""
        chunks = data.table.chunks(self.row_size)
        margins = np.concatenate([self._ask(self.prepared.own_margins, chunk) for chunk in chunks])
        shift = self.margin_shift(data)
        return margins if shift is None else margins + shift

    def _ask(self, predict: Callable[[Any], np.ndarray], table: Table) -> np.ndarray:
        inputs = self.inputs(table)
        try:
            return predict(inputs)
        except Exception as error:  # each library has its own classes
            problem = f"the model's own predict fails on these rows: {error}"
            raise self.features.preprocessor.refusal(problem, table) from error

    def rounding(self, margins: np.ndarray) -> np.ndarray:
        """For margins of shape (targets, rows): each target's size below which an effect cannot be told from zero."""
        return np.asarray(
            self.adapter.precision * np.abs(margins).max(axis=1) + _PREDICT_ROUNDING * margins.std(axis=1)
        )

    def margin_shift(self, data: Dataset) -> np.ndarray | None:
        """(rows, margins): what the rows' offsets add to the sum of the trees. None without offsets."""
        return None if data.offset is None else self.adapter.margin_shift(data.offset)

    def require_trees(self, purpose: str, instead: str = "") -> "TreePredictor":
        instead = instead or "Permutation importance and partial dependence work, as they need only its predictions."
        raise ValueError(f"{purpose} cannot be given for this {self.model_name}: it {self.adapter.refusal}. {instead}")

    def require_response(self, purpose: str, instead: str) -> None:
        if not self.outputs.has_response:
            raise ValueError(f"{purpose} needs probabilities, but a custom objective gives only margins; {instead}")


@dataclass(frozen=True)
class TreePredictor(Predictor):
    """A model that is a sum of trees. The kernels take its `ensemble` and a `matrix` of rows."""

    trees: TreeSum
    ensemble: Ensemble

    @cached_property
    def row_size(self) -> int:
        return max(super().row_size, len(self.ensemble.columns))

    def require_trees(self, purpose: str, instead: str = "") -> "TreePredictor":
        return self

    def rounding(self, margins: np.ndarray) -> np.ndarray:
        return np.asarray(_TREES_ROUNDING * np.abs(margins).max(axis=1))

    def matrix(self, table: Table, columns: np.ndarray | None = None) -> np.ndarray:
        """The numbers that the splits compare, for the ensemble's columns or the given input columns."""
        if (inputs := self._inputs_of.get(table)) is None:
            inputs = self._inputs_of[table] = self.inputs(table)
        if inputs.shape != (len(table), self.adapter.n_inputs):
            raise ValueError(
                f"the Pipeline made a table of shape {inputs.shape} from {len(table)} rows, but its model takes "
                f"{self.adapter.n_inputs} columns; its steps must keep every row and always give the same columns"
            )
        if columns is None:
            columns = self.ensemble.columns
        return self.adapter.encode(inputs, columns, self.features.input_names)

    @cached_property
    def _inputs_of(self) -> WeakKeyDictionary[Table, Any]:
        """A Pipeline takes milliseconds however few rows it gets, and an analysis may read one table many times."""
        return WeakKeyDictionary()

    def matrix_by_rows(self, table: Table, columns: np.ndarray | None = None) -> Callable[[Rows], np.ndarray]:
        """A function that gives the `matrix` of some of the table's rows, which its caller must not write to."""
        if not 0 < len(table) * self.row_size <= NUMBERS_AT_ONCE:
            return lambda rows: self.matrix(table.take(rows), columns)
        whole = self.matrix(table, columns)
        return lambda rows: whole[rows]

    def step_outputs(self, table: Table, columns: Sequence[int]) -> dict[int, pd.Series]:
        """Input columns as the step that named them made them, where later steps can be undone."""
        lineage = self.features.lineage
        columns = [column for column in columns if lineage[column].undo(np.zeros(1)) is not None]
        if not columns:
            return {}
        chunks = table.chunks(max(self.row_size, len(columns)))
        matrix = np.concatenate([self.matrix(chunk, np.array(columns)) for chunk in chunks])
        return {k: pd.Series(lineage[k].undo(values)) for k, values in zip(columns, matrix.T, strict=True)}

    def columns_set_by(self, features: Sequence[int]) -> np.ndarray | None:
        """The matrix columns that depend on the features, or None if one of them depends on other features too."""
        chosen = frozenset(features)
        columns = sorted({column for feature in chosen for column in self._columns_by_feature.get(feature, ())})
        for column in columns:
            if not self.features.lineage[self.ensemble.columns[column]].sources <= chosen:
                return None
        return np.array(columns, np.int64)

    @cached_property
    def _columns_by_feature(self) -> dict[int, list[int]]:
        columns: dict[int, list[int]] = {}
        for column, position in enumerate(self.ensemble.columns):
            for feature in self.features.lineage[position].sources:
                columns.setdefault(feature, []).append(column)
        return columns


def make_predictor(prepared: Prepared, schema: Schema, features: FeatureMap) -> Predictor:
    if prepared.trees is None or prepared.ensemble is None:
        return Predictor(prepared, schema, features, prepared.outputs)
    return TreePredictor(prepared, schema, features, prepared.outputs, prepared.trees, prepared.ensemble)


def feature_values(predictor: Predictor, table: Table, feature: int) -> pd.Series:
    """Plain numbers or a category. A number that stands for a missing value, such as -999, becomes NaN."""
    values = predictor.features.values(feature, table)
    if is_categorical(values):
        return values
    is_marker = _is_missing_marker(predictor, feature, values.to_numpy(float))
    return values.mask(is_marker) if is_marker.any() else values


def _is_missing_marker(predictor: Predictor, feature: int, numbers: np.ndarray) -> np.ndarray:
    marker = imputed_marker(predictor, feature)
    if marker is not None:
        return np.asarray(numbers == marker)
    lineage = predictor.features.lineage
    columns = [position for position, column in enumerate(lineage) if feature in column.sources]
    if not columns or not all(lineage[position].is_users and not lineage[position].maps for position in columns):
        return np.zeros(len(numbers), bool)
    return np.asarray(np.all([predictor.adapter.is_read_as_missing(numbers, position) for position in columns], axis=0))


def imputed_marker(predictor: Predictor, feature: int) -> float | None:
    """The number that the Pipeline's imputer replaces in this feature, if it looks for one in place of NaN."""
    markers = {_imputed_number(column) for column in predictor.features.lineage if feature in column.sources}
    return markers.pop() if len(markers) == 1 else None


def _imputed_number(column: Lineage) -> float | None:
    first_step = column.maps[0] if column.is_users and column.maps else None
    if not isinstance(first_step, Fill | IsMissing):
        return None
    if not isinstance(first_step.marker, Real) or is_missing(first_step.marker):
        return None
    return float(first_step.marker)


def without_missing_numbers(predictor: Predictor, table: Table) -> Table:
    """The table with NaN in place of those numbers. A sparse one is left alone, as it would be filled up."""
    imputes_numbers = any(_imputed_number(column) is not None for column in predictor.features.lineage)
    if table.is_sparse or not (imputes_numbers or predictor.adapter.reads_number_as_missing):
        return table
    columns = {feature: feature_values(predictor, table, feature) for feature in range(table.width)}
    return table.with_columns({feature: values for feature, values in columns.items() if not is_categorical(values)})
