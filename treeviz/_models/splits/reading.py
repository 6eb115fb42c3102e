"""Reads a tree's splits back in the user's columns, labels and units."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.table import Table
from treeviz._kernels.ensemble import Tree
from treeviz._models.predictor import TreePredictor
from treeviz._models.splits.categories import CategoryReader, find_labels
from treeviz._models.splits.numbers import in_readable_units, read_number_splits
from treeviz._models.splits.routing import Router
from treeviz._models.splits.splits import CategorySplits, KnownValues, Splits
from treeviz.results.derived_names import BinName

_TREES_ASKED_ABOUT_MISSING = 20


@dataclass(frozen=True)
class ColumnSplits:
    """A tree's splits on one of the model's input columns."""

    column: int
    nodes: np.ndarray  # in the library's numbers, in the order of the splits
    splits: Splits
    values: pd.Series | None  # the user's column in X, if the splits are worded in it
    shows_missing: bool  # X or the model shows that there are missing values; an imputer alone does not


def read_splits(predictor: TreePredictor, table: Table | None, tree: Tree, nodes: np.ndarray) -> Iterator[ColumnSplits]:
    """The splits at some of the tree's nodes. The table's rows, if there are any, help to word them."""
    lineage = predictor.features.lineage
    routers: dict[Hashable, list[Router]] = defaultdict(list)
    for column, places in pd.Series(nodes).groupby(tree.feature[nodes]).indices.items():
        routers[lineage[column].name].append(Router.of(predictor, tree, int(column), nodes[places]))

    saw_missing = _columns_with_missing([tree, *predictor.trees.trees[:_TREES_ASKED_ABOUT_MISSING]])
    by_column = None if table is None else column_major(table)
    for same_feature in routers.values():
        first, known = same_feature[0].column, None
        if by_column is not None and first.is_users and first.owner is not None:
            known = KnownValues(predictor.features.values(first.owner, by_column).copy())
        yield from _read_feature(predictor, table, same_feature, known, saw_missing)


def column_major(table: Table) -> Table:
    """The table in a layout that gives single columns cheaply."""
    return replace(table, data=table.data.tocsc()) if table.is_sparse else table


def _read_feature(
    predictor: TreePredictor,
    table: Table | None,
    routers: list[Router],
    known: KnownValues | None,
    saw_missing: set[int],
) -> Iterator[ColumnSplits]:
    """The splits on all the input columns that are made of one feature."""
    # The columns of one encoder share one tuple of labels, which is read once.
    labels_by_source: dict[tuple[int, int], list[Any] | None] = {}
    is_labelled = []
    for router in routers:
        is_encoded = router.column.labels is not None
        source = (id(router.column.labels), -1 if is_encoded else router.position)
        if source not in labels_by_source:
            labels_by_source[source] = find_labels(predictor, table, router.position, known)
        is_labelled.append(labels_by_source[source] is not None)
    reader = CategoryReader(list(dict.fromkeys(label for each in labels_by_source.values() for label in each or ())))

    for router, has_labels in zip(routers, is_labelled, strict=True):
        column = router.column
        if known is None:
            has_missing = router.position in saw_missing or predictor.features.has_missing_category(column.owner)
        else:
            has_missing = known.has_missing([fill.marker for fill in column.fills])

        splits: Splits
        if has_labels:
            splits = reader.read(router)
        else:
            router, thresholds, rises = in_readable_units(router)
            splits = read_number_splits(router, thresholds, rises, known if router.column is column else None)
        has_missing = has_missing or _splits_off_missing(splits, has_rows=known is not None)
        if has_missing or (known is None and column.fills):
            splits = replace(splits, missing_right=router.missing_goes_right(is_label=has_labels))
        if table is not None and (imputed_right := _imputed_goes_right(predictor, table, router)) is not None:
            splits = replace(splits, missing_right=imputed_right)
        values = known.values if known is not None and router.column is column else None
        yield ColumnSplits(router.position, router.nodes, splits, values, shows_missing=has_missing)


def _imputed_goes_right(predictor: TreePredictor, table: Table, router: Router) -> np.ndarray | None:
    """For each split on a bin, where the rows go that lack the binned value. None if there are none, or they part."""
    name, owner = router.column.name, router.column.owner
    if not isinstance(name, BinName) or owner is None or name.source != predictor.features.names[owner]:
        return None
    rows = np.flatnonzero(table.column(owner).isna())
    if not len(rows):
        return None
    flags = predictor.step_outputs(table.take(rows), [router.position])[router.position].unique()
    return router.goes_right(np.asarray(flags))[:, 0] if len(flags) == 1 else None


def _splits_off_missing(splits: Splits, has_rows: bool) -> bool:
    """Whether some split sends every value one way, which leaves the other to missing values."""
    if isinstance(splits, CategorySplits):
        return not has_rows and any(len(listed) == 0 for listed in splits.listed)
    return bool(np.isinf(splits.shown).any())


def _columns_with_missing(trees: Sequence[Tree]) -> set[int]:
    """The input columns that had missing values in fitting, as far as the splits give it away."""
    columns: set[int] = set()
    for tree in trees:
        saw_missing = tree.saw_missing
        if saw_missing is None and tree.n_rows is not None:
            # With none to learn from, scikit-learn sends missing values to the larger child.
            larger_left = tree.n_rows[tree.left] > tree.n_rows[np.where(tree.left < 0, 0, tree.right)]
            saw_missing = larger_left != tree.missing_left.astype(bool)
        if saw_missing is not None:
            columns.update(tree.feature[saw_missing & (tree.left >= 0)].tolist())
    return columns
