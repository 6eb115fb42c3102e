"""One tree, drawn natively in an Axes."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz._plots.charts.markers import as_marker_properties
from treeviz._plots.drawing import Drawing
from treeviz._plots.options import Options, refuse_unused, unset
from treeviz._plots.tree.draw import TreeOptions, draw_tree
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute._common.result import Result
from treeviz.compute._tree.result import SURROGATE, TreeGraph
from treeviz.compute._tree.tree_graph import MAX_LEAVES, tree_graph
from treeviz.results.measure import Target


@fill_parameters(tree_graph)
def plot_tree_graph(
    model: Any,
    /,
    X: Any = None,
    y: Any = None,
    *,
    tree: int | str | None = None,
    max_leaves: int = unset(MAX_LEAVES),
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = unset(0),
    n_jobs: int | None = None,
    max_memory: int = unset(checks.MAX_MEMORY),
    progress: bool | None = None,
    max_depth: int | None = None,
    orientation: str = "vertical",
    splits: str = "text",
    impurity: bool = False,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    feature_formats: Mapping[Any, ValueFormat] | None = None,
    color: Any = None,
    palette: Any = None,
    legend: bool = True,
    note: bool | str = True,
    scatter_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one tree, opening the branches with the most rows until the Axes is full.

    The tree is laid out again whenever the Axes changes size. A dashed box is a closed branch. A caption says
    what the boxes hold and, for a surrogate, the fidelity of the tree as it is drawn, closed branches and all.

    Parameters
    ----------
    model : fitted model, or TreeGraph
        With a result, nothing is computed again, and `row` and `target` select from it.
    max_depth : int, optional
        Show at most this many splits on the way to any box.
    orientation : {"vertical", "horizontal"}, default "vertical"
        Whether the tree grows downwards or to the right.
    splits : {"text", "data"}, default "text"
        ``"data"`` needs X and y, and draws each node's rows with the threshold marked.
    impurity : bool, default False
        Add each node's Gini impurity, entropy or squared error.
    legend : bool, default True
        Whether to draw a legend of a classifier's classes.
    scatter_kws : dict, optional
        For a regressor's dots under ``splits="data"``: ``s``, ``color``, ``alpha``, ``marker``, ``facecolor``,
        ``edgecolor`` and ``linewidth``, as matplotlib's ``Axes.scatter`` takes them.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_tree_graph
    >>> model = DecisionTreeRegressor().fit([[20], [40]], [1, 3])
    >>> ax = plot_tree_graph(model, feature_names=["age"])
    """
    labels = Labels(feature_labels, class_labels, target_label, value_format, feature_formats)
    drawing = Drawing(labels, ax=ax, color=color, palette=palette, legend=legend, note=note, scatter_kws=scatter_kws)
    checks.one_of("orientation", orientation, ("vertical", "horizontal"))
    checks.one_of("splits", splits, ("text", "data"))
    if max_depth is not None:
        checks.at_least("max_depth", max_depth, 0)
    if splits == "text":
        refuse_unused("a tree without splits='data'", scatter_kws=scatter_kws)
    if not isinstance(model, Result) and str(tree) != SURROGATE:
        refuse_unused("a tree without tree='surrogate'", max_leaves=max_leaves)
    for_compute = Options(
        X=X,
        y=y,
        tree=tree,
        max_leaves=max_leaves,
        feature_names=feature_names,
        sample_weight=sample_weight,
        offset=offset,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )
    graph = _graph_from(model, for_compute, row, target)
    labels.check_keys(graph._features, graph._values.all_targets)
    if graph._values.targets[0].class_position is not None:
        refuse_unused("a classifier's tree, which has no dots", scatter_kws=scatter_kws)
    options = TreeOptions(
        max_depth=max_depth,
        is_horizontal=orientation == "horizontal",
        shows_data=splits == "data",
        shows_impurity=bool(impurity),
        dot_properties=as_marker_properties(drawing.scatter_kws),
    )
    _check_drawable(graph, options)
    return drawing.draw(draw_tree, graph, options, targets=_colored_targets(graph, options))


def _graph_from(given: Any, options: Options, row: int | None, target: Hashable) -> TreeGraph:
    if isinstance(given, dict | list):
        raise TypeError(f"a tree shows one model, got a {type(given).__name__}; draw each in an Axes of its own")
    if not isinstance(given, Result):
        return tree_graph(given, row=row, target=target, **options.values)
    if not isinstance(given, TreeGraph):
        raise TypeError(f"this plot takes a model or a TreeGraph result, got a {type(given).__name__} result")
    options.check_against([given], lambda result: result._settings, plot_tree_graph)
    return given._select(row, target)


def _check_drawable(graph: TreeGraph, options: TreeOptions) -> None:
    rows = graph._rows
    if options.shows_data and (rows is None or rows.truth is None):
        if not graph._values.targets[0].is_on_y_scale:
            raise ValueError("splits='data' draws true values, but this model does not predict y itself; leave it out")
        raise ValueError("splits='data' draws the rows and their true values; pass X and y")
    if options.shows_impurity and not np.isfinite(graph._nodes.impurity).all():
        raise ValueError("this model stores no impurity in its nodes; leave impurity=True out")


def _colored_targets(graph: TreeGraph, options: TreeOptions) -> list[Target]:
    """The classes that a palette gives colours to."""
    if graph._values.names_class:
        return graph._values.all_targets
    if options.shows_data and graph._rows is not None:
        return [target for target in graph._rows.targets if target.class_position is not None]
    return []
