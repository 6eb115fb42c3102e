"""All five plots on one page."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from treeviz._plots.contributions.bars import draw_waterfall
from treeviz._plots.old_dependence import Options, draw_pdp
from treeviz._plots.old_importances import draw_importances
from treeviz._plots.old_intervals import draw_ranges
from treeviz._plots.panel import Panel
from treeviz._plots.style.style import Style
from treeviz._plots.tree.artist import TreeOptions
from treeviz._plots.tree.plot import draw_tree
from treeviz._text import number_format
from treeviz._text.labels import Labels, ValueFormat, row_name
from treeviz.compute._report import ReportData, compute_report

_A4 = (8.27, 11.69)
_LEAST = (185.0, 160.0)  # points that a panel needs
_HEADED = 550  # points; a smaller page is part of something else
_MARGIN, _GAP = 0.035, 19.0


@dataclass(frozen=True)
class _Part:
    title: str
    draw: Callable[[Axes, Style], Panel]
    height: float = 1.0
    is_curve: bool = False  # curves side by side share one scale


def plot_report(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    train: tuple[Any, Any] | None = None,
    calibration: tuple[Any, Any] | None = None,
    row: int | None = None,
    features: Sequence[Hashable] | None = None,
    target: Hashable = None,
    level: float = 0.9,
    feature_names: Sequence[Hashable] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    fig: Figure | SubFigure | None = None,
) -> Any:
    """Draw one page: what matters, how the top features act, a typical tree, why one row, and how sure.

    A panel that the model or the arguments cannot support gives its room to the others.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    X : table of shape (rows, features)
        Best, rows that the model was not fitted on.
    y : array of shape (rows,), optional
        Adds permutation importance and the intervals' coverage.
    train, calibration, level
        As in `treeviz.compute.intervals`.
    row : int, optional
        The position of the row to explain. The default has the median prediction.
    features : list of columns, optional
        Those to draw partial dependence for. The default is the three most important.
    fig : Figure or SubFigure, optional
        Where to draw. The default is a new A4 page.
    feature_names, target, sample_weight, random_state, n_jobs, progress
        See :doc:`/arguments`.
    feature_labels, class_labels, target_label, value_format
        See :doc:`/arguments`.

    Returns
    -------
    Figure
        `fig`, if it was given. In a notebook, assign it or end the line with ``;``, or it shows twice.

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> from treeviz import plot_report
    >>> X, y = [[k, k % 3] for k in range(30)], [k % 7 for k in range(30)]
    >>> figure = plot_report(RandomForestRegressor(10, random_state=0).fit(X, y), X, y)
    """
    words = Labels(feature_labels, class_labels, target_label, value_format)
    if fig is not None and not isinstance(fig, Figure | SubFigure):
        raise TypeError(f"fig must be a matplotlib Figure or SubFigure, got {type(fig).__name__}")
    shared = {"feature_names": feature_names, "n_jobs": n_jobs, "progress": progress}
    found = compute_report(
        model, X, y, train, calibration, row, features, target, level, sample_weight, random_state, shared
    )
    if fig is None:
        import matplotlib.pyplot as plt

        fig = plt.figure(figsize=_A4, layout="none")
    _lay_out(fig, _rows_of_parts(found), words, _heading(found, words))
    return fig


def _heading(found: ReportData, words: Labels) -> str:
    first = found.targets[0]
    subject = words.subject(found.targets) if first.class_position is None else words.target_label or first.output_name
    predicts = f"predicts {subject}" if subject and subject != "value" else "predicts"
    return f"How the {found.model_name} {predicts}, on {number_format.count(found.n_rows, 'row')}"


def _rows_of_parts(found: ReportData) -> list[list[_Part]]:
    rows = []
    if found.importances is not None:
        rows.append([_Part("What matters", partial(draw_importances, found.importances, top=8), 0.95)])
    effects = [
        _Part(
            "How the top features act" if found.chose_features else "How the features act",
            partial(draw_pdp, each, options=Options()),
            is_curve=not each._grids[0].is_categorical,
        )
        for each in found.effects
    ]
    rows += [effects[start : start + 3] for start in range(0, len(effects), 3)]
    if found.tree is not None:
        title = (
            "The tree" if found.tree._n_trees == 1 else "A typical tree" if found.tree._is_typical else "The first tree"
        )
        rows.append([_Part(title, partial(draw_tree, found.tree, options=TreeOptions()), 1.35)])
    last = []
    if found.contributions is not None:
        title = f"Why this prediction for row {row_name(found.contributions._index[0])}"
        last.append(_Part(title, partial(draw_waterfall, found.contributions, top=7, names_row=False), 1.1))
    if found.intervals is not None:
        last.append(_Part("How sure it is", partial(draw_ranges, found.intervals), 1.1))
    return [*rows, last] if last else rows


def _within(rows: list[list[_Part]], width: float, height: float) -> tuple[list[list[_Part]], list[str]]:
    """The rows rearranged for a page of another shape, and the titles of what had to go."""
    n_columns, n_rows = max(1, int(width / _LEAST[0])), max(1, int(height / _LEAST[1]))
    if len(rows) <= n_rows and max(map(len, rows)) <= n_columns:
        return rows, []
    parts = [part for row in rows for part in row]
    titles = [part.title for part in parts]
    # One panel of each kind comes before a second of any.
    by_need = sorted(range(len(parts)), key=lambda k: titles[:k].count(titles[k]))
    kept = [replace(parts[k], height=1.0) for k in sorted(by_need[: n_columns * n_rows])]
    per_row = -(-len(kept) // min(n_rows, -(-len(kept) // min(n_columns, 3)) + (n_rows > n_columns)))
    gone = [title for title in dict.fromkeys(titles) if title not in {part.title for part in kept}]
    n_more = len(parts) - len(kept) - sum(map(titles.count, gone))
    return [kept[k : k + per_row] for k in range(0, len(kept), per_row)], gone + [
        number_format.count(n_more, "more feature")
    ] * (n_more > 0)


def _lay_out(fig: Any, rows: list[list[_Part]], words: Labels, heading: str) -> None:
    width, height = fig.bbox.size * 72 / fig.dpi
    margin = _MARGIN * min(width, height)
    rows, left_out = _within(rows, width, height)
    frame = {"left": margin / width, "right": 1 - margin / width, "bottom": margin / height, "top": 1 - margin / height}
    is_headed = min(width, height) > _HEADED and not fig.get_suptitle()
    frame["top"] -= 24 / height * is_headed
    ratios = [max(part.height for part in row) for row in rows]
    grid = fig.add_gridspec(len(rows), 1, height_ratios=ratios, hspace=_GAP * len(rows) / height, **frame)
    panels: list[Panel] = []
    for place, row in zip(grid, rows, strict=True):
        # A curve that shares its neighbour's scale needs no room for labels.
        widths = [0.72 if k and part.is_curve and row[k - 1].is_curve else 1 for k, part in enumerate(row)]
        cells = place.subgridspec(1, len(row), width_ratios=widths, wspace=_GAP * len(row) / width)
        for position, (cell, part) in enumerate(zip(cells, row, strict=True)):
            follows = position > 0 and part.title == row[position - 1].title
            shares = follows and part.is_curve and row[position - 1].is_curve
            ax = fig.add_subplot(cell, sharey=panels[-1].ax if shares else None)
            look = Style.of(ax, words)
            size = min(look.font.size, max(width, height) / 105, width / len(max(rows, key=len)) / 24)
            panel = part.draw(ax, replace(look, font=look.font.sized(round(2 * size) / 2), keeps_size=True))
            panel.keeps_to_its_place = True
            if follows:
                panel.follow(panels[-1].leader or panels[-1], shares)
            else:
                panel.header.title = part.title
            panels.append(panel)
    if is_headed:
        look = panels[0].look
        font = look.font.sized(1.6 * look.font.size).strong
        corner = {"x": frame["left"], "y": 1 - margin / height, "ha": "left", "va": "top"}
        fig.suptitle(font.fit(heading, 0.9 * width), color=look.text_color, **corner | font.literal)
    if left_out:
        panels[-1].header.notes.append(f"No room for: {'; '.join(title[0].lower() + title[1:] for title in left_out)}")
    for panel in panels:
        panel.finish()
