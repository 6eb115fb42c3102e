"""Writes the report's heading and footer, and draws each section in its box. Sizes are in points."""

import re
from dataclasses import replace
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure, SubFigure

from treeviz._plots.charts.panel_grid import fonts_at_most, size_of
from treeviz._plots.report.layout import Box, arrange, n_that_fit
from treeviz._plots.report.sections import Section
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.series import note_text
from treeviz.results.report import ROW_QUESTIONS, Report

_MARGIN = 0.04  # of the page's shorter side
_POINTS_PER_EM = 105  # along the longer side: 8-point text on A4
_A4_ASPECT = 2**0.5
_MAX_ANSWER_LINES = 5
_SIGN = re.compile(" ([=≠<≤>≥]) ")  # no line is broken beside one
_MIN_FOR_LARGE_TITLE = 400
_MAX_TITLE_LINES = 3
# These change how the whole page must be read, so they are not muted.
_WARNINGS = (
    *("report.note_class_weights", "common.note_mean_gap"),
    *("report.note_training_rows", "report.note_some_training_rows"),
)
_OPEN_FRAMES: dict[Any, bool] = {"axes.spines.top": False, "axes.spines.right": False}


def draw_page(
    fig: Figure | SubFigure, report: Report, sections: list[Section], title: str | None, labels: Labels
) -> None:
    page = _Page(fig, labels)
    margin = _MARGIN * min(page.width, page.height)
    area = Box(margin, margin, page.width - 2 * margin, page.height - 2 * margin)
    length = min(max(page.width, page.height), _A4_ASPECT * min(page.width, page.height))
    with fonts_at_most(length / _POINTS_PER_EM, fig), rc_context(_OPEN_FRAMES):
        font = Font.from_rc("axes.labelsize")
        area = _write_heading(page, area, font, report, title)
        notes = [note_text(note, labels) for note in report.notes if "question" in note.values]
        area, sections = _write_footer(page, area, font, sections, notes)
        waiting = iter(sections)
        for boxes in arrange([each.need for each in sections], area) if sections else ():
            _draw_row(page, font, [(next(waiting), box) for box in boxes])


class _Page:
    def __init__(self, fig: Figure | SubFigure, labels: Labels) -> None:
        self.fig, self.labels = fig, labels
        self.width, self.height = size_of(fig)
        self.style = Style.of_figure(fig, labels)

    def write(self, text: str, box: Box, font: Font, *, is_muted: bool = False) -> Box:
        """Writes wrapped text at the top of the box, and returns what is left of it."""
        wrapped = font.wrap(text, box.width)
        color = self.style.muted if is_muted else self.style.text_color
        x, y = box.left / self.width, 1 - box.top / self.height
        self.fig.text(x, y, wrapped, va="top", color=color, fontproperties=font.properties)
        return box.below(font.height(wrapped) + 0.15 * font.size)

    def add_area(self, box: Box) -> SubFigure:
        """The box as the middle cell of a grid, which is how matplotlib places a SubFigure."""
        widths = box.left, box.width, self.width - box.left - box.width
        heights = box.top, box.height, self.height - box.top - box.height
        grid = self.fig.add_gridspec(3, 3, width_ratios=widths, height_ratios=heights, wspace=0, hspace=0)
        return self.fig.add_subfigure(grid[1, 1], facecolor="none")


def _write_heading(page: _Page, area: Box, font: Font, report: Report, title: str | None) -> Box:
    """The title, and what the numbers rest on. A title that the figure has already stays in its place."""
    labels = page.labels
    is_roomy = min(page.width, page.height) >= _MIN_FOR_LARGE_TITLE
    title_font = font.sized((1.7 if is_roomy else 1.2) * font.size).bolded
    if title is None and page.fig.get_suptitle():
        own_title = next(text for text in page.fig.texts if text.get_text() == page.fig.get_suptitle())
        bottom = (page.fig.bbox.y1 - own_title.get_window_extent().y0) * 72 / page.fig.dpi
        area = area.below(max(bottom + font.size - area.top, 0))
    elif title != "":
        text = _default_title(report, labels) if title is None else labels.user_text(title)
        text = title_font.fit(text, area.width, _MAX_TITLE_LINES)
        x, y = area.left / page.width, 1 - area.top / page.height
        heading = page.fig.suptitle(text, x=x, y=y, ha="left", va="top", size=title_font.size, weight="bold")
        heading.set(color=page.style.text_color, in_layout=False)  # its room is kept here, with or without an engine
        area = area.below(title_font.height(text) + 0.3 * font.size)
    notes = [note for note in report.notes if "question" not in note.values]
    facts = [labels.say("report.text_model", model=labels.literal(report.tables["summary"]["model"].iloc[0]))]
    facts += [note_text(note, labels) for note in notes if note.code not in _WARNINGS]
    area = page.write(" ".join(facts), area, font, is_muted=True)
    if warnings := [note_text(note, labels) for note in notes if note.code in _WARNINGS]:
        area = page.write(" ".join(warnings), area, font)
    return area.below(font.size if is_roomy else 0.3 * font.size)


def _default_title(report: Report, labels: Labels) -> str:
    first = report.targets[0]
    if first.class_position is not None and first.n_outputs == 1 and not (labels.target_label or labels.class_labels):
        labels = replace(labels, target_label=first.output_name)  # a bare "yes" would not say to what
    measure = labels.measure(report.targets)
    if len(report.targets) > 1:
        if not (labels.target_label or first.output_name):
            return labels.say("report.title_page_of_classes")
        name = labels.user_text(labels.target_label) if labels.target_label else labels.literal(first.output_name)
        measure = labels.say("measure.value", subject=name)
    if "row" in report.tables and set(report.results) <= set(ROW_QUESTIONS):
        return labels.say("report.title_case", row=labels.row(report.tables["row"]["label"].iloc[0]), measure=measure)
    return labels.say("report.title_page", measure=measure)


def _draw_row(page: _Page, font: Font, row: list[tuple[Section, Box]]) -> None:
    """Questions, answers and pictures each start at one height."""
    title_font = font.sized(1.25 * font.size).bolded
    top = max(page.write(title_font.fit(each.title, box.width, 2), box, title_font).top for each, box in row)
    bottoms = []
    for section, box in row:
        answer = _SIGN.sub("\u00a0\\1\u00a0", section.answer)
        rest = page.write(font.fit(answer, box.width, _MAX_ANSWER_LINES), box.below(top - box.top), font)
        if section.details:
            rest = page.write(" ".join(section.details), rest, font.sized(0.9 * font.size), is_muted=True)
        bottoms.append(rest.top)
    for section, box in row:
        section.draw(page.add_area(box.below(max(bottoms) - box.top)))


def _write_footer(
    page: _Page, area: Box, font: Font, sections: list[Section], notes: list[str]
) -> tuple[Box, list[Section]]:
    """Says what is missing. Returns the room above, and the sections that fit in it."""
    font = font.sized(0.9 * font.size)
    n_shown = len(sections)
    while True:
        sentences = list(notes)
        if left_out := [section.title for section in sections[n_shown:]]:
            sentences.append(page.labels.say("report.note_no_room", questions=" ".join(left_out)))
        text = " ".join(sentences)
        height = font.height(font.wrap(text, area.width)) + 0.5 * font.size if text else 0
        above = Box(area.left, area.top, area.width, area.height - height)
        if n_shown <= n_that_fit(above):
            break
        n_shown = n_that_fit(above)
    if text:
        page.write(text, area.below(above.height + 0.5 * font.size), font, is_muted=True)
    return above, sections[:n_shown]
