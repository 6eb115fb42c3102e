"""What earlier calls have put in an Axes, so that a later call can add to it."""

from dataclasses import dataclass, field
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox


@dataclass
class History:
    """Read only during our own calls, never when the figure is drawn."""

    picture: Any = None
    is_facet: bool = False  # seaborn lays the Axes out, and draws the legend
    awaits_spacing: bool = False  # it is in a grid of ours, which will be spaced once all panels are drawn
    is_raised: bool = False  # it has taken room at the bottom
    n_series: int = 0
    class_color: Any = None  # that the first series took out of turn
    series_labels: list[str] = field(default_factory=list)  # of series that came with a colour and a label
    rows: list[Any] = field(default_factory=list)
    lanes: list[Any] = field(default_factory=list)
    column: list[Text] = field(default_factory=list)
    span: Any = None
    coverage: Any = None  # the bins and bounds of a coverage plot
    rug: Any = None
    missing_marks: list[Artist] = field(default_factory=list)
    caveats: list[tuple[str | None, list[str]]] = field(default_factory=list)  # each call's label and its notes
    axis_labels: dict[str, tuple[str, str]] = field(default_factory=dict)  # as given and as wrapped, by "x" and "y"
    note: Text | None = None
    note_box: Bbox | None = None  # as shares of the Axes, if it is inside
    legend: Legend | None = None
    legend_place: tuple[str, tuple[float, float]] | None = None  # with its size, if it is inside the Axes
    legend_title: str | None = None
    # In points
    cell_size: tuple[float, float] | None = None
    heading_height: float = 0.0  # the cell's part of the room for the figure's title and note
    first_interval: tuple[float, float] | None = None  # from the left edge to the right, before room was taken
    y_tick_width: float = 0.0
    x_tick_height: float = 0.0
    right_width: float = 0.0  # of a column of amounts, a colour bar or both
    note_height: float = 0.0  # if it is under the x axis' label
    legend_height: float = 0.0  # likewise
    legend_width: float = 0.0  # if it is right of the Axes


def history_of(ax: Axes) -> History:
    # It is kept on the background patch, which is copied with the figure and replaced by `ax.clear()`.
    history: History = vars(ax.patch).setdefault("_treeviz_history", History())
    return history
