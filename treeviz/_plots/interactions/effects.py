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
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.panels import Feature, Term, choose_categories, draw_main_effects, draw_pairs
from treeviz._plots.interactions.strengths import write_in_middle
from treeviz._plots.layout.room import axes_size, cell_size
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.series import series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.interactions import Effects
from treeviz.results.measure import Measure
from treeviz.results.result import label_index

_TEXT_SHARE = 0.94  # of the figure's width
_MAX_LABEL_LINES = 3
_SHORTEST_LINE = 8  # ems
_TITLE_KEYS = (  # of the first panel and of the others, the longest first
    ("effects.title_first_panel", "effects.title_panels"),
    ("effects.title_first_panel_short", "effects.title_panels_short"),
)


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
            sentence = labels.say(key, count=len(terms), share=_share(labels, terms[-1]), measure=measure)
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
    return [
        Term([features[name] for name in term], effects[term], fidelity, _part(tables.get("lines"), term))
        for term, fidelity in fidelities.items()
    ]


def _part(table: pd.DataFrame | None, term: tuple[Hashable, ...]) -> pd.DataFrame:
    """A main effect's part of a table by feature. A pair has none."""
    if table is None or len(term) > 1:
        return pd.DataFrame()
    return table[table.index.isin(label_index(term))]


def _draw_panels(panels: list[tuple[Axes, Term]], drawing: Drawing, measure: Measure) -> list[str]:
    """Returns the caveats on what was drawn."""
    labels = drawing.labels
    quiet = copy.copy(drawing)
    quiet.note, quiet.legend = False, False
    # The main effects' category names limit the pairs' height, and the pairs' labels limit the main effects' width.
    for ax, term in panels:
        if len(term.features) == 1 and term.features[0].is_category:
            choose_categories(ax, Style.of(ax, labels), term)
    pairs = [(ax, term) for ax, term in panels if len(term.features) == 2]
    maps = draw_pairs(pairs, quiet, measure)
    cut = draw_main_effects(panels, quiet, measure)
    x_features = {ax: term.features[0] for ax, term in panels}
    x_features.update((ax, pair.features[0]) for (ax, _), pair in zip(pairs, maps, strict=True))
    font = Font.from_rc("axes.labelsize")
    texts = {feature: feature.axis_label(labels) for _, term in panels for feature in term.features}
    for ax, feature in x_features.items():  # only now is it known how narrow the panels will be
        width = max(axes_size(ax)[0], _SHORTEST_LINE * font.size)
        ax.set_xlabel(font.fit_all([texts[feature], *texts.values()], width, _MAX_LABEL_LINES)[0], loc="center")
    grid.align_x_labels([ax for ax, _ in panels])
    _add_titles(panels, labels)

    for pair in maps:
        cut += [feature for feature, cells in zip(pair.features, (pair.x, pair.y), strict=True) if cells.is_cut]
    is_pale = any(len(term.line) and not term.line["is_supported"].all() for _, term in panels)
    notes = [labels.say("dependence.note_pale")] if is_pale else []
    for key, features in (
        ("effects.note_sorted_rows", [feature for feature in texts if feature.is_free_text]),
        ("effects.note_minor", [feature for feature in cut if feature.is_category]),
        ("effects.note_outliers", [feature for feature in cut if not feature.is_category]),
    ):
        if names := [labels.feature(feature.name) for feature in dict.fromkeys(features)]:
            notes.append(labels.say(key, features=labels.listing(names)))
    return notes


def _add_titles(panels: list[tuple[Axes, Term]], labels: Labels) -> None:
    font = Font.from_rc("axes.labelsize")
    shares = [_share(labels, term) for _, term in panels]
    for first_key, key in _TITLE_KEYS:
        texts = [labels.say(first_key, share=shares[0])]
        texts += [labels.say(key, number=number, share=share) for number, share in enumerate(shares[1:], 2)]
        if max(map(font.width, texts)) <= 0.6 * min(cell_size(ax)[0] for ax, _ in panels):
            break
    for (ax, _), text in zip(panels, texts, strict=True):
        ax.set_title(text, loc="left", size=font.size)


def _share(labels: Labels, term: Term) -> str:
    return labels.numbers.percent(round(term.fidelity, 9), decimals=0)
