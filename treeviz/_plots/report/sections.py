"""The report's questions, each with its title and the picture that answers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from treeviz._plots.charts.panel_grid import panels_that_fit
from treeviz._plots.contributions.plot import plot_contributions
from treeviz._plots.drawing import Drawing
from treeviz._plots.importances.plot import plot_importances
from treeviz._plots.interactions.effects import draw_effects
from treeviz._plots.intervals.plot import plot_intervals
from treeviz._plots.report.layout import Need
from treeviz._plots.report.quality import draw_bins, score_lines
from treeviz._plots.style.fonts import Font
from treeviz._plots.tree.plot import plot_tree_graph
from treeviz._text.labels import Labels
from treeviz.compute import Effects
from treeviz.compute._report.bins import Bins
from treeviz.compute._report.result import Omission, ReportData

_OMISSIONS = {
    Omission.QUALITY_NEEDS_Y: "report.note_quality_needs_y",
    Omission.QUALITY_HAS_NO_LOSS: "report.note_quality_has_no_loss",
    Omission.IMPORTANCES_NEED_Y: "report.note_importances_need_y",
    Omission.EFFECTS_NEED_VARIATION: "report.note_effects_need_variation",
    Omission.RULES_NEED_ROWS: "report.note_rules_need_rows",
    Omission.ROW_NEEDS_TREES: "report.note_row_needs_trees",
    Omission.INTERVALS_NEED_CALIBRATION: "report.note_intervals_need_calibration",
    Omission.INTERVALS_NEED_TARGET_SCALE: "report.note_intervals_need_target_scale",
}
_PANELS_IN_A_ROW = 4


@dataclass(frozen=True)
class Section:
    title: str
    draw: Callable[[SubFigure], Any] | None
    need: Need = field(default_factory=Need)
    lines: list[str] = field(default_factory=list)  # under the title


def sections_of(report: ReportData, labels: Labels, naming: Mapping[str, Any]) -> list[Section]:
    """`naming` holds the arguments that `labels` was made of, for the plot functions."""
    sections = []
    if not isinstance(report.quality, Omission):
        draw = partial(_draw_quality, report.quality.bins, labels) if report.quality.bins else None
        lines = score_lines(report.quality, labels, report.has_weights)
        sections.append(Section(labels.say("report.title_quality"), draw, lines=lines))
    if not isinstance(report.importances, Omission):
        draw = partial(_draw_result, plot_importances, report.importances, naming)
        sections.append(Section(labels.say("report.title_importances"), draw))
    if not isinstance(report.effects, Omission):
        has_two_rows = len(report.effects._terms[0]) > _PANELS_IN_A_ROW
        need = Need(width=2, height=1.6 if has_two_rows else 0.93)
        draw = partial(_draw_effects, report.effects, report.has_chosen_features, labels)
        sections.append(Section(labels.say("report.title_effects"), draw, need))
    if not isinstance(report.tree, Omission):
        draw = partial(_draw_result, plot_tree_graph, report.tree, naming)
        sections.append(Section(labels.say("report.title_rules"), draw, Need(width=2, height=1.42)))
    if not isinstance(report.contributions, Omission):
        draw = partial(_draw_result, plot_contributions, report.contributions, naming)
        title = labels.say("report.title_row", row=labels.row(report.row_label))
        sections.append(Section(title, draw, Need(width=1.1, height=1.12)))
    if not isinstance(report.intervals, Omission):
        draw = partial(_draw_result, plot_intervals, report.intervals, naming)
        sections.append(Section(labels.say("report.title_intervals"), draw, Need(height=1.12)))
    return sections


def omission_notes(report: ReportData, labels: Labels) -> list[str]:
    """What the page leaves unanswered, and why."""
    answers = report.quality, report.importances, report.effects, report.tree, report.contributions, report.intervals
    omissions = [answer for answer in answers if isinstance(answer, Omission) and answer in _OMISSIONS]
    return [labels.say(_OMISSIONS[omission], row=labels.row(report.row_label)) for omission in omissions]


def _add_axes(area: SubFigure) -> Axes:
    """It starts out filling the area. The plot, or else the layout engine, then takes the room for its labels."""
    return area.add_subplot(area.add_gridspec(left=0.01, right=0.99, bottom=0.01, top=0.97)[0])


def _draw_quality(bins: list[Bins], labels: Labels, area: SubFigure) -> None:
    draw_bins(_add_axes(area), labels, bins)


def _draw_result(plot: Callable[..., Axes], result: Any, naming: Mapping[str, Any], area: SubFigure) -> None:
    plot(result, ax=_add_axes(area), **naming)


def _draw_effects(effects: Effects, is_chosen: bool, labels: Labels, area: SubFigure) -> None:
    n_terms, n_shown = len(effects._terms[0]), panels_that_fit(area)
    notes = []
    if n_shown < n_terms and is_chosen:
        notes.append(labels.say("report.note_more_terms", shown=n_shown, total=n_terms))
    # The sentence that states the fidelity is no title here, but a line under the section's.
    size = Font.from_rc("axes.labelsize").size
    with rc_context({"axes.titlesize": size}):
        draw_effects(area, Drawing(labels), effects._select(top=n_shown), notes)
    area.suptitle(area.get_suptitle(), x=0, ha="left", size=size)
