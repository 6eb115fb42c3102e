"""The pairs' shares of the prediction's variance, as bars or as a matrix."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._checks import listing, suggestion
from treeviz._plots.charts.bars import draw_bars, write_column
from treeviz._plots.charts.color_bar import add_color_bar
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import HeatMap, categories_that_fit, category_axis, draw_heat_map
from treeviz._plots.charts.rows import TIMES, Rest, Row, choose_rows, place_rows
from treeviz._plots.charts.series import RowValues, next_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.source import scope_notes
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.colors import shades_of
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text.labels import Labels
from treeviz.compute._interactions.result import Interactions
from treeviz.compute._interactions.scope import Route

_DEFAULT_PAIRS = 10
_DEFAULT_FEATURES = 12
_MAX_RANKED_PAIRS = 200  # no Axes has room for more, unless top= asks for them
_MIN_SCALE = 0.1  # a scale that ended at the largest share would make a negligible one look strong
_AXIS_KEYS = {"h": "interactions.axis_h", "shap": "interactions.axis_shap"}


def ordered_pairs(names: list[Hashable], order: list[Hashable]) -> list[tuple[int, ...]]:
    """For each pair that `order` lists, its two positions among the names."""
    pairs = []
    for pair in order:
        if not (isinstance(pair, tuple) and len(pair) == 2 and pair[0] != pair[1]):
            raise ValueError(
                f"order must list pairs of features, such as [('a', 'b')], got {pair!r}; "
                "to choose features, pass features= or kind='matrix'"
            )
        pairs.append(tuple(sorted(ordered_features(names, list(pair)))))
    return list(dict.fromkeys(pairs))


def ordered_features(names: list[Hashable], order: list[Hashable]) -> list[int]:
    """The positions among the names of the features that `order` lists."""
    for name in order:
        if name not in names:
            raise ValueError(
                f"order has {name!r}, which is not among the measured features{suggestion(name, names)}; "
                f"choose from {listing(names)}"
            )
    return [names.index(name) for name in order]


def draw_pair_bars(ax: Axes, style: Style, drawing: Drawing, result: Interactions) -> None:
    """A row for each of the strongest pairs, with a bar for each target."""
    labels, scope = style.labels, result._scope
    xlabel, notes = _strength_label(labels, result), scope_notes(labels, scope)
    measure = f"shares of the variance on the {scope.unit or 'response'} scale, by method={result.method!r}"
    begin(ax, style, Picture("interactions", x=measure))
    interacting = result._interacting_pairs()
    if drawing.order is None and not len(interacting):
        _say_additive(ax, style, drawing, result)
        return

    ranked = [tuple(pair) for pair in interacting[: drawing.top or _MAX_RANKED_PAIRS].tolist()]
    pairs = ranked if drawing.order is None else ordered_pairs(result._names, drawing.order)
    pair_names = [tuple(labels.feature(result._names[feature]) for feature in pair) for pair in pairs]
    texts = [TIMES.join(each) for each in pair_names]
    limits = Drawing(labels, top=drawing.top, order=None if drawing.order is None else pairs)
    choice = choose_rows(ax, style, limits, pairs, texts, _DEFAULT_PAIRS, len(scope.targets), rest=Rest.DROP)
    if drawing.order is None and len(choice.shown) < len(interacting):
        notes.append(labels.say("interactions.note_pairs_left_out", count=len(interacting) - len(choice.shown)))

    if len(scope.targets) == 1:
        styles = next_styles(ax, style, drawing)
    else:
        keys, names = [each.key for each in scope.targets], [labels.target(each) for each in scope.targets]
        colors = [style.target(target, scope.targets) for target in scope.targets]
        styles = next_styles(ax, style, drawing, keys, names, colors)
    shares = result._shares_of([pairs[position] for position in choice.shown])
    # A label that must be shortened keeps its second feature.
    rows = [
        Row(texts[position], tail=TIMES + pair_names[position][1], pair=pair_names[position])
        for position in choice.shown
    ]
    y = place_rows(ax, style, rows)
    draw_bars(ax, style, y, [RowValues(*series) for series in zip(shares, styles, strict=True)], drawing.bar_kws)
    write_column(ax, style, y, [_percent(labels, share) for share in shares[0]])
    ax.update_datalim([(_MIN_SCALE, 0)], updatey=False)
    ax.autoscale_view(scaley=False)
    number_axis(ax.xaxis, style, labels.numbers.percent_tick)
    finish(ax, style, drawing, xlabel=xlabel, notes=notes)


def draw_pair_matrix(ax: Axes, style: Style, drawing: Drawing, result: Interactions) -> None:
    """A cell for each pair of the features that interact most, for one target."""
    labels, scope = style.labels, result._scope
    measure, notes = _strength_label(labels, result), scope_notes(labels, scope)
    begin(ax, style, Picture("interaction matrix", x=measure, is_alone=True))
    interacting = pd.unique(result._interacting_pairs().ravel()).tolist()
    if drawing.order is None and not interacting:
        _say_additive(ax, style, drawing, result)
        return

    if drawing.order is None:
        n_that_fit = min(categories_that_fit(axis, style) for axis in (ax.xaxis, ax.yaxis))
        features = interacting[: drawing.top or min(_DEFAULT_FEATURES, max(2, int(0.75 * n_that_fit)))]
        if len(features) < len(interacting):
            notes.append(labels.say("interactions.note_features_left_out", count=len(interacting) - len(features)))
    else:
        features = ordered_features(result._names, drawing.order)[: drawing.top]
    cells = [tuple(sorted((row, column))) for row in features for column in features]
    values = result._shares_of(cells).reshape(len(features), len(features))
    largest = max(float(values.max()), _MIN_SCALE)
    np.fill_diagonal(values, np.nan)

    edges = np.arange(len(features) + 1) - 0.5
    colormap = shades_of(style.main) if drawing.palette is None else drawing.colormap()
    mesh = draw_heat_map(ax, style, HeatMap(values, edges, edges), colormap, limits=(0.0, largest))
    ax.yaxis.set_inverted(True)
    texts = [labels.feature(result._names[feature]) for feature in features]
    category_axis(ax.yaxis, style, texts)
    category_axis(ax.xaxis, style, texts)
    add_color_bar(ax, style, mesh, measure, labels.numbers.percent_tick)
    finish(ax, style, drawing, notes=notes)


def _percent(labels: Labels, share: float) -> str:
    return labels.numbers.percent(share, decimals=1, trim=False)


def _strength_label(labels: Labels, result: Interactions) -> str:
    return labels.say(_AXIS_KEYS[result.method], measure=labels.measure(result._scope.targets, result._scope.unit))


def _say_additive(ax: Axes, style: Style, drawing: Drawing, result: Interactions) -> None:
    """In place of the picture, or in the note if the Axes already has one."""
    labels = style.labels
    if len(result._pairs) or result._scope.route is Route.PREDICT:  # three features may still interact
        text = labels.say("interactions.text_additive_pairs")
    else:
        text = labels.say("interactions.text_additive")
    if len(result._measured_features) < len(result._names):
        text = labels.say("interactions.text_additive_in_part")
    notes = scope_notes(labels, result._scope)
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
