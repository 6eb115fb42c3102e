"""Follows each of the user's columns through the steps of a Pipeline."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import impute, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import FeatureUnion
from sklearn.utils import _safe_indexing  # public, despite its name

from treeviz._data.categories import is_missing, missing_markers
from treeviz._data.table import Table, read_table
from treeviz._models.pipeline.derived import lookups_of, mixed_outputs, monomial, per_column_outputs
from treeviz._models.pipeline.lineage import Affine, Fill, IsMissing, Lineage, affine_of, all_sources
from treeviz._models.pipeline.probing import MAX_PROBED_COLUMNS, probed
from treeviz._models.pipeline.steps import flattened, is_resampler, reads_documents, run_step, selected_columns
from treeviz._models.readers.base import as_fitted, fitted_names

Sample = Callable[[], Any]  # some rows of a step's input, or None; made only if the step must be probed

_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)
_PER_COLUMN = (
    preprocessing.Binarizer,
    preprocessing.KBinsDiscretizer,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.SplineTransformer,
)


@dataclass
class Tracer:
    """Also gathers what the steps expect of the user's columns."""

    markers: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    labels: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    untouched: set[int] = field(default_factory=set)  # read by unknown steps, which may rely on their dtypes

    def through(
        self,
        steps: Sequence[Any],
        columns: list[Lineage],
        sample: Sample,
        width: int | None = None,
        names: Sequence[Hashable] | None = None,
    ) -> list[Lineage]:
        """`width` and `names` are what the next reader was fitted on, for a step that does not tell its outputs."""
        active = [step for step in flattened(steps) if not is_resampler(step)]
        widths = [1 if reads_documents(step) else getattr(step, "n_features_in_", None) for step in active[1:]]
        expected = zip(widths, map(fitted_names, active[1:]), strict=True)
        for step, (own_width, own_names) in zip(active, [*expected, (width, names)], strict=False):
            columns = self._step(step, columns, sample, own_width, own_names)
            sample = partial(_after, step, sample)
        return columns

    def _step(
        self, step: Any, columns: list[Lineage], sample: Sample, width: int | None, names: Sequence[Hashable] | None
    ) -> list[Lineage]:
        outputs = None
        if len(columns) == getattr(step, "n_features_in_", len(columns)):
            outputs = self._known_step(step, columns, sample)
            # scikit-learn's remaining steps, such as PCA and the vectorizers, make new columns and name them.
            is_foreign = not type(step).__module__.startswith("sklearn.")
            if outputs is None and (is_foreign or isinstance(step, preprocessing.FunctionTransformer)):
                outputs = self._unknown_step(step, columns, sample, mixed_outputs(step, columns, width, names))
        if outputs is None or width not in (None, len(outputs)):
            outputs = mixed_outputs(step, columns, width, names)
        return outputs

    def _unknown_step(
        self, step: Any, columns: list[Lineage], sample: Sample, unexplained: list[Lineage]
    ) -> list[Lineage] | None:
        self.untouched |= {c.owner for c in columns if c.owner is not None and c.is_users and not c.maps}
        if not 0 < len(columns) <= MAX_PROBED_COLUMNS:
            return None
        rows: Table | None = None
        with suppress(Exception):  # rows that an earlier step refuses are reported when they are verified
            data = sample()
            rows = read_table(data) if len(data.shape) == 2 and not sparse.issparse(data) else None
        if rows is not None and rows.width != len(columns):
            return None
        return probed(step, columns, rows, unexplained)

    def _known_step(self, step: Any, columns: list[Lineage], sample: Sample) -> list[Lineage] | None:
        if isinstance(step, ColumnTransformer):
            return self._column_transformer(step, columns, sample)
        if isinstance(step, FeatureUnion):
            outputs = []
            for name, transformer in step.transformer_list:
                if not (isinstance(transformer, str) and transformer == "drop"):
                    made = self.through([transformer], columns, sample)
                    outputs += _weighted(made, (step.transformer_weights or {}).get(name))
            is_sparse = any(column.sparse for column in outputs)
            return [replace(column, sparse=is_sparse) for column in outputs]
        if isinstance(step, SelectorMixin):
            return [column for column, kept in zip(columns, step.get_support(), strict=True) if kept]
        if isinstance(step, _ENCODERS):
            return self._encoder(step, columns)
        if isinstance(step, impute.MissingIndicator):
            return _indicators(step, columns)
        if type(step).__name__ in ("SimpleImputer", "KNNImputer", "IterativeImputer"):
            return self._imputer(step, columns)
        if isinstance(step, preprocessing.PolynomialFeatures):
            return [monomial(powers, columns) for powers in step.powers_]
        if type(step) is preprocessing.FunctionTransformer and step.func is None:
            return columns
        if (affine := affine_of(step)) is not None:
            factors, shifts = (np.broadcast_to(part, len(columns)) for part in affine)
            return [c.then(Affine(float(a), float(b))) for c, a, b in zip(columns, factors, shifts, strict=True)]
        if isinstance(step, _PER_COLUMN) or isinstance(getattr(step, "func", None), np.ufunc):
            return per_column_outputs(step, columns)
        return None

    def _column_transformer(self, step: Any, columns: list[Lineage], sample: Sample) -> list[Lineage]:
        outputs = []
        for name, transformer, selection in step.transformers_:
            span = step.output_indices_[name]
            if span.stop > span.start:
                positions = selected_columns(step, selection).tolist()
                own_sample = partial(_part_of, step, sample, positions[0] if np.isscalar(selection) else positions)
                made = self.through([transformer], [columns[k] for k in positions], own_sample, span.stop - span.start)
                outputs += _weighted(made, (step.transformer_weights or {}).get(name))
        return [replace(column, sparse=bool(step.sparse_output_)) for column in outputs]

    def _imputer(self, step: Any, columns: list[Lineage]) -> list[Lineage]:
        is_simple = isinstance(step, impute.SimpleImputer)
        inputs = [str(name) for name in fitted_names(step) or (f"x{k}" for k in range(len(columns)))]
        kept = set(step.get_feature_names_out())
        everything = all_sources(columns)
        outputs = []
        for position, column in enumerate(columns):
            if step.missing_values is None and column.is_users and column.owner is not None:
                self.markers[column.owner] = (None,)
            if inputs[position] in kept:
                value = step.statistics_[position] if is_simple else np.nan
                filled = column.then(Fill(value, step.missing_values, is_simple and step.strategy == "constant"))
                outputs.append(filled if is_simple else replace(filled, sources=everything))
        return outputs + (_indicators(step.indicator_, columns) if step.add_indicator else [])

    def _encoder(self, step: Any, columns: list[Lineage]) -> list[Lineage]:
        outputs = []
        is_sparse = bool(getattr(step, "sparse_output", False))
        for column, categories, lookups in zip(columns, step.categories_, lookups_of(step), strict=True):
            column = self._labelled(column, categories.tolist())
            outputs += [replace(column.then(lookup), sparse=is_sparse) for lookup in lookups]
        return outputs

    def _labelled(self, column: Lineage, known: list[Any]) -> Lineage:
        if column.labels is not None or not column.keeps_labels:
            return column
        if column.is_users and column.owner is not None:
            if markers := missing_markers(known):
                self.markers.setdefault(column.owner, markers)
            self.labels[column.owner] = tuple(label for label in known if not is_missing(label))
        return replace(column, labels=tuple(label for label in known if not is_missing(label)))


def _after(step: Any, sample: Sample) -> Any:
    return run_step(step, sample())


def _part_of(step: Any, sample: Sample, positions: int | list[int]) -> Any:
    return _safe_indexing(as_fitted(sample(), step), positions, axis=1)


def _weighted(columns: list[Lineage], weight: float | None) -> list[Lineage]:
    return columns if weight is None else [column.then(Affine(weight)) for column in columns]


def _indicators(step: Any, columns: list[Lineage]) -> list[Lineage]:
    return [columns[position].then(IsMissing(step.missing_values)) for position in step.features_]
