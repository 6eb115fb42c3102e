"""The columns that bins, polynomials and mixing steps make, and what to call them."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn import preprocessing

from treeviz._models.pipeline.lineage import (
    Lineage,
    all_sources,
    made_from,
    sole_owner,
)
from treeviz._models.pipeline.probing import through_each
from treeviz._models.pipeline.steps import reads_documents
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
