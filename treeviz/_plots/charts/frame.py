"""What every chart does first and last: its axis labels, its note, its legend and the room for them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes

from treeviz._plots.charts.legend import add_legend, hides_data
from treeviz._plots.charts.note import join_notes, write_note
from treeviz._plots.drawing import AxesInUseError, Drawing
from treeviz._plots.layout import room
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.raster import keep_rasters_sharp
from treeviz._plots.style.style import Style
from treeviz._text.catalogue import short_form

_MAX_LABEL_LINES = 4


@dataclass(frozen=True)
class Picture:
    """A kind of picture, and what its axes measure. Two calls can share an Axes if these are equal."""

    kind: str
    x: str = ""
    y: str = ""
    is_alone: bool = False  # It has room for one series only.

    def describe(self) -> str:
        measures = " against ".join(repr(measure) for measure in (self.y, self.x) if measure)
        return f"{self.kind} ({measures})" if measures else self.kind


def begin(ax: Axes, style: Style, picture: Picture) -> None:
    """Refuses a picture that cannot be read together with what the Axes holds. Call it before drawing anything."""
    for twin in room.twins_of(ax):
        earlier = history_of(twin).picture
        if earlier is None or not (twin.has_data() or twin.artists):
            continue
        if twin is ax:
            conflicts = earlier != picture or picture.is_alone
        else:  # A twin has one axis of its own, and the other must mean the same in both.
            shared = "x" if ax.get_shared_x_axes().joined(ax, twin) else "y"
            conflicts = earlier.kind == picture.kind and getattr(earlier, shared) != getattr(picture, shared)
        if conflicts:
            raise AxesInUseError(
                f"{'this Axes' if twin is ax else 'the twin of this Axes'} already shows {earlier.describe()}, which "
                f"cannot be read together with {picture.describe()}; pass another ax="
            )
    history_of(ax).picture = picture


def once(ax: Axes, text: str) -> str:
    """A label for an artist, which keeps it out of the legend if another artist has that label."""
    return "_nolegend_" if text in ax.get_legend_handles_labels()[1] else text


def finish(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    xlabel: str = "",
    ylabel: str = "",
    notes: Iterable[str] = (),
    legend_title: str | None = None,
    shared_notes: Iterable[str] = (),
) -> None:
    """Labels the axes, adds the note and the legend, and takes room for them if no layout engine will.

    `notes` are about this call's series. `shared_notes` are about all in the Axes, and replace those of earlier calls.
    Notes come in order of importance. A label that would need a second line gives way to its short form.
    """
    keep_rasters_sharp(ax)
    _set_axis_label(ax, "x", xlabel)
    _set_axis_label(ax, "y", ylabel)
    owner = room.x_axis_owner(ax)  # Twins have one note between them.
    note = join_notes(owner, style, drawing.note, drawing.label, notes, shared_notes)
    _wrap_axis_labels(ax)
    if note:
        write_note(owner, style, note)
    if legend_title is not None:
        history_of(ax).legend_title = Font.from_rc("legend.fontsize").fit(legend_title, 0.7 * room.cell_size(ax)[0], 2)
    _widen_for_amounts(ax)
    if _needs_legend(ax, drawing):
        add_legend(ax)
    _refit(ax)
    for each in dict.fromkeys([ax, owner]):
        room.take_room(each)
    # This call may have changed the size or the view of this Axes, and through the layout those of earlier calls.
    figure: Any = ax.figure
    for each in figure.axes:
        if history_of(each).axis_labels and _refit(each):
            room.take_room(each)


def _refit(ax: Axes) -> bool:
    """Wraps the labels again, and moves our legend if it is now in the way. Returns whether anything changed."""
    history, height = history_of(ax), room.x_axis_height(ax)
    before = dict(history.axis_labels)
    _widen_for_amounts(ax)
    _wrap_axis_labels(ax)
    is_below = room.legend_height(ax) and ax.get_legend() is history.legend
    if hides_data(ax) or (is_below and room.x_axis_height(ax) != height):
        add_legend(ax)
        return True
    return history.axis_labels != before


def _widen_for_amounts(ax: Axes) -> None:
    """Widens the view, so that the amounts at the ends of bars stay inside an Axes of its present size."""
    history, scale = history_of(ax), ax.xaxis.get_transform()
    if not history.column or history.right_width:
        return
    start, width = scale.transform([min(ax.get_xlim())]), room.axes_size(ax)[0]
    for text in history.column:
        free = max(1 - (Font.of(text).width(text.get_text()) + text.get_position()[0]) / width, 0.35)
        (reach,) = scale.inverted().transform(start + (scale.transform([text.xy[0]]) - start) / free)
        ax.update_datalim([(reach, 0)], updatey=False)
    ax.autoscale_view(scaley=False)


def _set_axis_label(ax: Axes, name: str, text: str) -> None:
    """Sets the label of the "x" or "y" axis, unless the user has replaced that of an earlier call."""
    history, axis = history_of(ax), getattr(ax, f"{name}axis")
    earlier = history.axis_labels.get(name)
    if not text or (earlier and earlier[0] == text and earlier[1] != axis.get_label_text()):
        return
    axis.set_label_text(text)
    history.axis_labels[name] = (text, text)
    if history.is_facet and not room.shows_tick_labels(axis):  # As in seaborn, only the outer facets are labelled.
        axis.label.set_visible(False)


def _wrap_axis_labels(ax: Axes) -> None:
    """Wraps our labels to the Axes' size, unless the user has changed them."""
    labels = history_of(ax).axis_labels
    for name in ("y", "x", "y"):  # Each label's lines take room from the other's length.
        label = getattr(ax, f"{name}axis").label
        if name not in labels or labels[name][1] != label.get_text():
            continue
        text, font = labels[name][0], Font.of(label)
        for form in dict.fromkeys([text, short_form(text)]):
            if name == "x":
                _wrap_x_label(ax, font, form)
            else:
                label.set_text(_fitted(ax, font, form, max(room.axes_size(ax)[1] + font.size, 6 * font.size)))
            if count_lines(label.get_text()) == 1:
                break
        labels[name] = (text, label.get_text())


def _wrap_x_label(ax: Axes, font: Font, text: str) -> None:
    """A label too long to be centred ends at the Axes' right edge, and reaches under the rows' labels."""
    history = history_of(ax)
    if history.is_facet:  # seaborn will make the facets equally wide, so their labels should wrap alike.
        ax.set_xlabel(_fitted(ax, font, text, 0.85 * room.cell_size(ax)[0]))
        return
    width, left, right = room.axes_size(ax)[0], room.tick_label_depth(ax.yaxis), history.right_width
    centred = _fitted(ax, font, text, width + font.size / 2 + 2 * min(right, left or 3 * font.size))
    flush_right = _fitted(ax, font, text, width + left)
    if count_lines(centred) > 1 and not room.has_room_below(ax, font.height(centred) - font.height(ax.get_xlabel())):
        # With no room for more lines, it takes the cell's whole width, as near to the middle as it can be.
        width, left, right = room.x_label_span(ax)
        spread = _fitted(ax, font, text.replace("\n", " "), left + width + right)
        half = font.width(spread) / 2
        ax.set_xlabel(spread, x=min(max(width / 2, half - left), width + right - half) / width, ha="center")
    elif count_lines(flush_right) < count_lines(centred):
        ax.set_xlabel(flush_right, loc="right")
    else:
        ax.set_xlabel(centred, loc=rcParams["xaxis.labellocation"])


def _fitted(ax: Any, font: Font, text: str, length: float) -> str:
    """The label wrapped to that length. One that must be shortened still differs from the others in its figure."""
    length = min(max(length, font.widest_word_part(text)), 1.5 * length)  # A word may overhang rather than be cut.
    if font.fits(text, length, _MAX_LABEL_LINES):
        return font.wrap_evenly(text, length)
    others = [whole for each in ax.figure.axes for whole, _ in history_of(each).axis_labels.values()]
    return font.fit_all([text, *others], length, _MAX_LABEL_LINES)[0]


def _needs_legend(ax: Axes, drawing: Drawing) -> bool:
    if not drawing.legend or history_of(ax).is_facet:
        return False
    texts = ax.get_legend_handles_labels()[1]
    if (legend := ax.get_legend()) is not None and legend is not history_of(ax).legend:
        # The user's own legend stays, unless it lacks something.
        return not set(texts) <= {text.get_text() for text in legend.get_texts()}
    is_named = drawing.label is not None or legend is not None or history_of(ax).legend_title is not None
    return len(texts) >= (1 if is_named else 2)
