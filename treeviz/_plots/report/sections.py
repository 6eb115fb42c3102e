"""The report's questions, each with its heading, its answer and its picture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from treeviz._plots.charts.panel_grid import panels_that_fit, size_of
from treeviz._plots.contributions.plot import plot_contributions
from treeviz._plots.counterfactuals.plot import plot_counterfactuals
from treeviz._plots.errors.plot import plot_errors
from treeviz._plots.importances.plot import plot_importances
from treeviz._plots.interactions.plot import plot_effects
from treeviz._plots.intervals.plot import plot_intervals
from treeviz._plots.neighbors.plot import plot_neighbors
from treeviz._plots.performance.plot import kinds_of, plot_performance
from treeviz._plots.performance.words import AT_CUT_OFF, score_name, score_texts
from treeviz._plots.report import answers, row_answers
from treeviz._plots.report.layout import Need
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.tree.plot import plot_tree_graph
from treeviz._text.labels import Labels
from treeviz.results.interactions import Effects
from treeviz.results.performance import Performance
from treeviz.results.report import Report
from treeviz.results.tree import TreeGraph

_PANELS_IN_A_ROW = 4
_MIN_POINTS = 7  # the smallest text that reads in print
_MAX_CLASSES = 5  # whose confusion matrix fits in a box
_ROW_EMS = 1.45  # the height of a bar and its one-line name
_WORDS_EMS = {"importances": 7.0, "contributions": 7.5}  # the axis, the note, and rows that are no feature's
_MIN_BARS, _MAX_BARS = 3, 10
_MAIN_SCORES = ("r2", "roc_auc", "accuracy")
# The heading, the answer, the plot and the room of the questions that need nothing more.
_PLAIN: dict[str, tuple[str, Callable[..., str], Callable[..., Axes], Need]] = {
    "errors": ("report.title_errors", answers.errors, plot_errors, Need(height=1.1)),
    "importances": ("report.title_importances", answers.importances, plot_importances, Need(height=1.12)),
    "contributions": ("report.title_row", row_answers.contributions, plot_contributions, Need(height=1.15)),
    "counterfactuals": ("report.title_changes", row_answers.counterfactuals, plot_counterfactuals, Need()),
    "neighbors": ("report.title_neighbors", row_answers.neighbors, plot_neighbors, Need(2)),
    "intervals": ("report.title_intervals", answers.intervals, plot_intervals, Need(height=1.1)),
}

Naming = Mapping[str, Any]  # the arguments that the labels were made of, for the plot functions


@dataclass(frozen=True)
class Section:
    title: str
    answer: str
    draw: Callable[[SubFigure], Any]
    need: Need = field(default_factory=Need)
    details: list[str] = field(default_factory=list)  # in small print, under the answer


def sections_of(report: Report, labels: Labels, naming: Naming) -> list[Section]:
    row = labels.row(report.tables["row"]["label"].iloc[0]) if "row" in report.tables else "0"
    sections = []
    draw: Callable[[SubFigure], Any]
    for question, whole in report.results.items():
        # The heading states what holds for the whole page.
        result = replace(whole, notes=[note for note in whole.notes if note not in report.notes])
        if isinstance(result, Performance):
            sections.append(_performance_section(result, report.tables["scores"], labels, naming))
        elif isinstance(result, Effects):
            is_chosen = report.settings.get("features") is not None
            draw = partial(_draw_effects, result, is_chosen, labels, naming)
            need = Need(2, 1.6 if is_chosen and len(result.to_frame()) > _PANELS_IN_A_ROW else 0.98)
            sections.append(Section(labels.say("report.title_effects"), answers.effects(result, labels), draw, need))
        elif isinstance(result, TreeGraph):
            draw, answer = _drawn_by(plot_tree_graph, result, kind="rules", **naming), answers.rules(result, labels)
            sections.append(Section(labels.say("report.title_rules"), answer, draw, Need(2)))
        else:
            key, answer_of, plot, need = _PLAIN[question]
            draw = _drawn_by(plot, result, **naming)
            if question in _WORDS_EMS:
                draw = partial(_draw_bars, partial(plot, result, **naming), _WORDS_EMS[question])
            sections.append(Section(labels.say(key, row=row), answer_of(result, labels), draw, need))
    return sections


def _performance_section(result: Performance, scores: pd.DataFrame, labels: Labels, naming: Naming) -> Section:
    """One class gets its gain, which needs no cut-off: a rare event seldom reaches the model's own."""
    first, kinds = result.targets[0], kinds_of(result)
    is_one_class = first.class_position is not None and len(result.targets) == 1
    kind = "gain" if is_one_class and "gain" in kinds else kinds[0]
    if kind == "confusion" and len(result.targets) > _MAX_CLASSES:
        kind = "scores"
    result = replace(result, notes=[note for note in result.notes if not note.code.endswith("training_rows")])

    listed = list(result.settings.get("scoring", ()))
    main = next(iter([*(name for name in _MAIN_SCORES if name in scores.index), *scores.index.drop(listed), *listed]))
    if "training" in scores:
        listed.append(main)
    details = []
    is_against_rest = is_one_class and result.tables["confusion"].index.hasnans
    if is_against_rest and listed:
        details.append(labels.say("report.text_against_rest", subject=labels.subject([first])))
    for score, row in scores.loc[list(dict.fromkeys(listed))].dropna(subset="value").iterrows():
        name = score_name(str(score), result, labels)
        if is_one_class and not is_against_rest and score in AT_CUT_OFF - {"accuracy", "balanced_accuracy"}:
            name = labels.say("report.loss_of_class", name=name, subject=labels.subject([first]))
        value, *training = score_texts(str(score), list(row.filter(["value", "training"]).dropna()), labels)
        key = "report.text_score_and_training" if training else "report.text_score"
        details.append(labels.say(key, name=name, value=value, training="".join(training)))
    if kind == "fit" and 0 < (n_dots := len(result.tables.get("rows", ()))) < result.tables["summary"]["count"].iloc[0]:
        details.append(labels.say("performance.note_dots", count=n_dots))

    # The notes of the other two would repeat the answer.
    draw = _drawn_by(plot_performance, result, kind=kind, note=kind not in ("fit", "confusion"), **naming)
    answer = answers.performance(result, labels, str(main))
    return Section(labels.say("report.title_quality"), answer, draw, details=details)


def _drawn_by(plot: Callable[..., Axes], result: Any, **options: Any) -> Callable[[SubFigure], Any]:
    return lambda area: plot(result, ax=_add_axes(area), **options)


def _draw_bars(plot: Callable[..., Axes], words_ems: float, area: SubFigure) -> None:
    """As many bars as have a line each. Left alone, a plot would show fewer to spell long names out."""
    n_bars = int((size_of(area)[1] / Font.from_rc("ytick.labelsize").size - words_ems) / _ROW_EMS)
    plot(top=min(max(n_bars, _MIN_BARS), _MAX_BARS), ax=_add_axes(area))


def _add_axes(area: SubFigure) -> Axes:
    """It starts out filling the area. The plot, or else the layout engine, then takes the room for its labels."""
    return area.add_subplot(area.add_gridspec(left=0.01, right=0.99, bottom=0.01, top=0.97)[0])


def _draw_effects(effects: Effects, is_chosen: bool, labels: Labels, naming: Naming, area: SubFigure) -> None:
    n_terms, n_shown = len(effects.to_frame()), panels_that_fit(area)
    if not is_chosen:
        n_shown = min(n_shown, _PANELS_IN_A_ROW)
    notes = []
    if n_shown < n_terms and is_chosen:
        notes.append(labels.say("report.note_more_terms", shown=n_shown, total=n_terms))
    # The sentence that states the fidelity is no title here, but a line under the section's.
    size = Font.from_rc("axes.labelsize").size
    size = max(0.9 * size, min(size, _MIN_POINTS))
    with rc_context({"axes.titlesize": size}):
        plot_effects(effects, top=min(n_shown, n_terms), note=notes, fig=area, **naming)
    area.suptitle(area.get_suptitle(), x=0, ha="left", size=size, color=Style.of_figure(area, labels).muted)
