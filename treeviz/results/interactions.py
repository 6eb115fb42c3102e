"""The results of `interactions` and `effects`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from treeviz.results.result import Result, Schema, count, label_index, multi_index

_KIND_DTYPE = pd.CategoricalDtype(["number", "category", "ordered"])
_NO_ROWS = "the numbers of a row depend on all the other rows, so rows= cannot select; compute them from those rows"


class Interactions(Result):
    """How strongly each pair of features interacts.

    The measure's quantity is the method, ``"h"`` or ``"shap"``. With several targets, ``pairs`` and ``by_row`` have
    an outermost index level ``target``. The tables are:

    ``pairs``
        By (``feature_1``, ``feature_2``), strongest first: ``strength``, ``h2`` for the method ``"h"``, and ``share``,
        which is NaN if the prediction does not vary. A pair of measured features that is not listed has no interaction.
    ``features``, optional
        By ``feature``, in the order of X: ``is_measured``.
    ``by_row``, optional
        By the rows that were used, with a column (``feature_1``, ``feature_2``) for each of the 200 strongest pairs.
    """

    _QUANTITIES = ("h", "shap")
    _SCHEMAS: ClassVar = {
        "pairs": Schema(["strength", "share"]),
        "features": Schema(["is_measured"], by_target=False, is_optional=True),
        "by_row": Schema(None, by_row=True, is_optional=True),
    }

    def _check(self) -> None:
        index = self.tables["pairs"].index
        if index.nlevels != 2 + (len(self.targets) > 1):
            raise ValueError("the table 'pairs' must be indexed by feature_1 and feature_2, after any target")
        if not set(self._paired_features()) <= set(self.feature_names):
            raise ValueError("the table 'pairs' has a feature that the table 'features' does not list as measured")

    def _paired_features(self) -> list[Hashable]:
        index = self.tables["pairs"].index
        return list(dict.fromkeys([*index.unique(index.nlevels - 2), *index.unique(index.nlevels - 1)]))

    @property
    def method(self) -> str:
        """Either ``"h"`` or ``"shap"``."""
        return self.measure.quantity

    @property
    def by_row(self) -> pd.DataFrame:
        """Each row's centred pure interaction, or with ``method="shap"`` φ_jk + φ_kj, for the 200 strongest pairs."""
        return self.tables.get("by_row", pd.DataFrame()).copy()

    @property
    def feature_names(self) -> list[Hashable]:
        """The measured features."""
        if (features := self.tables.get("features")) is None:
            return self._paired_features()
        return list(features.index[features["is_measured"].to_numpy(bool)])

    def select(self, *, target: Any = None, rows: Any = None) -> Self:
        """The result for one target. Rows cannot be selected.

        Parameters
        ----------
        target : class label, int or tuple, optional
            The one target to keep.
        rows : None
            Refused, as every number depends on all the rows.
        """
        if rows is not None:
            raise TypeError(_NO_ROWS)
        return super().select(target=target)

    def _summary(self) -> str:
        return f"{self.method}, {count(len(self.tables['pairs']) // len(self.targets), 'pair')}, {_coverage(self)}"


def _at_distinct_values(result: "Effects", suffixes: Sequence[str]) -> pd.DataFrame | None:
    """The terms that have a feature for each suffix, at each value or pair of values that the rows hold."""
    index = result.tables["terms"].index
    terms = list(index.get_level_values(-1))
    places = [place for place, term in enumerate(terms) if len(term) == len(suffixes)]
    if "data" not in result.tables or not places:
        return None
    by_row, weights, parts = result.tables["by_row"], result.weights, []
    blocks = result._target_positions(result.tables["terms"]) if len(result.targets) > 1 else [0] * len(terms)
    for place in places:
        effect = by_row[terms[place]].to_numpy().reshape(len(result.targets), -1)[blocks[place]]
        columns = [result.tables["data"][name] for name in terms[place]]
        cells = np.zeros(len(effect), np.int64)
        for column in columns:  # a missing value comes last, as does its code of -1 when unsigned
            values = column.array.codes.astype(np.uint64) if _has_labels(column) else column.to_numpy(float)
            cells = np.unique(cells * len(cells) + np.unique(values, return_inverse=True)[1], return_inverse=True)[1]
        n_rows = np.bincount(cells)
        examples = np.empty(len(n_rows), np.int64)  # a row of each cell
        examples[cells] = np.arange(len(cells))
        part = {}
        for suffix, column in zip(suffixes, columns, strict=True):
            part[f"value{suffix}"] = np.asarray(column.array[examples].astype(object if _has_labels(column) else float))
        part |= {"effect": np.bincount(cells, effect) / n_rows, "weight": np.bincount(cells, weights), "n_rows": n_rows}
        if len(columns) == 1:
            kind = ("ordered" if columns[0].cat.ordered else "category") if _has_labels(columns[0]) else "number"
            part["kind"] = np.full(len(examples), _KIND_DTYPE.categories.get_loc(kind), np.int8)
        parts.append(part)
    levels = [index.get_level_values(0)[places]] if index.nlevels > 1 else []
    levels += [label_index([terms[place][k] for place in places], f"feature{end}") for k, end in enumerate(suffixes)]
    index = multi_index(levels) if len(levels) > 1 else levels[0]
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if "kind" in joined:
        joined["kind"] = pd.Categorical.from_codes(joined["kind"], dtype=_KIND_DTYPE)
    return pd.DataFrame(joined, index.repeat([len(part["effect"]) for part in parts]), copy=False)


def _has_labels(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


class Effects(Result):
    """The model as a sum of its few strongest main effects and pair interactions.

    The measure's quantity is ``"effect"``. With several targets, all tables but ``data`` and ``weights`` have an
    outermost index level ``target``. Only ``terms`` is required; ``curves`` and ``pairs`` are derived from ``data``.

    ``terms``
        By ``term``, a tuple of one or two names, in the order chosen: ``strength``, and the ``fidelity`` so far.
    ``curves``
        By ``feature``: each main ``effect`` at each ``value`` that the rows hold, the missing one last. ``n_rows`` and
        ``weight`` are those rows' number and share. ``kind`` is ``"number"``, ``"category"`` or ``"ordered"``.
    ``pairs``
        By (``feature_1``, ``feature_2``), likewise: ``value_1``, ``value_2``, ``effect``, ``weight`` and ``n_rows``.
    ``lines``
        By ``feature``: the line of each numeric main effect, as ``value`` and ``effect``. Where ``is_step``, an effect
        holds up to the next value, and the values that are not ``is_point`` are the trees' splits. ``is_supported``
        is False where the other features make a value implausible for most rows.
    ``by_row``, ``data``, ``weights``
        By the rows that were used: a column of centred effects for each term (NaN for a target that lacks the term),
        a column of numbers or of dtype category for each of the terms' features, and ``weight``.

    ``save(data=False)`` leaves out ``data``, ``pairs``, and the curve of a feature whose labels identify rows.
    """

    _QUANTITIES = ("effect",)
    _SCHEMAS: ClassVar = {
        "terms": Schema(["strength", "fidelity"]),
        "curves": Schema(
            ["effect", "weight", "n_rows"], ["value", "kind"], derive=lambda result: _at_distinct_values(result, [""])
        ),
        "pairs": Schema(["effect"], is_data=True, derive=lambda result: _at_distinct_values(result, ["_1", "_2"])),
        "lines": Schema(["value", "effect", "is_step", "is_point", "is_supported"], is_optional=True),
        "by_row": Schema(None, by_row=True, is_optional=True),
        "data": Schema(by_target=False, by_row=True, is_data=True),
        "weights": Schema(["weight"], by_target=False, by_row=True, is_optional=True),
    }

    def _check(self) -> None:
        terms = set(self.tables["terms"].index.get_level_values(-1))
        if not all(isinstance(term, tuple) and len(term) in (1, 2) for term in terms):
            raise ValueError("the table 'terms' must be indexed by tuples of one or two names, such as ('age',)")
        if "data" in self.tables:
            has_terms = "by_row" in self.tables and terms <= set(self.tables["by_row"])
            if not (has_terms and set(self.feature_names) <= set(self.tables["data"])):
                raise ValueError("the table 'data' needs a column for each feature, and 'by_row' one for each term")

    @property
    def feature_names(self) -> list[Hashable]:
        """The features of the terms."""
        return list(dict.fromkeys(name for term in self.tables["terms"].index.get_level_values(-1) for name in term))

    @property
    def weights(self) -> np.ndarray:
        """The rows' weights, scaled to add up to 1."""
        weights = self.tables["weights"]["weight"].to_numpy() if "weights" in self.tables else np.ones(len(self.index))
        return np.asarray(weights / weights.sum())

    def agrees_with(self, argument: str, value: Any) -> bool:
        """As for any result, but any `top` agrees for which it holds all the terms.

        Parameters
        ----------
        argument : str
            The name of a parameter of the compute function.
        value : object
            The value to compare with.
        """
        if argument != "top":
            return super().agrees_with(argument, value)
        index, own_top = self.tables["terms"].index, self.settings.get("top")
        n_terms = np.bincount(index.codes[0]).max(initial=0) if index.nlevels > 1 else len(index)
        return bool(own_top is None or value <= own_top or n_terms < own_top)

    def select(self, *, target: Any = None, rows: Any = None) -> Self:
        """The result for one target. Rows cannot be selected.

        Parameters
        ----------
        target : class label, int or tuple, optional
            The one target to keep.
        rows : None
            Refused, as every number depends on all the rows.
        """
        if rows is not None:
            raise TypeError(_NO_ROWS)
        return super().select(target=target)

    def without_data(self) -> Self:
        """The result as ``save(data=False)`` writes it."""
        result, data = super().without_data(), self.tables.get("data", {})
        identifying = [
            name for name, column in data.items() if _has_labels(column) and 2 * column.nunique() > len(data)
        ]
        if (curves := result.tables.get("curves")) is None or not identifying:
            return result
        is_kept = [name not in identifying for name in curves.index.get_level_values(-1)]
        return replace(result, tables={**result.tables, "curves": curves[is_kept]})

    def _summary(self) -> str:
        fidelity = self.tables["terms"]["fidelity"]
        reached = f" with a fidelity of {fidelity.iloc[-1]:.3f}" if len(self.targets) == 1 and len(fidelity) else ""
        return f"{count(len(fidelity), 'term')}{reached}, {_coverage(self)}"


def _coverage(result: Result) -> str:
    """For a repr: the rows, targets and features that the numbers cover, and their scale."""
    notes = {note.code: note.values for note in result.notes}
    parts = [count(len(result.index), "row")] if len(result.index) else []
    if sample := notes.get("interactions.note_sample"):
        parts = [f"a sample of {sample['used']:,} of {sample['count']:,} rows"]
    if len(result.targets) > 1:
        parts.append(f"{len(result.targets)} targets")
    if top := notes.get("interactions.note_top_features"):
        parts.append(f"the top {top['count']} features only")
    if "interactions.note_predict" in notes:
        parts.append("through predict")
    return ", ".join([*parts, f"on the {result.measure.unit or 'response'} scale"])
