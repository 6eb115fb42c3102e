"""One tree, read in the user's terms."""

from collections.abc import Hashable, Sequence
from typing import Any

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.study import load_study, settings_of
from treeviz.compute._tree.own_tree import read_own_tree
from treeviz.compute._tree.surrogate import fit_surrogate
from treeviz.results.tree import SURROGATE, TreeGraph

MAX_LEAVES = 8


@fill_parameters()
def tree_graph(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    tree: int | str | None = None,
    max_leaves: int = MAX_LEAVES,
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
        The true values, or the name of their column, for ``plot_tree_graph(splits="data")``.
    tree : int or "surrogate", optional
        Which tree; in a booster, among the trees of `target`. The default is the tree that agrees
        best with a forest on X, or on a seeded sample of 20,000 rows. Without X, and in a booster,
        it is the first.

        ``"surrogate"`` works for any model. It fits a tree to the model's predictions (probabilities, for
        a classifier) on a seeded three quarters of X, and measures its ``fidelity`` on the other quarter.
        Of a table with more than 100,000 rows, a sample of that many is divided so.
    max_leaves : int, default 8
        The most leaves that a surrogate may have.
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

    seed = checks.seed(random_state)
    if isinstance(tree, str):
        tables, measure, notes = fit_surrogate(study, max_leaves, target, seed, max_memory)
    else:
        tables, measure, notes = read_own_tree(study, tree, target, seed, max_memory)
        tree = int(tables["origin"].at[0, "number"])
    return TreeGraph(tables, measure, [*study.notes, *notes], settings_of(arguments, tree=tree, row=row))
