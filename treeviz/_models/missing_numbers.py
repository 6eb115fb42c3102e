"""Numbers, such as -999, that a model or its imputer reads as missing values."""

from numbers import Real

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical, is_missing
from treeviz._data.table import Table
from treeviz._models.pipeline.lineage import Fill, IsMissing, Lineage
from treeviz._models.predictor import Predictor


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
