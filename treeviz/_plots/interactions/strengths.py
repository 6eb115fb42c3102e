"""The pairs' shares of the prediction's variance, as bars or as a matrix."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._checks import listing, suggestion
from treeviz._data.groups import MAX_GROUPS
from treeviz._plots.charts.bars import draw_bars, write_column
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import HeatMap, add_color_bar, categories_that_fit, category_axis, draw_heat_map
from treeviz._plots.charts.rows import TIMES, Rest, Row, choose_rows, place_rows
from treeviz._plots.charts.series import RowValues, next_styles
from treeviz._plots.drawing import Drawing, one_target, palette_for_targets
from treeviz._plots.layout.room import axes_size, cell_size
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text.labels import Labels
from treeviz._text.series import series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.interactions import Interactions
from treeviz.results.measure import Target

_DEFAULT_PAIRS = 10
_DEFAULT_FEATURES = 12
_MAX_RANKED_PAIRS = 200  # no Axes has room for more, unless top= asks for them
_MIN_SCALE = 0.1  # a scale that ended at the largest share would make a negligible one look strong
_MIN_WRITTEN = 0.001  # smaller shares get no number in the matrix
_MATRIX_SHARE = 0.6  # of the width; the rest is for names


class _Shares:
    """Looks up the pairs' shares. A pair is two positions among `names`, the lower one first."""

    def __init__(self, result: Interactions) -> None:
        table, self.names = result.tables["pairs"], result.feature_names
        lower, higher = np.sort([_positions(table.index, level, self.names) for level in (-2, -1)], axis=0)
        self._keys, places = np.unique(lower * len(self.names) + higher, return_inverse=True)
        rows = _positions(table.index, 0, [each.key for each in result.targets]) if len(result.targets) > 1 else 0
        self._values = np.zeros((len(result.targets), len(self._keys) + 1))  # the last is for any unlisted pair
        self._values[rows, places] = table["share"].fillna(0)
        interacting = np.unique(places[table["strength"].to_numpy() != 0])
        order = np.argsort(-self._values[:, interacting].max(axis=0), kind="stable")
        # The pairs that interact for some target, the largest share first.
        self.ranked = np.column_stack(np.divmod(self._keys[interacting[order]], len(self.names)))

    def of(self, pairs: Sequence[tuple[int, ...]]) -> np.ndarray:
        """(targets, pairs)."""
        return self._values[:, pd.Index(self._keys).get_indexer(np.array(pairs) @ [len(self.names), 1])]


def _positions(index: pd.MultiIndex, level: int, labels: list[Hashable]) -> np.ndarray:
    position_of = {label: position for position, label in enumerate(labels)}
    return np.asarray(np.array([position_of.get(label, -1) for label in index.levels[level]], int)[index.codes[level]])


def draw_strengths(drawing: Drawing, result: Interactions, kind: str) -> Axes:
    shares = _Shares(result)
    if len(shares.ranked) and result.tables["pairs"]["share"].isna().all():
        raise ValueError(
            "the prediction does not vary over these rows, so a pair has no share of its variance; "
            "pass more rows, or read the strengths from treeviz.compute.interactions"
        )
    targets = result.targets if len(result.targets) > 1 else ()
    return drawing.draw(_draw_matrix if kind == "matrix" else _draw_bars, result, shares, targets=targets)


def check_strengths(drawing: Drawing, kind: str, names: list[Hashable], targets: Sequence[Target]) -> None:
    if kind == "matrix":
        one_target(targets, "A matrix of interactions")
        _ordered_features(names, drawing.order or [])
        if drawing.top == 1 or (drawing.order is not None and len(drawing.order) == 1):
            raise ValueError("a matrix of pairs needs at least two features; raise top=, or list more in order=")
        if drawing.palette is not None:
            colors.read_colormap(drawing.palette)  # refuses one that is no colour map
        return
    _ordered_pairs(names, drawing.order or [])
    if len(targets) > MAX_GROUPS:
        one_target(targets, f"With more than {MAX_GROUPS} targets, a bar chart of interactions")
    if len(targets) == 1:
        drawing.check_palette([None])
    else:
        palette_for_targets(drawing.palette, targets)


def _ordered_pairs(names: list[Hashable], order: list[Any]) -> list[tuple[int, ...]]:
    """For each pair that `order` lists, its two positions among the names."""
    for pair in order:
        if not (isinstance(pair, tuple) and len(pair) == 2 and pair[0] != pair[1]):
            raise ValueError(
                f"order must list pairs of features, such as [('a', 'b')], got {pair!r}; "
                "to choose features, pass features= or kind='matrix'"
            )
    return list(dict.fromkeys(tuple(sorted(_ordered_features(names, list(pair)))) for pair in order))


def _ordered_features(names: list[Hashable], order: list[Hashable]) -> list[int]:
    """The positions among the names of the features that `order` lists."""
    for name in order:
        if name not in names:
            raise ValueError(
                f"order has {name!r}, which is not among the measured features{suggestion(name, names)}; "
                f"choose from {listing(names)}"
            )
    return [names.index(name) for name in order]


def _draw_bars(ax: Axes, style: Style, drawing: Drawing, result: Interactions, shares: _Shares) -> None:
    """A row for each of the strongest pairs, with a bar for each target."""
    labels, targets, names = style.labels, result.targets, shares.names
    xlabel, notes = _strength_label(labels, result), _caveats(labels, result)
    measure = f"shares of the variance on the {result.measure.unit or 'response'} scale, by method={result.method!r}"
    begin(ax, style, Picture("interactions", x=measure))
    interacting = shares.ranked
    if drawing.order is None and not len(interacting):
        _say_additive(ax, style, drawing, result)
        return

    ranked = [tuple(pair) for pair in interacting[: drawing.top or _MAX_RANKED_PAIRS].tolist()]
    pairs = ranked if drawing.order is None else _ordered_pairs(names, drawing.order)
    pair_names = [tuple(labels.feature(names[feature]) for feature in pair) for pair in pairs]
    texts = [TIMES.join(each) for each in pair_names]
    limits = Drawing(labels, top=drawing.top, order=None if drawing.order is None else pairs)
    choice = choose_rows(ax, style, limits, pairs, texts, _DEFAULT_PAIRS, len(targets), rest=Rest.DROP)
    if drawing.order is None and len(choice.shown) < len(interacting):
        notes.append(labels.say("interactions.note_pairs_left_out", count=len(interacting) - len(choice.shown)))

    if len(targets) == 1:
        styles = next_styles(ax, style, drawing)
    else:
        keys, titles = [each.key for each in targets], [labels.target(each) for each in targets]
        own_colors = [style.target(target, targets) for target in targets]
        styles = next_styles(ax, style, drawing, keys, titles, own_colors)
    values = shares.of([pairs[position] for position in choice.shown])
    # A label that must be shortened keeps its second feature.
    rows = [
        Row(texts[position], tail=TIMES + pair_names[position][1], pair=pair_names[position])
        for position in choice.shown
    ]
    y = place_rows(ax, style, rows)
    draw_bars(ax, style, y, [RowValues(*series) for series in zip(values, styles, strict=True)], drawing.bar_kws)
    write_column(ax, style, y, [labels.numbers.percent(share, decimals=1, trim=False) for share in values[0]])
    ax.update_datalim([(_MIN_SCALE, 0)], updatey=False)
    ax.autoscale_view(scaley=False)
    number_axis(ax.xaxis, style, labels.numbers.percent_tick)
    finish(ax, style, drawing, xlabel=xlabel, notes=notes)


def _draw_matrix(ax: Axes, style: Style, drawing: Drawing, result: Interactions, shares: _Shares) -> None:
    """A triangle with a cell for each pair of the features that interact most, for one target."""
    labels, names = style.labels, shares.names
    measure, notes = _strength_label(labels, result), _caveats(labels, result)
    begin(ax, style, Picture("interaction matrix", x=measure, is_alone=True))
    interacting = pd.unique(shares.ranked.ravel()).tolist()
    if drawing.order is None and not interacting:
        _say_additive(ax, style, drawing, result)
        return

    font, width = style.small_font, _MATRIX_SHARE * cell_size(ax)[0]
    number_width = font.width(labels.numbers.percent(0.888)) + font.size / 2
    n_that_fit = max(2, min(int(width / number_width), int(0.85 * categories_that_fit(ax.yaxis, style))))
    if drawing.order is None:
        features = interacting[: drawing.top or min(_DEFAULT_FEATURES, n_that_fit)]
        if len(features) < len(interacting):
            notes.append(labels.say("interactions.note_features_left_out", count=len(interacting) - len(features)))
    else:
        features = _ordered_features(names, drawing.order)[: drawing.top]
    n_cells = len(features) - 1
    cells = [tuple(sorted((row, column))) for row in features[1:] for column in features[:-1]]
    values = np.where(np.tri(n_cells), shares.of(cells).reshape(n_cells, n_cells), np.nan)
    largest = float(np.nanmax(values))

    edges = np.arange(n_cells + 1) - 0.5
    shades = [colors.mix(style.axes_color, style.main, 0.12), style.main]
    colormap = colors.read_colormap(shades if drawing.palette is None else drawing.palette)
    mesh = draw_heat_map(ax, style, HeatMap(values, edges, edges), colormap, limits=(0.0, max(largest, _MIN_SCALE)))
    mesh.set(edgecolor=style.axes_color, linewidth=0.7 * style.line_width)
    if len(features) > n_that_fit:  # there is no room for numbers
        add_color_bar(ax, style, mesh, "", labels.numbers.percent_tick)
    else:
        for row, column in np.argwhere(values >= min(_MIN_WRITTEN, largest)):
            ink = colors.legible(style.text_color, mesh.to_rgba(values[row, column]))
            text = labels.numbers.percent(values[row, column], trim=False)
            ax.text(column, row, text, ha="center", va="center", size=font.size, color=ink)

    # Each column's name stands on its top cell, and runs on into the empty half.
    texts = [labels.feature(names[feature]) for feature in features]
    right = max(n_cells, (n_cells - 1) / 0.7)
    ax.update_datalim([(right - 0.5, -1.5 if n_cells > 3 else -1)])
    ax.autoscale_view()
    ax.yaxis.set_inverted(True)
    ax.set(xticks=[], frame_on=False)
    category_axis(ax.yaxis, style, texts[1:])
    for column in range(n_cells):
        text = style.font.fit_all(texts, width * (1 - column / right), 1)[column]
        ax.text(column - 0.45, column - 0.55, text, va="bottom", size=style.font.size, color=style.text_color)
    finish(ax, style, drawing, xlabel=measure, notes=notes)


def _strength_label(labels: Labels, result: Interactions) -> str:
    return labels.say("interactions.axis_h", measure=labels.measure(result.targets, result.measure.unit))


def _caveats(labels: Labels, result: Interactions) -> list[str]:
    method = [labels.say("interactions.note_shap")] if result.method == "shap" else []
    return series_notes(Comparison.of(result), labels) + method


def _say_additive(ax: Axes, style: Style, drawing: Drawing, result: Interactions) -> None:
    """In place of the picture, or in the note if the Axes already has one."""
    labels = style.labels
    is_from_predict = any(note.code == "interactions.note_predict" for note in result.notes)
    if len(result.tables["pairs"]) or is_from_predict:  # three features may still interact
        text = labels.say("interactions.text_additive_pairs")
    else:
        text = labels.say("interactions.text_additive")
    if len(result.feature_names) < len(result.tables.get("features", ())):
        text = labels.say("interactions.text_additive_in_part")
    notes = _caveats(labels, result)
    if ax.has_data():
        notes.insert(0, text)
    else:
        write_in_middle(ax, style, text)
    finish(ax, style, drawing, xlabel=_strength_label(labels, result), notes=notes)


def write_in_middle(ax: Axes, style: Style, text: str) -> None:
    """A sentence in an Axes that has nothing to show."""
    ax.set(xticks=[], yticks=[])
    wrapped = style.font.wrap(text, 0.9 * axes_size(ax)[0])
    ax.text(0.5, 0.5, wrapped, transform=ax.transAxes, ha="center", va="center", size=style.font.size)
