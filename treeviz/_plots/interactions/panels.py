"""Draws the terms of an `Effects` into given Axes, with their fidelity and caveats."""

import copy
from collections.abc import Hashable, Sequence

from matplotlib.axes import Axes

from treeviz._plots.charts.panel_grid import align_x_labels
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.cells import axis_label, is_category, is_free_text
from treeviz._plots.interactions.main_panels import draw_main_effects, reserve_category_names
from treeviz._plots.interactions.pair_panels import draw_pairs
from treeviz._plots.interactions.source import scope_notes
from treeviz._plots.layout.room import axes_size, cell_size
from treeviz._plots.style.fonts import Font
from treeviz._text.labels import Labels
from treeviz.compute._dependence.support import MAX_UNSUPPORTED
from treeviz.compute._interactions.effects_result import Effects, Term

_MAX_LABEL_LINES = 3
_SHORTEST_LINE = 8  # ems
_TITLE_KEYS = (  # of the first panel and of the others, the longest first
    ("effects.title_first_panel", "effects.title_panels"),
    ("effects.title_first_panel_short", "effects.title_panels_short"),
)


def fidelity_sentence(labels: Labels, effects: Effects) -> str:
    """How much of the model all the terms are."""
    terms, scope = effects._terms[0], effects._scope
    measure = labels.measure(scope.targets, scope.unit)
    if not terms:
        return labels.say("effects.text_no_terms", measure=measure)
    share = _share(labels, terms[-1])
    if len(terms) == 1:
        return labels.say("effects.title_fidelity_of_one", share=share, measure=measure)
    return labels.say("effects.title_fidelity", count=len(terms), share=share, measure=measure)


def draw_effect_panels(axes: Sequence[Axes], drawing: Drawing, effects: Effects) -> list[str]:
    """Draws one target's terms, one into each Axes, and returns the caveats for the caller to write."""
    labels, terms = drawing.labels, effects._terms[0]
    quiet = copy.copy(drawing)
    quiet.note, quiet.legend = False, False
    panels = list(zip(axes, terms, strict=True))
    # The main effects' category names limit the pairs' height, and the pairs' labels limit the main effects' width.
    reserve_category_names(panels, quiet, effects)
    pairs = [(ax, term) for ax, term in panels if len(term.features) == 2]
    maps = draw_pairs(pairs, quiet, effects)
    cut = draw_main_effects(panels, quiet, effects)
    x_features = {ax: term.features[0] for ax, term in panels}
    x_features.update((ax, pair.features[0]) for (ax, _), pair in zip(pairs, maps, strict=True))
    font = Font.from_rc("axes.labelsize")
    texts = {name: axis_label(labels, effects, name) for term in terms for name in term.features}
    for ax, name in x_features.items():  # only now is it known how narrow the panels will be
        width = max(axes_size(ax)[0], _SHORTEST_LINE * font.size)
        ax.set_xlabel(font.fit_all([texts[name], *texts.values()], width, _MAX_LABEL_LINES)[0], loc="center")
    align_x_labels(axes)
    if panels:
        _add_titles(panels, labels)

    notes = scope_notes(labels, effects._scope)
    if any(term.curve is not None and (term.curve.unsupported > MAX_UNSUPPORTED).any() for term in terms):
        notes.append(labels.say("dependence.note_pale"))
    if unnamed := [labels.feature(name) for name in texts if is_free_text(effects, name)]:
        notes.append(labels.say("effects.note_sorted_rows", features=labels.listing(unnamed)))
    for pair in maps:
        cut += [name for name, cells in zip(pair.features, (pair.x, pair.y), strict=True) if cells.is_cut]
    return notes + _cut_notes(labels, effects, list(dict.fromkeys(cut)))


def _cut_notes(labels: Labels, effects: Effects, cut: list[Hashable]) -> list[str]:
    """What is said of the features that have rows out of view."""
    categories = [labels.feature(name) for name in cut if is_category(effects, name)]
    numbers = [labels.feature(name) for name in cut if not is_category(effects, name)]
    notes = []
    if categories:
        notes.append(labels.say("effects.note_minor", features=labels.listing(categories)))
    if numbers:
        notes.append(labels.say("effects.note_outliers", features=labels.listing(numbers)))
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
