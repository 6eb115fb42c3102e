"""Tells from the leaves' statistics whether rows are the ones that a model was fitted on."""

from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np

from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble, Tree, pack
from treeviz._models.pipeline.steps import cross_fitting_step
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Runner, Task

_TREES_EXAMINED = 8
_LOG_CHANCE = np.log(1e-9)
# What is allowed where the leaves' statistics are blurred by misplaced rows.
_BLURRED_SHORTFALL = 0.15  # times the root of a leaf's size; other rows fall short by about 0.4
_BLURRED_LEAVES = 0.75  # the least share whose values must be explained
_BLURRED_TREES = 0.5  # the largest share that may fail
_MEAN_CRITERIA = ("squared_error", "friedman_mse", "poisson", "gini", "entropy", "log_loss")


class SeenRows(StrEnum):
    """Why a statistic on some rows flatters the model."""

    TRAINING = "training rows"
    SOME_TRAINING = "rows that include the training rows"
    CALIBRATION = "calibration rows"


@dataclass(frozen=True)
class Bags:
    """Both arrays are (trees, training rows)."""

    leaves: np.ndarray
    in_bag: np.ndarray

    @property
    def has_tree(self) -> np.ndarray:
        """The rows that some tree did not see."""
        return np.asarray(~self.in_bag.all(axis=0))


def find_leaves(predictor: TreePredictor, table: Table, ensemble: Ensemble, runner: Runner) -> np.ndarray:
    def make_task(rows: slice) -> Task:
        return partial(walk.leaves, ensemble, predictor.matrix(table.take(rows), ensemble.columns))

    leaves = np.empty((ensemble.n_trees, len(table)), np.uint32)
    row_numbers = predictor.row_size + ensemble.n_trees // 2
    for rows, part in runner.map_rows(len(table), make_task, row_cost=ensemble.row_cost, row_numbers=row_numbers):
        leaves[:, rows] = part
    return leaves


def pack_with_origin(predictor: TreePredictor, trees: list[Tree]) -> Ensemble:
    whole = predictor.ensemble
    return pack(trees, predictor.adapter.n_columns or 0, whole.base, whole.scale, keep_origin=True)


def out_of_bag_obstacle(predictor: Predictor) -> str | None:
    """Why the model has no out-of-bag rows, if it has none."""
    if (step := cross_fitting_step(predictor.prepared.steps)) is not None:
        return (
            f"its {type(step).__name__} step treats rows otherwise in fitting, so the training matrix cannot be rebuilt"
        )
    if not isinstance(predictor, TreePredictor) or not predictor.adapter.is_bagged:
        return f"this {predictor.model_name} is not a scikit-learn forest fitted with bootstrap=True"
    return None


def verified_bags(
    predictor: Predictor, table: Table, truth: np.ndarray, runner: Runner, argument: str, instead: str
) -> Bags:
    """Which trees saw which rows, after checking that these are the training rows in their order."""
    if (obstacle := out_of_bag_obstacle(predictor)) is not None:
        raise ValueError(f"out-of-bag methods do not work here: {obstacle}; {instead}")
    predictor = predictor.require_trees("Out-of-bag rows")
    trees = predictor.trees
    draws = predictor.adapter.bags()
    if len(draws) != len(trees.trees):
        raise ValueError(f"after warm_start the model lists the bags of its newest trees only; {instead}")

    def mismatch(detail: str) -> ValueError:
        return ValueError(
            f"{argument} must hold the rows that the forest was fitted on, in the same order, but {detail}; "
            f"pass the very X and y that went to fit, or {instead}"
        )

    n_fitted = predictor.adapter.n_training_rows
    if len(table) != n_fitted:
        raise mismatch(f"it has {len(table):,} rows and the forest was fitted on {n_fitted:,}")
    leaves = find_leaves(predictor, table, predictor.ensemble, runner)
    in_bag, is_checked = np.zeros(leaves.shape, bool), np.zeros(len(table), bool)
    is_blurred, faults = _gaps_were_misplaced(table), []
    for position, (tree, drawn) in enumerate(zip(trees.trees, draws, strict=True)):
        in_bag[position][drawn] = True
        # Past the first few, a tree is checked only if it drew a new row, or is the last, which warm_start adds.
        if _TREES_EXAMINED <= position < len(draws) - 1 and not (in_bag[position] > is_checked).any():
            continue
        is_checked |= in_bag[position]
        times, rows = np.bincount(drawn, minlength=len(table)), np.flatnonzero(in_bag[position])
        nodes = pack_with_origin(predictor, [tree]).origin[leaves[position, rows] - predictor.ensemble.roots[position]]
        if not _fills_leaves(tree, nodes, is_blurred):
            faults.append(f"its rows do not fill the leaves of tree {position} as those did")
        elif not _explains_values(predictor, tree, nodes, times[rows], truth[rows], is_blurred):
            faults.append(f"its y does not give the values in the leaves of tree {position}")
        else:
            faults.append("")
    if np.mean(np.array(faults) != "") > (_BLURRED_TREES if is_blurred else 0):
        raise mismatch(next(filter(None, faults)))
    if in_bag.all():
        raise ValueError(f"every tree saw every row, so none is out of bag; {instead}")
    return Bags(leaves, in_bag)


def _gaps_were_misplaced(table: Table) -> bool:
    """Where values are missing, older scikit-learn fits a few rows in other leaves than it predicts them in."""
    import sklearn

    is_old = tuple(int(part) for part in sklearn.__version__.split(".")[:2]) < (1, 9)
    return is_old and not table.is_sparse and bool(table.data.isna().any(axis=None))


def _fills_leaves(tree: Tree, nodes: np.ndarray, is_blurred: bool = False) -> bool:
    """A leaf may get more rows than it stores, as fitting leaves out the rows of weight 0."""
    assert tree.n_rows is not None
    stored = np.where(tree.left < 0, tree.n_rows, 0)
    shortfall = np.maximum(stored - np.bincount(nodes, minlength=len(stored)), 0).sum()
    return bool(shortfall <= (_BLURRED_SHORTFALL * np.sqrt(stored).sum() if is_blurred else 0))


def _explains_values(
    predictor: TreePredictor, tree: Tree, nodes: np.ndarray, times: np.ndarray, truth: np.ndarray, is_blurred: bool
) -> bool:
    if predictor.adapter.is_constrained:
        return True
    has_means = predictor.trees.criterion in _MEAN_CRITERIA and predictor.outputs.link.is_identity
    is_leaf, ensemble = tree.left < 0, predictor.ensemble
    values = predictor.outputs.to_response(
        ensemble.base + ensemble.scale_of_one(ensemble.n_trees) * tree.value[is_leaf]
    )
    slack = 1e-6 * np.ptp(truth) + 1e-7 * np.abs(truth).max()
    mass = np.bincount(nodes, times, len(is_leaf))[is_leaf]
    if has_means and not is_blurred and np.allclose(mass, tree.cover[is_leaf]):
        sums = np.column_stack([np.bincount(nodes, times * column, len(is_leaf))[is_leaf] for column in truth.T])
        return bool((np.abs(sums / mass[:, None] - values) <= slack).all())
    # With unknown weights, or a median, a leaf's value still lies among its rows' targets.
    lowest, highest = np.full((len(is_leaf), truth.shape[1]), np.inf), np.full((len(is_leaf), truth.shape[1]), -np.inf)
    np.minimum.at(lowest, nodes, truth)
    np.maximum.at(highest, nodes, truth)
    is_among = ((lowest[is_leaf] - slack <= values) & (values <= highest[is_leaf] + slack)).all(axis=1)
    return bool(is_among.mean() >= (_BLURRED_LEAVES if is_blurred else 1))


def _reachable_leaves(tree: Tree) -> np.ndarray:
    """A mask without the nodes that pruning left behind."""
    is_split, is_reached = tree.left >= 0, np.zeros(len(tree.left), bool)
    is_reached[np.r_[0, tree.left[is_split], tree.right[is_split]]] = True
    return np.asarray(is_reached & ~is_split)


def _node_sizes(tree: Tree) -> np.ndarray:
    return np.asarray(tree.cover if tree.n_rows is None else tree.n_rows, float)


def detect_training_rows(predictor: Predictor, table: Table, runner: Runner) -> SeenRows | None:
    """What to call the rows if the model saw them in fitting. None is no proof that it did not."""
    if not isinstance(predictor, TreePredictor) or not predictor.trees.trees:
        return None
    trees = list(predictor.trees.trees[:_TREES_EXAMINED])
    stores_counts = trees[0].n_rows is not None
    trees = trees if stores_counts else trees[:1]  # a first tree's hessians are in proportion to its rows
    if stores_counts and len(table) < _node_sizes(trees[0])[0]:
        return None
    packed = pack_with_origin(predictor, trees)
    nodes = packed.origin[find_leaves(predictor, table, packed, runner)]
    is_leaf = [_reachable_leaves(tree) for tree in trees]
    found = [np.bincount(own, minlength=len(kept))[kept] for own, kept in zip(nodes, is_leaf, strict=True)]
    stored = [_node_sizes(tree)[kept] for tree, kept in zip(trees, is_leaf, strict=True)]
    expected = [sizes * len(table) / max(sizes.sum(), 1e-300) for sizes in stored]
    counts, sizes, fair = map(np.concatenate, (found, stored, expected))
    if len(table) >= 20 and np.count_nonzero(counts) >= len(trees) + 2 and np.allclose(counts, fair, rtol=1e-5, atol=0):
        return SeenRows.TRAINING
    if not stores_counts or (counts < sizes).any():
        return None
    is_same_size = len(table) == (predictor.adapter.n_training_rows or trees[0].cover[0])
    if is_same_size and predictor.adapter.is_bagged and len(sizes) >= len(trees) + 2:
        draws = predictor.adapter.bags()
        if all(_fills_leaves(t, n[np.unique(d)]) for t, n, d in zip(trees, nodes, draws, strict=False)):
            return SeenRows.TRAINING
    from scipy.special import pdtrc

    # New rows would leave some leaf of a tree with fewer rows than it was fitted on.
    if np.log(pdtrc(stored[0] - 1, expected[0])).sum() < _LOG_CHANCE:
        return SeenRows.TRAINING if is_same_size else SeenRows.SOME_TRAINING
    return None
