"""The title, note and legend above a plot."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation, Transform

from treeviz.plots.look import Look
from treeviz.plots.text import Font

Entry = tuple[Artist, str]

_HANDLE, _HANDLE_GAP, _COLUMN_GAP, _ROW_GAP = 1.4, 0.45, 1.1, 0.2  # in ems


def points_from(ax: Axes, x: float, y: float) -> Transform:
    """Points, counted from a place given in fractions of the Axes."""
    return Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans + ScaledTranslation(x, y, ax.transAxes)  # type: ignore[union-attr]


def dot(color: Any, marker: str = "o", **properties: Any) -> Line2D:
    """A legend handle."""
    return Line2D([], [], **{"color": color, "marker": marker, "markersize": 5, "linestyle": "none"} | properties)


class Beside:
    """Places an inset by points from the parent's top or right edge."""

    def __init__(self, parent: Axes, on_top: bool, start: float = 0.0, end: float = 0.0) -> None:
        self.parent, self.on_top, self.start, self.end = parent, on_top, start, end

    def __call__(self, inset: Axes, renderer: Any) -> Bbox:
        figure: Any = self.parent.figure
        box, start, end = self.parent.bbox, self.start * figure.dpi / 72, self.end * figure.dpi / 72
        extents = (
            (box.x0, box.y1, box.x1, box.y1 + end) if self.on_top else (box.x1 + start, box.y0, box.x1 + end, box.y1)
        )
        return Bbox.from_extents(*extents).transformed(figure.transSubfigure.inverted())


class Header:
    def __init__(self, ax: Axes, look: Look) -> None:
        self.ax, self.look = ax, look
        self.title = ""
        self.notes: list[str] = []
        self.entries: list[Entry] = []
        self._note: Text | None = None
        self._legend: Legend | None = None
        self._spacer: Beside | None = None

    def _legend_grid(self, font: Font, width: float, height: float) -> tuple[int, list[str]]:
        """The number of columns and the labels, which are cut if the legend would take too many rows."""
        labels = [label for _, label in self.entries]
        most_rows = max(2, int(0.22 * height / font.line))
        for share in (1, 2, 3, 4, 6):
            fitted = font.fit_all(
                labels, max(width / share - font.size * (_HANDLE + _HANDLE_GAP + _COLUMN_GAP), 2 * font.size)
            )
            widths = [font.width(label) + font.size * (_HANDLE + _HANDLE_GAP + _COLUMN_GAP) for label in fitted]
            n_columns = next(
                (
                    n
                    for n in range(len(labels), 0, -1)
                    if sum(max(widths[k::n]) for k in range(n)) <= width + font.size * _COLUMN_GAP
                ),
                1,
            )
            if -(-len(labels) // n_columns) <= most_rows:
                break
        return n_columns, fitted

    def _texts(self, font: Font, width: float, height: float, extra: Sequence[str]) -> tuple[str, str]:
        title = font.sized(font.size * 1.2).strong.fit(self.title, width, 2) if self.title else ""
        note = " ".join(f"{each}." for each in (*self.notes, *extra))
        return title, _small(font).fit(note, width, max(3, int(0.3 * height / font.line))) if note else ""

    def heights(self, font: Font, width: float, height: float, extra: Sequence[str] = ()) -> tuple[float, float, float]:
        """Of the legend, the note and the title, each with the gap below it."""
        if self._legend is not None and self._legend not in self.ax.get_children():
            self.entries, self._legend = [], None  # the user has removed or replaced it
        small, (title, note) = _small(font), self._texts(font, width, height, extra)
        n_rows = -(-len(self.entries) // self._legend_grid(small, width, height)[0]) if self.entries else 0
        parts = (
            n_rows * (small.line + _ROW_GAP * small.size),
            small.height(note),
            font.sized(font.size * 1.2).height(title),
        )
        legend, noted, titled = (part + gap if part else 0.0 for part, gap in zip(parts, (3, 3, 7), strict=True))
        return legend, noted, titled

    def is_cut(self, font: Font, width: float, height: float, extra: Sequence[str]) -> bool:
        labels = self._legend_grid(_small(font), width, height)[1] if self.entries else []
        return any("…" in text for text in (*labels, *self._texts(font, width, height, extra)))

    def place(self, font: Font, left: float, width: float, height: float, extra: Sequence[str]) -> None:
        """`left` is where the lines start, in points from the Axes' left edge."""
        ax, small = self.ax, _small(font)
        legend_height, note_height, _ = self.heights(font, width, height, extra)
        title, note = self._texts(font, width, height, extra)
        self.clear()
        if self.entries:
            self._add_legend(small, left, width, height)
        if note:
            self._note = Text(
                left, legend_height + 3, note, color=self.look.muted, va="bottom", ha="left", **small.literal
            )
            self._note.set(transform=points_from(ax, 0, 1), clip_on=False)
            ax.add_artist(self._note)
        if title:
            start = left / (ax.bbox.width * 72 / ax.figure.dpi)  # type: ignore[union-attr]
            strong = font.sized(font.size * 1.2).strong
            ax.set_title(title, loc="left", x=start, pad=5, color=self.look.ink, **strong.literal).set_in_layout(False)
        if self._spacer is None and legend_height + note_height:
            # matplotlib lifts a title above an Axes' insets, so an empty one makes room for ours.
            self._spacer, inset = Beside(ax, on_top=True), ax.inset_axes((0, 1, 1, 0.01))
            inset.set(axes_locator=self._spacer, navigate=False, in_layout=False)
            inset.set_axis_off()
            inset.xaxis.set_visible(False)  # else its unseen ticks would decide the height
        if self._spacer is not None:
            self._spacer.end = legend_height + note_height + 2

    def _add_legend(self, font: Font, left: float, width: float, height: float) -> None:
        n_columns, labels = self._legend_grid(font, width, height)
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
            text.set(text=labels[k], color=self.look.ink, parse_math=False, usetex=False)
        if legend is not self.ax.get_legend():
            self.ax.add_artist(legend).set_clip_on(False)

    def artists(self) -> list[Artist]:
        children = self.ax.get_children()
        return [artist for artist in (self._note, self._legend) if artist is not None and artist in children]

    def clear(self) -> None:
        for artist in self.artists():
            artist.remove()
        self._note = self._legend = None


def _small(font: Font) -> Font:
    return font.sized(font.size * 0.9)
