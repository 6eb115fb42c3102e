"""What the two ways to get a tree share: their arguments, and what they keep of the rows."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_rows
from treeviz._models.predictor import Predictor
from treeviz.compute._common.loading import true_values
from treeviz.compute._common.runner import Runner
from treeviz.compute._tree.nodes import RowsInTree

_DRAWN_ROWS = 5000


@dataclass(frozen=True, kw_only=True)
class Request:
    number: int | None  # of one of the model's own trees
    max_leaves: int
    target: Hashable
    seed: int
    max_memory: int
    runner: Runner


def keep_rows(
    predictor: Predictor, data: Dataset, leaves: np.ndarray, values: list[pd.Series | None], seed: int
) -> RowsInTree:
    sample = sample_rows(len(data), _DRAWN_ROWS, seed)
    truth = true_values(predictor, data) if predictor.outputs.is_on_y_scale else None
    return RowsInTree(
        leaves=leaves,
        index=data.index,
        values=values,
        sample=sample,
        truth=None if truth is None else truth[sample],
        weights=data.row_weights[sample],
        targets=predictor.outputs.targets,
    )


def stored_sparsely(column: pd.Series) -> pd.Series:
    return column.astype(pd.SparseDtype(column.dtype, 0))
