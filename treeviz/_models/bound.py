"""Stands in for the old joint object until each analysis takes a Predictor and a Dataset. Do not use."""

from typing import Any

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.table import Table
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.verify import verify


class Bound:
    def __init__(self, predictor: Predictor, data: Dataset | None, other_rows: Any) -> None:
        features = predictor.features
        self.predictor, self.prepared, self.adapter = predictor, predictor.prepared, predictor.adapter
        self.outputs, self.names, self.lineage = predictor.outputs, features.names, features.lineage
        self.has_rows, self.has_trees = data is not None, isinstance(predictor, TreePredictor)
        self.y = None if data is None else data.y
        if data is not None:
            self.table = data.table
        self.width, self.inputs, self.require_response = (
            predictor.row_size,
            predictor.inputs,
            predictor.require_response,
        )
        self.known_labels, self.learned_gaps = features.known_labels, features.has_missing_category
        self.as_given, self.players, self.other_rows = features.preprocessor.model_input, features.credit, other_rows

    @property
    def tree_predictor(self) -> TreePredictor:
        return self.predictor.require_trees("This")

    @property
    def native_categories(self) -> Any:
        return self.predictor.features.native_categories

    @property
    def categorical(self) -> set[int]:
        return self.predictor.features.categorical

    @property
    def ensemble(self) -> Any:
        return self.tree_predictor.ensemble

    def values(self, feature: int, table: Table | None = None) -> Any:
        return self.predictor.features.values(feature, self.table if table is None else table)

    def matrix(self, table: Table, columns: Any = None) -> np.ndarray:
        return self.tree_predictor.matrix(table, columns)

    def step_outputs(self, table: Table, columns: Any) -> Any:
        return self.tree_predictor.step_outputs(table, columns) if self.has_trees else {}

    def verify(self, table: Table) -> None:
        verify(self.predictor, Dataset(table))

    def columns_set_by(self, features: Any) -> Any:
        return self.tree_predictor.columns_set_by(features) if self.has_trees else None

    def predict(self, runner: Any, table: Table, raw: bool = False, **options: Any) -> np.ndarray:
        return (runner.margins if raw else runner.predict)(self.predictor, Dataset(table), **options)
