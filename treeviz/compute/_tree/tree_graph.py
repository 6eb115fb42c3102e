"""One tree, read in the user's terms."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._docstrings import fill_parameters
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble, Tree
from treeviz._kernels.nodes import LEAF
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import TreePredictor
from treeviz._models.splits.reading import ColumnSplits, read_splits
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.runner import Runner, Task
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._common.training_rows import find_leaves, pack_with_origin
from treeviz.compute._tree.surrogate import MIN_ROWS, fit_surrogate
from treeviz.compute._tree.tables import (
    model_tables,
    reached_by_missing,
    row_tables,
    split_table,
    stored_sparsely,
    target_table,
)
from treeviz.results.conditions import Regions, Relation, merged_conditions
from treeviz.results.derived_names import BinName
from treeviz.results.measure import Measure, Note, Quantity, Unit
from treeviz.results.nodes import Nodes, Shape
from treeviz.results.tree import SURROGATE, TreeGraph

MAX_LEAVES = 8
ROWS_FOR_TYPICAL = 20_000
_ROWS_FOR_FIDELITY = 5000


@fill_parameters()
def tree_graph(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    tree: int | str | None = None,
    max_leaves: int = MAX_LEAVES,
    features: Any = None,
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> TreeGraph:
    """Read one tree of a model, or fit a small tree that imitates the whole model.

    Parameters
    ----------
    X : table of shape (rows, features), optional
        Rows to count in the nodes. A table of one row is also marked as `row`.
    y : array of shape (rows,), or str, optional
        The true values, or the name of their column, for the pictures that show them.
    tree : int or "surrogate", optional
        Which tree; in a booster, among the trees of `target`. The default is the tree that agrees
        best with a forest on X, or on a seeded sample of 20,000 rows. Without X, and in a booster,
        it is the first.

        ``"surrogate"`` works for any model. It fits a tree to the model's predictions (probabilities, for
        a classifier) on a seeded three quarters of X, and measures its ``fidelity`` on the other quarter.
        Of a table with more than 100,000 rows, a sample of that many is divided so.
    max_leaves : int, default 8
        The most leaves that a surrogate may have.
    features : str, int or list of them, optional
        The only columns that a surrogate may split on. With any tree, the result keeps their values, for
        ``plot_tree_graph(kind="partition")``.
    row : int, optional
        Mark the path of the row at this position.
    sample_weight : array of shape (rows,), or str, optional
        A weight for each row, or the name of their column. They weigh the rows in fitting a surrogate, in
        its fidelity, and in choosing a forest's tree. ``n`` still counts rows.
    offset : float, array of shape (rows,) or (rows, classes), or str, optional
        The rows' offsets on the margin's scale, for a booster that was fitted with them, or the name of
        their column. A tree's values leave them out: with log exposures, a surrogate shows rates.

    Returns
    -------
    TreeGraph

    Notes
    -----
    A surrogate's fidelity is a weighted R², with targets pooled by variance, and can be negative. A forest's tree
    has its own, on up to 5,000 rows of X.

    - A surrogate needs 8 rows of positive weight. ``n`` counts all of X. With ``target=`` it is fitted to that
      target alone.
    - A surrogate splits on your columns, or on a text Pipeline's words. Categories are ordered once by mean
      prediction, those beyond the 100 commonest as one, and a value that a split never saw goes with the larger
      side.
    - In a sparse table, its missing values can join only the larger values, or stand alone.
    - ``feature`` and ``threshold`` describe a node's own split, unrounded, and ``condition`` the edge that leads to
      it. A split on dates or durations has its threshold only in ``condition``.
    - ``n`` counts the rows of X, or without X the training rows where the model stores them.
    - ``value``, ``weight`` and ``impurity`` are from fitting. ``impurity`` is as the library stores it, on the
      transformed target if there is one.

    ``to_rules()`` has a row per leaf, from left to right, with ``rule``, ``n`` and ``value``. A rule names each
    feature once, as in ``1,200 < Area ≤ 1,800 and Job in {fixed, partime}``. A label that could be misread is
    quoted, as in ``Town in {"Bath, UK", ""}``. ``Town is other`` means that none of X's values takes that branch.

    CatBoost makes the same split across a whole level, even where an earlier split has decided it. A branch that no
    training row took and no known value can reach is left out of the picture, the frame and the rules. The other
    nodes keep their numbers.

    With one-hot bins, ``to_rules()`` gives ranges of your column. Their edges have six digits, so a value that
    close below one can read as above it. A surrogate splits dates and durations at round thresholds.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees. Wadsworth.

    Craven and Shavlik (1995). Extracting tree-structured representations of trained networks. Advances in Neural
    Information Processing Systems 8.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> model = DecisionTreeRegressor().fit([[20], [40]], [1, 3])
    >>> compute.tree_graph(model, feature_names=["age"]).to_frame()[["condition", "n", "value"]]
         condition  n  value
    node
    0               2    2.0
    1     age ≤ 30  1    1.0
    2     age > 30  1    3.0
    >>> compute.tree_graph(model, [[20], [40]] * 10, tree="surrogate")
    <TreeGraph: surrogate, 2 leaves, depth 1, fidelity 100%>
    """
    arguments = dict(locals())
    study = load_study(arguments)
    is_surrogate = isinstance(tree, str) and tree == SURROGATE
    if not (is_surrogate or tree is None or checks.is_integer(tree)):
        error = ValueError if isinstance(tree, str) else TypeError
        raise error(f"tree must be one integer position or 'surrogate', got {tree!r}")
    checks.at_least("max_leaves", max_leaves, 2)
    # The default cannot be told from the same number passed, so only another one is refused.
    if max_leaves != MAX_LEAVES and not is_surrogate:
        raise ValueError("max_leaves= is the size of a surrogate; pass tree='surrogate', or leave max_leaves out")
    if row is not None:
        if study.rows is None:
            raise ValueError("row= needs the table that holds the row; pass X")
        row = checks.position("row", row, len(study.rows), "rows")
        take_row(study.predictor, study.rows, row)  # checks that row against the model's own predict
    elif study.rows is not None and len(study.rows) == 1:
        row = 0

    seed, names = checks.seed(random_state), study.feature_names
    chosen = None
    if features is not None:
        chosen = [checks.find_feature(names, each, "features") for each in checks.one_or_many(features)]
        if not chosen or len(set(chosen)) < len(chosen):
            raise ValueError(f"features must name at least one column, and each only once, got {features!r}")
    if isinstance(tree, str):
        tables, measure, notes = fit_surrogate(study, max_leaves, target, seed, max_memory, chosen)
    else:
        tables, measure, notes = _read_own_tree(study, tree, target, seed, max_memory)
        tree = int(tables["origin"].at[0, "number"])
    if chosen and study.rows is not None:
        for feature in chosen:
            tables["data"][names[feature]] = study.predictor.features.values(feature, study.rows.table).array.copy()
    settings = settings_of(arguments, tree=tree, row=row, features=chosen and [names[feature] for feature in chosen])
    return TreeGraph(tables, measure, [*study.notes, *notes], settings)


def _read_own_tree(
    study: Study, number: int | None, target: Hashable, seed: int, max_memory: int
) -> tuple[dict[str, Any], Measure, list[Note]]:
    """The tables, the measure and the notes of a `TreeGraph`."""
    advice = f"Pass {'X and ' if study.rows is None else ''}tree='surrogate' for a small tree that imitates the model."
    predictor, data = study.predictor.require_trees("A tree", advice), study.rows
    chosen = predictor.outputs.choose(target)
    tree, origin, notes = _choose_tree(predictor, study, chosen, number, seed)
    checks.memory(len(tree.left) * (8 + len(chosen)), max_memory, "choose a smaller tree")

    packed = pack_with_origin(predictor, [tree])
    splitting = np.flatnonzero(packed.nodes["key"] & LEAF == 0)
    parent = np.full(2 * len(splitting) + 1, -1)  # the packed tree may have unused nodes after these
    parent[packed.nodes["left"][splitting]] = parent[packed.nodes["left"][splitting] + 1] = splitting
    shape, ids = Shape(parent), packed.origin[: len(parent)].astype(np.int64)

    columns = []
    for column in read_splits(predictor, None if data is None else data.table, tree, ids[splitting]):
        is_sparse = data is not None and data.table.is_sparse and column.values is not None
        columns.append(replace(column, values=stored_sparsely(column.values)) if is_sparse else column)
    all_splits = [column.splits for column in columns]
    tables = model_tables(study, all_splits, **origin, criterion=predictor.trees.criterion)

    unknown, weight = np.full(len(ids), np.nan), np.asarray(tree.cover[ids], float)
    n_rows = unknown if tree.n_rows is None else tree.n_rows[ids]
    reached: dict[Hashable, np.ndarray] = {}
    if data is not None:
        leaves = find_leaves(predictor, data.table, packed, study.runner)[0].astype(np.int64)
        by_feature, n_rows = _feature_values(predictor, data, columns), shape.count(leaves)
        tables |= row_tables(study, ids[leaves], by_feature, seed)
        for feature, own in by_feature.items():
            if own.hasnans:
                reached[feature] = np.zeros(len(tree.left), bool)
                reached[feature][ids] = reached_by_missing(shape, leaves, own)
        if not np.array_equal(n_rows, weight):
            notes.append(Note("tree.note_counts", {"count": len(data)}))
    meets_missing = np.zeros(len(tree.left), bool)
    for column in columns:
        by_node = reached.get(column.splits.feature)
        meets_missing[column.nodes] = column.shows_missing if by_node is None else by_node[column.nodes]

    index = pd.Index(ids, name="node")
    impurity = unknown if tree.impurity is None else tree.impurity[ids]
    nodes = {"parent": np.where(parent < 0, -1, ids[parent]), "n": n_rows, "weight": weight, "impurity": impurity}
    values, measure, caveats = _node_values(predictor, data, tree, packed.values[: len(ids)], origin["n_trees"], chosen)
    is_comparable = measure.quantity == "prediction" and measure.unit is Unit.RESPONSE and origin["n_trees"] > 1
    if is_comparable and data is not None and np.count_nonzero(data.row_weights) >= MIN_ROWS:
        sample = sample_weighted_rows(data.row_weights, _ROWS_FOR_FIDELITY, seed)
        targets = [each for each in predictor.outputs.targets if each.key in values.columns]
        predictions = study.runner.predict(predictor, data.take(sample).at_zero_offset())
        tables["held_out"] = pd.DataFrame({"leaf": ids[leaves[sample]], "weight": data.row_weights[sample]})
        tables["held_out_predictions"] = target_table(predictions[:, [each.column for each in targets]], targets)
    del packed  # it is as large as the table of splits, which is made next
    main = {
        "nodes": pd.DataFrame(nodes, index, copy=False),
        "splits": split_table(all_splits, [column.nodes for column in columns], meets_missing),
        "values": values.set_axis(index),
    }
    return _pruned(main | tables), measure, notes + caveats


def _choose_tree(
    predictor: TreePredictor, study: Study, targets: list[ModelTarget], number: int | None, seed: int
) -> tuple[Tree, dict[str, Any], list[Note]]:
    ensemble, data, notes = predictor.ensemble, study.rows, []
    serves_all_outputs = ensemble.values.shape[1] == ensemble.n_outputs
    candidates = np.flatnonzero(serves_all_outputs | (ensemble.outputs == targets[0].raw_column))
    if not len(candidates):
        raise ValueError(f"this {predictor.model_name} has no trees; fit it with at least one")

    is_typical = number is None and data is not None and predictor.trees.averaged and len(candidates) > 1
    if is_typical:
        forest = ensemble.with_trees(candidates)
        if ensemble.outputs_share_trees:
            forest = forest.with_outputs(sorted({target.raw_column for target in targets}))
        sample = sample_weighted_rows(study.data.row_weights, ROWS_FOR_TYPICAL, seed)
        number = _most_typical(predictor, study.data.take(sample), forest, study.runner)
        if len(sample) < np.count_nonzero(study.data.row_weights):
            notes.append(Note("tree.note_chosen_on_sample", {"count": len(sample)}))
    number = checks.position("tree", number or 0, len(candidates), "trees")
    origin = {"number": number, "n_trees": len(candidates), "is_typical": is_typical}
    return predictor.trees.trees[candidates[number]], origin, notes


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
) -> tuple[pd.DataFrame, Measure, list[Note]]:
    """A forest's tree gives a whole prediction; a booster's gives what it adds to the margin."""
    ensemble, outputs = predictor.ensemble, predictor.outputs
    serves_all_outputs = stored.shape[1] == ensemble.n_outputs
    targets = [each for each in outputs.targets if serves_all_outputs or each.raw_column == tree.output]
    shift = None if data is None else predictor.margin_shift(data.take([0]).at_zero_offset())
    chosen = [each for each in chosen if each in targets]

    # The margins have a column for each of the model's, of which only the tree's own are read.
    if not predictor.trees.averaged:
        values = target_margins(ensemble.scale * stored, targets)
        return target_table(values, targets), Measure("increment", chosen, "raw", outputs.link.unit), []
    base = ensemble.base if shift is None else ensemble.base + shift[0]
    margins = base + ensemble.scale_of_one(n_trees) * stored
    notes = [Note("tree.note_rebalanced")] if predictor.prepared.is_rebalanced else []
    if shift is not None:
        notes.append(Note("tree.note_offsets"))

    # Under softmax, one class's tree says nothing of a probability.
    if not (serves_all_outputs and outputs.has_response and outputs.quantity is not Quantity.ANOMALY):
        values, measure = target_margins(margins, targets), Measure("prediction", chosen, "raw", outputs.link.unit)
    elif predictor.prepared.is_calibrated:  # a calibrator was fitted to the whole forest, and not to one tree
        values, measure = predictor.adapter.outputs.to_response(margins), Measure("uncalibrated", chosen)
    else:
        values, measure = outputs.to_response(margins), Measure("prediction", chosen)
    return target_table(values, targets), measure, notes


def _feature_values(predictor: TreePredictor, data: Dataset, columns: list[ColumnSplits]) -> dict[Hashable, pd.Series]:
    """Each row's value in the columns that the splits are worded in: the user's, or a step's output."""
    values = {column.splits.feature: column.values for column in columns if column.values is not None}
    binned = {each.splits.feature.source for each in columns if isinstance(each.splits.feature, BinName)}
    for feature, name in enumerate(predictor.features.names if binned else ()):
        if name in binned:
            values[name] = predictor.features.values(feature, data.table).copy()
    # Where several outputs of steps have one name, none of them is that feature's value.
    n_named = Counter(column.splits.feature for column in columns)
    names = {
        each.column: each.splits.feature
        for each in columns
        if each.values is None and n_named[each.splits.feature] == 1
    }
    return values | {names[column]: made for column, made in predictor.step_outputs(data.table, list(names)).items()}


def _pruned(tables: dict[str, Any]) -> dict[str, Any]:
    """Without the branches that nothing can reach. A split with one such side gives way to its other side.

    CatBoost makes one split across a whole level, even where an earlier split has already decided it.
    """
    table = tables["nodes"]
    is_unused = (table["weight"].to_numpy() == 0) & ~(table["n"].to_numpy() > 0)  # by training rows, and by X
    if not is_unused.any():
        return tables
    nodes = Nodes(table, tables["splits"], tables["features"])

    def reachable_children(node: int, regions: Regions) -> list[tuple[int, Regions]]:
        first = int(nodes.left[node])
        children = [(child, nodes.regions(child, regions)) for child in (first, first + 1) if first >= 0]
        return [
            (child, own) for child, own in children if not is_unused[child] or _has_values(own, nodes.feature(node))
        ]

    kept, parents = [], [-1]
    waiting: list[tuple[int, Regions]] = [(0, {})]
    for node, regions in waiting:  # breadth first; the list grows as it is read
        while len(children := reachable_children(node, regions)) == 1:
            node, regions = children[0]
        kept.append(node)
        parents += [nodes.ids[node]] * len(children)
        waiting += children
    return tables | {
        "nodes": table.iloc[kept].assign(parent=parents),
        "splits": tables["splits"].loc[parents[1::2]],
        "values": tables["values"].iloc[kept],
    }


def _has_values(regions: Regions, feature: Hashable) -> bool:
    """Whether any known value of the feature meets all the conditions on it."""
    return all(
        each[0].relation is not Relation.IS_OTHER for name, each in merged_conditions(regions) if name == feature
    )
