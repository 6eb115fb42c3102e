"""`plot_errors`: reads its arguments."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call
from treeviz._plots.errors.segments import draw_segments
from treeviz._text.labels import ValueFormat
from treeviz.results.comparison import Comparison
from treeviz.results.errors import Errors


@fill_parameters(compute.errors)
def plot_errors(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    features: Any = None,
    max_depth: int | None = None,
    min_share: float | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    top: int = 5,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    feature_formats: Mapping[Any, ValueFormat] | None = None,
    note: bool | str = True,
    color: Any = None,
    palette: Any = None,
    bar_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw where the model errs most: a bar for each confirmed segment of rows, against all rows.

    Whiskers are 95% intervals. The words above a bar say whether the model is too high there, too low, too sure of
    itself or only noisy. A squared error is drawn as its root, in the target's units. If no segment is confirmed,
    the picture says so.

    Parameters
    ----------
    model : fitted model or Errors
        With a result, nothing is computed again.
    top : int, default 5
        The most segments to show. A low Axes shows those that fit, and the note counts the others.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from treeviz import datasets, plot_errors
    >>> X, y = datasets.load_ames()
    >>> model = LinearRegression().fit(X[["Gr_Liv_Area"]][::2], y[::2])
    >>> ax = plot_errors(model, X[1::2], y[1::2], features=["Gr_Liv_Area", "Year_Built"])
    """
    arguments = dict(locals())
    if isinstance(model, Mapping | list | Comparison):
        raise TypeError("each model has segments of its own, so they share no picture; give each model its own ax=")
    call = Call(plot_errors, arguments, compute.errors, Errors, selects=())
    if call.results:
        (result,) = call.results
    else:  # the table goes along, for the columns that the model does not read
        result = compute.errors(call.studies[0], X if data is None else data, **call.options)
        call.labels.check_keys(result.feature_names)
    return call.drawing.draw(draw_segments, result)
