"""How the user's columns, the features, relate to the columns that the estimator reads."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import Categories, missing_markers, readable, refuse_other_kind
from treeviz._data.sampling import rows_to_probe
from treeviz._data.table import Table
from treeviz._models.pipeline.lineage import Lineage, users_columns
from treeviz._models.prepared import Prepared
from treeviz._models.preprocessor import Preprocessor


@dataclass(frozen=True)
class FeatureMap:
    """A feature is a position in `names`, and an input column a position in `lineage`."""

    names: list[Hashable]
    lineage: list[Lineage]
    encoded_labels: Mapping[int, tuple[Any, ...]]  # by feature: the categories that an encoder learned
    preprocessor: Preprocessor
    first_row: Table | None  # some libraries take their category labels from the table

    @cached_property
    def input_names(self) -> list[Hashable]:
        return [column.name for column in self.lineage]

    @cached_property
    def native_categories(self) -> dict[int, Categories]:
        """The input columns that the estimator splits as categories."""
        inputs = None if self.first_row is None else self.preprocessor.transform(self.first_row)
        return self.preprocessor.prepared.adapter.categories(inputs)

    @cached_property
    def categorical(self) -> set[int]:
        """The features that the estimator, or an encoder before it, reads as categories."""
        native = (self.lineage[position] for position in self.native_categories if position < len(self.lineage))
        verbatim = {each.owner for each in native if each.is_users and each.keeps_labels and each.owner is not None}
        return verbatim | set(self.encoded_labels)

    def known_labels(self, feature: int) -> list[Any]:
        """The feature's categories that the model stores."""
        labels = list(self.encoded_labels.get(feature, ()))
        for position, categories in self.native_categories.items():
            if self.lineage[position].owner == feature:
                labels.extend(categories.labels or ())
        return labels

    def has_missing_category(self, feature: int | None) -> bool:
        """Whether an encoder, or the estimator, learned a category for the feature's missing values."""
        return feature is not None and bool(self.preprocessor.missing_markers.get(feature))

    def values(self, feature: int, table: Table) -> pd.Series:
        """A feature as readers should see it: plain numbers, or a category."""
        return readable(table.column(feature), feature in self.categorical)

    def credit(self) -> tuple[list[Hashable], np.ndarray]:
        """The names that get credit (features, then outputs of steps), and each input column's place among them.

        A feature that reaches the estimator only inside a mix is left out, as a credit of 0 would mislead.
        """
        owners = {column.owner for column in self.lineage}
        mixes = {column.sources for column in self.lineage if column.owner is None or not column.is_users}
        mixed = frozenset().union(*mixes)
        names = [name for feature, name in enumerate(self.names) if feature in owners or feature not in mixed]
        names += dict.fromkeys(column.name for column in self.lineage if column.owner is None)
        place_of = {name: place for place, name in enumerate(names)}
        credited = (column.name if column.owner is None else self.names[column.owner] for column in self.lineage)
        return names, np.array([place_of[name] for name in credited], np.uint32)

    def check_labels(self, table: Table) -> None:
        """Refuse codes in place of an encoder's text labels, or the reverse."""
        for feature, labels in self.encoded_labels.items():
            refuse_other_kind(table.column(feature).dropna().unique().tolist(), labels, self.names[feature])


def map_features(
    prepared: Prepared, names: list[Hashable], fitted_names: list[Hashable] | None, table: Table | None
) -> FeatureMap:
    """Follow the features through the model's steps. The table's rows are used to try out unknown steps."""
    markers: dict[int, tuple[Any, ...]] = {}
    labels: dict[int, tuple[Any, ...]] = {}
    preprocessor = Preprocessor(prepared, names, fitted_names, markers)
    lineage = users_columns(names, sparse=table is not None and table.is_sparse)
    if prepared.steps:
        lineage = _trace(preprocessor, lineage, table, markers, labels)
    elif not prepared.is_known_library:
        preprocessor.keeps_dtype.update(range(len(names)))
    lineage *= prepared.n_members
    first_row = None if table is None else table.take(slice(1))
    features = FeatureMap(names, lineage, labels, preprocessor, first_row)
    if prepared.trees is None or first_row is None or first_row.is_sparse:
        return features

    features.check_labels(first_row)
    for position, categories in features.native_categories.items():
        column = lineage[position]
        if column.is_users and column.owner is not None and not column.maps:
            markers.setdefault(column.owner, missing_markers(categories.labels or ()))
    return features


def _trace(
    preprocessor: Preprocessor,
    columns: Sequence[Lineage],
    table: Table | None,
    markers: dict[int, tuple[Any, ...]],
    labels: dict[int, tuple[Any, ...]],
) -> list[Lineage]:
    """Adds to `markers` and `labels` what the steps learned of each feature."""
    # Imported here, as they load much of scikit-learn.
    from treeviz._models.pipeline.derived import with_distinct_names
    from treeviz._models.pipeline.tracing import Tracer

    prepared = preprocessor.prepared
    if preprocessor.lacks_dropped_columns:
        present = dict(zip(preprocessor.fitted_names or (), columns, strict=True))
        columns = [present.get(name, Lineage(name, frozenset(), None)) for name in prepared.fitted_names or ()]

    @cache
    def probe_table() -> Table | None:
        return None if table is None or table.is_sparse else table.take(rows_to_probe(table))

    def sample() -> Any:
        rows = probe_table()
        return None if rows is None else preprocessor.model_input(rows)

    tracer = Tracer(markers, labels, preprocessor.keeps_dtype)
    traced = tracer.through(prepared.steps, list(columns), sample, prepared.n_inputs, prepared.adapter.names)
    if prepared.takes_documents:  # one bar for the whole text would say nothing
        traced = [replace(column, owner=None) for column in traced]
    return with_distinct_names(traced, preprocessor.names)
