"""One tree, drawn natively in an Axes."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call
from treeviz._plots.charts.series import as_marker_properties
from treeviz._plots.tree.cards import TreeOptions
from treeviz._plots.tree.draw import draw_tree
from treeviz._plots.tree.partition import choose_features, draw_partition
from treeviz._text.labels import ValueFormat
from treeviz.compute._tree.tree_graph import tree_graph
from treeviz.results.tree import SURROGATE, TreeGraph


@fill_parameters(tree_graph)
def plot_tree_graph(
    model: Any,
    /,
    X: Any = None,
    y: Any = None,
    *,
    kind: str = "graph",
    tree: int | str | None = None,
    max_leaves: int | None = None,
    features: Any = None,
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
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
    """Draw one tree: as a graph, as a table of rules, or as the parts into which it cuts a plane.

    The graph and the table open the branches with the most rows until the Axes is full, and are laid out again
    whenever it changes size. For a surrogate or a forest's tree, the caption says how much of the model the tree
    captures as it is drawn: its R² against the model, or 0% if that is negative.

    Parameters
    ----------
    model : fitted model, or TreeGraph
        With a result, nothing is computed again, and `row` and `target` select from it.
    kind : {"graph", "rules", "partition"}, default "graph"
        ``"rules"`` has a row for each leaf, with its share of the rows, its prediction and, given y, what was
        observed. ``"partition"`` draws a tree of one or two features over the rows.
    features : str, int or list of them, optional
        The one or two features of a partition, by default the tree's own. A surrogate is fitted on these alone.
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
        For the dots of a partition, or a regressor's under ``splits="data"``. Those take ``s``, ``color``, ``alpha``,
        ``marker``, ``facecolor``, ``edgecolor`` and ``linewidth``, as matplotlib's ``Axes.scatter`` does.

    Returns
    -------
    Axes

    Notes
    -----
    - The caption says what the boxes hold, so it stays with ``note=False``.
    - A partition of a tree that uses more than two features is refused: pass ``tree="surrogate", features=(a, b)``.
      ``splits="data"`` is refused if the model does not predict y, as a ranker does not.
    - In the rules, "Observed" is the rows' share of each class, or their mean with a box over the middle half and a
      line from the 10th to the 90th percentile. It comes from at most 5,000 rows, as a partition's dots do.
    - Given X, a split on a date that a Pipeline turned into numbers in order reads ``d ≤ 2020-07-01``. A split on a
      one-hot bin reads ``age < 49.25``.
    - A threshold has the fewest digits that route the rows of X alike. A ``feature_formats`` entry may round it
      further.
    - Counts (whole numbers from 0 to 100, in 20 rows or more) read ``= 0``, ``≥ 1`` or ``= 2``. "Or missing" stands
      only at the splits that X's missing values reach, or without X where the model shows that it saw some. The
      frame and the rules keep ``≤ 0``, ``> 0`` and every "or missing".
    - A negated condition is drawn as "is missing or ≠ fixed", where the frame and the rules say "≠ fixed or
      missing".
    - A number that the model reads as missing is named, as in "but not −999", unless X has 20 rows or more and none
      holds it.
    - Under a threshold wrapper, a box gives the probability and no winning class. Under a calibrator, a forest's
      tree shows its shares before calibration. In a vote, the boxes show what they add.
    - The classes in histograms and bars differ by colour alone.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_tree_graph
    >>> model = DecisionTreeRegressor().fit([[20], [40]], [1, 3])
    >>> ax = plot_tree_graph(model, feature_names=["age"])
    """
    if isinstance(model, dict | list):
        raise TypeError(f"a tree shows one model, got a {type(model).__name__}; draw each in an Axes of its own")
    call = Call(
        plot_tree_graph,
        locals(),
        tree_graph,
        TreeGraph,
        selects=("row", "target", "features") if kind == "partition" else ("row", "target"),
    )
    checks.one_of("kind", kind, ("graph", "rules", "partition"))
    checks.one_of("orientation", orientation, ("vertical", "horizontal"))
    checks.one_of("splits", splits, ("text", "data"))
    if max_depth is not None:
        checks.at_least("max_depth", max_depth, 0)
    if kind != "graph":
        call.refuse_unused(f"kind={kind!r}", "orientation", "splits", "impurity")
    if kind != "partition" and call.studies and str(tree) != SURROGATE:
        call.refuse_unused("a tree without kind='partition' or tree='surrogate'", "features")
    if splits == "text" and kind != "partition":
        call.refuse_unused("a tree without splits='data'", "scatter_kws")
    if call.studies and str(tree) != SURROGATE:
        call.refuse_unused("a tree without tree='surrogate'", "max_leaves")
    if len(call.members.results) > 1:
        raise TypeError("a tree shows one model, got several results; draw each in an Axes of its own")
    graph = call.results[0].select(target=target, row=row) if call.results else call.analyse(call.studies[0])

    call.labels.check_keys((), graph.classes)
    if graph.classes and kind == "graph":
        call.refuse_unused("a classifier's tree, which has no dots", "scatter_kws")
    if splits == "data" and "truth" not in graph.tables:
        if not graph.targets[0].is_on_y_scale:
            raise ValueError("splits='data' draws true values, but this model does not predict y itself; leave it out")
        raise ValueError(
            "splits='data' draws the rows and their true values; pass X and y, and do not save with data=False"
        )
    if impurity and not np.isfinite(graph.nodes.impurity).all():
        raise ValueError("this model stores no impurity in its nodes; leave impurity=True out")
    options = TreeOptions(
        kind=kind,
        max_depth=np.inf if max_depth is None else max_depth,
        is_horizontal=orientation == "horizontal",
        shows_data=splits == "data" or (kind != "graph" and "truth" in graph.tables),
        shows_impurity=bool(impurity),
        dot_properties=as_marker_properties(call.drawing.scatter_kws) if kind == "graph" else {},
    )
    colored_classes = graph.classes if graph.values.names_class or options.shows_data else []
    if kind == "partition":
        names = choose_features(graph, features, options.max_depth)
        return call.drawing.draw(draw_partition, graph, names, options, targets=colored_classes)
    return call.drawing.draw(draw_tree, graph, options, targets=colored_classes)
