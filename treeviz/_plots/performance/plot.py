"""`plot_performance`: reads its arguments, and decides which picture and which scores are shown."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call
from treeviz._plots.drawing import one_target
from treeviz._plots.performance.curves import draw_calibration, draw_fit, draw_gain, draw_threshold
from treeviz._plots.performance.scores import draw_confusion, draw_periods, draw_scores
from treeviz._text.labels import ValueFormat
from treeviz.results.comparison import Comparison
from treeviz.results.performance import Performance, score_names

_CHARTS = {
    "fit": draw_fit,
    "confusion": draw_confusion,
    "calibration": draw_calibration,
    "threshold": draw_threshold,
    "gain": draw_gain,
}
_KINDS = (*_CHARTS, "scores")
# The arguments that only some pictures show.
_USED_BY = {
    "scoring": ("scores",),
    "threshold": ("confusion", "threshold", "scores"),
    "payoff": ("threshold", "scores"),
    "bins": ("fit", "calibration"),
    "over": ("scores",),
    "scatter_kws": ("fit",),
    "line_kws": ("fit", "calibration", "threshold", "gain", "scores"),
}
# Scores that can share an axis, by the first of a result.
_OF_CLASSES = ("roc_auc", "roc_auc_ovr", "accuracy", "balanced_accuracy", "precision", "recall", "false_positive_rate")
_OF_GROUPS = ("selection_rate", "recall", "false_positive_rate", "precision")
_ERRORS = ("root_mean_squared_error", "mean_absolute_error")


@fill_parameters(compute.performance)
def plot_performance(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    kind: str | None = None,
    data: Any = None,
    hue: Any = None,
    scoring: Any = None,
    threshold: float | None = None,
    payoff: Mapping[str, float] | None = None,
    bins: int | Sequence[float] | None = None,
    over: Any = None,
    freq: Any = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    feature_formats: Mapping[Any, ValueFormat] | None = None,
    label: str | None = None,
    legend: bool = True,
    note: bool | str = True,
    color: Any = None,
    palette: Any = None,
    line_kws: Mapping[str, Any] | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how good a model is, beside guessing.

    Parameters
    ----------
    model : fitted model, Performance, or a dict or list of them
        A dict gives a series per label. A list, of folds or seeds, gives a line for each, or their scores' mean and
        range, and can be a dict's value. With a result, nothing is computed again.
    y : array of shape (rows,) or (rows, outputs), or str, optional
        The true values, or the name of the table's column that holds them. A model needs them.
    kind : str, optional
        - ``"fit"``, a regressor's default: the rows, observed against predicted, and their means in bins.
        - ``"confusion"``, a classifier's default: the rows by observed and predicted class, each also as a share of
          its observed class. Of many classes, the commonest that fit.
        - ``"calibration"``: how often a class occurs, against its predicted probability.
        - ``"threshold"``, the default with `payoff`: precision, recall and the share flagged at each cut-off, or
          the total payoff.
        - ``"gain"``: the share of the outcome that is caught by taking the rows with the highest predictions. With
          offsets under a log link, exposure is taken by its predicted rate. y must not be negative.
        - ``"scores"``, the default for several series and with `scoring` or `over`: the main scores, or those of
          `scoring`, with their intervals. With `over`, the first of them in each period.
    value_format : str, function or matplotlib Formatter, optional
        How to write amounts in the target's units, and payoffs, such as ``"${x:,.0f}"``.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from treeviz import plot_performance
    >>> model = DecisionTreeClassifier().fit([[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 0, 1, 1, 1])
    >>> ax = plot_performance(model, [[0], [0], [1], [1]], [0, 0, 0, 1], payoff={"tp": 10, "fp": -3})
    """
    call = Call(plot_performance, locals(), compute.performance, Performance, selects=())
    if kind is not None:
        checks.one_of("kind", kind, _KINDS)
    comparison = call.compute()
    comparison.require_same("targets", lambda result: [(each.label, each.alpha) for each in result.targets])
    kind = kind or _default_kind(call, comparison)
    _check_kind(kind, comparison)
    has_periods = kind == "scores" and all("periods" in result.tables for result in comparison.results)
    call.refuse_unused(f"kind={kind!r}", *(name for name, kinds in _USED_BY.items() if kind not in kinds))

    if kind == "scores" or len(comparison.first.targets) == 1:
        call.drawing.check_palette([] if kind == "confusion" else comparison.keys)
    elif kind != "confusion":
        call.drawing.check_palette([each.key for each in comparison.first.targets])
    if kind != "scores":
        return call.drawing.draw(_CHARTS[kind], comparison)
    asked = score_names(scoring) if call.results else []
    names = _scores_to_show(comparison, [name for name in asked if isinstance(name, str)], has_periods)
    if has_periods:
        comparison.require_same("periods", lambda result: result.tables["periods"].index.levels[0].inferred_type)
        return call.drawing.draw(draw_periods, comparison, names[0])
    return call.drawing.draw(draw_scores, comparison, names)


def kinds_of(result: Performance) -> list[str]:
    """The pictures that a result has the tables for, its default first."""
    has = set(result.tables)
    if result.targets[0].class_position is None:
        suits = {"fit": has & {"rows", "calibration"}, "gain": "gain" in has}
    else:
        suits = {name: name in has for name in ("confusion", "calibration", "gain")} | {
            "threshold": "thresholds" in has
        }
    return [*(kind for kind, is_there in suits.items() if is_there), "scores"]


def _default_kind(call: Call[Performance], comparison: Comparison[Performance]) -> str:
    first = comparison.first
    if "periods" in first.tables or "scoring" in call.passed:
        return "scores"
    if first.best_threshold is not None:
        return "threshold"
    if "bins" in call.passed:
        return "fit" if "fit" in kinds_of(first) else "calibration"
    return kinds_of(first)[0] if comparison.is_single and "label" not in call.passed else "scores"


def _check_kind(kind: str, comparison: Comparison[Performance]) -> None:
    for result in comparison.results:
        if kind in (kinds := kinds_of(result)):
            continue
        is_classifier = result.targets[0].class_position is not None
        if is_classifier:
            needs = "a regressor" if kind == "fit" else "a classifier that gives probabilities"
        else:
            needs = {
                "fit": "observed values, which censored times and a result saved with data=False lack",
                "gain": "a y that is never negative or censored",
            }.get(kind, "a classifier")
        raise ValueError(f"kind={kind!r} needs {needs}; for this model pass one of {checks.listing(kinds)}")
    if kind == "confusion":
        comparison.require_single("A confusion matrix", "pass kind='scores', or give each an Axes of its own")
    elif kind == "threshold":
        one_target(comparison.first.targets, "kind='threshold'")
        comparison.require_same("payoffs", lambda result: "none" if result.best_threshold is None else "one")
    elif kind != "scores" and not comparison.is_single:
        one_target(comparison.first.targets, f"with several series, kind={kind!r}")
    if kind == "gain":
        comparison.require_same("shares taken", lambda result: result.tables["gain"].index.names[-1])


def _scores_to_show(comparison: Comparison[Performance], asked: list[str], has_periods: bool) -> list[str]:
    """Those that were asked for, or else the main ones that all series have and that can share an axis."""
    first = comparison.first
    shared = [
        name
        for name in first.tables["scores"].index
        if all(name in r.tables["scores"].index for r in comparison.results)
    ]
    names = [name for name in asked or first.settings.get("scoring") or () if name in shared]
    if not shared:
        raise ValueError("these models have no score in common; pass the same scoring= for all")
    if names or has_periods:
        return names or (["payoff"] if "payoff" in shared else shared[:1])
    if "payoff" in shared:
        return ["payoff"]
    if "recall" in shared:  # balanced accuracy follows from recall and false alarms
        return (
            [*_OF_GROUPS]
            if comparison.is_grouped
            else [n for n in _OF_CLASSES if n in shared and n != "balanced_accuracy"]
        )
    family = next((family for family in (_OF_CLASSES, _ERRORS) if shared[0] in family), shared[:1])
    return [name for name in family if name in shared]
