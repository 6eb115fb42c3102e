"""`plot_counterfactuals`: reads its arguments."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call
from treeviz._plots.counterfactuals.options import draw_options
from treeviz._text.labels import ValueFormat
from treeviz.results.comparison import Comparison
from treeviz.results.counterfactuals import Counterfactuals


@fill_parameters(compute.counterfactuals)
def plot_counterfactuals(
    model: Any,
    X: Any = None,
    *,
    data: Any = None,
    row: int | None = None,
    goal: Any = None,
    features: Any = None,
    max_changes: int | None = None,
    top: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    feature_formats: Mapping[Any, ValueFormat] | None = None,
    note: bool | str = True,
    color: Any = None,
    palette: Any = None,
    line_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the smallest changes that take one row to a goal: each as old → new, with the prediction's move.

    The smallest change is at the top. If the row already meets the goal, or no change reaches it, the picture says so.

    Parameters
    ----------
    model : fitted model or Counterfactuals
        With a result, nothing is computed again.
    top : int, optional
        The most options to show. The default is five, or all of a result. A low Axes shows those that fit, and the
        note counts the others.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from treeviz import datasets, plot_counterfactuals
    >>> X, y = datasets.load_credit()
    >>> X = X[["Seniority", "Amount", "Time", "Price"]]
    >>> model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y)
    >>> ax = plot_counterfactuals(model, X, row=0, features={"Amount": None, "Seniority": "down"})
    """
    arguments = dict(locals())
    if isinstance(model, Mapping | list | Comparison):
        raise TypeError("each model has options of its own, so they share no picture; give each model its own ax=")
    call = Call(plot_counterfactuals, arguments, compute.counterfactuals, Counterfactuals, selects=("top", "target"))
    result = call.analyse(call.members.results[0], row=row)
    if call.results:
        result = result.select(target=target)
    return call.drawing.draw(draw_options, result)
