"""`plot_effects`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure, SubFigure

from treeviz import _checks as checks
from treeviz._data.categories import is_categorical
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import Predictor
from treeviz._plots.charts.axis_range import check_drawable
from treeviz._plots.charts.panel_grid import make_room, new_figure, panel_grid, panels_that_fit, size_of
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.panels import draw_effect_panels, fidelity_sentence
from treeviz._plots.interactions.source import result_of, scope_notes
from treeviz._plots.interactions.strengths import write_in_middle
from treeviz._plots.options import Options, unset
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz.compute._interactions.effects import effects, effects_of
from treeviz.compute._interactions.effects_result import Effects
from treeviz.compute._interactions.request import DEFAULT_ROWS
from treeviz.results.measure import Target

_TEXT_SHARE = 0.94  # of the figure's width


@fill_parameters(effects)
def plot_effects(
    model: Any,
    X: Any = None,
    *,
    top: int = unset(6),
    n_rows: int | None = unset(DEFAULT_ROWS),
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = unset(0),
    n_jobs: int | None = None,
    max_memory: int = unset(checks.MAX_MEMORY),
    progress: bool | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: str | Callable[[float], str] | None = None,
    feature_formats: Mapping[Any, Any] | None = None,
    note: bool | str = True,
    color: Any = None,
    palette: Any = None,
    line_kws: Mapping[str, Any] | None = None,
    fig: Figure | SubFigure | None = None,
) -> Figure | SubFigure:
    """Show the whole model as its few strongest main effects and pairs, and say how much of it they are.

    Each term gets a panel, in the order in which `treeviz.compute.effects` chose them. Main effects share one
    y scale. Pairs share one diverging colour scale, and show the mean pure interaction of the rows in each
    cell; a cell without rows is blank. Above each panel stands the fidelity of the panels so far. A curve shows the
    trees' steps, and is pale where the other features make a value implausible for most rows.

    Parameters
    ----------
    model : fitted model, or the result of `treeviz.compute.effects`
        With a result, nothing is computed again.
    top : int, default 6
        The most terms to show. Unless it is passed, a result shows all of its own, and a small `fig` only
        as many as fit.
    target : class label, int or tuple, optional
        What to explain: a class label, an output's position, or ``(output, label)`` for a multi-output
        classifier. It is needed where there are several, but for a binary classifier.
    color : matplotlib colour, optional
        The colour of the main effects.
    palette : str, list or Colormap, optional
        The diverging colour map of the pairs.

    Returns
    -------
    matplotlib.figure.Figure
        Or the SubFigure that was given.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import treeviz
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 4, 10, 14])
    >>> fig = treeviz.plot_effects(model, X, feature_names=["a", "b"], fig=Figure())
    >>> [ax.get_title("left") for ax in fig.axes]
    ['Panel 1: 86%', 'Panels 1–2: 100%']
    """
    if fig is not None and not isinstance(fig, Figure | SubFigure):
        raise TypeError(f"fig must be a matplotlib Figure or SubFigure, got {type(fig).__name__}; this plot has panels")
    labels = Labels(feature_labels, class_labels, target_label, value_format, feature_formats)
    drawing = Drawing(labels, color=color, palette=palette, note=note, line_kws=line_kws)
    drawing.colormap(diverging=True)  # refuses a palette that is no colour map
    options = Options(
        top=top,
        n_rows=n_rows,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )
    checks.at_least("top", options["top"], 1)

    def check(source: Effects | Predictor, targets: list[Target]) -> None:
        labels.check_keys(source._feature_values if isinstance(source, Effects) else source.features.names, targets)

    result = result_of(
        model,
        X,
        options,
        result_type=Effects,
        analyse=effects_of,
        settings=lambda given: {**given._settings, "top": lambda top: given._has_first(top)},
        check=check,
        one_target_in="A figure of effects",
        sample_weight=sample_weight,
        offset=offset,
        feature_names=feature_names,
    )._select(top=options.passed.get("top"))

    if fig is not None and "top" not in options.passed:
        result = result._select(top=panels_that_fit(fig))
    for name in dict.fromkeys(name for term in result._terms[0] for name in term.features):
        values = result._feature_values[name]
        if not is_categorical(values):
            check_drawable(name, values.to_numpy(float))
    if fig is None:
        fig = new_figure(max(1, len(result._terms[0])))
    draw_effects(fig, drawing, result)
    return fig


def draw_effects(fig: Figure | SubFigure, drawing: Drawing, result: Effects, extra_notes: Sequence[str] = ()) -> None:
    """Lays all of one target's terms out in the figure. `extra_notes`, ready for matplotlib, follow its own caveats."""
    labels = drawing.labels
    with panel_grid(fig, max(1, len(result._terms[0]))) as axes:
        style = Style.of(axes[0], labels)
        width = _TEXT_SHARE * size_of(fig)[0]
        sentence = fidelity_sentence(labels, result)
        title = note = None
        if result._terms[0]:
            font = Font.from_rc("axes.titlesize")
            title = fig.suptitle(font.wrap(sentence, width), size=font.size)
            notes = draw_effect_panels(axes, drawing, result)
        else:
            write_in_middle(axes[0], style, sentence)
            notes = scope_notes(labels, result._scope)

        notes += extra_notes
        if isinstance(drawing.note, str):
            notes = [labels.user_text(drawing.note)]
        if drawing.note and notes:
            # A layout engine makes room for this text, as it would for no other at the bottom.
            text = style.small_font.wrap(" ".join(notes), width)
            note = fig.supxlabel(
                text, x=0.99, ha="right", size=style.small_font.size, color=style.muted, weight="normal"
            )
        make_room(fig, axes, title, note)
