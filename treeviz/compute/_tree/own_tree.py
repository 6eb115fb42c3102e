"""One of the model's own trees."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble, Tree
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.splits.reading import ColumnSplits, read_splits
from treeviz.compute._common.runner import Runner, Task
from treeviz.compute._common.training_rows import find_leaves, pack_with_origin
from treeviz.compute._tree.nodes import Nodes, NodeValues, Origin, ValueKind
from treeviz.compute._tree.pruning import prune
from treeviz.compute._tree.request import Request, keep_rows, stored_sparsely
from treeviz.compute._tree.result import TreeGraph
from treeviz.compute._tree.shape import Shape
from treeviz.results.measure import Quantity, Unit

ROWS_FOR_TYPICAL = 20_000


def read_own_tree(model: Predictor, data: Dataset | None, request: Request) -> TreeGraph:
    predictor = model.require_trees("A tree", "Pass X and tree='surrogate' for a small tree that imitates the model.")
    targets = predictor.outputs.choose(request.target)
    source, origin = _choose_tree(predictor, data, targets, request)
    checks.memory(len(source.left) * (8 + len(targets)), request.max_memory, "choose a smaller tree")

    packed = pack_with_origin(predictor, [source])
    shape = Shape.of(packed)
    values = _node_values(predictor, data, source, packed.values[: len(shape)], origin.n_trees, targets)
    if request.target is not None:
        values = replace(values, may_name_class=False)

    table = None if data is None else data.table
    columns = []
    for column in read_splits(predictor, table, source, shape.ids[shape.left >= 0]):
        is_sparse = table is not None and table.is_sparse and column.values is not None
        columns.append(replace(column, values=stored_sparsely(column.values)) if is_sparse else column)
    nodes = _nodes(predictor, source, shape, columns)
    rows = None
    if data is not None:
        leaves = find_leaves(predictor, data.table, packed, request.runner)[0].astype(np.int64)
        rows = keep_rows(predictor, data, leaves, _split_columns(predictor, data, columns), request.seed)
        nodes = nodes.with_rows(rows)

    nodes, kept = prune(nodes)
    if rows is not None:
        rows = replace(rows, leaves=pd.Index(kept).get_indexer(rows.leaves))
    return TreeGraph(_nodes=nodes, _values=replace(values, array=values.array[kept]), _origin=origin, _rows=rows)


def _choose_tree(
    predictor: TreePredictor, data: Dataset | None, targets: list[ModelTarget], request: Request
) -> tuple[Tree, Origin]:
    ensemble = predictor.ensemble
    serves_all_outputs = ensemble.values.shape[1] == ensemble.n_outputs
    candidates = np.flatnonzero(serves_all_outputs | (ensemble.outputs == targets[0].raw_column))
    if not len(candidates):
        raise ValueError(f"this {predictor.model_name} has no trees; fit it with at least one")

    if request.number is None and data is not None and predictor.trees.averaged and len(candidates) > 1:
        forest = ensemble.with_trees(candidates)
        if ensemble.outputs_share_trees:
            forest = forest.with_outputs(sorted({target.raw_column for target in targets}))
        sample = sample_weighted_rows(data.row_weights, ROWS_FOR_TYPICAL, request.seed)
        number = _most_typical(predictor, data.take(sample), forest, request.runner)
        n_sampled = len(sample) if len(sample) < np.count_nonzero(data.row_weights) else None
        origin = Origin(number=number, n_trees=len(candidates), is_typical=True, n_sampled=n_sampled)
    else:
        number = checks.position("tree", request.number or 0, len(candidates), "trees")
        origin = Origin(number=number, n_trees=len(candidates))
    return predictor.trees.trees[candidates[number]], origin


def _most_typical(predictor: TreePredictor, data: Dataset, forest: Ensemble, runner: Runner) -> int:
    """The tree with the least squared distance from the mean of all."""
    matrix_of, weights = predictor.matrix_by_rows(data.table), data.row_weights

    def make_task(rows: slice) -> Task:
        return partial(_distances, forest, matrix_of(rows), weights[rows])

    row_numbers = predictor.row_size + 2 * forest.n_trees * forest.values.shape[1]
    chunks = runner.map_rows(len(data), make_task, row_cost=forest.row_cost, row_numbers=row_numbers, summed=True)
    return int(np.argmin(sum(part for _, part in chunks)))


def _distances(forest: Ensemble, matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    values = forest.values[walk.leaves(forest, matrix)]  # (trees, rows, outputs)
    values -= values.mean(axis=0)
    return np.asarray(np.einsum("trk,trk,r->t", values, values, weights))


def _node_values(
    predictor: TreePredictor,
    data: Dataset | None,
    tree: Tree,
    stored: np.ndarray,
    n_trees: int,
    chosen: list[ModelTarget],
) -> NodeValues:
    """A forest's tree gives a whole prediction; a booster's gives what it adds to the margin."""
    ensemble, outputs = predictor.ensemble, predictor.outputs
    serves_all_outputs = stored.shape[1] == ensemble.n_outputs
    targets = [each for each in outputs.targets if serves_all_outputs or each.raw_column == tree.output]
    shift = None if data is None else predictor.margin_shift(data.take([0]).at_zero_offset())

    # One column for every margin, of which only the tree's own are read.
    if predictor.trees.averaged:
        base = ensemble.base if shift is None else ensemble.base + shift[0]
        margins, kind = base + ensemble.scale_of_one(n_trees) * stored, ValueKind.PREDICTION
    else:
        margins, kind = ensemble.scale * stored, ValueKind.INCREMENT
    values = NodeValues(
        array=target_margins(margins, targets),
        all_targets=targets,
        targets=[each for each in chosen if each in targets],
        kind=kind,
        unit=outputs.link.unit,
        may_name_class=outputs.threshold is None,
        is_rebalanced=predictor.prepared.is_rebalanced and kind is ValueKind.PREDICTION,
        lacks_offsets=shift is not None and kind is ValueKind.PREDICTION,
    )

    # Under softmax, one class's tree says nothing of a probability.
    has_response = serves_all_outputs and outputs.has_response and outputs.quantity is not Quantity.ANOMALY
    if kind is ValueKind.INCREMENT or not has_response:
        return values
    # A calibrator was fitted to the whole forest, and means nothing for one tree.
    if predictor.prepared.is_calibrated:
        outputs, kind = predictor.adapter.outputs, ValueKind.UNCALIBRATED
    return replace(values, array=outputs.to_response(margins), kind=kind, unit=Unit.RESPONSE)


def _nodes(predictor: TreePredictor, tree: Tree, shape: Shape, columns: list[ColumnSplits]) -> Nodes:
    column_of, entry_of = np.zeros((2, len(tree.left)), np.int64)
    meets_missing = np.zeros(len(tree.left), bool)
    for position, column in enumerate(columns):
        meets_missing[column.nodes] = column.shows_missing
        column_of[column.nodes] = position
        entry_of[column.nodes] = np.arange(len(column.nodes))
    unknown = np.full(len(shape), np.nan)
    return Nodes(
        shape=shape,
        splits=[column.splits for column in columns],
        column_of=column_of[shape.ids],
        entry_of=entry_of[shape.ids],
        n_rows=unknown if tree.n_rows is None else tree.n_rows[shape.ids],
        weight=np.asarray(tree.cover[shape.ids], float),
        impurity=unknown if tree.impurity is None else tree.impurity[shape.ids],
        criterion=predictor.trees.criterion,
        meets_missing=meets_missing[shape.ids],
    )


def _split_columns(predictor: TreePredictor, data: Dataset, columns: list[ColumnSplits]) -> list[pd.Series | None]:
    """Each row's value in the columns that the splits are worded in: the user's, or a step's output."""
    made = predictor.step_outputs(data.table, [column.column for column in columns if column.values is None])
    return [made.get(column.column) if column.values is None else column.values for column in columns]
