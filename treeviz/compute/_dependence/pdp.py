"""How the prediction moves with one or two features."""

import math
from collections.abc import Hashable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._checks import listing
from treeviz._docstrings import fill_parameters
from treeviz.compute._common.study import load_study
from treeviz.compute._dependence.methods import METHODS
from treeviz.compute._dependence.problem import Layout, Problem, TooFewRowsError, choose_reference
from treeviz.compute._dependence.tables import make_result
from treeviz.results.dependence import PartialDependence


@fill_parameters()
def pdp(
    model: Any,
    X: Any,
    feature: Hashable | tuple[Hashable, Hashable],
    *,
    y: Any = None,
    method: str = "pdp",
    grid: Any = None,
    grid_resolution: int | None = None,
    centered: bool = False,
    reference: Any = None,
    scale: str | None = None,
    n_curves: int = 200,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> PartialDependence:
    """Average the predictions for all rows, with a feature set to each of its values in turn.

    Parameters
    ----------
    feature : column, or tuple of two columns
        A column's name, or its position unless the columns are named by integers.
    y : array of shape (rows,) or (rows, outputs), or str, optional
        The true values, or the name of their column. ``"marginal"`` compares the predictions with them.
        With ``"pdp"`` they are only a backdrop for `plot_pdp`: the other features differ along them, so
        a distance from the curve is no error of the model. They are left out where they are not on the
        prediction's scale, as with a margin, a hazard ratio or a ranking score.
    method : {"pdp", "ale", "marginal", "interaction"}, default "pdp"
        ``"pdp"`` is partial dependence. ``"ale"`` is accumulated local effects, which suit a numeric feature
        that is correlated with others. ``"marginal"`` is actual against expected: no row is changed, and each
        category or bin of equal weight gets its mean prediction and its mean y, both per unit of exposure
        under a log link with offsets. ``"interaction"`` is what a pair adds to its two features' own
        effects, on the scale on which the trees add up and without offsets.
    grid : list, or a pair of lists for two features, optional
        The values to use. The default is every distinct value in X. With ``"marginal"``, each row counts
        towards the nearest.
    grid_resolution : int, optional
        Use this many quantiles, bins, or categories: those that hold most of the effect. The default is 50
        each for two features, 31 for ``"ale"``, 10 bins for ``"marginal"``, 100 where each value needs a
        pass through the model, and 1,000 where a model with a link tells more values than that apart.
    centered : bool, default False
        Subtract the value at the first grid point.
    reference : number or category, or a pair for two features, optional
        Subtract the value here or, with ``scale="ratio"``, divide by it. It need not be a grid point.
        NaN means the missing value.
    scale : {"response", "raw", "ratio"}, optional
        The prediction (a probability, for a classifier), a booster's margin, or the prediction divided by
        its value at `reference`, which defaults to the median or the heaviest category. The default is
        ``"response"``, but under a link ``"interaction"`` gives margins, and refuses ``"response"``.
    n_curves : int, default 200
        How many rows' own curves to keep. ``lower`` and ``upper`` are their 10% and 90% points, weighted if
        the rows are.

    Returns
    -------
    PartialDependence
        Its `to_frame` has one row per grid value, with NaN last for the missing value. A bin is stated at
        the mean of its values.

    References
    ----------
    Friedman (2001). Greedy function approximation: a gradient boosting machine. Annals of Statistics 29(5).

    Goldstein, Kapelner, Bleich and Pitkin (2015). Peeking inside the black box: visualizing statistical learning
    with plots of individual conditional expectation. Journal of Computational and Graphical Statistics 24(1).

    Apley and Zhu (2020). Visualizing the effects of predictor variables in black box supervised learning models.
    Journal of the Royal Statistical Society, Series B 82(4).

    Friedman and Popescu (2008). Predictive learning via rule ensembles. Annals of Applied Statistics 2(3).

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> compute.pdp(model, X, 0).to_frame()["average"].tolist()
    [1.0, 11.0]
    >>> compute.pdp(model, X, 0, reference=1).to_frame()["average"].tolist()
    [-10.0, 0.0]
    """
    arguments = dict(locals())
    check_options(SimpleNamespace(**arguments))
    problem = Problem(load_study(arguments), arguments)
    return solve(problem, choose_layout([problem]))


def check_options(options: SimpleNamespace) -> None:
    """Checks the arguments that are neither the model nor per-row data."""
    checks.one_of("method", options.method, list(METHODS))
    if options.scale is not None:
        checks.one_of("scale", options.scale, ("response", "raw", "ratio"))
    checks.at_least("n_curves", options.n_curves, 0)
    checks.random_state(options.random_state)
    if options.feature is None:
        raise TypeError("feature is missing; pass a column of X, or a tuple of two")
    if options.grid_resolution is not None:
        checks.at_least("grid_resolution", options.grid_resolution, 2)
        if options.grid is not None:
            raise ValueError("grid= and grid_resolution= both set the grid; pass one of them")
    centered = options.centered
    is_flag = isinstance(centered, bool | np.bool_) or (checks.is_integer(centered) and centered in (0, 1))
    if centered is not None and not is_flag:
        raise ValueError(
            f"centered must be True or False, got {centered!r}; to centre on that value pass reference={centered!r}"
        )
    if options.scale == "ratio" and centered and options.reference is None:
        raise ValueError(
            "centered=True subtracts the first value, but scale='ratio' divides; "
            "leave centered out, and choose the value to divide by with reference="
        )
    if options.method == "interaction" and (centered or options.reference is not None or options.scale == "ratio"):
        raise ValueError(
            "method='interaction' is centred on the rows already; leave out centered=, reference= and scale='ratio'"
        )


def choose_layout(problems: Sequence[Problem], for_groups: bool = False) -> Layout:
    """One grid and one reference for several models on the same rows or, with `for_groups`, for parts of the rows."""
    first = problems[0]
    for problem in problems:
        if problem.names != first.names:
            raise ValueError(
                f"feature={first.options.feature!r} is {listing(first.names)} in one model but "
                f"{listing(problem.names)} in another; pass the column's name"
            )
    propose, _ = METHODS[first.options.method]
    proposals = [(propose(problem), problem) for problem in problems]
    # These grids suit every model: categories if any model reads them so, and then the fewest points.
    ranks = [(-sum(grid.is_categorical for grid in grids), math.prod(map(len, grids))) for grids, _ in proposals]
    grids, chooser = proposals[ranks.index(min(ranks))]
    return Layout(
        grids=grids,
        reference=choose_reference(chooser, grids),
        seed=checks.seed(first.options.random_state),
        pooled=first.values[0] if for_groups else None,
    )


def solve(problem: Problem, layout: Layout) -> PartialDependence:
    """The result on a layout, which the series of one picture share."""
    if not problem.data.row_weights.any():
        raise TooFewRowsError("every row has a weight of zero")
    _, estimate = METHODS[problem.options.method]
    return make_result(problem, layout, estimate(problem, layout))
