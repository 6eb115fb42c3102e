"""How the prediction moves with one or two features."""

from collections.abc import Hashable, Sequence
from typing import Any

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz.compute._common.loading import load
from treeviz.compute._common.runner import Runner
from treeviz.compute._dependence.analysis import dependence_of
from treeviz.compute._dependence.options import DEFAULT_SCALE, DependenceOptions
from treeviz.compute._dependence.result import PartialDependence

__all__ = ["PartialDependence", "pdp"]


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
    scale: str = DEFAULT_SCALE,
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
    scale : {"response", "raw", "ratio"}, default "response"
        The prediction (a probability, for a classifier), a booster's margin, or the prediction divided by
        its value at `reference`, which defaults to the median or the heaviest category. Under a link,
        ``"interaction"`` gives margins, and refuses ``"response"``.
    n_curves : int, default 200
        How many rows' own curves to keep. ``lower`` and ``upper`` are their 10% and 90% points, weighted if
        the rows are.

    Returns
    -------
    PartialDependence
        Its `to_frame` has one row per grid value, with NaN last for the missing value. A bin is stated at
        the mean of its values.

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
    options = DependenceOptions(
        feature=feature,
        method=method,
        grid=grid,
        grid_resolution=grid_resolution,
        centered=centered,
        reference=reference,
        scale=scale,
        n_curves=n_curves,
        target=target,
        random_state=random_state,
        max_memory=max_memory,
    )
    runner = Runner(n_jobs, progress)
    predictor, data = load(
        model, X, y=y, sample_weight=sample_weight, offset=offset, feature_names=feature_names, n_jobs=n_jobs
    )
    return dependence_of(predictor, data, options, runner)
