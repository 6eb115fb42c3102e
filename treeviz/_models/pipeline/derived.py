"""The columns that encoders, bins, polynomials and mixing steps make, and what to call them."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from treeviz._data.categories import is_missing
from treeviz._models.pipeline.lineage import Lineage, Lookup, all_sources, made_from, sole_owner
from treeviz._models.pipeline.probing import through_each
from treeviz._models.pipeline.steps import reads_documents, run_step
from treeviz._models.readers.base import fitted_names
from treeviz.results.derived_names import BinName, Derivation, DerivedName


def per_column_outputs(step: Any, columns: list[Lineage]) -> list[Lineage]:
    if isinstance(step, preprocessing.SplineTransformer):
        each = step.n_features_out_ // len(columns)
        return [
            _renamed(column, DerivedName(Derivation.SPLINE, column.name, k)) for column in columns for k in range(each)
        ]
    if isinstance(step, preprocessing.KBinsDiscretizer) and step.encode != "ordinal":
        return [
            replace(_renamed(column, name), labels=(False, True), sparse=step.encode == "onehot")
            for column, edges in zip(columns, step.bin_edges_, strict=True)
            for name in _bin_names(column, edges[1:-1])
        ]
    return through_each(step, columns)


def _bin_names(column: Lineage, cuts: np.ndarray) -> list[str]:
    crossing = column.crossing(cuts)
    if crossing is None or not crossing[1] or not len(cuts) or not np.isfinite(crossing[0]).all():
        return [DerivedName(Derivation.BIN, column.name, k + 1) for k in range(len(cuts) + 1)]
    return [BinName(column.name, low, high) for low, high in pairwise([-np.inf, *crossing[0], np.inf])]


def _renamed(column: Lineage, name: str) -> Lineage:
    return Lineage(name, column.sources, column.owner, is_users=False)


def monomial(powers: np.ndarray, columns: list[Lineage]) -> Lineage:
    factors = [(columns[position], powers[position]) for position in np.flatnonzero(powers)]
    if powers.sum() == 1:
        return factors[0][0]
    name = " ".join(column.title + (f"^{power}" if power > 1 else "") for column, power in factors) or "1"
    return Lineage(name, all_sources([column for column, _ in factors]), None, is_users=False)


def mixed_outputs(
    step: Any, columns: list[Lineage], width: int | None, names: Sequence[Hashable] | None
) -> list[Lineage]:
    own_names = _output_names(step, columns)
    if own_names is not None and width in (None, len(own_names)):
        names = own_names
    elif names is None and len(columns) == width == 1:
        names = fitted_names(step) or [columns[0].name]
    elif names is None:  # if not even their number is known, one column stands for all, and keeps their sources
        names = [f"{type(step).__name__.lower()}{k}" for k in range(width or 1)]
    if not type(step).__module__.startswith("sklearn.feature_extraction"):
        return [made_from(columns, fitted_names(step), name) for name in names]
    if reads_documents(step):  # a word could be mistaken for the column of that name
        names = [f"{columns[0].name}: {word}" for word in names]
    sources, owner = all_sources(columns), sole_owner(columns)
    return [Lineage(name, sources, owner, is_users=False, sparse=True) for name in names]


def _output_names(step: Any, columns: list[Lineage]) -> list[str] | None:
    titles = None if fitted_names(step) else [column.title for column in columns]
    try:
        return [str(name) for name in step.get_feature_names_out(titles)]
    except (AttributeError, TypeError, ValueError):
        return None


def with_distinct_names(columns: list[Lineage], taken: Sequence[Hashable]) -> list[Lineage]:
    """Two PCA steps both make a `pca0`. Columns from one output, as after one-hot, keep sharing its name."""
    first_with: dict[Hashable, list[frozenset[int] | None]] = {name: [None] for name in taken}
    renamed = []
    for column in columns:
        if column.owner is None:
            rivals = first_with.setdefault(column.name, [])
            if column.sources not in rivals:
                rivals.append(column.sources)
            if rank := rivals.index(column.sources):
                column = replace(column, name=f"{column.name} ({rank + 1})")
        renamed.append(column)
    return renamed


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
