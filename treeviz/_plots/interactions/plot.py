"""`plot_interactions`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz._data.groups import MAX_GROUPS
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import Predictor
from treeviz._plots.drawing import Drawing, one_target, palette_for_targets
from treeviz._plots.interactions.source import result_of
from treeviz._plots.interactions.strengths import draw_pair_bars, draw_pair_matrix, ordered_features, ordered_pairs
from treeviz._plots.options import Options, refuse_unused, unset
from treeviz._text.labels import Labels
from treeviz.compute._interactions.interactions import interactions, interactions_of, measured_names
from treeviz.compute._interactions.request import DEFAULT_ROWS
from treeviz.compute._interactions.result import Interactions
from treeviz.results.measure import Target


@fill_parameters(interactions)
def plot_interactions(
    model: Any,
    X: Any = None,
    *,
    kind: str = "bar",
    method: str = unset("h"),
    features: Sequence[Hashable] | None = None,
    n_rows: int | None = unset(DEFAULT_ROWS),
    data: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = unset(0),
    n_jobs: int | None = None,
    max_memory: int = unset(checks.MAX_MEMORY),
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
    a negligible pair looks negligible. If no pair interacts, the picture says that the model is additive.

    Parameters
    ----------
    model : fitted model, or the result of `treeviz.compute.interactions`
        With a result, nothing is computed again.
    kind : {"bar", "matrix"}, default "bar"
        A bar for each of the strongest pairs and each target, or a cell for each pair of the features that
        interact most. A matrix shows one target.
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
    checks.one_of("kind", kind, ("bar", "matrix"))
    drawing = Drawing(
        Labels(feature_labels, class_labels, target_label, value_format),
        ax=ax,
        top=top,
        order=order,
        color=color,
        palette=palette,
        label=label,
        legend=legend,
        note=note,
        bar_kws=bar_kws,
        has_data=data is not None,
    )
    options = Options(
        method=method,
        features=features,
        n_rows=n_rows,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )
    if kind == "matrix":
        refuse_unused("a matrix", bar_kws=bar_kws)

    def check(source: Interactions | Predictor, targets: list[Target]) -> None:
        if isinstance(source, Interactions):
            names = [source._names[feature] for feature in source._measured_features]
        else:
            names = measured_names(source, options["method"], features)
        drawing.labels.check_keys(names, targets)
        (_check_matrix if kind == "matrix" else _check_bars)(drawing, names, targets)

    result = result_of(
        model,
        X,
        options,
        result_type=Interactions,
        analyse=interactions_of,
        settings=lambda given: given._settings,
        check=check,
        one_target_in="A matrix of interactions" if kind == "matrix" else None,
        data=data,
        sample_weight=sample_weight,
        offset=offset,
        feature_names=feature_names,
    )
    if len(result._interacting_pairs()) and np.isnan(result._measures["share"]).all():
        raise ValueError(
            "the prediction does not vary over these rows, so a pair has no share of its variance; "
            "pass more rows, or read the strengths from treeviz.compute.interactions"
        )
    targets = result._scope.targets
    check(result, targets)  # order= may name a feature that was too unimportant to be measured
    draw = draw_pair_matrix if kind == "matrix" else draw_pair_bars
    return drawing.draw(draw, result, targets=targets if len(targets) > 1 else ())


def _check_bars(drawing: Drawing, names: list[Hashable], targets: list[Target]) -> None:
    ordered_pairs(names, drawing.order or [])
    if len(targets) > MAX_GROUPS:
        one_target(targets, f"With more than {MAX_GROUPS} targets, a bar chart of interactions")
    if len(targets) == 1:
        drawing.check_palette([None])
    else:
        palette_for_targets(drawing.palette, targets)


def _check_matrix(drawing: Drawing, names: list[Hashable], targets: list[Target]) -> None:
    ordered_features(names, drawing.order or [])
    if drawing.top == 1 or (drawing.order is not None and len(drawing.order) == 1):
        raise ValueError("a matrix of pairs needs at least two features; raise top=, or list more in order=")
    drawing.colormap()  # refuses a palette that is no colour map
