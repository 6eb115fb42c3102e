"""What every chart does first and last: its axis labels, its note, its legend and the room for them."""

from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.axes import Axes

from treeviz._plots.arguments import Drawing
from treeviz._plots.charts import note
from treeviz._plots.charts.legend import add_legend, hides_data
from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.history import history_of
from treeviz._plots.style.room import axes_size, cell_size, has_room_below, take_room
from treeviz._plots.style.style import Style
from treeviz._warning import warn

NO_LABEL = "_nolegend_"
_MOST_LABEL_LINES = 4


@dataclass(frozen=True)
class Picture:
    """A kind of picture, and what its axes measure. Two calls can share an Axes if these are equal."""

    kind: str
    x: str = ""
    y: str = ""
    is_alone: bool = False  # it has room for one series only

    def describe(self) -> str:
        measures = " against ".join(repr(measure) for measure in (self.y, self.x) if measure)
        return f"{self.kind} ({measures})" if measures else self.kind


def begin(ax: Axes, style: Style, picture: Picture) -> None:
    """Warns if the Axes already holds a picture that cannot be read together with this one."""
    history = history_of(ax)
    earlier = history.picture
    history.picture = picture
    if earlier is not None and ax.has_data() and (earlier != picture or picture.is_alone):
        warn(
            f"this Axes already shows {earlier.describe()}, which cannot be read together with "
            f"{picture.describe()}; pass another ax="
        )


def once(ax: Axes, text: str) -> str:
    """A label for an artist, which keeps it out of the legend if another artist has that label."""
    return NO_LABEL if text in ax.get_legend_handles_labels()[1] else text


def finish(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    xlabel: str = "",
    ylabel: str = "",
    notes: Iterable[str] = (),
    legend_title: str | None = None,
) -> None:
    """Labels the axes, adds the note and the legend, and takes room for them if no layout engine will."""
    history = history_of(ax)
    text = _note_text(ax, style, drawing, notes)
    note_height = note.wrap_below(ax, style, text)[1] if text else 0.0
    _label_axes(ax, xlabel, ylabel, note_height)

    note_box = None
    if text and has_room_below(ax, note_height):
        note.write_below(ax, style, text)
    elif text:
        note_box, note_height = note.write_inside(ax, style, text), 0.0

    if legend_title:
        history.legend_title = Font.from_rc("legend.fontsize").fit(legend_title, 0.7 * cell_size(ax)[0], 2)
    if _needs_legend(ax, drawing):
        add_legend(ax, note_height, note_box)
        if history.legend_box is None:  # it is outside, and has made the Axes smaller
            _label_y(ax, ylabel, note_height + _legend_height(ax))
    take_room(ax)
    _move_neighbours_legends(ax, note_height)


def _note_text(ax: Axes, style: Style, drawing: Drawing, notes: Iterable[str]) -> str:
    """This call's caveats joined to those of earlier calls, whose note it takes the place of."""
    history = history_of(ax)
    if history.note in ax.texts:
        history.note.remove()  # type: ignore[union-attr]
    else:
        history.caveats = []  # what the user has removed does not come back
    history.note = None
    if isinstance(drawing.note, str):
        history.caveats.append(style.labels.user_text(drawing.note))
    elif drawing.note:
        history.caveats += notes
    return " ".join(dict.fromkeys(filter(None, history.caveats)))


def _label_axes(ax: Axes, xlabel: str, ylabel: str, height_below: float) -> None:
    # Each label's lines take room from the other's length.
    _label_y(ax, ylabel, height_below)
    _label_x(ax, xlabel)
    _label_y(ax, ylabel, height_below)


def _label_y(ax: Axes, text: str, height_below: float) -> None:
    if text:
        font = Font.from_rc("axes.labelsize")
        length = max(axes_size(ax)[1] - height_below + 2 * font.size, 6 * font.size)
        ax.set_ylabel(font.fit(text, length, _MOST_LABEL_LINES))


def _label_x(ax: Axes, text: str) -> None:
    """A label too long to be centred ends at the Axes' right edge, and reaches under the rows' labels."""
    if not text:
        return
    font = Font.from_rc("axes.labelsize")
    right_width = history_of(ax).right_width
    width = axes_size(ax)[0]
    centred = font.fit(text, width + font.size / 2 + 2 * right_width, _MOST_LABEL_LINES)
    flush_right = font.fit(text, cell_size(ax)[0] - right_width - 2 * font.size, _MOST_LABEL_LINES)
    if history_of(ax).y_tick_width and count_lines(flush_right) < count_lines(centred):
        ax.set_xlabel(flush_right, loc="right")
    else:
        ax.set_xlabel(centred)


def _needs_legend(ax: Axes, drawing: Drawing) -> bool:
    if not drawing.legend or history_of(ax).is_facet:
        return False
    texts = ax.get_legend_handles_labels()[1]
    if (legend := ax.get_legend()) is not None and legend is not history_of(ax).legend:
        # The user's own legend stays, unless it lacks something.
        return not set(texts) <= {text.get_text() for text in legend.get_texts()}
    is_named = drawing.label is not None or legend is not None or history_of(ax).legend_title is not None
    return len(texts) >= (1 if is_named else 2)


def _legend_height(ax: Axes) -> float:
    legend = ax.get_legend()
    return legend.get_window_extent().height * 72 / ax.figure.dpi  # type: ignore[union-attr]


def _move_neighbours_legends(ax: Axes, note_height: float) -> None:
    """This call may have changed the view of Axes that share an axis with it."""
    siblings = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    for other in siblings - {ax}:
        if hides_data(other):
            add_legend(other, note_height)
            take_room(other)
