"""Where the rows of all series lie along a numeric feature."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span
from treeviz._plots.comparison import Comparison
from treeviz.compute._dependence.result import PartialDependence, RowSample


@dataclass(frozen=True)
class PooledRows:
    """The values and weights of a sample that stands for `n_rows` rows."""

    values: np.ndarray
    weights: np.ndarray
    n_rows: int


def pool_rows(comparison: Comparison[PartialDependence]) -> PooledRows:
    """Rows that several models share count once."""
    samples: list[RowSample] = []
    for result in comparison.results:
        values = result._sample.values[0]
        if comparison.is_grouped or not any(values.equals(sample.values[0]) for sample in samples):
            samples.append(result._sample)
    return PooledRows(
        values=np.concatenate([drawable_numbers(sample.values[0]) for sample in samples]),
        weights=np.concatenate([sample.weights for sample in samples]),
        n_rows=sum(sample.n_rows for sample in samples),
    )


def drawable_numbers(values: pd.Series) -> np.ndarray:
    """As floats. Those too large for an axis count as infinite."""
    numbers = values.to_numpy(float)
    return np.where(np.abs(numbers) > LARGEST_DRAWN, np.copysign(np.inf, numbers), numbers)


def clear_of_missing(span: Span, numbers: np.ndarray) -> np.ndarray:
    """Numbers past the grid's end would pass for missing values if those stand there. They are made infinite."""
    if not span.has_missing:
        return numbers
    is_past = numbers < span.low if span.is_missing_first else numbers > span.high
    return np.where(is_past, np.inf, numbers)
