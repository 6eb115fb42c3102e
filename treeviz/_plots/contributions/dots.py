"""A dot per row: how many, how large, in which colour, and how they pile up on a labelled row."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap

from treeviz._data.groups import MAX_GROUPS, is_continuous
from treeviz._data.sampling import sample_rows
from treeviz._data.times import axis_numbers, time_of
from treeviz._plots.charts.axis_range import LARGEST_DRAWN, check_drawable, widened, without_outliers
from treeviz._plots.charts.heat_map import add_color_bar
from treeviz._plots.charts.series import MAX_VECTOR_DOTS, add_key
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.series import group_names

MISSING_MARKER = "X"

MAX_DOTS = 5000  # of one series
_SWARM_BINS = 100
_MIN_LAYERS = 9  # so that a few dots stay close to their row's line
_COLOR_MAPPING = ("cmap", "norm", "vmin", "vmax")


@dataclass(frozen=True)
class CategoryMeans:
    """A feature's categories, and its contributions in each. The last label is None if values are missing."""

    labels: list[Hashable]
    codes: np.ndarray  # each row's position among the labels
    counts: np.ndarray
    means: np.ndarray  # NaN where a category has no weight
    sizes: np.ndarray  # the sum of the absolute contributions


def sample_notes(labels: Labels, n_dots: int, n_rows: int) -> list[str]:
    return [] if n_dots == n_rows else [labels.say("contributions.note_sample", sample=n_dots, count=n_rows)]


@dataclass(frozen=True)
class Dots:
    """Draws the dots of one picture, which stand for `n_rows` rows."""

    ax: Axes
    style: Style
    drawing: Drawing
    n_rows: int
    n_swarms: int = 1
    enlargement: float = 1.0  # where dots are spread over both axes, they have more room

    def plain(self, x: np.ndarray, y: np.ndarray, color: Any, marker: str = "o", alpha: float = 1.0) -> PathCollection:
        keywords = self._keywords(color=color, marker=marker, alpha=alpha)
        for name in _COLOR_MAPPING:  # the user's are for the dots that have values
            keywords.pop(name, None)
        return self.ax.scatter(x, y, **keywords)

    def by_value(
        self, x: np.ndarray, y: np.ndarray, values: np.ndarray, colormap: Colormap, limits: tuple[float, float]
    ) -> PathCollection:
        finite = np.clip(values, -LARGEST_DRAWN, LARGEST_DRAWN)  # scatter drops infinities
        mapping: dict[str, Any] = {"c": finite, "cmap": colormap}
        if "norm" not in self.drawing.scatter_kws:
            mapping |= {"vmin": limits[0], "vmax": limits[1]}
        return self.ax.scatter(x, y, **self._keywords(**mapping))

    def _keywords(self, **own: Any) -> dict[str, Any]:
        area = self.style.marker_size**2 * float(np.clip(self.enlargement * 7 / np.sqrt(self.n_rows), 0.13, 0.6))
        if own.get("marker") == MISSING_MARKER:
            area *= 1.6  # a cross has less ink than a disc
        is_dense = self.n_rows * self.n_swarms > MAX_VECTOR_DOTS
        return self.drawing.scatter_keywords(s=area, linewidths=0, rasterized=is_dense, zorder=2, **own)

    def add_key(self, label: str, color: Any, marker: str = "o", linestyle: Any = "none") -> None:
        """An entry for the legend, in which the dots themselves would be too small and faint."""
        own = self.drawing.scatter_kws
        color = own.get("facecolor", own.get("color", color))
        keywords = {"marker": own.get("marker", marker), "markersize": 0.85 * self.style.marker_size}
        add_key(self.ax, label, color=color, linestyle=linestyle, **keywords)


def is_ordered(hue: pd.Series) -> bool:
    """Whether these are more than two numbers, times or ordered categories, which dots show by one ramp."""
    is_ranked = hue.dtype.kind in "iuf" or time_of(hue) is not None or (hue.dtype == "category" and hue.cat.ordered)
    return is_continuous(hue) or (is_ranked and 2 < hue.nunique() <= MAX_GROUPS)


class Shading:
    """The ordered values that colour the dots. Each of a few values is one step of the ramp."""

    def __init__(self, hue: pd.Series) -> None:
        self.name, self.steps, self.time = hue.name, [], None
        if hue.nunique() <= MAX_GROUPS:
            codes, steps = pd.factorize(hue, sort=True)
            self.values, self.steps = np.where(codes < 0, np.nan, codes), steps.tolist()
            self.limits = (-0.5, len(steps) - 0.5)
            return
        self.values, self.time = axis_numbers(hue), time_of(hue)
        check_drawable(self.name or "hue", self.values)
        finite = self.values[np.isfinite(self.values)]
        low, high = without_outliers(finite[sample_rows(len(finite), MAX_DOTS)], tail=0.02)  # they would squeeze it
        self.limits = widened(max(low, finite.min()), min(high, finite.max()))

    def draw(self, dots: Dots, x: np.ndarray, y: np.ndarray, rows: np.ndarray) -> list[PathCollection]:
        """The dots of those rows, grey where the value is missing."""
        values, ramp = self.values[rows], dots.drawing.ramp(dots.style, for_marks=True)
        known = ~np.isnan(values)
        ramp = ramp.resampled(len(self.steps)) if self.steps else ramp
        drawn = [dots.by_value(x[known], y[known], values[known], ramp, self.limits)]
        if not known.all():
            labels = dots.style.labels
            crosses = dots.plain(x[~known], y[~known], dots.style.grey, MISSING_MARKER)
            crosses.set_zorder(crosses.get_zorder() - 0.1)  # behind the dots that say more
            drawn.append(crosses)
            text = labels.missing if self.name is None else labels.feature_equals(self.name, None)
            dots.add_key(text, dots.style.grey, MISSING_MARKER)
            history_of(dots.ax).legend_title = ""  # so that this key is shown even alone
        return drawn

    def add_color_bar(self, dots: Dots, drawn: PathCollection) -> None:
        if not dots.drawing.legend or drawn.get_array() is None:
            return
        labels, name = dots.style.labels, self.name
        ticks = {float(step): text for step, text in enumerate(group_names(self.steps, name, labels))} or None
        title = labels.say("contributions.axis_hue") if name is None else labels.feature(name)
        add_color_bar(dots.ax, dots.style, drawn, title, labels.feature_formatter(name), name, ticks, self.time)


def swarm(
    amounts: np.ndarray, ends: tuple[float, float], thickness: float, kinds: np.ndarray | None = None
) -> np.ndarray:
    """Offsets from a row's line, which pile up close amounts around it. `ends` is the range in view.

    Dots of different `kinds` lie one above another, so that no kind hides the others.
    """
    length = ends[1] - ends[0] or 1.0
    bins = ((amounts - ends[0]) / length * _SWARM_BINS + 1e-9).astype(int)  # rounding must not split the last pile
    if kinds is None:
        kinds = np.zeros(len(bins))
    # Within a kind the order is random, or a sorted table would show as stripes.
    order = np.lexsort((np.random.default_rng(0).random(len(bins)), kinds, bins))
    rank = np.empty(len(bins))
    rank[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    counts = np.bincount(bins)[bins]
    return np.asarray((rank - (counts - 1) / 2) / max(counts.max(), _MIN_LAYERS) * thickness)


def category_means(values: pd.Series, amounts: np.ndarray, weights: np.ndarray | None = None) -> CategoryMeans:
    """`values` has a categorical dtype, and `amounts` holds the rows' contributions."""
    labels = [*values.cat.categories.tolist(), *([None] if values.hasnans else [])]
    codes = values.cat.codes.to_numpy(np.int64) % len(labels)  # a missing value's code is -1
    weights = np.ones(len(codes)) if weights is None else weights
    counts, weight, total, sizes = (
        np.bincount(codes, each, len(labels)) for each in (None, weights, weights * amounts, weights * np.abs(amounts))
    )
    return CategoryMeans(labels, codes, counts, total / np.where(weight > 0, weight, np.nan), sizes)
