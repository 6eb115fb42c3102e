"""What earlier calls have put in an Axes, so that a later call can add to it."""

from dataclasses import dataclass, field
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox


@dataclass
class History:
    """A field of type `Any` holds an object of the chart module that uses it."""

    picture: Any = None
    is_facet: bool = False  # seaborn spaces the Axes and draws the legend.
    is_panel: bool = False  # `panel_grid` spaces the Axes.
    is_raised: bool = False  # `take_room` has moved its lower edge up.
    first_box: Bbox | None = None  # The plotting area in points, before `take_room` made it narrower.
    cell_size: tuple[float, float] | None = None
    right_width: float = 0.0  # Points taken by a column of amounts or a colour bar.

    # Series
    n_series: int = 0
    class_color: Any = None  # The first series' class colour; later series skip it.
    series_labels: list[str] = field(default_factory=list)  # The levels of a FacetGrid's hue so far.
    coverage: Any = None  # The bins and methods of a coverage plot.

    # Labelled rows
    rows: list[Any] = field(default_factory=list)
    hidden_rows: list[str] = field(default_factory=list)  # The labels of items that got no row.
    lanes: list[Any] = field(default_factory=list)
    column: list[Annotation] = field(default_factory=list)

    # A numeric x axis
    span: Any = None
    rug: Any = None
    missing_marks: list[Artist] = field(default_factory=list)

    # Text
    axis_labels: dict[str, tuple[str, str]] = field(default_factory=dict)  # As given and as wrapped, by "x" and "y".
    caveats: list[tuple[str | None, list[str]]] = field(default_factory=list)  # Each call's label and its notes.
    note: Annotation | None = None
    legend: Legend | None = None
    legend_title: str | None = None
    legend_place: tuple[str, float, float] = ("", 0.0, 0.0)  # "below", "beside" or a `loc`; then the size in points.


def history_of(ax: Axes) -> History:
    # It is kept on the background patch, which is copied with the figure and replaced by `ax.clear()`.
    history: History = vars(ax.patch).setdefault("_treeviz_history", History())
    return history
