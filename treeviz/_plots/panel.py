"""Fits a plot's text to its Axes whenever the figure is drawn.

matplotlib asks an Axes' locator for its position before every draw, and a `Panel` is that
locator. It keeps the header and the right-hand column inside the Axes' own place, lets the labels
use the free space around it, and draws the Axes smaller only where they would otherwise be cut off.
"""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from treeviz._plots.header import Header, figure_of
from treeviz._plots.style.fonts import SMALLEST, Font
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import LabelAwareLocator

_EMS_ACROSS, _EMS_DOWN = 26, 18  # the least room that a plot needs
_EDGES = (2.0, 8.0)  # points kept free at the figure's edge, with a layout engine's padding and without
_SMALLEST_SHARE = 0.25  # of its place, that an Axes keeps


def _place_of(ax: Axes) -> Bbox:
    """The pixels that the layout gave an Axes."""
    return ax.get_position(original=True).transformed(figure_of(ax).transSubfigure)


class Content:
    """The part of a plot that depends on the room. The default does not."""

    def right_column(self, font: Font) -> float:
        """The points to keep free on the right."""
        return 0.0

    def fit(self, font: Font, width: float, height: float, cell_width: float) -> Sequence[str]:
        """Redraw for an Axes of this size, and return notes on what was left out."""
        return ()


class _Label:
    """An axis label that is wrapped and sized to fit, until the user sets their own."""

    def __init__(self, text: Text, wording: str) -> None:
        self.text, self.wording, self.full_size = text, wording, text.get_fontproperties().get_size_in_points()
        text.set(text=wording, parse_math=False, usetex=False)
        self.shown, self.size = wording, self.full_size

    def fit(self, font: Font, limit: float, length: float) -> None:
        if self.text.get_text() != self.shown or self.text.get_fontsize() != self.size:
            self.text.set_parse_math(self.text.get_text() != self.shown)
            return
        font = font.sized(min(self.full_size, limit))
        if font.wrap(self.wording, length).count("\n") > 1:
            font = font.sized(font.size * 0.85)
        self.shown, self.size = font.fit(self.wording, length, 3), font.size
        self.text.set(text=self.shown, fontsize=self.size)


class Panel(Artist):
    """As an artist it draws nothing, but it tells a layout engine how much room the labels want."""

    def __init__(self, ax: Axes, look: Style, xlabel: str = "", ylabel: str = "") -> None:
        super().__init__()
        earlier: Any = ax.get_axes_locator()
        if isinstance(earlier, Panel):
            earlier.retire()
            earlier = earlier._outer
        self.ax, self.look = ax, look
        self._outer: Any = earlier
        self.header = Header(ax, look)
        self.content = Content()
        self.followers: list[Panel] = []  # panels to the right that this one's header spans
        self.leader: Panel | None = None
        self.keeps_to_its_place = False  # the labels too stay inside the Axes' own place
        self._labels = (_Label(ax.xaxis.label, xlabel), _Label(ax.yaxis.label, ylabel))
        self._tick_sizes: dict[str, float] = {}
        self._fitted_for: Any = None
        self._position = self._wanted = Bbox.unit()
        self._header_height = 0.0
        self._is_fitting = False
        ax.spines[["top", "right"]].set_visible(False)
        ax.add_artist(self)
        self.set_clip_on(False)
        ax.set_axes_locator(self)

    def finish(self) -> Axes:
        """Fit once now, so that the artists exist before the first draw."""
        self._fitted_for = None
        self.ax.apply_aspect(self(self.ax, None))
        return self.ax

    def follow(self, leader: "Panel", shares_y: bool) -> None:
        """Give the header over to a panel on the left."""
        self.leader = leader
        leader.followers.append(self)
        own = self.header
        leader.header.notes += [note for note in own.notes if note not in leader.header.notes]
        known = {label for _, label in leader.header.entries}
        leader.header.entries += [entry for entry in own.entries if entry[1] not in known]
        own.notes, own.entries = [], []
        if shares_y:
            self.ax.tick_params(labelleft=False)
            self.ax.yaxis.label.set_visible(False)

    def retire(self) -> None:
        """Another plot takes the Axes over."""
        if self in self.ax.get_children():
            self.header.clear()
            self.remove()

    def get_subplotspec(self) -> Any:
        """`tight_layout` asks the locator, not the Axes."""
        source: Any = self._outer or self.ax
        return source.get_subplotspec() if hasattr(source, "get_subplotspec") else None

    def get_tightbbox(self, renderer: Any = None) -> Bbox | None:
        engine = figure_of(self.ax).figure.get_layout_engine()
        is_asked_by_engine = engine is not None and not isinstance(engine, PlaceHolderLayoutEngine)
        return self._wanted if is_asked_by_engine and not self.keeps_to_its_place else None

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        place = self._outer(ax, renderer) if self._outer else ax.get_position(original=True)
        if self not in ax.get_children():  # the Axes was cleared
            return place
        if self._is_fitting:
            return self._position
        figure = figure_of(ax)
        slot = place.transformed(figure.transSubfigure)
        if self.leader is not None:
            self.leader(self.leader.ax, renderer)
        room = self._room(slot)
        if self._state(slot, room) != self._fitted_for:
            self._is_fitting = True
            try:
                self._fit(slot, room, renderer)
            finally:
                self._is_fitting = False
            self._fitted_for = self._state(slot, room)
        return self._position

    def _state(self, slot: Bbox, room: Bbox) -> Any:
        ax = self.ax
        labels = [(each.text.get_text(), each.text.get_fontsize()) for each in self._labels]
        ticks = [(axis.majorTicks[0].label1.get_fontsize(), axis.major.formatter) for axis in (ax.xaxis, ax.yaxis)]
        view = ax.viewLim.bounds
        return slot.bounds, room.bounds, figure_of(ax).dpi, view, labels, ticks, len(self.header.artists())

    def _room(self, slot: Bbox) -> Bbox:
        """How far the labels may reach: to the figure's edge, or to a neighbour."""
        if self.keeps_to_its_place:
            return slot
        figure = figure_of(self.ax)
        point = figure.dpi / 72
        left, bottom, right, top = figure.bbox.padded(
            -_EDGES[figure.figure.get_layout_engine() is None] * point
        ).extents
        for other in figure.axes:
            box = _place_of(other)
            if other is self.ax or not other.get_visible():
                continue
            if box.x1 <= slot.x0 + 1 and box.y0 < slot.y1 and box.y1 > slot.y0:
                left = max(left, box.x1 + 8 * point)
            if box.y1 <= slot.y0 + 1 and box.x0 < slot.x1 and box.x1 > slot.x0:
                title = max((other.get_title(loc) for loc in ("left", "center", "right")), key=len)
                above = self.look.font.sized(other.title.get_fontsize()).height(title) + 6 * bool(title)
                bottom = max(bottom, box.y1 + (above + 3) * point)
        return Bbox.from_extents(left, bottom, right, top)

    def _cell(self, slot: Bbox) -> tuple[float, float]:
        """The Axes' share of the figure in pixels. A layout engine does not change it, so fitting cannot oscillate."""
        spec, figure = self.get_subplotspec(), figure_of(self.ax)
        if spec is None:
            return slot.width * 1.2, slot.height * 1.2
        share, frame = (
            spec.get_position(figure),
            spec.get_topmost_subplotspec().get_gridspec().get_subplot_params(figure),
        )
        width = share.width / (frame.right - frame.left) * figure.bbox.width
        height = share.height / (frame.top - frame.bottom) * figure.bbox.height
        return min(width, 2.5 * slot.width), min(height, 2.5 * slot.height)

    def _fit(self, slot: Bbox, room: Bbox, renderer: Any) -> None:
        """Labels depend on the Axes' size and its size on them, so the two are settled in a few rounds."""
        ax, figure = self.ax, figure_of(self.ax)
        point = figure.dpi / 72
        cell_width, cell_height = (side / point for side in self._cell(slot))
        limit = max(SMALLEST, round(2 * min(cell_width / _EMS_ACROSS, cell_height / _EMS_DOWN)) / 2)
        limit = self.look.font.size if self.look.keeps_size else limit
        font = self.look.font.sized(min(self.look.font.size, limit))
        self.size_ticks("x", font.size)
        self.size_ticks("y", font.size)
        column = self.content.right_column(font)
        if isinstance(locator := ax.xaxis.get_major_locator(), LabelAwareLocator):
            locator.overhang = LabelAwareLocator.overhang + column
        end = max((_place_of(each.ax).x1 for each in self.followers), default=slot.x1)

        left, bottom, right, start = slot.x0, slot.y0, slot.x1 - column * point, slot.x0
        notes: Sequence[str] = ()
        for attempt in range(6):
            header = self.header.arrange(font, (end - start) / point, cell_height, notes)
            height = header.height + (self.leader._header_height if self.leader else 0)
            self._header_height = height if attempt < 3 else max(height, self._header_height)  # ends any flip-flop
            top = max(slot.y1 - self._header_height * point, bottom + _SMALLEST_SHARE * (slot.y1 - bottom))
            box = Bbox.from_extents(left, bottom, right, top)
            self._position = box.transformed(figure.transSubfigure.inverted())
            ax.apply_aspect(self._position)
            if height and isinstance(locator := ax.yaxis.get_major_locator(), LabelAwareLocator):
                locator.overhang = 2.0  # the header may reach over the labels
            earlier_notes, header_start = notes, start
            notes = self.content.fit(font, box.width / point, box.height / point, cell_width)
            reach = self._fit_labels(font, limit * 1.1, box, slot, renderer)
            left = min(max(slot.x0, room.x0 + box.x0 - reach.x0), right - _SMALLEST_SHARE * slot.width)
            bottom = min(max(slot.y0, room.y0 + box.y0 - reach.y0), slot.y1 - 2 * _SMALLEST_SHARE * slot.height)
            right = max(min(right, room.x1 - (reach.x1 - box.x1)), left + _SMALLEST_SHARE * slot.width)
            start = max(left - (box.x0 - reach.x0), room.x0)
            moves = (left - box.x0, bottom - box.y0, right - box.x1, start - header_start)
            if notes == earlier_notes and max(map(abs, moves)) < 0.3 * point:
                break

        aligned = self.header.arrange(font, (end - box.x0) / point, cell_height, notes)
        if not header.title and (aligned.height, aligned.font, aligned.is_cut) == (header.height, header.font, False):
            header, header_start = aligned, box.x0  # flush with the Axes, if it needs no more width than that
        self.header.place(header, (header_start - box.x0) / point)
        for artist in self.header.artists():
            artist.set_in_layout(not self.followers)
        self._wanted = Bbox.from_extents(slot.x0 - box.x0 + reach.x0, slot.y0 - box.y0 + reach.y0, slot.x1, slot.y1)

    def size_ticks(self, name: Any, size: float) -> float:
        """Sets the size of an axis' tick labels, unless the user has since set their own. Returns the size in force."""
        current = float(getattr(self.ax, f"{name}axis").majorTicks[0].label1.get_fontsize())
        if self._tick_sizes.get(name, current) != current:
            return current
        if current != size:
            self.ax.tick_params(axis=name, labelsize=size)
        self._tick_sizes[name] = size
        return size

    def _fit_labels(self, font: Font, limit: float, box: Bbox, slot: Bbox, renderer: Any) -> Bbox:
        """Returns how far the Axes reaches with its labels."""
        ax, point = self.ax, figure_of(self.ax).dpi / 72
        if not ax.axison:
            return box
        for axis in (ax.xaxis, ax.yaxis):
            for tick in axis.get_major_ticks(max(len(axis.get_majorticklocs()), 1)):
                tick.label1.set(parse_math=False, usetex=False)
        self._labels[1].fit(font, limit, box.height / point + font.size)
        side = ax.yaxis.get_tightbbox(renderer)
        # A long label is centred under the Axes and its row labels together.
        start, end = box.x0 if side is None else min(side.x0, box.x0), slot.x1
        xlabel = self._labels[0]
        xlabel.fit(font, limit, (end - start) / point)
        half = font.sized(xlabel.size).width(xlabel.shown) * point / 2
        xlabel.text.set_x((min(max((box.x0 + box.x1) / 2, start + half), end - half) - box.x0) / box.width)
        boxes = [box, side, ax.xaxis.get_tightbbox(renderer)]
        return Bbox.union([each for each in boxes if each is not None])
