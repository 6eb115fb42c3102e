"""Writes the report's heading and footer, and draws each section in its box. Sizes are in points."""

from collections.abc import Mapping
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure, SubFigure

from treeviz._plots.charts.panel_grid import fonts_at_most, size_of
from treeviz._plots.report.layout import Box, arrange, n_that_fit
from treeviz._plots.report.sections import Section, sections_of
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.series import note_text
from treeviz.results.report import Report

_MARGIN = 0.04  # of the page's shorter side
_POINTS_PER_EM = 105  # along the longer side: 8-point text on A4
_MIN_FOR_LARGE_TITLE = 400
_MAX_TITLE_LINES = 3
_OPEN_FRAMES: dict[Any, bool] = {"axes.spines.top": False, "axes.spines.right": False}


def draw_page(
    fig: Figure | SubFigure, report: Report, title: str | None, labels: Labels, naming: Mapping[str, Any]
) -> None:
    page = _Page(fig, labels)
    margin = _MARGIN * min(page.width, page.height)
    area = Box(margin, margin, page.width - 2 * margin, page.height - 2 * margin)
    with fonts_at_most(max(page.width, page.height) / _POINTS_PER_EM, fig), rc_context(_OPEN_FRAMES):
        font = Font.from_rc("axes.labelsize")
        area = _write_heading(page, area, font, report, title)
        sections = sections_of(report, labels, naming)
        notes = [note_text(note, labels) for note in report.notes if "question" in note.values]
        # Scores without a picture are a few lines, and need no box of their own.
        for section in [each for each in sections if each.draw is None]:
            area = _write_section_title(page, area, font, section).below(font.size)
            sections.remove(section)
        area, sections = _write_footer(page, area, font, sections, notes)
        if sections:
            for section, box in zip(sections, arrange([each.need for each in sections], area), strict=True):
                assert section.draw is not None
                section.draw(page.add_area(_write_section_title(page, box, font, section)))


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
    has_other_title = title is not None or bool(page.fig.get_suptitle())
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
    facts = [note_text(note, labels) for note in report.notes if "question" not in note.values]
    if has_other_title:
        facts.insert(0, labels.say("report.text_model", model=_model_name(report, labels)))
    area = page.write(" ".join(facts), area, font, is_muted=True)
    return area.below(font.size if is_roomy else 0.3 * font.size)


def _default_title(report: Report, labels: Labels) -> str:
    first = report.targets[0]
    is_class = first.class_position is not None
    if labels.target_label is not None:
        subject = labels.user_text(labels.target_label)
    elif first.output_name:
        subject = labels.literal(first.output_name)
    elif is_class and len(report.targets) == 1:
        subject = labels.subject(report.targets)
    else:
        return labels.say("report.title_model", model=_model_name(report, labels))
    return labels.say("report.title_model_of", model=_model_name(report, labels), subject=subject)


def _model_name(report: Report, labels: Labels) -> str:
    return labels.literal(report.tables["summary"]["model"].iloc[0])


def _write_section_title(page: _Page, box: Box, font: Font, section: Section) -> Box:
    title_font = font.sized(1.25 * font.size).bolded
    box = page.write(title_font.fit(section.title, box.width, 2), box, title_font)
    if section.lines:
        box = page.write("\n".join(section.lines), box, font)
    return box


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
