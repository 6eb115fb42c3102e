"""`plot_interactions` and `plot_effects`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call
from treeviz._plots.drawing import one_target
from treeviz._plots.interactions.effects import draw_effects
from treeviz._plots.interactions.strengths import check_strengths, draw_strengths
from treeviz._plots.style.colors import read_colormap
from treeviz.compute._common.study import Study
from treeviz.compute._interactions.interactions import effects, find_features, interactions
from treeviz.compute._interactions.pairs import DEFAULT_ROWS
from treeviz.results.interactions import Effects, Interactions


@fill_parameters(interactions)
def plot_interactions(
    model: Any,
    X: Any = None,
    *,
    kind: str = "bar",
    method: str | None = None,
    features: Sequence[Hashable] | None = None,
    n_rows: int | None = DEFAULT_ROWS,
    data: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int | None = None,
    progress: bool | None = None,
    top: int | None = None,
    order: Sequence[Hashable] | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: str | Callable[[float], str] | None = None,
    label: str | None = None,
    legend: bool = True,
    note: bool | str = True,
    color: Any = None,
    palette: Any = None,
    bar_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Show which pairs of features interact, and how strongly.

    Each pair is drawn as its share of the prediction's variance, on a scale that reaches at least 10%, so that
    a negligible pair looks negligible. If no pair interacts, the picture says so.

    Parameters
    ----------
    model : fitted model, or the result of `treeviz.compute.interactions`
        With a result, nothing is computed again.
    kind : {"bar", "matrix"}, default "bar"
        A bar for each of the strongest pairs and each target, or a triangle with a cell for each pair of the
        features that interact most. A matrix shows one target, and writes no number for a share under 0.1%.
    top : int, optional
        The most pairs to show as bars, or features in the matrix. The default is as many as fit, up to 10
        pairs or 12 features.
    order : list, optional
        The pairs to show as bars, each a tuple of two names, or the features of the matrix, in this order.
    value_format : str or callable, optional
        Accepted so that one dict of names and formats serves every plot. Shares are always percents.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    treeviz.plot_pdp : With two features and ``method="interaction"``, it shows what a pair does.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.ensemble import GradientBoostingRegressor
    >>> import treeviz
    >>> X, y = make_friedman1(500, 5, random_state=0)
    >>> model = GradientBoostingRegressor(random_state=0).fit(X, y)
    >>> ax = treeviz.plot_interactions(model, X, feature_names=list("abcde"), ax=Figure().subplots())
    >>> ax.get_yticklabels()[0].get_text()
    'a × b'
    """
    call = Call(plot_interactions, locals(), interactions, Interactions)
    checks.one_of("kind", kind, ("bar", "matrix"))
    if kind == "matrix":
        call.refuse_unused("a matrix", "bar_kws")
    member = _only_member(call)
    if isinstance(member, Study):  # a mistake is refused before the long computation
        names, wanted = find_features(member, method, features)
        names = [names[each] for each in wanted or range(len(names))]
        check_strengths(call.drawing, kind, names, member.outputs.choose(target))
    result = call.analyse(member).select(target=target)
    check_strengths(call.drawing, kind, result.feature_names, result.targets)
    return draw_strengths(call.drawing, result, kind)


@fill_parameters(effects)
def plot_effects(
    model: Any,
    X: Any = None,
    *,
    top: int | None = None,
    terms: Sequence[Any] | None = None,
    n_rows: int | None = DEFAULT_ROWS,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int | None = None,
    progress: bool | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: str | Callable[[float], str] | None = None,
    feature_formats: Mapping[Any, Any] | None = None,
    note: bool | str | list[str] = True,
    color: Any = None,
    palette: Any = None,
    line_kws: Mapping[str, Any] | None = None,
    fig: Figure | SubFigure | None = None,
) -> Figure | SubFigure:
    """Show the whole model as its few strongest main effects and pairs, and say how much of it they are.

    Each term gets a panel, in the order in which `treeviz.compute.effects` chose them. Its title gives what it
    adds to the fidelity. Curves and dots share one scale. A curve shows the trees' steps, and is pale where the other
    features make a value implausible for most rows. A pair shows its pure interaction: as two series if one feature
    has two values, and else as a heat map of the rows' means, in which a cell without rows is grey.

    Parameters
    ----------
    model : fitted model, or the result of `treeviz.compute.effects`
        With a result, nothing is computed again.
    top : int, default 6
        The most terms to show. Unless it is passed, a result shows all of its own, and a small `fig` only
        as many as fit.
    target : class label, int or tuple, optional
        What to explain: a class label, an output's position, or ``(output, label)`` for a multi-output
        classifier. It is needed where there are several, but for a binary classifier.
    note : bool, str or list of str, default True
        Whether to write the caveats, if any. A string takes their place, and a list of sentences follows them.
    color : matplotlib colour, optional
        The colour of the main effects.
    palette : str, list or Colormap, optional
        The diverging colour map of the heat maps.

    Returns
    -------
    matplotlib.figure.Figure
        Or the SubFigure that was given.

    Notes
    -----
    - Categories are horizontal dots, on the same scale as the curves, and both take ``color=``. Of many categories,
      those with most of the rows or of the effect are named, and the others share one dot.
    - Free text and identifiers are not named: the axis has the rows from 0% to 100%, sorted by the feature's main
      effect, or by the pair's own values if that is not shown. This holds for unordered labels that are more than
      60, or than half the rows, if the 15 commonest cover less than half the rows. Labels that repeat are named all
      the same if 15 of them hold half of the effect.
    - A column that reaches beyond ±1e300 is refused, unless only far outliers do.
    - The stated fidelity is that of the panels drawn.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import treeviz
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 4, 10, 14])
    >>> fig = treeviz.plot_effects(model, X, feature_names=["a", "b"], fig=Figure())
    >>> [ax.get_title("left") for ax in fig.axes]
    ['a: 86%', 'b: 14%']
    """
    call = Call(plot_effects, locals() | {"note": isinstance(note, list) or note}, effects, Effects)
    if fig is not None and not isinstance(fig, Figure | SubFigure):
        raise TypeError(f"fig must be a matplotlib Figure or SubFigure, got {type(fig).__name__}; this plot has panels")
    extra_notes = [call.labels.user_text(text) for text in note] if isinstance(note, list) else []
    if palette is not None:
        read_colormap(palette)  # refuses one that is no colour map
    member = _only_member(call)
    targets = member.outputs.choose(target) if isinstance(member, Study) else member.select(target=target).targets
    one_target(targets, "A figure of effects")
    return draw_effects(fig, call.drawing, call.analyse(member).select(target=target), extra_notes)


def _only_member(call: Call[Any]) -> Any:
    if not call.members.is_single:
        raise TypeError("this plot takes one model or result, but got several; to compare, call it once for each")
    return call.members.first
