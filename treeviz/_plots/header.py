"""The title, note and legend above a plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation, Transform

from treeviz._plots.style.fonts import SMALLEST, Font
from treeviz._plots.style.style import Style

Entry = tuple[Artist, str]

_HANDLE, _HANDLE_GAP, _COLUMN_GAP, _ROW_GAP = 1.4, 0.45, 1.1, 0.2  # in ems
_GAP = 3.0  # points
_MOST_SHARE = 0.15  # of the room's height


def figure_of(ax: Axes) -> Any:
    """The Figure or SubFigure, which an Axes that is drawn in always has."""
    return ax.figure


def points_from(ax: Axes, x: float, y: float) -> Transform:
    """Points, counted from a place given in fractions of the Axes."""
    fractions: Any = ax.transAxes
    return Affine2D().scale(1 / 72) + figure_of(ax).dpi_scale_trans + ScaledTranslation(x, y, fractions)


def dot(color: Any, marker: str = "o", **properties: Any) -> Line2D:
    """A legend handle."""
    return Line2D([], [], **{"color": color, "marker": marker, "markersize": 5, "linestyle": "none"} | properties)


class Beside:
    """Places an inset by points from the parent's top or right edge."""

    def __init__(self, parent: Axes, on_top: bool, start: float = 0.0, end: float = 0.0) -> None:
        self.parent, self.on_top, self.start, self.end = parent, on_top, start, end

    def __call__(self, inset: Any, renderer: Any) -> Bbox:
        figure: Any = self.parent.figure
        box, start, end = self.parent.bbox, self.start * figure.dpi / 72, self.end * figure.dpi / 72
        extents = (
            (box.x0, box.y1, box.x1, box.y1 + end) if self.on_top else (box.x1 + start, box.y0, box.x1 + end, box.y1)
        )
        return Bbox.from_extents(*extents).transformed(figure.transSubfigure.inverted())


@dataclass(frozen=True)
class Arrangement:
    """The header's text, fitted to a width. Heights are in points."""

    font: Font
    note: str
    labels: list[str]
    n_columns: int
    title_font: Font
    title: str

    @property
    def legend_height(self) -> float:
        n_rows = -(-len(self.labels) // self.n_columns)
        return n_rows * (self.font.line + _ROW_GAP * self.font.size) + _GAP * bool(n_rows)

    @property
    def below_title(self) -> float:
        return self.legend_height + self.font.height(self.note) + _GAP * bool(self.note)

    @property
    def height(self) -> float:
        return self.below_title + self.title_font.height(self.title) + 7 * bool(self.title)

    @property
    def is_cut(self) -> bool:
        return any("…" in text for text in (self.note, *self.labels))


class Header:
    def __init__(self, ax: Axes, look: Style) -> None:
        self.ax, self.look = ax, look
        self.title = ""
        self.notes: list[str] = []
        self.entries: list[Entry] = []
        self._note: Text | None = None
        self._legend: Legend | None = None
        self._spacer: Beside | None = None

    def arrange(self, font: Font, width: float, cell_height: float, extra: Sequence[str]) -> Arrangement:
        """In smaller type, if it would otherwise crowd the plot."""
        if self._legend is not None and self._legend not in self.ax.get_children():
            self.entries, self._legend = [], None  # the user has removed or replaced it
        title_font = font.sized(font.size * 1.2).strong
        title = title_font.fit(self.title, width, 2) if self.title else ""
        note = " ".join(f"{each}." for each in (*self.notes, *extra))
        for scale in (0.9, 0.8, 0.7, 0.6):
            small = font.sized(round(2 * scale * font.size) / 2)
            fitted = small.fit(note, width, max(3, int(0.3 * cell_height / small.line))) if note else ""
            made = Arrangement(small, fitted, *self._legend_grid(small, width, cell_height), title_font, title)
            if small.size == SMALLEST or (made.below_title <= _MOST_SHARE * cell_height and not made.is_cut):
                break
        return made

    def _legend_grid(self, font: Font, width: float, cell_height: float) -> tuple[list[str], int]:
        """The labels, which are cut if the legend would take too many rows, and the number of columns."""
        labels = [label for _, label in self.entries]
        most_rows = max(3, int(0.25 * cell_height / font.line))
        padding, n_columns = font.size * (_HANDLE + _HANDLE_GAP + _COLUMN_GAP), 1
        width += font.size * _COLUMN_GAP  # the last column needs no gap
        for share in (1, 2, 3, 4, 6):
            fitted = font.fit_all(labels, max(width / share - padding, 2 * font.size))
            widths = [font.width(label) + padding for label in fitted]
            n_columns = max(
                (n for n in range(1, len(labels) + 1) if sum(max(widths[k::n]) for k in range(n)) <= width), default=1
            )
            if -(-len(labels) // n_columns) <= most_rows:
                break
        return fitted, n_columns

    def place(self, made: Arrangement, left: float) -> None:
        """`left` is where the lines start, in points from the Axes' left edge."""
        ax = self.ax
        self.clear()
        if self.entries:
            self._add_legend(made, left)
        if made.note:
            self._note = Text(left, made.legend_height + _GAP, made.note, va="bottom", ha="left", **made.font.literal)
            self._note.set(color=self.look.muted, transform=points_from(ax, 0, 1), clip_on=False)
            ax.add_artist(self._note)
        if made.title:
            width, height = ax.bbox.size * 72 / figure_of(ax).dpi
            place = {"x": left / width, "y": 1 + made.below_title / height, "pad": 6}
            ax.set_title(
                made.title, loc="left", color=self.look.text_color, **place | made.title_font.literal
            ).set_in_layout(False)
        if self._spacer is None and made.below_title:
            # matplotlib lifts a title above an Axes' insets, so an empty one makes room for ours.
            self._spacer, inset = Beside(ax, on_top=True), ax.inset_axes((0, 1, 1, 0.01))
            inset.set(axes_locator=self._spacer, navigate=False, in_layout=False)
            inset.set_axis_off()
            inset.xaxis.set_visible(False)  # else its unseen ticks would decide the height
        if self._spacer is not None:
            self._spacer.end = made.below_title + 2

    def _add_legend(self, made: Arrangement, left: float) -> None:
        font, labels, n_columns = made.font, made.labels, made.n_columns
        order = [k for column in range(n_columns) for k in range(column, len(labels), n_columns)]  # it fills by column
        # A legend that was there first stays the Axes' own.
        make = self.ax.legend if self.ax.get_legend() is None else partial(Legend, self.ax)
        legend = self._legend = make(
            [self.entries[k][0] for k in order],
            ["-"] * len(order),
            ncols=n_columns,
            loc="lower left",
            bbox_to_anchor=(left, 3),
            bbox_transform=points_from(self.ax, 0, 1),
            prop=font.properties,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_GAP,
            columnspacing=_COLUMN_GAP,
            labelspacing=_ROW_GAP,
            numpoints=1,
        )
        for text, k in zip(legend.get_texts(), order, strict=True):
            text.set(text=labels[k], color=self.look.text_color, parse_math=False, usetex=False)
        if legend is not self.ax.get_legend():
            self.ax.add_artist(legend).set_clip_on(False)

    def artists(self) -> list[Artist]:
        children = self.ax.get_children()
        return [artist for artist in (self._note, self._legend) if artist is not None and artist in children]

    def clear(self) -> None:
        for artist in self.artists():
            artist.remove()
        self._note = self._legend = None
