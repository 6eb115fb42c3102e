"""Which trees of a bagged forest saw which rows, checked against the counts and values in their leaves."""

from dataclasses import dataclass

import numpy as np

from treeviz._data.table import Table
from treeviz._kernels.ensemble import Tree
from treeviz._models.pipeline.steps import cross_fitting_step
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import TREES_EXAMINED, find_leaves, leaf_sizes, pack_with_origin, shortfall

_MEAN_CRITERIA = ("squared_error", "friedman_mse", "poisson", "gini", "entropy", "log_loss")
_MAX_UNTESTED_DRAWS = 0.1


@dataclass(frozen=True)
class Bags:
    """Both arrays are (trees, training rows)."""

    leaves: np.ndarray
    in_bag: np.ndarray

    @property
    def has_tree(self) -> np.ndarray:
        """The rows that some tree did not see."""
        return np.asarray(~self.in_bag.all(axis=0))


@dataclass(frozen=True)
class _Tolerance:
    """How far the leaves may disagree with the rows."""

    shortfall: float = 0.0  # times the root of a leaf's size; rows that are not the training rows lack about 0.4
    wrong_leaves: float = 0.0  # the share of a tree's leaves whose values may be unexplained
    wrong_trees: float = 0.0


_EXACT = _Tolerance()
_FOR_MISPLACED_ROWS = _Tolerance(shortfall=0.15, wrong_leaves=0.25, wrong_trees=0.5)


def out_of_bag_obstacle(predictor: Predictor) -> str | None:
    """Why the model has no out-of-bag rows that stand for its training rows, if it has none."""
    if (step := cross_fitting_step(predictor.prepared.steps)) is not None:
        return (
            f"its {type(step).__name__} step treats rows otherwise in fitting, so the training matrix cannot be rebuilt"
        )
    if predictor.adapter.is_resampled:
        return f"this {predictor.model_name} resamples each tree's rows by class, so those left out are no fair sample"
    if not isinstance(predictor, TreePredictor) or not predictor.adapter.is_bagged:
        return f"this {predictor.model_name} is not a scikit-learn forest of single trees, fitted with bootstrap=True"
    if n_rows := _rows_weighted_into_every_bag(predictor.adapter.bags(), predictor.adapter.n_training_rows or 0):
        return f"its class or sample weights put {n_rows:,} of its rows in every tree's bag, so they are never tested"
    return None


def _rows_weighted_into_every_bag(draws: list[np.ndarray], n_rows: int) -> int:
    """How many rows every tree drew, if they make up far more of the draws than they would without weights."""
    n_bags, n_draws = np.zeros((2, n_rows))
    for drawn in draws:
        times = np.bincount(drawn, minlength=n_rows)
        n_bags += times > 0
        n_draws += times
    is_always_drawn = n_bags == len(draws)
    in_one_bag = max(-np.expm1(-len(draws[0]) / n_rows), n_bags.mean() / len(draws))  # with replacement, or without
    expected = in_one_bag ** (len(draws) - 1)
    chance = 3 * np.sqrt(2 * expected * (1 - expected) / n_rows)
    excess = n_draws[is_always_drawn].sum() / n_draws.sum() - expected - chance
    return int(is_always_drawn.sum()) if excess > _MAX_UNTESTED_DRAWS else 0


def verified_bags(
    predictor: Predictor, table: Table, truth: np.ndarray, runner: Runner, argument: str, instead: str
) -> Bags:
    """The bags, after checking that these are the training rows in their order. `instead` is advice for errors."""
    if (obstacle := out_of_bag_obstacle(predictor)) is not None:
        raise ValueError(f"out-of-bag methods do not work here: {obstacle}; {instead}")
    predictor = predictor.require_trees("Out-of-bag rows")
    draws = predictor.adapter.bags()
    if len(draws) != len(predictor.trees.trees):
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
    in_bag = np.zeros(leaves.shape, bool)
    for position, drawn in enumerate(draws):
        in_bag[position][drawn] = True

    is_misplaced = predictor.adapter.misplaces_missing_rows and not table.is_sparse and table.data.isna().any(axis=None)
    tolerance = _FOR_MISPLACED_ROWS if is_misplaced else _EXACT
    checked = _trees_to_check(in_bag)
    findings = (_fault(predictor, tree, leaves[tree], draws[tree], truth, tolerance) for tree in checked)
    faults = [fault for fault in findings if fault is not None]
    if len(faults) > tolerance.wrong_trees * len(checked):
        raise mismatch(faults[0])
    if in_bag.all():
        raise ValueError(f"every tree saw every row, so none is out of bag; {instead}")
    return Bags(leaves, in_bag)


def _trees_to_check(in_bag: np.ndarray) -> list[int]:
    """The first few trees, any that drew a row which those before it did not, and the last, which warm_start adds."""
    chosen = []
    is_checked = np.zeros(in_bag.shape[1], bool)
    for position, is_drawn in enumerate(in_bag):
        if position < TREES_EXAMINED or position == len(in_bag) - 1 or (is_drawn & ~is_checked).any():
            chosen.append(position)
            is_checked |= is_drawn
    return chosen


def _fault(
    predictor: TreePredictor,
    position: int,
    leaves: np.ndarray,
    drawn: np.ndarray,
    truth: np.ndarray,
    tolerance: _Tolerance,
) -> str | None:
    """How the tree at that position disagrees with the rows that it drew, if it does."""
    tree = predictor.trees.trees[position]
    times_drawn = np.bincount(drawn, minlength=len(truth))
    rows = np.flatnonzero(times_drawn)
    nodes = pack_with_origin(predictor, [tree]).origin[leaves[rows] - predictor.ensemble.roots[position]]
    if shortfall(tree, nodes) > tolerance.shortfall * np.sqrt(leaf_sizes(tree)).sum():
        return f"its rows do not fill the leaves of tree {position} as those did"
    if predictor.adapter.is_constrained:  # monotone constraints move the leaves' values
        return None
    is_explained = _explained_leaves(predictor, tree, nodes, times_drawn[rows], truth[rows], tolerance == _EXACT)
    if np.mean(~is_explained) > tolerance.wrong_leaves:
        return f"its y does not give the values in the leaves of tree {position}"
    return None


def _explained_leaves(
    predictor: TreePredictor, tree: Tree, nodes: np.ndarray, times_drawn: np.ndarray, truth: np.ndarray, is_exact: bool
) -> np.ndarray:
    """For each leaf, whether its value can have come from the y of its rows."""
    ensemble, is_leaf = predictor.ensemble, tree.left < 0
    margins = ensemble.base + ensemble.scale_of_one(ensemble.n_trees) * tree.value[is_leaf]
    values = predictor.outputs.to_response(margins)
    slack = 1e-6 * np.ptp(truth) + 1e-7 * np.abs(truth).max()

    def leaf_sums(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(nodes, amounts, len(is_leaf))[is_leaf]

    has_means = predictor.trees.criterion in _MEAN_CRITERIA and predictor.outputs.link.is_identity
    weights = leaf_sums(times_drawn)
    if is_exact and has_means and np.allclose(weights, tree.cover[is_leaf]):
        means = np.column_stack([leaf_sums(times_drawn * column) / weights for column in truth.T])
        return np.asarray((np.abs(means - values) <= slack).all(axis=1))

    # With unknown weights, or a median, a leaf's value still lies among the y of its rows.
    lowest = np.full((len(is_leaf), truth.shape[1]), np.inf)
    highest = np.full_like(lowest, -np.inf)
    np.minimum.at(lowest, nodes, truth)
    np.maximum.at(highest, nodes, truth)
    return np.asarray(((lowest[is_leaf] - slack <= values) & (values <= highest[is_leaf] + slack)).all(axis=1))
