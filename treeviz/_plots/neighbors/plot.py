"""`plot_neighbors`: reads its arguments."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call
from treeviz._plots.neighbors.cases import draw_cases
from treeviz._text.labels import ValueFormat
from treeviz.compute._neighbors.neighbors import load_with_train
from treeviz.results.comparison import Comparison
from treeviz.results.neighbors import Neighbors


@fill_parameters(compute.neighbors)
def plot_neighbors(
    model: Any,
    X: Any = None,
    *,
    data: Any = None,
    row: int | None = None,
    train: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    top: int | None = 5,
    order: Sequence[Hashable] | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    feature_formats: Mapping[Any, ValueFormat] | None = None,
    note: bool | str = True,
    color: Any = None,
    palette: Any = None,
    scatter_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one row above the known cases that the model treats as most alike.

    A table gives their values of the features that matter most to the row's prediction. Beside it, each case's
    actual outcome is a dot, against a line at that prediction. With a forest's own weights, a last line has the
    weighted mean of all other cases. Where y is on another scale than the predictions, or was not saved, the dots
    are the cases' predictions.

    Parameters
    ----------
    model : fitted model or Neighbors
        With a result, nothing is computed again.
    top : int or None, default 5
        The most cases to show. A low Axes shows those that fit. A result shows all of its own by default.
    order : list, optional
        The features to show, in this order, as far as they fit. The default is those that matter most.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> from treeviz import datasets, plot_neighbors
    >>> X, y = datasets.load_ames()
    >>> X = X[["Gr_Liv_Area", "Year_Built"]]
    >>> model = RandomForestRegressor(10, random_state=0).fit(X[1::5], y[1::5])
    >>> ax = plot_neighbors(model, X, row=0, train=(X[1::5], y[1::5]))
    """
    arguments = dict(locals())
    if isinstance(model, Mapping | list | Comparison):
        raise TypeError("each model has neighbours of its own, so they share no picture; give each model its own ax=")
    call = Call(plot_neighbors, arguments, compute.neighbors, Neighbors, selects=("top",), load=load_with_train)
    (result,) = call.results or [call.analyse(call.studies[0], row=row, train=None)]
    call.drawing.check_order(result.feature_names)
    return call.drawing.draw(draw_cases, result, targets=result.targets)
