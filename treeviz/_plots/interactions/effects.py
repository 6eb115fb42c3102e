"""Lays the terms of an `Effects` out in a figure, with their fidelity and caveats."""

import copy
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from treeviz._data.categories import is_categorical
from treeviz._plots.charts import panel_grid as grid
from treeviz._plots.charts.axis_range import check_drawable
from treeviz._plots.charts.rows import TIMES
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.panels import Feature, Term, draw_maps, draw_on_one_scale
from treeviz._plots.interactions.strengths import write_in_middle
from treeviz._plots.layout.room import axes_size, cell_size, tick_label_depth
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.series import series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.interactions import Effects
from treeviz.results.measure import Measure
from treeviz.results.result import label_index

_TEXT_SHARE = 0.94  # of the figure's width
_TITLE_SHARE = 0.65  # of a panel's width
_LABEL_SHARE = 0.15  # of a panel's height
_SHORTEST_LINE = 8  # ems


def draw_effects(
    fig: Figure | SubFigure | None, drawing: Drawing, result: Effects, extra_notes: Sequence[str]
) -> Figure | SubFigure:
    """Draws one target's terms. `extra_notes`, ready for matplotlib, follow the caveats."""
    labels = drawing.labels
    terms = _read_terms(result, drawing.top or (None if fig is None else grid.panels_that_fit(fig)))
    if fig is None:
        fig = grid.new_figure(max(1, len(terms)))
    with grid.panel_grid(fig, max(1, len(terms))) as axes:
        style = Style.of(axes[0], labels)
        width = _TEXT_SHARE * grid.size_of(fig)[0]
        measure = labels.measure(result.targets, result.measure.unit)
        notes = series_notes(Comparison.of(result), labels)
        title = note = None
        if terms:
            key = "effects.title_fidelity" if len(terms) > 1 else "effects.title_fidelity_of_one"
            sentence = labels.say(key, share=_percent(labels, terms[-1].fidelity))
            font = Font.from_rc("axes.titlesize")
            title = fig.suptitle(font.wrap(sentence, width), size=font.size)
            notes += _draw_panels(list(zip(axes, terms, strict=True)), drawing, result.measure)
        else:
            write_in_middle(axes[0], style, labels.say("effects.text_no_terms", measure=measure))

        notes += extra_notes
        if isinstance(drawing.note, str):
            notes = [labels.user_text(drawing.note)]
        if drawing.note and notes:
            # A layout engine makes room for this text, as it would for no other at the bottom.
            text = style.small_font.wrap(" ".join(notes), width)
            note = fig.supxlabel(
                text, x=0.99, ha="right", size=style.small_font.size, color=style.muted, weight="normal"
            )
        grid.make_room(fig, axes, title, note)
    return fig


def _read_terms(result: Effects, top: int | None) -> list[Term]:
    tables, fidelities = result.tables, result.tables["terms"]["fidelity"].iloc[:top]
    if "data" in tables:
        effects = {term: tables["by_row"][term].to_numpy() for term in fidelities.index}
        rows = {name: (tables["data"][name], result.weights) for term in effects for name in term}
    else:
        effects, rows = {}, {}
        for position, term in enumerate(fidelities.index):
            curve = _part(tables.get("curves"), term)
            if curve.empty:
                raise ValueError(
                    f"the term {term!r} needs the rows' values, which save(data=False) leaves out; save with the data"
                    + (f", or pass top={position}" if position else "")
                )
            curve = curve.iloc[np.arange(len(curve)).repeat(curve["n_rows"])]  # rows that have this curve
            if (kind := curve["kind"].iloc[0]) == "number":
                values = curve["value"].to_numpy(float)
            else:
                codes, categories = pd.factorize(curve["value"])
                values = pd.Categorical.from_codes(codes, label_index(categories), kind == "ordered")
            effects[term] = curve["effect"].to_numpy()
            rows[term[0]] = pd.Series(values), (curve["weight"] / curve["n_rows"]).to_numpy()

    features = {}
    for name, (values, weights) in rows.items():
        if not is_categorical(values):
            check_drawable(name, values.to_numpy(float))
        features[name] = Feature(name, values, weights, {term: effects[term] for term in effects if name in term})
    terms = []
    for term, fidelity in fidelities.items():
        own = sorted((features[name] for name in term), key=lambda each: (each.n_values <= 2, not each.is_category))
        terms.append(Term(own, effects[term], fidelity, _part(tables.get("lines"), term)))
    return terms


def _part(table: pd.DataFrame | None, term: tuple[Hashable, ...]) -> pd.DataFrame:
    """A main effect's part of a table by feature. A pair has none."""
    if table is None or len(term) > 1:
        return pd.DataFrame()
    return table[table.index.isin(label_index(term))]


def _draw_panels(panels: list[tuple[Axes, Term]], drawing: Drawing, measure: Measure) -> list[str]:
    """Returns the caveats on what was drawn."""
    labels = drawing.labels
    quiet = copy.copy(drawing)
    quiet.note = False
    change, short = labels.change_label(measure.targets, measure.unit), labels.say("effects.axis_effect")
    label = grid.fitting_label(axes_size(panels[0][0])[1], change, short)
    with_maps = [(ax, term) for ax, term in panels if term.is_map]
    maps = draw_maps(with_maps, quiet, measure)
    cut = draw_on_one_scale(panels, quiet, measure, label)
    x_features = {ax: term.features[0] for ax, term in panels if not term.features[0].is_category}
    x_features.update((ax, pair.features[0]) for (ax, _), pair in zip(with_maps, maps, strict=True))
    font = Font.from_rc("axes.labelsize")
    texts = {feature: feature.axis_label(labels) for _, term in panels for feature in term.features}
    for ax, feature in x_features.items():  # only now is it known how narrow the panels will be
        width = max(axes_size(ax)[0], _SHORTEST_LINE * font.size)
        n_lines = max(1, int(_LABEL_SHARE * cell_size(ax)[1] / font.line))
        ax.set_xlabel(font.fit_all([texts[feature], *texts.values()], width, n_lines)[0], loc="center")
    grid.align_x_labels([ax for ax, _ in panels])
    _add_titles(panels, labels)

    is_pair = [len(term.features) == 2 for _, term in panels]
    notes = []
    if label == short or all(is_pair):
        notes.append(labels.say("effects.note_effect", measure=labels.measure(measure.targets, measure.unit)))
    if any(is_pair):
        notes.append(labels.say("effects.note_extra"))
    if any(np.isnan(pair.values).any() for pair in maps):
        notes.append(labels.say("effects.note_empty"))
    if any(len(term.line) and not term.line["is_supported"].all() for _, term in panels):
        notes.append(labels.say("dependence.note_pale"))
    for pair in maps:
        cut += [feature for feature, cells in zip(pair.features, (pair.x, pair.y), strict=True) if cells.is_cut]
    free_text = [feature for feature in texts if feature.is_free_text]
    for key, features in (("effects.note_sorted_rows", free_text), ("effects.note_outliers", cut)):
        if names := [labels.feature(feature.name) for feature in dict.fromkeys(features)]:
            notes.append(labels.say(key, features=labels.listing(names)))
    return notes


def _add_titles(panels: list[tuple[Axes, Term]], labels: Labels) -> None:
    """Each term's name and what it adds to the fidelity, so that the panels' shares add up to the figure's."""
    font = Font.from_rc("axes.labelsize")
    names = [TIMES.join(labels.feature(feature.name) for feature in term.features) for _, term in panels]
    gains = np.diff([term.fidelity for _, term in panels], prepend=0)
    for position, (ax, term) in enumerate(panels):
        share = _percent(labels, gains[position])
        own_width = axes_size(ax)[0]
        width = max(_TITLE_SHARE * cell_size(ax)[0], own_width + tick_label_depth(ax.yaxis)) - font.width(f": {share}")
        name = font.fit_all(names, width, len(term.features))[position]
        text = labels.say("effects.title_panel", term=name, share=share)
        title = ax.set_title(text, loc="left", size=font.size)
        if font.width(text) > own_width + font.size:  # it reaches over the y axis' labels
            title.set(x=1, ha="right")


def _percent(labels: Labels, share: float) -> str:
    return labels.numbers.percent(round(share, 9), decimals=0)
