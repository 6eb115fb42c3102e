"""Matrices laid out for the kernels that take 64 rows at a time."""

import math
from dataclasses import dataclass

import numpy as np

from treeviz._kernels.simd import LANES, scratch


@dataclass(frozen=True)
class Columns:
    """A matrix as (columns, rows), padded with zeros to whole blocks of 64 rows."""

    values: np.ndarray
    n_rows: int

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Columns":
        n_rows, n_columns = matrix.shape
        values = scratch(n_columns * math.ceil(n_rows / LANES)).reshape(n_columns, -1)
        values[:, :n_rows] = matrix.T
        return cls(values, n_rows)


def in_blocks(matrix: np.ndarray) -> np.ndarray:
    """A matrix as (blocks, columns, LANES), with zeros after its last row."""
    n_full, n_left = divmod(len(matrix), LANES)
    n_blocks, n_columns = math.ceil(len(matrix) / LANES), matrix.shape[1]
    blocks = scratch(n_blocks * n_columns).reshape(n_blocks, n_columns, LANES)
    blocks[:n_full] = matrix[: n_full * LANES].reshape(n_full, LANES, n_columns).transpose(0, 2, 1)
    if n_left:
        blocks[-1, :, :n_left] = matrix[-n_left:].T
    return blocks


def from_blocks(blocks: np.ndarray, n_rows: int) -> np.ndarray:
    """Undoes `in_blocks`."""
    n_blocks, n_columns, _ = blocks.shape
    return blocks.transpose(0, 2, 1).reshape(n_blocks * LANES, n_columns)[:n_rows]
