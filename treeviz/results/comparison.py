"""Several results side by side: of models, of groups of rows, and of folds."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import pandas as pd

from treeviz.results import storage
from treeviz.results.result import Result, a_result, stack

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, repr=False)
class Comparison(Generic[T]):
    """Results of one kind, as `treeviz.compute.concat` joins them. A plot takes it as it takes a dict or a list.

    Each keeps its own tables, since two models may differ in their features, classes and notes.

    Attributes
    ----------
    series : dict of list
        For each series, its result, or one for each fold. The key of a lone series is None.
    is_dict, is_grouped : bool
        Whether the series are the entries of a dict, or the groups of `hue`.
    hue_name : hashable
        The name of the column that made the groups.
    left_out : sequence
        The groups that have too few rows.
    """

    series: Mapping[Hashable, Sequence[T]]
    is_dict: bool = False
    is_grouped: bool = False
    hue_name: Hashable = None
    left_out: Sequence[Hashable] = ()

    @classmethod
    def of(cls, given: Any) -> "Comparison[Any]":
        """One thing, a list of folds, or a dict of either.

        Parameters
        ----------
        given : object, list or dict
            What to compare. A Comparison is returned as it is.
        """
        if isinstance(given, Comparison):
            return given
        series = dict(given) if isinstance(given, Mapping) else {None: given}
        folds = {key: each if isinstance(each, list) else [each] for key, each in series.items()}
        if not folds:
            raise ValueError("the dict of models is empty; pass {label: model or result, ...}")
        if not all(folds.values()):
            raise ValueError("the list of models or results is empty; pass one for each fold or seed")
        if any(isinstance(member, Mapping | list | Comparison) for each in folds.values() for member in each):
            raise TypeError("models can be nested only as a dict of lists; pass {label: [result, result, ...], ...}")
        return cls(folds, is_dict=isinstance(given, Mapping))

    @property
    def keys(self) -> list[Hashable]:
        return list(self.series)

    @property
    def results(self) -> list[T]:
        return [result for folds in self.series.values() for result in folds]

    @property
    def first(self) -> T:
        return self.results[0]

    @property
    def has_folds(self) -> bool:
        return any(len(folds) > 1 for folds in self.series.values())

    @property
    def is_single(self) -> bool:
        return not (self.is_dict or self.is_grouped or self.has_folds)

    def map(self, function: Callable[[T], U]) -> "Comparison[U]":
        """The same series, with a function applied to every result.

        Parameters
        ----------
        function : callable
            Takes one result.
        """
        series: dict[Hashable, Any] = {}
        for key, folds in self.series.items():
            with naming_series(key):
                series[key] = [function(result) for result in folds]
        return replace(self, series=series)  # type: ignore[return-value]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that all the results have, stacked under the index levels ``series`` and ``fold``."""
        tables = self.map(lambda result: result.tables)  # type: ignore[attr-defined]
        shared = [name for name in tables.first if all(name in each for each in tables.results)]
        return {name: self._stacked(tables, name) for name in shared}

    def to_frame(self) -> pd.DataFrame:
        """The results' frames, stacked as `tables` are."""
        return self._stacked(self.map(lambda result: [result.to_frame()]), 0)  # type: ignore[attr-defined]

    def _stacked(self, tables: "Comparison[Any]", name: Hashable) -> pd.DataFrame:
        parts = [[each[name] for each in folds] for folds in tables.series.values()]
        series = [stack(folds, range(len(folds)), "fold") if self.has_folds else folds[0] for folds in parts]
        return stack(series, self.keys, "series") if self.is_dict or self.is_grouped else series[0]

    def save(self, path: str | os.PathLike[str], data: bool = True) -> None:
        """Write all the results to one file, as a result's own ``save`` does.

        Parameters
        ----------
        path : str or path
            The file to write.
        data : bool, default True
            False leaves out your own rows.
        """
        storage.write(self if data else self.map(lambda result: result.without_data()), path)  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        return f"<Comparison: {dict(self.series)!r}>"

    def require_same(self, what: str, describe: Callable[[T], Any], fix: str = "draw them in separate Axes") -> None:
        """Refuses series that `describe` finds to differ in `what`, such as "units".

        Parameters
        ----------
        what : str
            What must agree, for the error.
        describe : callable
            Gives that property of a result.
        fix : str
            What the error advises.
        """
        described = [
            (self._source(key, position), describe(result))
            for key, folds in self.series.items()
            for position, result in enumerate(folds)
        ]
        first_source, first = described[0]
        for source, other in described[1:]:
            if other != first:
                raise ValueError(
                    f"series with different {what} cannot be compared: {first_source} has {first}, "
                    f"but {source} has {other}; {fix}"
                )

    def _source(self, key: Hashable, position: int) -> str:
        if len(self.series[key]) == 1:
            return repr(key)
        return f"item {position} of {key!r}" if self.is_dict else f"item {position} of the list"

    def require_single(self, picture: str, fix: str, has_hue: bool = False) -> None:
        """Refuses several series in a picture, such as "A waterfall", that holds one.

        Parameters
        ----------
        picture, fix : str
            What the error calls the picture, and what it advises.
        has_hue : bool, default False
            Whether the rows are still to be grouped.
        """
        has_hue = has_hue or self.is_grouped
        if has_hue or len(self.results) > 1:
            given = "hue=" if has_hue else f"{len(self.results)} models or results"
            raise ValueError(f"{picture} holds one series, but got {given}; to compare, {fix}")


def concat(results: Any) -> Comparison[Any]:
    """Join results of one kind, to get their numbers in one table or to save them in one file.

    Parameters
    ----------
    results : dict or list of results
        A dict has a series per label. A list holds folds or seeds, and can be a dict's value.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4]
    >>> models = {depth: DecisionTreeRegressor(max_depth=depth).fit(X, y) for depth in (1, 2)}
    >>> compute.concat({depth: compute.importances(model) for depth, model in models.items()}).to_frame()
                    impurity
    series feature
    1      x0            1.0
           x1            0.0
    2      x0            0.9
           x1            0.1
    """
    comparison = Comparison.of(results)
    for result in comparison.results:
        if not isinstance(result, Result):
            raise TypeError(f"concat joins results, got a {type(result).__name__}; call a compute function first")
    comparison.require_same("kinds", lambda result: a_result(type(result)), "join each kind apart")
    return comparison


@contextmanager
def naming_series(key: Hashable) -> Iterator[None]:
    """Adds to an error which of several series it is about."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if key is not None:
            error.add_note(f"This is about the series {key!r}.")
        raise
