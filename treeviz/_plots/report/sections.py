"""The report's questions, each with its title and the picture that answers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from treeviz._plots.charts.panel_grid import panels_that_fit
from treeviz._plots.contributions.plot import plot_contributions
from treeviz._plots.importances.plot import plot_importances
from treeviz._plots.interactions.plot import plot_effects
from treeviz._plots.intervals.plot import plot_intervals
from treeviz._plots.report.layout import Need
from treeviz._plots.style.fonts import Font
from treeviz._plots.tree.plot import plot_tree_graph
from treeviz._text.labels import Labels
from treeviz.results.report import Report
from treeviz.results.result import Result

_PANELS_IN_A_ROW = 4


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
