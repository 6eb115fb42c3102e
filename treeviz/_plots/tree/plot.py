"""One tree, drawn natively in an Axes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from treeviz import compute
from treeviz._plots.arguments import axes_or_current, result_from
from treeviz._plots.panel import Content, Panel
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style, checked_colors
from treeviz._plots.tree.artist import TreeArtist, TreeOptions
from treeviz._plots.tree.cards import Describer
from treeviz._text import number_format
from treeviz._text.labels import Labels, ValueFormat, row_name
from treeviz.compute import TreeGraph
from treeviz.compute._common import checks

_MOST_CLASSES_IN_LEGEND = 12


def plot_tree_graph(
    model_or_result: Any,
    /,
    X: Any = None,
    y: Any = None,
    *,
    tree: int | None = None,
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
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
    color: Any = None,
    palette: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one tree, opening the branches with the most rows until the Axes is full.

    The tree is laid out again whenever the Axes changes size. A dashed box is a closed branch.

    Parameters
    ----------
    model_or_result : fitted model, or TreeGraph
    X, y, tree, row
        As in `treeviz.compute.tree_graph`.
    max_depth : int, optional
        Show at most this many splits on the way to any box.
    orientation : {"vertical", "horizontal"}
    splits : {"text", "data"}
        ``"data"`` needs X and y, and draws each node's rows with the threshold marked.
    impurity : bool
        Add each node's Gini impurity, entropy or squared error.
    feature_names, target, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.
    feature_labels, class_labels, target_label, value_format, color, palette, ax
        See :doc:`/arguments`.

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
    arguments = dict(locals())
    words = Labels(feature_labels, class_labels, target_label, value_format)
    checks.one_of("orientation", orientation, ("vertical", "horizontal"))
    checks.one_of("splits", splits, ("text", "data"))
    if max_depth is not None:
        checks.at_least("max_depth", max_depth, 0)
    graph = result_from(model_or_result, TreeGraph, compute.tree_graph, arguments, ("row", "target"))
    if graph is model_or_result:
        graph = graph._select(row, target)
    if splits == "data" and (graph._rows is None or graph._rows.truth is None):
        raise ValueError("splits='data' draws the rows and their true values; pass X and y")
    if impurity and not np.isfinite(graph._impurity).all():
        raise ValueError("this model stores no impurity in its nodes; leave impurity=True out")
    has_classes = graph._shows_classes
    color, palette = checked_colors(
        color, palette, graph._all_targets if has_classes else (), 2 if graph._is_additive else 1
    )
    ax = axes_or_current(ax)
    options = TreeOptions(max_depth, orientation == "horizontal", splits == "data", bool(impurity))
    panel = draw_tree(graph, ax, Style.of(ax, words, color, palette), options)
    return panel.finish()


def draw_tree(graph: TreeGraph, ax: Axes, look: Style, options: TreeOptions) -> Panel:
    ax.set_axis_off()
    panel = Panel(ax, look)
    describer = Describer(graph, look.on_page(), options.impurity)
    artist = TreeArtist(ax, describer, options)
    panel.content = _Refitted(artist)
    panel.header.notes += _notes(describer, artist)
    classes, fills = (artist.charts.classes, artist.charts.class_colors) if artist.charts else ([], [])
    if graph._shows_classes:
        classes, fills = describer.targets, describer.class_colors
    if len(classes) <= _MOST_CLASSES_IN_LEGEND:
        panel.header.entries = [
            (Patch(facecolor=fill, linewidth=0), look.words.target(each))
            for each, fill in zip(classes, fills, strict=True)
        ]
    return panel


@dataclass(frozen=True)
class _Refitted(Content):
    artist: TreeArtist

    def fit(self, font: Font, width: float, height: float, cell_width: float) -> Sequence[str]:
        self.artist.refit()
        return ("Dashed boxes hide further splits",) * self.artist.hides_branches


def _notes(describer: Describer, artist: TreeArtist) -> list[str]:
    graph, words, notes = describer.graph, describer.look.words, []
    if graph._n_trees > 1:
        notes.append(f"Tree #{graph.tree} of {graph._n_trees:,}" + ", the closest to the forest" * graph._is_typical)
    if graph._shows_classes:
        notes.append("Boxes: commonest class and its share")
    else:
        measure = words.measure(graph._targets, graph._unit)
        notes.append(f"Boxes: what this tree adds to {measure}" if graph._is_additive else f"Boxes: {measure}")
    if graph._rows is not None and not np.array_equal(graph._n, graph._weight):
        notes.append(f"Counts are of the {number_format.count(graph._n[0], 'row')} given")
    if graph._rows is not None and graph._row is not None:
        of_class = f" in share of {words.target(describer.followed)}" if graph._shows_classes else ""
        notes.append(f"Bold path: row {row_name(graph._rows.index[graph._row])} and each split's change{of_class}")
    if artist.charts is not None and graph._rows is not None:
        if artist.charts.classes:
            notes.append("Bars count the rows along each feature")
        else:
            low, high = (words.value(end) for end in artist.charts.y_range)
            notes.append(f"Dots are rows, with true values from {low} up to {high}; solid lines are means")
        n_shown, n_rows = len(graph._rows.sample), len(graph._rows.leaves)
        notes += [f"A sample of {n_shown:,} rows is drawn"] * (n_shown < n_rows)
    return notes
