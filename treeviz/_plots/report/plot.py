"""`plot_report`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure, SubFigure

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import intervals
from treeviz.compute._common.loading import load

A4 = (8.27, 11.69)


@fill_parameters(intervals)
def plot_report(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    train: tuple[Any, ...] | None = None,
    calibration: tuple[Any, ...] | None = None,
    row: int | None = None,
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
    """Answer six questions about a model on one page.

    How good is it? What matters? How does it act? What does it do, in rules? Why this row? How sure is it?
    A question that the model or the arguments cannot answer gives its room to the others, and the page says why.
    Above 50,000 rows all but the scores rest on a seeded sample, and the page says so.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
        One with several outputs needs `target`.
    X : table of shape (rows, features)
        Best, rows that the model was not fitted on.
    y : array of shape (rows,) or str, optional
        The true values, or their column's name. They add the scores, permutation importance and the coverage.
    train : (X, y) or (X, y, offset), optional
        The rows that the model was fitted on. They add the training scores and, for a bagged forest, whose rows
        must be in the same order, out-of-bag intervals.
    row : int, optional
        The position of the row to explain. The default has the median prediction.
    features : list of columns or of pairs of columns, optional
        The effects to show. The default is the four terms that account for most of the model.
    target : class label, int or tuple, optional
        The class or the output to report on. Among several classes, the pictures that show one default to the
        class that is predicted for `row`.
    scoring : str or scorer, optional
        A scikit-learn scorer. It is listed before the usual scores, and measures permutation importance.
    method : {"path", "shap"}, optional
        How to split the row's prediction, as in `treeviz.compute.contributions`.
    background : table, optional
        The rows to explain `row` against, by exact SHAP values in the prediction's own units.
    title : str, optional
        The page's title. The default names the model and the target, unless `fig` has a title; "" gives none.
    fig : Figure or SubFigure, optional
        Where to draw. The default is a new A4 page. A smaller one shows the first questions that fit.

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
    naming: dict[str, Any] = {
        "feature_labels": feature_labels,
        "class_labels": class_labels,
        "target_label": target_label,
        "value_format": value_format,
        "feature_formats": feature_formats,
    }
    labels = Labels(**naming)
    if fig is not None and not isinstance(fig, Figure | SubFigure):
        raise TypeError(f"fig must be a matplotlib Figure or SubFigure, got {type(fig).__name__}")
    if not isinstance(title, str | None):
        raise TypeError(f"title must be a string, got {title!r}")
    labels.user_text(title)  # refuses bad mathtext
    from treeviz._plots.report.page import draw_page
    from treeviz.compute._report.report import ReportOptions, compute_report

    options = ReportOptions(
        train=train,
        calibration=calibration,
        sample_weight=sample_weight,
        offset=offset,
        row=row,
        features=features,
        target=target,
        level=level,
        scoring=scoring,
        method=method,
        background=background,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )
    predictor, data = load(
        model, X, y=y, sample_weight=sample_weight, offset=offset, feature_names=feature_names, n_jobs=n_jobs
    )
    report = compute_report(predictor, data, options)
    if fig is None:
        import matplotlib.pyplot as plt  # only here, as a user who passes fig= may not want pyplot

        fig = plt.figure(figsize=A4, layout="constrained")
    draw_page(fig, report, title, labels, naming)
    return fig
