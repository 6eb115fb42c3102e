"""What scikit-learn's encoders make of each label."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from treeviz._data.categories import is_missing
from treeviz._models.pipeline.lineage import Lookup
from treeviz._models.pipeline.steps import run_step


def lookups_of(encoder: Any) -> list[list[Lookup]]:
    """For each input column, the map behind each of its outputs. They are found by encoding every category."""
    encoded = _encode_all_categories(encoder)
    all_lookups, first_output = [], 0
    for position, categories in enumerate(encoder.categories_):
        labels = categories.tolist()
        unseen = _outputs_for_unseen(encoder, position, encoded.shape[1])
        all_lookups.append([_lookup(encoded, first_output + k, labels, value) for k, value in enumerate(unseen)])
        first_output += len(unseen)
    return all_lookups


def _encode_all_categories(encoder: Any) -> sparse.csc_matrix:
    """Row k encodes the k-th category of every column. Columns with fewer start over."""
    n_rows = max(map(len, encoder.categories_))
    probe = {}
    for position, categories in enumerate(encoder.categories_):
        dtype = object if categories.dtype.kind == "U" else categories.dtype
        probe[position] = pd.Series(np.resize(categories, n_rows), dtype=dtype)
    encoded = run_step(encoder, pd.DataFrame(probe))
    return sparse.csc_matrix(encoded if sparse.issparse(encoded) else np.asarray(encoded, float))


def _outputs_for_unseen(encoder: Any, position: int, n_all_outputs: int) -> list[float]:
    """What each of a column's outputs is for a label that the encoder never saw."""
    if isinstance(encoder, TargetEncoder):
        return np.broadcast_to(encoder.target_mean_, n_all_outputs // len(encoder.categories_)).tolist()
    if not isinstance(encoder, OneHotEncoder):
        return [float(encoder.unknown_value) if encoder.handle_unknown == "use_encoded_value" else np.nan]

    categories = encoder.categories_[position]
    all_rare = getattr(encoder, "infrequent_categories_", None)
    rare = None if all_rare is None else all_rare[position]
    dropped = None if encoder.drop_idx_ is None else encoder.drop_idx_[position]
    n_outputs = len(categories) if rare is None else len(categories) - len(rare) + 1
    outputs = [0.0] * (n_outputs if dropped is None else n_outputs - 1)
    has_rare_output = rare is not None and (dropped is None or categories[dropped] not in rare)
    if has_rare_output and encoder.handle_unknown in ("infrequent_if_exist", "warn"):
        outputs[-1] = 1.0
    return outputs


def _lookup(encoded: sparse.csc_matrix, output: int, labels: list[Any], unseen: float) -> Lookup:
    entries = slice(encoded.indptr[output], encoded.indptr[output + 1])
    pairs = zip(encoded.indices[entries].tolist(), encoded.data[entries].tolist(), strict=True)
    # Where unseen labels give 0, so may the unlisted ones: thousands of one-hot columns then stay cheap.
    values = {} if unseen == 0 else dict.fromkeys(labels, 0.0)
    values |= {labels[row]: float(value) for row, value in pairs if row < len(labels) and value != 0}
    missing = next((value for label, value in values.items() if is_missing(label)), unseen)
    return Lookup(values, missing, unseen)
