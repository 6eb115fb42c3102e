"""The report's questions, each with its title and the picture that answers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from treeviz._plots.charts.panel_grid import panels_that_fit
from treeviz._plots.contributions.plot import plot_contributions
from treeviz._plots.importances.plot import plot_importances
from treeviz._plots.interactions.plot import plot_effects
from treeviz._plots.intervals.plot import plot_intervals
from treeviz._plots.performance.plot import kinds_of, plot_performance
from treeviz._plots.performance.words import AT_CUT_OFF, score_name, score_texts
from treeviz._plots.report.layout import Need
from treeviz._plots.style.fonts import Font
from treeviz._plots.tree.plot import plot_tree_graph
from treeviz._text.labels import Labels
from treeviz.results.performance import Performance
from treeviz.results.report import Report
from treeviz.results.result import Result

_PANELS_IN_A_ROW = 4
_MAX_CLASSES = 5  # whose confusion matrix fits in a box
# The page lists a result's first score, then these.
_OTHER_SCORES = ("root_mean_squared_error", "r2", "roc_auc", "roc_auc_ovr", "brier_score")


@dataclass(frozen=True)
class Section:
    title: str
    draw: Callable[[SubFigure], Any] | None
    need: Need = field(default_factory=Need)
    lines: list[str] = field(default_factory=list)  # under the title


def sections_of(report: Report, labels: Labels, naming: Mapping[str, Any]) -> list[Section]:
    """`naming` holds the arguments that `labels` was made of, for the plot functions."""
    # The heading states what holds for the whole page.
    results = {
        question: replace(result, notes=[note for note in result.notes if note not in report.notes])
        for question, result in report.results.items()
    }

    def drawn_by(plot: Callable[..., Axes], question: str) -> Callable[[SubFigure], Any]:
        return lambda area: plot(results[question], ax=_add_axes(area), **naming)

    sections = []
    if isinstance(performance := results.get("performance"), Performance):
        sections.append(_performance_section(performance, report.tables["scores"], labels, naming))
    if "importances" in results:
        sections.append(Section(labels.say("report.title_importances"), drawn_by(plot_importances, "importances")))
    if "effects" in results:
        has_two_rows = len(results["effects"].to_frame()) > _PANELS_IN_A_ROW
        is_chosen = report.settings.get("features") is not None
        draw = partial(_draw_effects, results["effects"], is_chosen, labels, naming)
        sections.append(Section(labels.say("report.title_effects"), draw, Need(2, 1.6 if has_two_rows else 0.93)))
    if "rules" in results:
        sections.append(Section(labels.say("report.title_rules"), drawn_by(plot_tree_graph, "rules"), Need(2, 1.42)))
    if "contributions" in results:
        title = labels.say("report.title_row", row=labels.row(results["contributions"].index[0]))
        sections.append(Section(title, drawn_by(plot_contributions, "contributions"), Need(1.1, 1.12)))
    if "intervals" in results:
        title = labels.say("report.title_intervals")
        sections.append(Section(title, drawn_by(plot_intervals, "intervals"), Need(height=1.12)))
    return sections


def _performance_section(
    result: Performance, scores: pd.DataFrame, labels: Labels, naming: Mapping[str, Any]
) -> Section:
    """One class gets its gain, which needs no cut-off: a rare event seldom reaches the model's own."""
    first, kinds = result.targets[0], kinds_of(result)
    is_one_class = first.class_position is not None and len(result.targets) == 1
    kind = "gain" if is_one_class and "gain" in kinds else kinds[0]
    has_picture = kind != "scores"
    if kind == "confusion" and len(result.targets) > _MAX_CLASSES:
        kind = "scores"
    result = replace(result, notes=[note for note in result.notes if not note.code.endswith("training_rows")])

    lines = []
    is_against_rest = is_one_class and result.tables["confusion"].index.hasnans
    if is_against_rest:
        lines.append(labels.say("report.text_against_rest", subject=labels.subject([first])))
    asked = list(result.settings.get("scoring", ()))
    # Where the user asks for one of the main scores, the next one is no main score.
    first_own = [] if set(asked) & set(_OTHER_SCORES) else scores.index.drop(asked)[:1]
    listed = [*asked, *first_own, *scores.index.intersection(_OTHER_SCORES)]
    if kind == "fit" and "training" not in scores:  # the picture states these itself
        listed = [name for name in listed if name in asked or name not in ("root_mean_squared_error", "r2")]
    for score, row in scores.loc[list(dict.fromkeys(listed))].dropna(subset="value").iterrows():
        name = score_name(str(score), result, labels)
        if is_one_class and not is_against_rest and score in AT_CUT_OFF - {"accuracy", "balanced_accuracy"}:
            name = labels.say("report.loss_of_class", name=name, subject=labels.subject([first]))
        value, *training = score_texts(str(score), list(row.filter(["value", "training"]).dropna()), labels, 1)
        key = "report.text_score_and_training" if training else "report.text_score"
        lines.append(labels.say(key, name=name, value=value, training="".join(training)))

    def draw(area: SubFigure) -> None:
        plot_performance(result, kind=kind, ax=_add_axes(area), **naming)

    return Section(labels.say("report.title_quality"), draw if has_picture else None, lines=lines)


def _add_axes(area: SubFigure) -> Axes:
    """It starts out filling the area. The plot, or else the layout engine, then takes the room for its labels."""
    return area.add_subplot(area.add_gridspec(left=0.01, right=0.99, bottom=0.01, top=0.97)[0])


def _draw_effects(effects: Result, is_chosen: bool, labels: Labels, naming: Mapping[str, Any], area: SubFigure) -> None:
    n_terms, n_shown = len(effects.to_frame()), panels_that_fit(area)
    notes = []
    if n_shown < n_terms and is_chosen:
        notes.append(labels.say("report.note_more_terms", shown=n_shown, total=n_terms))
    # The sentence that states the fidelity is no title here, but a line under the section's.
    size = Font.from_rc("axes.labelsize").size
    with rc_context({"axes.titlesize": size}):
        plot_effects(effects, top=min(n_shown, n_terms), note=notes, fig=area, **naming)
    area.suptitle(area.get_suptitle(), x=0, ha="left", size=size)
