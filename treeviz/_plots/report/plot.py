"""`plot_report`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure, SubFigure

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call
from treeviz._plots.report.layout import n_rows_in_two_columns
from treeviz._plots.report.page import draw_page
from treeviz._plots.report.sections import sections_of
from treeviz._text.labels import ValueFormat
from treeviz.compute import Report, report
from treeviz.results.report import read_questions

A4 = (8.27, 11.69)
_ROWS_ON_A4 = 4
_NAMING = ("feature_labels", "class_labels", "target_label", "value_format", "feature_formats")


@fill_parameters(report)
def plot_report(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    questions: Sequence[str] | None = None,
    train: tuple[Any, ...] | None = None,
    calibration: tuple[Any, ...] | None = None,
    row: int | None = None,
    goal: Any = None,
    features: Sequence[Hashable] | None = None,
    target: Hashable = None,
    level: float | None = None,
    scoring: Any = None,
    method: str | None = None,
    background: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    title: str | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    feature_formats: Mapping[Any, ValueFormat] | None = None,
    fig: Figure | SubFigure | None = None,
) -> Any:
    """Answer questions about a model on one page, each with a sentence and a picture.

    By default: How good is it? What matters most? Which way do they push? What does it do, in rules? Why this
    prediction? How sure is it? ``row=3, questions=["contributions", "counterfactuals", "neighbors"]`` gives a page on
    one case.

    A question that the model or the arguments cannot answer gives its room to the others, and the page says why.
    Above 50,000 rows all but the scores rest on a seeded sample, and the page says so.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster, or a Report
        One with several outputs needs `target`. With a result of `treeviz.compute.report`, nothing is computed again,
        and `questions` selects from it.
    title : str, optional
        The page's title. The default names what is predicted, unless `fig` has a title; "" gives none.
    fig : Figure or SubFigure, optional
        Where to draw. The default is a new A4 page, made longer if the questions need it. A smaller `fig` shows the
        first questions that fit.

    Returns
    -------
    Figure
        `fig`, if it was given. In a notebook, assign it or end the line with ``;``, or it shows twice.

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> from treeviz import plot_report
    >>> X, y = [[k, k % 3] for k in range(30)], [k % 7 for k in range(30)]
    >>> figure = plot_report(RandomForestRegressor(10, random_state=0).fit(X, y), X, y, title="Weekdays")
    >>> figure.get_suptitle()
    'Weekdays'
    """
    arguments = dict(locals())
    if fig is not None and not isinstance(fig, Figure | SubFigure):
        raise TypeError(f"fig must be a matplotlib Figure or SubFigure, got {type(fig).__name__}")
    if not isinstance(title, str | None):
        raise TypeError(f"title must be a string, got {title!r}")
    call = Call(plot_report, arguments, report, Report, selects=("questions",))
    call.labels.user_text(title)  # refuses bad mathtext
    if not call.members.is_single:
        raise TypeError("a report is about one model, but got several; call it once for each")
    result = call.analyse(call.members.first)
    if questions is not None:
        result = _select(result, read_questions(questions))
    sections = sections_of(result, call.labels, {name: arguments[name] for name in _NAMING})
    if fig is None:
        import matplotlib.pyplot as plt  # only here, as a user who passes fig= may not want pyplot

        stretch = max(1, n_rows_in_two_columns([each.need for each in sections]) / _ROWS_ON_A4)
        # Each plot makes room for its own labels. A layout engine would only measure and draw the page once more.
        fig = plt.figure(figsize=(A4[0], stretch * A4[1]), layout="none")
    draw_page(fig, result, sections, title, call.labels)
    return fig


def _select(result: Report, questions: list[str]) -> Report:
    asked = result.settings.get("questions", result.results)
    if lacking := [question for question in questions if question not in asked]:
        raise ValueError(f"this Report was computed without {lacking[0]!r}; compute it again with that in questions=")
    return replace(
        result,
        results={question: result.results[question] for question in questions if question in result.results},
        notes=[note for note in result.notes if note.values.get("question") in (None, *questions)],
    )
