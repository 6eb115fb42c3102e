"""What every chart does first and last: its axis labels, its note, its legend and the room for them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes

from treeviz._plots.charts import note
from treeviz._plots.charts.legend import add_legend, hides_data
from treeviz._plots.drawing import AxesInUseError, Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import (
    axes_size,
    cell_size,
    has_engine,
    has_room_below,
    shows_tick_labels,
    take_room,
    twins_of,
    x_axis_height,
    x_axis_owner,
    x_label_span,
)
from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.style import Style

NO_LABEL = "_nolegend_"
_MAX_LABEL_LINES = 4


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
    """Refuses a picture that cannot be read together with what the Axes holds. Call it before drawing anything."""
    for twin in twins_of(ax):
        earlier = history_of(twin).picture
        if earlier is None or not (twin.has_data() or twin.artists):
            continue
        if twin is ax:
            is_at_odds = earlier != picture or picture.is_alone
        else:  # a twin has one axis of its own, and the other must mean the same in both
            shared = "x" if ax.get_shared_x_axes().joined(ax, twin) else "y"
            is_at_odds = earlier.kind == picture.kind and getattr(earlier, shared) != getattr(picture, shared)
        if is_at_odds:
            raise AxesInUseError(
                f"{'this Axes' if twin is ax else 'the twin of this Axes'} already shows {earlier.describe()}, which "
                f"cannot be read together with {picture.describe()}; pass another ax="
            )
    history_of(ax).picture = picture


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
    shared_notes: Iterable[str] = (),
) -> None:
    """Labels the axes, adds the note and the legend, and takes room for them if no layout engine will.

    `notes` are about this call's series. `shared_notes` are about all in the Axes, and replace those of earlier calls.
    """
    history = history_of(ax)
    _set_axis_label(ax, "x", xlabel)
    _set_axis_label(ax, "y", ylabel)
    owner = x_axis_owner(ax)  # twins have one note between them
    text = _note_text(owner, style, drawing, notes, shared_notes)
    _wrap_axis_labels(ax)
    is_written = note.write_if_room(owner, style, text)
    if legend_title is not None:
        history.legend_title = Font.from_rc("legend.fontsize").fit(legend_title, 0.7 * cell_size(ax)[0], 2)
    if _needs_legend(ax, drawing):
        add_legend(ax)
    if not is_written:
        note.write_without_room(owner, style, text)
    _settle(ax)
    take_room(ax)
    if owner is not ax:
        take_room(owner)
    if not has_engine(ax) and _settle(ax):  # the Axes is smaller now
        take_room(ax)
    _settle_neighbours(ax)


def _note_text(ax: Axes, style: Style, drawing: Drawing, notes: Iterable[str], shared_notes: Iterable[str]) -> str:
    """This call's caveats joined to those of earlier calls, whose note it takes the place of."""
    history = history_of(ax)
    if history.note in ax.texts:
        history.note.remove()  # type: ignore[union-attr]
    elif history.note is not None:
        history.caveats = []  # what the user has removed does not come back
    history.note, history.note_box, history.note_height = None, None, 0.0
    labels = style.labels
    if isinstance(drawing.note, str):
        history.caveats.append((None, [labels.user_text(drawing.note)]))
    elif drawing.note:
        history.caveats.append((None if drawing.label is None else labels.user_text(drawing.label), list(notes)))

    sentences = list(shared_notes) if drawing.note is True else []
    for text in dict.fromkeys(text for _, texts in history.caveats for text in texts if text):
        series = [label or "" for label, texts in history.caveats if text in texts]
        if all(series) and len(series) < len(history.caveats):  # it holds for some series only
            sentences.append(labels.say("chart.note_series", series=labels.listing(series), note=text))
        else:
            sentences.append(text)
    return " ".join(sentences)


def _set_axis_label(ax: Axes, name: str, text: str) -> None:
    """Sets the label of the "x" or "y" axis, unless the user has replaced that of an earlier call."""
    history, axis = history_of(ax), getattr(ax, f"{name}axis")
    earlier = history.axis_labels.get(name)
    if not text or (earlier and earlier[0] == text and earlier[1] != axis.get_label_text()):
        return
    axis.set_label_text(text)
    history.axis_labels[name] = (text, text)
    if history.is_facet and not shows_tick_labels(axis):  # as seaborn does, only the outer facets are labelled
        axis.label.set_visible(False)


def _wrap_axis_labels(ax: Axes) -> bool:
    """Wraps our labels to the Axes' size, unless the user has changed them. Returns whether any is now different."""
    labels = history_of(ax).axis_labels
    before = dict(labels)
    # Each label's lines take room from the other's length.
    for name in ("y", "x", "y"):
        shown = ax.get_xlabel() if name == "x" else ax.get_ylabel()
        if name not in labels or labels[name][1] != shown:
            continue
        text, font = labels[name][0], Font.of(getattr(ax, f"{name}axis").label)
        if name == "x":
            wrapped = _wrap_x_label(ax, font, text)
        else:
            wrapped = _fitted(ax, font, text, max(axes_size(ax)[1] + font.size, 6 * font.size))
            ax.yaxis.label.set_text(wrapped)
        labels[name] = (text, wrapped)
    return labels != before


def _wrap_x_label(ax: Axes, font: Font, text: str) -> str:
    """A label too long to be centred ends at the Axes' right edge, and reaches under the rows' labels."""
    history = history_of(ax)
    if history.is_facet:  # seaborn will make the facets equally wide, so their labels should wrap alike
        wrapped = _fitted(ax, font, text, 0.85 * cell_size(ax)[0])
        ax.set_xlabel(wrapped)
        return wrapped
    width = axes_size(ax)[0]
    overhang = min(history.right_width, history.y_tick_width or 3 * font.size)
    wrapped = _fitted(ax, font, text, width + font.size / 2 + 2 * overhang)
    flush_right = _fitted(ax, font, text, width + history.y_tick_width)
    extra_height = font.height(wrapped) - font.height(ax.get_xlabel() or " ")
    if count_lines(wrapped) > 1 and not has_room_below(ax, extra_height):
        return _spread_x_label(ax, font, text)
    if count_lines(flush_right) < count_lines(wrapped):
        wrapped = flush_right
        ax.set_xlabel(wrapped, loc="right")
    else:
        ax.set_xlabel(wrapped)
    return wrapped


def _spread_x_label(ax: Axes, font: Font, text: str) -> str:
    """With no room for more lines, the label takes the cell's whole width, as near to the middle as it can be."""
    width, left, right = x_label_span(ax)
    wrapped = _fitted(ax, font, text.replace("\n", " "), left + width + right)
    half = font.width(wrapped) / 2
    middle = min(max(width / 2, half - left), width + right - half)
    ax.set_xlabel(wrapped, x=middle / width, ha="center")
    return wrapped


def _fitted(ax: Axes, font: Font, text: str, length: float) -> str:
    """A label that must be shortened still differs from the others in its figure."""
    length = min(max(length, font.widest_word_part(text)), 1.5 * length)  # a word may overhang rather than break
    wrapped = font.wrap_evenly(text, length)
    if count_lines(wrapped) <= _MAX_LABEL_LINES:
        return wrapped
    figure: Any = ax.figure
    others = [whole for each in figure.axes for whole, _ in history_of(each).axis_labels.values()]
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


def _settle(ax: Axes) -> bool:
    """Wraps the labels again, and moves our legend if it is now in the way. Returns whether anything changed."""
    history, height = history_of(ax), x_axis_height(ax)
    has_changed = _wrap_axis_labels(ax)
    is_below = history.legend_height > 0 and ax.get_legend() is history.legend
    if hides_data(ax) or (is_below and x_axis_height(ax) != height):
        add_legend(ax)
        return True
    return has_changed


def _settle_neighbours(ax: Axes) -> None:
    """Through shared axes or the layout, this call may have changed the view or the size of earlier calls' Axes."""
    figure: Any = ax.figure
    for other in figure.axes:
        if other is not ax and history_of(other).axis_labels and _settle(other):
            take_room(other)
