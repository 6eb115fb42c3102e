"""Follows each of the user's columns through the steps of a Pipeline."""

import threading
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import impute, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import FeatureUnion

from treeviz.models.adapter import fitted_names
from treeviz.models.categories import is_missing, missing_markers
from treeviz.models.lineage import Affine, Fill, IsMissing, Lineage, Lookup, affine_of
from treeviz.models.steps import flattened, is_resampler, run_step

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
_MOST_PROBED_COLUMNS = 2000
_WARNING_FILTERS = threading.RLock()  # they are global, and two threads would restore each other's


@dataclass
class Tracer:
    """Also gathers what the steps expect of the user's columns."""

    markers: dict[int, tuple[Any, ...]] = field(default_factory=dict)
    labels: dict[int, tuple[Any, ...]] = field(default_factory=dict)

    def through(
        self, steps: Sequence[Any], columns: list[Lineage], width: int | None, names: Sequence[Hashable] | None
    ) -> list[Lineage]:
        """`width` and `names` are what the next reader was fitted on, for a step that does not tell its outputs."""
        active = [step for step in flattened(steps) if not is_resampler(step)]
        for step, reader in zip(active, [*active[1:], None], strict=False):
            expected = (
                (width, names) if reader is None else (getattr(reader, "n_features_in_", None), fitted_names(reader))
            )
            columns = self._step(step, columns, *expected)
        return columns

    def _step(
        self, step: Any, columns: list[Lineage], width: int | None, names: Sequence[Hashable] | None
    ) -> list[Lineage]:
        outputs = None
        if len(columns) == getattr(step, "n_features_in_", len(columns)):
            outputs = self._known_step(step, columns)
            if outputs is None and width in (None, len(columns)):
                outputs = _probed(step, columns)
        if outputs is None or width not in (None, len(outputs)):
            outputs = _mixed(step, columns, width, names)
        return outputs

    def _known_step(self, step: Any, columns: list[Lineage]) -> list[Lineage] | None:
        if isinstance(step, ColumnTransformer):
            return self._column_transformer(step, columns)
        if isinstance(step, FeatureUnion):
            return self._union(step, columns)
        if isinstance(step, SelectorMixin):
            return [column for column, kept in zip(columns, step.get_support(), strict=True) if kept]
        if isinstance(step, _ENCODERS):
            return self._encoder(step, columns)
        if isinstance(step, impute.MissingIndicator):
            return _indicators(step, columns)
        if type(step).__name__ in ("SimpleImputer", "KNNImputer", "IterativeImputer"):
            return self._imputer(step, columns)
        if isinstance(step, preprocessing.PolynomialFeatures):
            return [_monomial(powers, columns) for powers in step.powers_]
        if type(step) is preprocessing.FunctionTransformer and step.func is None:
            return columns
        if (affine := affine_of(step)) is not None:
            factors, shifts = (np.broadcast_to(part, len(columns)) for part in affine)
            return [c.then(Affine(float(a), float(b))) for c, a, b in zip(columns, factors, shifts, strict=True)]
        if isinstance(step, _PER_COLUMN) or isinstance(getattr(step, "func", None), np.ufunc):
            return _per_column(step, columns)
        return None

    def _column_transformer(self, step: Any, columns: list[Lineage]) -> list[Lineage]:
        outputs = []
        for name, transformer, selection in step.transformers_:
            span = step.output_indices_[name]
            if span.stop > span.start:
                chosen = [columns[position] for position in _selected(step, selection)]
                made = self.through([transformer], chosen, span.stop - span.start, None)
                outputs += _weighted(made, (step.transformer_weights or {}).get(name))
        return [replace(column, sparse=bool(step.sparse_output_)) for column in outputs]

    def _union(self, step: Any, columns: list[Lineage]) -> list[Lineage]:
        outputs = []
        for name, transformer in step.transformer_list:
            if not (isinstance(transformer, str) and transformer == "drop"):
                made = self.through([transformer], columns, None, None)
                outputs += _weighted(made, (step.transformer_weights or {}).get(name))
        is_sparse = any(column.sparse for column in outputs)
        return [replace(column, sparse=is_sparse) for column in outputs]

    def _imputer(self, step: Any, columns: list[Lineage]) -> list[Lineage]:
        is_simple = isinstance(step, impute.SimpleImputer)
        inputs = [str(name) for name in fitted_names(step) or (f"x{k}" for k in range(len(columns)))]
        kept = set(step.get_feature_names_out())
        everything = frozenset().union(*(column.sources for column in columns))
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
        for column, categories, table in zip(columns, step.categories_, _encodings(step), strict=True):
            known = categories.tolist()
            column = self._labelled(column, known)
            for values in table:
                other = 0.0 if isinstance(step, preprocessing.OneHotEncoder) else np.nan
                listed = {known[k]: float(values[k]) for k in np.flatnonzero(values != other)}
                missing = next((value for label, value in listed.items() if is_missing(label)), other)
                encoded = column.then(Lookup(listed, missing, other))
                outputs.append(replace(encoded, sparse=bool(getattr(step, "sparse_output", False))))
        return outputs

    def _labelled(self, column: Lineage, known: list[Any]) -> Lineage:
        if column.labels is not None or not column.keeps_labels:
            return column
        if column.is_users and column.owner is not None:
            if markers := missing_markers(known):
                self.markers.setdefault(column.owner, markers)
            self.labels[column.owner] = tuple(label for label in known if not is_missing(label))
        return replace(column, labels=tuple(label for label in known if not is_missing(label)))


def _selected(step: Any, selection: Any) -> np.ndarray:
    """The positions of the columns that a ColumnTransformer hands to one of its parts."""
    positions = pd.Series(np.arange(step.n_features_in_), fitted_names(step))
    keys = [selection.start, selection.stop] if isinstance(selection, slice) else np.ravel(np.array(selection, object))
    selection = selection if isinstance(selection, slice) else list(keys)
    by_name = any(isinstance(key, str) for key in keys)
    return np.asarray((positions.loc if by_name else positions.iloc)[selection])


def _weighted(columns: list[Lineage], weight: float | None) -> list[Lineage]:
    return columns if weight is None else [column.then(Affine(weight)) for column in columns]


def _indicators(step: Any, columns: list[Lineage]) -> list[Lineage]:
    return [columns[position].then(IsMissing(step.missing_values)) for position in step.features_]


def _encodings(step: Any) -> list[np.ndarray]:
    """For each input column, (its outputs, its categories), found by encoding every category."""
    sizes = [len(categories) for categories in step.categories_]
    probe = {
        k: pd.Series(np.resize(c, max(sizes)), dtype=c.dtype if c.dtype.kind != "U" else object)
        for k, c in enumerate(step.categories_)
    }
    encoded = run_step(step, pd.DataFrame(probe))
    encoded = encoded.tocsc() if sparse.issparse(encoded) else np.asarray(encoded, float)
    widths = [encoded.shape[1] // len(sizes)] * len(sizes)
    if isinstance(step, preprocessing.OneHotEncoder):
        rare = getattr(step, "infrequent_categories_", [None] * len(sizes))
        dropped = [None] * len(sizes) if step.drop_idx_ is None else step.drop_idx_
        widths = [
            size - (0 if merged is None else len(merged) - 1) - (drop is not None)
            for size, merged, drop in zip(sizes, rare, dropped, strict=True)
        ]
    blocks = [
        encoded[:size, end - width : end] for size, width, end in zip(sizes, widths, np.cumsum(widths), strict=True)
    ]
    return [_columns_of(block) for block in blocks]


def _columns_of(block: Any) -> Any:
    if sparse.issparse(block):  # one at a time: there may be thousands of categories
        return (block[:, [k]].toarray().ravel() for k in range(block.shape[1]))
    return block.T


@dataclass(frozen=True)
class _Through:
    """One output of a step that treats its columns apart, so the other inputs may hold anything."""

    step: Any
    n_inputs: int
    output: int

    def __call__(self, values: np.ndarray) -> np.ndarray:
        numbers = np.asarray(values, float)
        present = ~np.isnan(numbers)
        mapped = np.full(len(numbers), np.nan)
        if present.any():
            inputs = np.ones((present.sum(), self.n_inputs))
            inputs[:, self.output] = numbers[present]
            mapped[present] = _run_on_numbers(self.step, inputs)[:, self.output]
        return mapped


def _run_on_numbers(step: Any, numbers: np.ndarray) -> np.ndarray:
    # The probes are not the user's data, so warnings about them would mislead.
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        made = run_step(step, numbers.copy())
    return np.asarray(made.toarray() if sparse.issparse(made) else made, float).reshape(len(numbers), -1)


def _per_column(step: Any, columns: list[Lineage]) -> list[Lineage]:
    if isinstance(step, preprocessing.SplineTransformer):
        each = step.n_features_out_ // len(columns)
        return [_renamed(column, f"{column.name} spline {k}") for column in columns for k in range(each)]
    if isinstance(step, preprocessing.KBinsDiscretizer) and step.encode != "ordinal":
        return [
            replace(_renamed(column, name), labels=(False, True), sparse=step.encode == "onehot")
            for column, edges in zip(columns, step.bin_edges_, strict=True)
            for name in _bin_names(column, edges[1:-1])
        ]
    return [column.then(_Through(step, len(columns), position)) for position, column in enumerate(columns)]


def _bin_names(column: Lineage, cuts: np.ndarray) -> list[str]:
    crossing = column.crossing(cuts)
    if crossing is None or not crossing[1] or not len(cuts):
        return [f"{column.name} in bin {k + 1}" for k in range(len(cuts) + 1)]
    lows, highs = ["", *(f"{cut:g} ≤ " for cut in crossing[0])], [*(f" < {cut:g}" for cut in crossing[0]), ""]
    return [f"{low}{column.name}{high}" for low, high in zip(lows, highs, strict=True)]


def _renamed(column: Lineage, name: str) -> Lineage:
    return Lineage(name, column.sources, column.owner, is_users=False)


def _probed(step: Any, columns: list[Lineage]) -> list[Lineage] | None:
    """Tries whether an unknown step maps each number on its own.

    Probes prove nothing, so the answer is used only to name and credit columns: every output is
    still taken to depend on every input.
    """
    width = len(columns)
    if not 0 < width <= _MOST_PROBED_COLUMNS:
        return None
    generator = np.random.default_rng(0)
    first, second = 10.0 ** generator.uniform(-3, 7, (2, 64, width))
    taken = generator.random(first.shape) < 0.5
    try:
        made = [_run_on_numbers(step, probe) for probe in (first, second, np.where(taken, first, second))]
    except Exception:  # it may need text, or anything else
        return _made_dense(step, columns, first)
    if made[0].shape != first.shape or not np.array_equal(np.where(taken, *made[:2]), made[2], equal_nan=True):
        return None
    everything = frozenset().union(*(column.sources for column in columns))
    if not np.array_equal(made[0], first):
        columns = [column.then(_Through(step, width, position)) for position, column in enumerate(columns)]
    return [replace(column, sources=everything) for column in columns]


def _made_dense(step: Any, columns: list[Lineage], probe: np.ndarray) -> list[Lineage] | None:
    """The columns as they were, if the step only turns a sparse matrix into an array."""
    try:
        is_same = np.array_equal(step.transform(sparse.csr_matrix(probe)), probe)
    except Exception:
        return None
    return [replace(column, sparse=False) for column in columns] if is_same else None


def _label(column: Lineage) -> str:
    """The column's name inside a longer one."""
    lookup = next((step for step in column.maps if isinstance(step, Lookup)), None)
    if lookup is not None and lookup.other == 0 and len(lookup.outputs) == 1:
        (label,) = lookup.outputs
        return f"({column.name} = {'missing' if is_missing(label) else label})"
    return str(column.name)


def _monomial(powers: np.ndarray, columns: list[Lineage]) -> Lineage:
    factors = [(columns[position], powers[position]) for position in np.flatnonzero(powers)]
    if powers.sum() == 1:
        return factors[0][0]
    name = " ".join(_label(column) + (f"^{power}" if power > 1 else "") for column, power in factors) or "1"
    return Lineage(name, frozenset().union(*(column.sources for column, _ in factors)), None, is_users=False)


def _mixed(step: Any, columns: list[Lineage], width: int | None, names: Sequence[Hashable] | None) -> list[Lineage]:
    sources = frozenset().union(*(column.sources for column in columns))
    owners = {column.owner for column in columns}
    own_names = _output_names(step, columns)
    if own_names is not None and width in (None, len(own_names)):
        names = own_names
    elif names is None:
        names = [f"{type(step).__name__.lower()}{k}" for k in range(width or 0)]
    # A column that leaves under the name that it came with keeps its credit.
    owner_of = {column.name: column.owner for column in columns if column.is_users}
    sole_owner = owners.pop() if len(owners) == 1 else None
    is_sparse = type(step).__module__.startswith("sklearn.feature_extraction")
    return [Lineage(name, sources, owner_of.get(name, sole_owner), is_users=False, sparse=is_sparse) for name in names]


def _output_names(step: Any, columns: list[Lineage]) -> list[str] | None:
    labels, fitted = [_label(column) for column in columns], fitted_names(step)
    try:
        names = [str(name) for name in step.get_feature_names_out(None if fitted else labels)]
    except (AttributeError, TypeError, ValueError):
        return None
    users_name = dict(zip(fitted or [], labels, strict=False))
    return [users_name.get(name, name) for name in names]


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
