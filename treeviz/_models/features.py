"""The user's columns, the features: how they become the columns that the estimator reads, and how the two relate."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._checks import listing
from treeviz._data.categories import (
    MAX_LABELS,
    Categories,
    Coded,
    missing_markers,
    readable,
    refuse_other_kind,
    refuse_unlike_x,
)
from treeviz._data.sampling import rows_to_probe
from treeviz._data.table import Table, is_plain_number, plain_frame, read_table, to_polars
from treeviz._models.pipeline.lineage import Lineage
from treeviz._models.pipeline.steps import is_resampler, run_step
from treeviz._models.prepared import Prepared


@dataclass(frozen=True)
class Preprocessor:
    """Gives a table the dtypes and names that the model expects, and runs the Pipeline's steps on it."""

    prepared: Prepared
    names: Sequence[Hashable]  # of the user's columns
    fitted_names: list[Hashable] | None  # what the model calls the same columns
    # All by the position of the user's column. Tracing the Pipeline fills them in.
    missing_markers: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)
    keeps_dtype: set[int] = field(default_factory=set)  # read by unknown code, which may rely on the dtype
    text_columns: set[int] = field(default_factory=set)  # the model learned text labels for them

    @property
    def lacks_dropped_columns(self) -> bool:
        """The table lacks columns that a ColumnTransformer was fitted with but never reads."""
        return self.fitted_names != self.prepared.fitted_names

    def model_input(self, table: Table) -> Any:
        """The table as the outermost model takes it."""
        if table.is_sparse:
            return table.data
        # pandas makes floats of a text column in which every value is missing, as in a single row.
        retyped = {}
        for position in self.text_columns:
            column = table.column(position)
            if column.dtype.kind == "f" and column.isna().all():
                retyped[position] = column.astype(object)
        typed = table.with_columns(retyped) if retyped else table
        frame = plain_frame(typed.data, self.missing_markers, self.keeps_dtype)
        if self.prepared.takes_documents:
            return frame.iloc[:, 0]
        if self.fitted_names is not None and frame.columns.tolist() != self.fitted_names:
            frame = frame.set_axis(self.fitted_names, axis=1)
        if self.lacks_dropped_columns:
            frame = frame.reindex(columns=self.prepared.fitted_names)
        if not self.prepared.steps and self.prepared.adapter.is_known_library:
            # LightGBM reads an array of integers otherwise than a frame of them.
            is_integer_array = table.names is None and all(dtype.kind in "iu" for dtype in frame.dtypes)
            return frame.to_numpy() if is_integer_array else frame
        if table.library == "polars" and self.keeps_dtype:  # code that the user wrote may need that kind of table
            return to_polars(frame)
        if table.names is None and self.fitted_names is None:
            return frame.to_numpy()
        return frame

    def transform(self, table: Table) -> Any:
        """What the Pipeline's steps make of a table."""
        data = self.model_input(table)
        steps = [step for step in self.prepared.steps if not is_resampler(step)]
        if not steps:
            return data
        if hasattr(data, "copy"):  # an array may be the user's own, and a step with copy=False would write into it
            data = data.copy()
        for step in steps:
            try:
                data = run_step(step, data)
            except Exception as error:  # the steps are anyone's code
                problem = f"the Pipeline's {type(step).__name__} cannot transform these rows: {error}"
                raise self.refusal(problem, table) from error
        if isinstance(data, np.ndarray) or sparse.issparse(data) or self.prepared.ensemble is None:
            return data
        return plain_frame(read_table(data).data, {})

    def refusal(self, problem: str, table: Table) -> ValueError:
        """The error for rows that the model does not take. It names the likeliest culprits."""
        message = f"{problem}\nPass the columns as they were for fitting."
        if table.is_sparse:
            return ValueError(message)
        culprits = [name for position, name in enumerate(self.names) if _has_unusable(table.column(position))]
        if culprits:
            message += f" Missing or infinite values are in {listing(culprits)}."
        return ValueError(message)


def _has_unusable(column: pd.Series) -> bool:
    if is_plain_number(column.dtype):
        return not np.isfinite(column.to_numpy()).all()
    return bool(column.isna().any())


@dataclass(frozen=True)
class FeatureMap:
    """A feature is a position in `names`, and an input column a position in `lineage`."""

    names: list[Hashable]
    lineage: list[Lineage]
    encoded_labels: Mapping[int, tuple[Any, ...]]  # by feature: the categories that an encoder learned
    preprocessor: Preprocessor
    sample: Table | None  # X's first rows; some libraries take their category labels from the table

    @cached_property
    def input_names(self) -> list[Hashable]:
        return [column.name for column in self.lineage]

    @cached_property
    def native_categories(self) -> dict[int, Categories]:
        """The input columns that the estimator splits as categories."""
        adapter = self.preprocessor.prepared.adapter
        if self.sample is None or not adapter.takes_labels_from_table:
            return adapter.categories(None)
        return adapter.categories(self.preprocessor.transform(self.sample.take(slice(1))))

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

    def check_like_x(self, table: Table) -> None:
        """Where the model's labels are not known, refuse codes in place of X's text labels, or the reverse."""
        if self.sample is None or self.sample.is_sparse:
            return
        # The features that the estimator may read as labels which it does not reveal.
        if self.preprocessor.prepared.adapter.is_known_library:
            native = self.native_categories.items()
            hashed = {position for position, each in native if each.labels is None and not isinstance(each, Coded)}
            columns = [column for position, column in enumerate(self.lineage) if position in hashed]
        else:
            columns = self.lineage
        for feature in sorted({column.owner for column in columns if column.is_users and column.owner is not None}):
            found, in_x = (each.column(feature).dropna().tolist() for each in (table, self.sample))
            refuse_unlike_x(found, in_x, self.names[feature])


def map_features(
    prepared: Prepared, names: list[Hashable], fitted_names: list[Hashable] | None, table: Table | None
) -> FeatureMap:
    """Follow the features through the model's steps. The table's rows are used to try out unknown steps."""
    markers: dict[int, tuple[Any, ...]] = {}
    labels: dict[int, tuple[Any, ...]] = {}
    preprocessor = Preprocessor(prepared, names, fitted_names, markers)
    is_sparse = table is not None and table.is_sparse
    lineage = [Lineage(name, frozenset([k]), k, sparse=is_sparse) for k, name in enumerate(names)]
    if prepared.steps:
        lineage = _trace(preprocessor, lineage, table, markers, labels)
    elif not prepared.adapter.is_known_library:
        preprocessor.keeps_dtype.update(range(len(names)))
    lineage *= prepared.adapter.n_copies
    sample = None if table is None else table.take(slice(MAX_LABELS))
    features = FeatureMap(names, lineage, labels, preprocessor, sample)
    preprocessor.text_columns.update(feature for feature, known in labels.items() if _has_text(known))
    if prepared.trees is None or sample is None or sample.is_sparse:
        return features

    features.check_labels(sample)
    for position, categories in features.native_categories.items():
        column = lineage[position]
        if column.is_users and column.owner is not None and not column.maps:
            markers.setdefault(column.owner, missing_markers(categories.labels or ()))
            if _has_text(categories.labels or ()):
                preprocessor.text_columns.add(column.owner)
    return features


def _has_text(labels: Sequence[Any]) -> bool:
    return any(isinstance(label, str) for label in labels)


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
    traced = tracer.through(prepared.steps, list(columns), sample, prepared.adapter.n_inputs, prepared.adapter.names)
    if prepared.takes_documents:  # one bar for the whole text would say nothing
        traced = [replace(column, owner=None) for column in traced]
    return with_distinct_names(traced, preprocessor.names)
