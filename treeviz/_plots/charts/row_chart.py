"""Charts with one labelled row per item, which show as many rows as fit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from treeviz._plots.panel import Content, Panel
from treeviz._plots.style.fonts import Font
from treeviz._text import number_format

_LABEL_SHARE = 0.43  # of the room's width
_AFTER_COLUMN = 0.5  # ems
_THICKEST_BAR = 22.0  # points


@dataclass(frozen=True)
class Rows:
    labels: list[str]
    amounts: list[str] = field(default_factory=list)  # for the right-hand column
    strong: frozenset[int] = frozenset()
    notes: tuple[str, ...] = ()
    values: dict[int, str] = field(default_factory=dict)  # what follows a row's label, such as "= 3"

    @property
    def whole_labels(self) -> list[str]:
        return [f"{label} {self.values[k]}" if k in self.values else label for k, label in enumerate(self.labels)]

    def fitted(self, font: Font, width: float, n_lines: int) -> list[str]:
        """A name and its value are cut apart, so that neither is lost in the other."""
        if not self.values:
            return font.fit_all(self.labels, width, n_lines)
        fitted = []
        for k, whole in enumerate(self.whole_labels):
            if font.width(whole) <= width or k not in self.values:
                fitted.append(font.fit(whole, width, n_lines))
            elif n_lines > 1:
                fitted.append(f"{font.fit_all(self.labels, width, n_lines - 1)[k]}\n{font.fit(self.values[k], width)}")
            else:
                value = font.fit(self.values[k], max(width - font.width(self.labels[k] + " "), width / 2))
                fitted.append(f"{font.fit_all(self.labels, width - font.width(' ' + value))[k]} {value}")
        return fitted


class Redrawn(Content):
    """Content that replaces its own artists, and leaves all others alone."""

    def __init__(self, panel: Panel) -> None:
        self.panel, self.ax, self.look = panel, panel.ax, panel.look
        self._artists: list[Artist] = []
        self._containers: list[Any] = []
        panel.content = self

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        for artist in set(self._artists) & set(self.ax.get_children()):
            artist.remove()
        self.ax.containers[:] = [
            each for each in self.ax.containers if not any(each is own for own in self._containers)
        ]
        artists, n_containers = set(self.ax.get_children()), len(self.ax.containers)
        yield
        self._artists = [artist for artist in self.ax.get_children() if artist not in artists]
        self._containers = self.ax.containers[n_containers:]


class RowChart(Redrawn):
    """Subclasses say what `n_rows` rows hold, and draw them at y = 0, 1, 2 from the top."""

    fewest = 2
    least_pitch = 1.12  # in lines of text
    shows_all = False  # if the rows do not fit, some lose their label and none is dropped

    def __init__(self, panel: Panel, most: int) -> None:
        super().__init__(panel)
        self.most = most
        self._drawn: Any = None
        self.ax.spines["left"].set_visible(False)
        self.ax.tick_params(axis="y", which="both", left=False, right=False)
        self.ax.grid(False, axis="y")

    def rows(self, n_rows: int) -> Rows:
        raise NotImplementedError

    def draw(self, n_rows: int, thickness: float) -> None:
        """`thickness` is a bar's, in rows."""
        raise NotImplementedError

    def right_column(self, font: Font) -> float:
        sizes = {self.most, *range(min(self.fewest, self.most), min(self.most, 30))}
        widths = [
            (font.strong if k in rows.strong else font).width(text)
            for rows in map(self.rows, sizes)
            for k, text in enumerate(rows.amounts)
        ]
        return max(widths) + font.size * (0.7 + _AFTER_COLUMN) if widths else 0.0

    def fit(self, font: Font, width: float, height: float, cell_width: float) -> Sequence[str]:
        snug = np.floor(2 * font.size * height / (self.most * self.least_pitch * font.line)) / 2
        font = font.sized(self.panel.size_ticks("y", font.sized(np.clip(snug, 0.8 * font.size, font.size)).size))
        label_width = _LABEL_SHARE * cell_width - font.size
        n_rows = self._room_for(height, font.line * self.least_pitch)
        if (
            np.median([font.width(label) for label in self.rows(n_rows).whole_labels]) > 1.15 * label_width
        ):  # fewer rows of two lines beat many that are mostly cut away
            n_rows = max(self._room_for(height, 2.1 * font.line), min(n_rows, self.fewest))
        rows, pitch = self.rows(n_rows), height / n_rows
        n_lines = int(np.clip(pitch / (1.04 * font.line), 1, 3))
        stride = max(1, int(np.ceil(font.line / pitch - 0.05)))
        thickness = round(min(0.72, _THICKEST_BAR / pitch), 1) or 0.1
        labels = rows.fitted(font, label_width, n_lines)[::stride]
        if self._drawn != (n_rows, thickness, labels, font):
            self._drawn = (n_rows, thickness, labels, font)
            with self.redrawing():
                self.draw(n_rows, thickness)
                self._label(rows, labels, stride, font)
        return rows.notes + (f"1 row in {stride} is labelled",) * (stride > 1)

    def _room_for(self, height: float, pitch: float) -> int:
        return self.most if self.shows_all else min(self.most, max(self.fewest, int(height / pitch)))

    def _label(self, rows: Rows, labels: list[str], stride: int, font: Font) -> None:
        ax, places = self.ax, range(0, len(rows.labels), stride)
        ax.set_ylim(len(rows.labels) - 0.5, -0.5)
        ax.set_yticks(places, labels, parse_math=False, usetex=False)
        offset = self.right_column(font) - _AFTER_COLUMN * font.size
        for place, tick in zip(places, ax.yaxis.get_major_ticks(), strict=False):
            tick.label1.set_fontweight("bold" if place in rows.strong else "normal")
            if rows.amounts:
                own = font.strong if place in rows.strong else font
                ax.annotate(
                    rows.amounts[place],
                    (1, place),
                    (offset, 0),
                    ax.get_yaxis_transform(),
                    "offset points",
                    ha="right",
                    va="center_baseline",
                    color=self.look.text_color,
                    annotation_clip=False,
                    in_layout=False,
                    **own.literal,
                )

    def guides(self, n_rows: int) -> None:
        """Faint lines that lead the eye from each label to its marks."""
        across = self.ax.get_yaxis_transform()
        self.ax.hlines(
            range(n_rows), 0, 1, transform=across, color=self.look.grey, alpha=0.3, linewidth=0.5, zorder=0.6
        )

    def zero_line(self) -> None:
        # Bars make 0 an edge of the Axes, where half the line is clipped.
        self.ax.axvline(0, color=self.look.text_color, linewidth=1.2, zorder=2.5, snap=False)


def commonest(counts: np.ndarray, n_kept: int) -> np.ndarray:
    return np.sort(np.argsort(-counts, kind="stable")[:n_kept])


def rarer_note(n_left_out: int) -> tuple[str, ...]:
    return (f"{number_format.count(n_left_out, 'rarer category', 'rarer categories')} not shown",) if n_left_out else ()


def refuse_shared_rows(ax: Axes | None) -> None:
    if ax is not None and len(ax.get_shared_y_axes().get_siblings(ax)) > 1:
        raise ValueError(
            "this plot labels its own rows, so its Axes cannot share a y axis; create it with sharey=False"
        )


@dataclass(frozen=True)
class TopN:
    """Sorted items, of which those past the last row share it."""

    n_items: int
    top: int

    @classmethod
    def of(cls, n_items: int, top: int | None, default: int) -> "TopN":
        # By default, a single item is not folded into a row that would hold it anyway.
        return cls(n_items, top or (n_items if n_items == default + 1 else default))

    @property
    def most(self) -> int:
        return min(self.n_items, self.top + 1)

    def n_own(self, n_rows: int) -> int:
        return self.n_items if self.n_items <= min(n_rows, self.top) else n_rows - 1

    def labels(self, labels: Sequence[str], n_rows: int) -> list[str]:
        n_own = self.n_own(n_rows)
        return [*labels[:n_own], *[number_format.count(self.n_items - n_own, "other feature")] * (n_own < self.n_items)]

    def sums(self, values: np.ndarray, n_rows: int) -> np.ndarray:
        """Folds the first axis."""
        n_own = self.n_own(n_rows)
        return values if n_own == self.n_items else np.concatenate([values[:n_own], np.nansum(values[n_own:], 0)[None]])
