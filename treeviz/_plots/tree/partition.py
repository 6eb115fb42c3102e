"""A tree of two features as rectangles in their plane, or of one feature as steps, over the rows as dots."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from treeviz import _checks as checks
from treeviz._data.sampling import sample_rows
from treeviz._data.times import Time, axis_numbers, has_labels, time_of
from treeviz._plots.charts.axis_range import Span, limited_view, widened, without_outliers
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import add_color_bar
from treeviz._plots.charts.series import add_key, legend_label
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style import colors
from treeviz._plots.style.style import MARKERS, Style
from treeviz._plots.style.ticks import number_axis
from treeviz._plots.tree.cards import TreeOptions
from treeviz._plots.tree.draw import caveats
from treeviz._plots.tree.series import RowSeries, TreeSeries
from treeviz._text.conditions import category_texts
from treeviz._text.tree import origin_sentences
from treeviz.results.conditions import Split
from treeviz.results.derived_names import BinName
from treeviz.results.tree import TreeGraph

_MAX_LEAVES = 256
_MAX_DOTS = 5000
_MAX_CLASSES_IN_LEGEND = 12
_PAD = 0.02  # of the range, beyond the outermost rows


def choose_features(graph: TreeGraph, features: Any, max_depth: float) -> list[Hashable]:
    """The one or two features to draw. Refuses a tree that splits on others."""
    nodes = graph.nodes
    splitting = np.flatnonzero((nodes.left >= 0) & (nodes.depth < max_depth))
    weights: Counter[Hashable] = Counter()
    for node in splitting.tolist():
        weights[nodes.feature(node)] += nodes.weight[node]
    names = graph.settings.get("features") or sorted(weights, key=[*graph.feature_names, *weights].index)
    if features is not None:
        known = list(dict.fromkeys([*graph.feature_names, *weights]))
        names = [known[checks.find_feature(known, each, "features")] for each in checks.one_or_many(features)]
        if len(names) not in (1, 2) or len(set(names)) < len(names):
            raise ValueError(f"a partition shows one feature or two different ones, got features={features!r}")
    if len(names) > 2 or not set(weights) <= set(names):
        by_use = [name for name, _ in weights.most_common() if name in graph.feature_names]
        pair = tuple(names if len(names) <= 2 else (by_use or graph.feature_names)[:2])
        raise ValueError(
            f"a partition shows one or two features, but this tree splits on {checks.listing(list(weights))}; "
            f"pass the model, X, tree='surrogate' and features={pair!r} for a tree that is fitted on these alone"
        )
    if not names:
        raise ValueError("this tree has no split, and so no feature to draw; pass X and features=")
    used, held = set(weights), graph.tables["data"].columns if "data" in graph.tables else ()
    if unknown := [name for name in names if name not in used and name not in held]:
        raise ValueError(f"the tree does not split on {unknown[0]!r}; pass the model and X to draw the rows along it")
    return list(names)


class _Scale:
    """One feature's axis, cut into the cells within which no split tells values apart.

    A category is a cell of width 1, and missing values have a cell of their own.
    """

    def __init__(self, graph: TreeGraph, name: Hashable, splitting: Sequence[int], rows: np.ndarray) -> None:
        self.name, self._nodes = name, graph.nodes
        self._splits = {node: graph.nodes.split(node) for node in splitting if graph.nodes.feature(node) == name}
        data, splits = graph.tables.get("data"), self._splits.values()
        self._column = data[name].iloc[rows] if data is not None and name in data.columns else None
        if self._column is None:
            self._has_missing = any(split.knows_missing and split.meets_missing for split in splits)
        else:
            markers = [split.marker for split in splits if isinstance(split.marker_side, str)]
            self._column = self._column.mask(self._column.isin(markers)) if markers else self._column
            self._has_missing = bool(self._column.hasnans)
        labelled = [
            split for split in splits if split.categories is not None and not isinstance(split.feature, BinName)
        ]
        self._labels = list(labelled[0].labels) if labelled else []
        if not splits and self._column is not None and has_labels(self._column):
            self._labels = self._column.cat.categories.tolist()
        self.is_category = bool(self._labels)
        self.span: Span | None = None

    def put_on(self, axis: Axis, style: Style, length: float) -> None:
        """Sets the ticks, the cells' `edges`, and the `places` of the rows, which are NaN out of view."""
        if self.is_category:
            self._put_categories(axis, style, length)
        else:
            self._put_numbers(axis, style)

    def _put_categories(self, axis: Axis, style: Style, length: float) -> None:
        # Categories that go the same way at every split lie side by side, and share a cell if they are too many.
        sides = [self._sends_right(node, np.fromiter(self._labels, object)) for node in self._splits]
        alike = defaultdict(list)
        for position, label in enumerate(self._labels):
            alike[tuple(side[position] for side in sides)].append(label)
        groups = [alike[key] for key in sorted(alike)]
        font, is_upright = style.font, axis is axis.axes.yaxis
        room = font.line if is_upright else 4.5 * font.size
        if (len(self._labels) + self._has_missing) * room <= length:
            groups = [[label] for group in groups for label in group]

        names = [category_texts(style.labels, self.name, group[:1])[0] for group in groups]
        tails = [f" +{len(group) - 1}" if len(group) > 1 else "" for group in groups]
        if self._has_missing:
            names, tails = [*names, style.labels.missing], [*tails, ""]
        step = int(np.ceil(len(names) * room / length))
        width = 12 * font.size if is_upright else step * length / len(names) - font.size / 2
        texts = font.fit_all([name + tail for name, tail in zip(names, tails, strict=True)], width, tails=tails)
        axis.set_ticks(range(0, len(texts), step), texts[::step])

        self.edges = np.c_[np.arange(len(names)) - 0.5, np.arange(len(names)) + 0.5]
        self._values = np.fromiter((group[0] for group in groups), object)
        if self._column is not None:
            cell_of = {label: cell for cell, group in enumerate(groups) for label in group}
            cells = [len(groups) if pd.isna(label) else cell_of.get(label, np.nan) for label in self._column]
            self.places = np.array(cells, float) + np.random.default_rng(is_upright).uniform(-0.35, 0.35, len(cells))

    def _put_numbers(self, axis: Axis, style: Style) -> None:
        cuts = np.array([cut for node in self._splits for cut in self._cuts(node) if np.isfinite(cut)])
        times = [split.time for split in self._splits.values() if pd.notna(split.time)]
        time = None if not times else Time.DATE if isinstance(times[0], pd.Timestamp) else Time.DURATION
        numbers = np.empty(0)
        if self._column is not None:
            numbers, time = axis_numbers(self._column), time_of(self._column)
        points = numbers[np.isfinite(numbers)]
        if len(np.unique(points)) < 3:  # the thresholds must then say where the feature lies
            low, high = widened(*np.quantile(np.r_[cuts, points] if len(cuts) + len(points) else [0.0], [0, 1]))
            points = np.array([low, high]) + (high - low) * np.array([-0.25, 0.25])
        self.span = span = Span.of(self.name, points, numbers, self._has_missing, time).put_on(axis, style)
        self.numbers = numbers

        pad = _PAD * span.length if span.has_own_ticks else 0
        low, high = span.low - pad, span.high + pad
        bounds = np.unique(np.r_[low, cuts[(cuts > low) & (cuts < high)], high])
        self.edges = np.c_[bounds[:-1], bounds[1:]]
        self._values = self.edges.mean(axis=1)
        self.places = np.where(span.holds(numbers), numbers, np.nan)
        self._has_missing &= span.has_own_ticks
        if self._has_missing:
            half = 0.05 * span.length
            self.edges = np.r_[self.edges, [[span.missing_at - half, span.missing_at + half]]]
            jitter = np.random.default_rng(axis is axis.axes.yaxis).uniform(-0.7, 0.7, len(numbers))
            self.places = np.where(np.isnan(numbers), span.missing_at + half * jitter, self.places)

    def _cuts(self, node: int) -> list[float]:
        split = self._splits[node]
        if isinstance(split.feature, BinName):
            return [split.feature.low, split.feature.high]
        return [threshold if np.isfinite(threshold := self._nodes.threshold(node)) else split.cut]

    def _sends_right(self, node: int, values: np.ndarray) -> np.ndarray:
        split: Split = self._splits[node]
        if isinstance(split.feature, BinName):
            values = (values >= split.feature.low) & (values < split.feature.high)
        if split.categories is None:
            (cut,) = self._cuts(node) if not self.is_category else [split.cut]
            is_named = np.asarray(values >= cut if split.includes_cut else values > cut, bool)
        else:
            is_named = np.array([value in split.categories for value in values.tolist()])
        return np.asarray(is_named == (split.side == "right"))

    def sides(self, node: int) -> np.ndarray:
        """(2, cells): which cells a node lets through to its left and to its right."""
        if node not in self._splits:
            return np.ones((2, len(self.edges)), bool)
        split, is_right = self._splits[node], self._sends_right(node, self._values)
        sides = np.array([~is_right, is_right])
        missing_side = split.missing_side if split.knows_missing else split.marker_side
        return np.c_[sides, [missing_side == "left", missing_side == "right"]] if self._has_missing else sides

    def stretches(self, has_cell: np.ndarray) -> list[list[float]]:
        """The start and the end of each run of these cells."""
        runs: list[list[float]] = []
        for start, end in self.edges[has_cell].tolist():
            if runs and runs[-1][1] == start:
                runs[-1][1] = end
            else:
                runs.append([start, end])
        return runs

    def borders(self, first: np.ndarray, second: np.ndarray) -> list[float]:
        """Where a cell of one set touches a cell of the other."""
        return sorted(set(self.edges[first].ravel()) & set(self.edges[second].ravel()))

    @property
    def view(self) -> tuple[float, float]:
        return float(self.edges.min()), float(self.edges.max())


class _Partition:
    def __init__(self, ax: Axes, drawing: Drawing, series: TreeSeries, names: list[Hashable], max_depth: float) -> None:
        self.ax, self.drawing, self.series, self.style = ax, drawing, series, series.style
        graph, nodes = series.graph, series.nodes
        *_, self.leaves = islice(series.cuts(max_depth), _MAX_LEAVES)
        self.shown = {step for leaf in self.leaves for step in nodes.path_to(leaf)}
        self.splitting = sorted(self.shown - set(self.leaves))

        self.truth, rows = None, np.empty(0, np.int64)
        if "truth" in graph.tables:
            self.truth, rows = RowSeries(graph, self.style, {}).truth, graph.tables["sample"].index.to_numpy()
        elif "data" in graph.tables:
            rows = sample_rows(len(graph.index), _MAX_DOTS, 0)
        self.has_dots = "data" in graph.tables and all(name in graph.tables["data"].columns for name in names)
        self.n_dots = len(rows)
        self.notes: list[str] = []
        rows = rows if graph.row is None else np.r_[rows, graph.row]  # the marked row comes last
        self.scales = [_Scale(graph, name, self.splitting, rows) for name in names]

    def _cells(self) -> dict[int, list[np.ndarray]]:
        """For each node, the cells of each scale that reach it."""
        cells = {0: [np.ones(len(scale.edges), bool) for scale in self.scales]}
        for node in self.splitting:
            sides = [scale.sides(node) for scale in self.scales]
            for side in (0, 1):
                own = [has & passes[side] for has, passes in zip(cells[node], sides, strict=True)]
                cells[int(self.series.nodes.left[node]) + side] = own
        return cells

    def draw_plane(self) -> tuple[str, str]:
        """Returns the axes' labels."""
        ax, series, style = self.ax, self.series, self.style
        if self.scales[0].is_category and not self.scales[1].is_category:
            self.scales.reverse()  # names fit on the y axis
        across, up = self.scales
        up.put_on(ax.yaxis, style, 0.85 * axes_size(ax)[1])
        across.put_on(ax.xaxis, style, 0.8 * axes_size(ax)[0])
        cells = self._cells()
        parts = [
            (leaf, x, y)
            for leaf in self.leaves
            for x, y in product(across.stretches(cells[leaf][0]), up.stretches(cells[leaf][1]))
        ]
        corners = [[(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])] for _, x, y in parts]
        rectangles = PolyCollection(corners, linewidths=0, zorder=1.6)
        self._fill(rectangles, [leaf for leaf, _, _ in parts])
        rectangles.sticky_edges.x[:], rectangles.sticky_edges.y[:] = across.view, up.view

        borders = list(self._borders(cells))
        widths = [max(2.2 * 0.68 ** series.nodes.depth[node], 0.4) for node, _ in borders]
        lines = LineCollection([ends for _, ends in borders], colors=[style.text_color], linewidths=widths, zorder=2.5)
        with limited_view(ax, across.view, up.view):
            ax.add_collection(rectangles)
            ax.add_collection(lines)
            if series.names_class or self.truth is not None:
                self._add_class_keys()
            if self.has_dots:
                self._dots(across.places, up.places, None if series.graph.classes else rectangles)
                self._mark(across.places[-1], up.places[-1])
        self._name_parts(parts, rectangles)
        return style.labels.feature(across.name), style.labels.feature(up.name)

    def _borders(self, cells: dict[int, list[np.ndarray]]) -> Iterator[tuple[int, list[tuple[float, ...]]]]:
        for node in self.splitting:
            along = int(self.series.nodes.feature(node) == self.scales[1].name)
            left = int(self.series.nodes.left[node])
            places = self.scales[along].borders(cells[left][along], cells[left + 1][along])
            for place, stretch in product(places, self.scales[1 - along].stretches(cells[node][1 - along])):
                yield node, [(end, place) if along else (place, end) for end in stretch]

    def _fill(self, rectangles: PolyCollection, leaves: list[int]) -> None:
        """By class, the paler the less sure; or by value, with a colour bar."""
        series, style, values = self.series, self.style, self.series.values
        if series.names_class:
            rectangles.set_facecolor([colors.mix(fill, style.axes_color, 0.35) for fill in series.fills(leaves)])
            return
        target, numbers = values.targets[0], values.array[leaves, values.columns[0]]
        low, high = widened(numbers.min(), numbers.max())
        if values.quantity == "increment":
            ramp, high = self.drawing.ramp(style, signed=True), max(-low, high)
            low = -high
        elif style.palette and not series.graph.classes:
            ramp = self.drawing.ramp(style)
        else:  # tints, as in the graph's boxes; pale ones if the classes' dots must show on them
            shares = (0.04, 0.55 if series.graph.classes else 0.95)
            tints = [colors.mix(style.axes_color, series.color_of(target), share) for share in shares]
            ramp = LinearSegmentedColormap.from_list("tints", tints)
        rectangles.set(array=numbers, cmap=ramp, norm=Normalize(low, high))
        rectangles.update_scalarmappable()
        if self.drawing.legend:
            formatter = style.labels.formatter(values.unit, values.targets)
            add_color_bar(self.ax, style, rectangles, self._measure, formatter)

    @property
    def _measure(self) -> str:
        labels, values = self.style.labels, self.series.values
        if values.quantity == "increment":
            return labels.say("tree.header_increment")
        return labels.axis_label(
            values.all_targets if self.series.compares_classes else values.targets[:1], values.unit
        )

    def _dots(self, x: np.ndarray, y: np.ndarray, colored_like: PolyCollection | None = None) -> None:
        """By their true class, or in the colours of the rectangles by their true value."""
        style, classes = self.style, self.series.graph.classes
        x, y = x[: self.n_dots], y[: self.n_dots]
        size = np.clip(0.12 * np.prod(axes_size(self.ax)) / max(self.n_dots, 1), 4, 22)
        look = {"s": size, "linewidth": 0.3, "zorder": 2, "edgecolor": style.axes_color}
        groups: list[tuple[Any, dict[str, Any]]] = [
            (slice(None), {"color": style.text_color, "linewidth": 0, "alpha": 0.3})
        ]
        if self.truth is not None and classes:
            commonest_first = np.argsort(-np.bincount(self.truth), kind="stable")  # lest it hide the others
            groups = [(self.truth == k, self._class_look(k)) for k in commonest_first]
        elif self.truth is not None and self.series.values.is_like_y and colored_like is not None:
            mapping = {"c": self.truth, "cmap": colored_like.cmap, "norm": colored_like.norm}
            groups = [(slice(None), mapping | {"edgecolor": style.grey, "linewidth": 0.45})]
            self.notes.append(style.labels.say("tree.note_dots"))
        for rows, own in groups:
            self.ax.scatter(x[rows], y[rows], **self.drawing.scatter_keywords(**(look | own)))

    def _class_look(self, position: int) -> dict[str, Any]:
        classes = self.series.graph.classes
        return {"color": self.style.target(classes[position], classes), "marker": MARKERS[position % len(MARKERS)]}

    def _add_class_keys(self) -> None:
        classes = self.series.graph.classes
        for position, each in enumerate(classes if len(classes) <= _MAX_CLASSES_IN_LEGEND else ()):
            name = legend_label(self.style.labels.target(each))
            add_key(self.ax, name, linestyle="none", markersize=5, **self._class_look(position))

    def _mark(self, x: float, y: float) -> None:
        graph, style = self.series.graph, self.style
        if graph.row is not None and np.isfinite([x, y]).all():
            label = style.labels.say("tree.legend_row", row=style.labels.row(graph.index[graph.row]))
            look = {"color": style.text_color, "mec": style.axes_color, "mew": 0.8, "zorder": 4, "clip_on": False}
            self.ax.plot([x], [y], marker="*", markersize=13, linestyle="none", label=label, **look)

    def _name_parts(self, parts: list[tuple[int, list[float], list[float]]], rectangles: PolyCollection) -> None:
        """Each rectangle's prediction, in a corner away from the marked row, if there is room."""
        ax, style, font = self.ax, self.style, self.style.small_font
        size = 0.9 * np.array(axes_size(ax))
        for (leaf, x, y), fill in zip(parts, rectangles.get_facecolor(), strict=True):
            name, value = self.series.named_values(leaf)[0]
            texts = [f"{name}: {value}", f"{name}\n{value}", str(name)] if self.series.names_class else [value]
            ends = (ax.transScale + ax.transLimits).transform(np.c_[x, y])
            room = np.abs(ends[1] - ends[0]) * size - 5
            if text := next((each for each in texts if (room >= [font.width(each), font.height(each)]).all()), ""):
                backdrop = {"facecolor": fill, "linewidth": 0, "pad": 1}
                look = {"color": colors.legible(style.text_color, fill), "fontsize": font.size, "in_layout": False}
                is_low = self.has_dots and leaf in self.series.path and self.scales[1].places[-1] > np.mean(y)
                corner, offset, side = (y[0], 4, "bottom") if is_low else (y[1], -4, "top")
                ax.annotate(text, (x[0], corner), (4, offset), "data", "offset points", va=side, bbox=backdrop, **look)

    def draw_steps(self) -> tuple[str, str]:
        """Returns the axes' labels."""
        ax, series, style, values = self.ax, self.series, self.style, self.series.values
        (scale,) = self.scales
        order = slice(None, None, -1 if scale.is_category else 1)  # categories lie on the y axis
        feature_axis, value_axis = (ax.yaxis, ax.xaxis) if scale.is_category else (ax.xaxis, ax.yaxis)
        scale.put_on(feature_axis, style, 0.85 * axes_size(ax)[scale.is_category])
        number_axis(value_axis, style, style.labels.formatter(values.unit, values.targets))

        cells, columns = (
            self._cells(),
            range(len(values.all_targets)) if series.compares_classes else values.columns[:1],
        )
        heights = np.full((len(scale.edges), len(values.all_targets)), np.nan)
        for leaf in self.leaves:
            heights[cells[leaf][0]] = values.array[leaf]
        # The line is broken before the cell of missing values.
        gaps = 2 + 2 * np.flatnonzero(scale.edges[1:, 0] != scale.edges[:-1, 1])
        places = np.insert(scale.edges.ravel(), gaps, np.nan)
        observed = self._observed_heights()
        drawn = np.r_[heights[:, columns].ravel(), np.clip(observed, *without_outliers(observed))]
        with limited_view(ax, *(scale.view, (np.nanmin(drawn), np.nanmax(drawn)))[order]):
            for column in columns:
                target = values.all_targets[column]
                name = legend_label(style.labels.target(target)) if 1 < len(columns) <= _MAX_CLASSES_IN_LEGEND else None
                dashes = ("-", "--", ":", "-.")[column % 4] if len(columns) > 1 else "-"
                steps = np.insert(heights[:, column].repeat(2), gaps, np.nan)
                ax.plot(*(places, steps)[order], color=series.color_of(target), linestyle=dashes, label=name, zorder=3)
            if self.has_dots and len(observed):
                self._dots(*(scale.places, observed)[order])
            if self.has_dots and series.path:
                leaf = next(node for node in self.leaves if node in series.path)
                self._mark(*(scale.places[-1], values.array[leaf, columns].max())[order])
        measure = self._measure
        if self.has_dots and len(observed) and not series.graph.classes:  # the axis is that of y as well
            measure = style.labels.subject(values.targets[:1])
            add_key(ax, style.labels.say("tree.legend_predicted"), color=series.color_of(values.targets[0]))
            add_key(ax, style.labels.say("tree.header_observed"), color=style.grey, marker=".", linestyle="none")
        elif self.has_dots and len(observed) and not series.compares_classes:
            self._add_class_keys()
        feature = style.labels.feature(scale.name)
        return (measure, feature) if scale.is_category else (feature, measure)

    def _observed_heights(self) -> np.ndarray:
        """The true values. Rows of the class stand above 100%, and the others below 0%."""
        if self.truth is None or not self.series.values.is_like_y:
            return np.empty(0)
        if not self.series.graph.classes:
            return self.truth
        jitter = np.random.default_rng(2).uniform(0.02, 0.09, len(self.truth))
        if self.series.compares_classes:  # a strip for each class
            return np.asarray(1.02 + (self.truth + 8 * jitter) * 0.2 / len(self.series.graph.classes))
        return np.where(self.truth == self.series.values.targets[0].class_position, 1 + jitter, -jitter)


def draw_partition(
    ax: Axes, style: Style, drawing: Drawing, graph: TreeGraph, names: list[Hashable], options: TreeOptions
) -> None:
    begin(ax, style, Picture("a tree's partition", is_alone=True))
    labels, series = style.labels, TreeSeries(graph, style, shows_impurity=False)
    partition = _Partition(ax, drawing, series, names, options.max_depth)
    xlabel, ylabel = partition.draw_plane() if len(names) == 2 else partition.draw_steps()

    notes = origin_sentences(labels, graph, partition.shown)
    if graph.values.quantity in ("increment", "uncalibrated"):
        notes.append(series.wording.legend())
    if len(partition.shown) < len(graph.nodes):
        notes.append(labels.say("tree.note_cut"))
    notes += caveats(graph, labels, options) + partition.notes
    if partition.has_dots:
        if partition.truth is None and partition.n_dots < len(graph.index) and len(names) == 2:
            notes.append(labels.say("tree.note_drawn_sample", count=partition.n_dots))
        for scale in partition.scales:
            if scale.span is not None:
                notes += scale.span.notes(labels, scale.numbers[: partition.n_dots], len(graph.index))
    finish(ax, style, drawing, xlabel, ylabel, notes, legend_title=None if graph.row is None else "")
