"""`plot_importances`: reads its arguments, and decides which methods are shown."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.importances.bars import draw_importances
from treeviz._plots.importances.methods import SHOWN, shown_as
from treeviz._plots.importances.series import features_of, leading_first
from treeviz._plots.options import Options, unset
from treeviz._plots.sources import Sources, read_sources
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Importances
from treeviz.compute._common import checks
from treeviz.compute._importances.importances import importances_of
from treeviz.compute._importances.methods import METHODS, choose_methods


@fill_parameters(compute.importances)
def plot_importances(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    hue: Any = None,
    method: str | Sequence[str] | None = None,
    scoring: Any = None,
    n_repeats: int = unset(5),
    groups: Mapping[Hashable, Sequence[Hashable]] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = unset(0),
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    normalize: bool = True,
    top: int | None = None,
    order: Sequence[Hashable] | None = None,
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
    bar_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw which features matter, as sorted bars.

    One method is drawn in its own unit. Several are each divided by the sum of their absolute
    values, so that they can be compared, and are sorted by permutation if it is among them.
    Whiskers span the shuffles, or the folds of a list.

    With a dict, `hue` or `label`, the default is a single method: permutation if every series
    has it, and otherwise the first that they share.

    Parameters
    ----------
    model : fitted model, Importances, or a dict or list of them
        A dict gives a series per label. A list, of folds or seeds, gives their mean and range, and
        can be a dict's value. With a result, nothing is computed again.
    normalize : bool, default True
        False draws impurity importance, when it is the only method, before it is scaled to sum to 1.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_importances
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4]
    >>> models = {"deep": DecisionTreeRegressor().fit(X, y), "stump": DecisionTreeRegressor(max_depth=1).fit(X, y)}
    >>> ax = plot_importances(models, feature_names=["a", "b"])
    """
    drawing = Drawing(
        Labels(feature_labels, class_labels, target_label, value_format, feature_formats),
        ax=ax,
        top=top,
        order=order,
        color=color,
        palette=palette,
        label=label,
        legend=legend,
        note=note,
        bar_kws=bar_kws,
        has_data=data is not None,
    )
    sources = read_sources(
        model,
        X,
        result_type=Importances,
        data=data,
        y=y,
        hue=hue,
        sample_weight=sample_weight,
        offset=offset,
        feature_names=feature_names,
        n_jobs=n_jobs,
        needs_rows=False,
    )
    options = Options(
        method=method,
        scoring=scoring,
        n_repeats=n_repeats,
        groups=groups,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )
    options.check_against(sources.given, _settings, plot_importances)

    is_compared = isinstance(model, Mapping) or hue is not None or label is not None
    methods = _choose_methods(sources, method, is_compared)
    if hue is not None:
        _check_can_be_grouped(methods)
    if not normalize and methods != ["impurity"]:
        raise ValueError("normalize=False is for impurity importance alone; pass method='impurity'")
    options.values["method"] = methods
    shuffles = any(METHODS[name].shuffles for name in methods)
    comparison = sources.compute(
        lambda predictor, dataset: importances_of(predictor, dataset, **options.values),
        least_rows=2 if shuffles else 1,  # a single row cannot be shuffled
    )

    _check_comparable(comparison, methods, normalize)
    drawing.check_order(features_of(comparison))
    drawing.check_palette(comparison.keys if len(methods) == 1 else [None] * len(comparison.keys) * len(methods))
    ax, style = drawing.start()
    draw_importances(ax, style, drawing, comparison, methods, normalize)
    return ax


def _settings(result: Importances) -> dict[str, Any]:
    """What a result was computed with. `method=` may also choose among its methods."""

    def has_methods(method: Any) -> bool:
        names = checks.one_or_many(method)
        return bool(names) and all(name in result._methods for name in names)

    def has_target(target: Any) -> bool:
        keys = [each.key for each in result._targets]
        return bool(target == result._settings.get("target")) or keys == [target]

    def has_groups(groups: Any) -> bool:
        if not isinstance(groups, Mapping):
            return False
        listed = {name: checks.one_or_many(members) for name, members in groups.items()}
        return bool(listed == result._settings.get("groups", {}))

    return {**result._settings, "method": has_methods, "target": has_target, "groups": has_groups}


def _choose_methods(sources: Sources, method: Any, is_compared: bool) -> list[str]:
    """The methods to draw, which every series must have."""
    available = [choose_methods(predictor, dataset, method) for predictor, dataset in sources.loaded]
    available += [result._methods for result in sources.given]
    if method is not None:
        return leading_first(checks.one_or_many(method))
    shared = leading_first([name for name in available[0] if all(name in each for each in available)])
    if not shared:
        described = " against ".join(dict.fromkeys(" and ".join(each) for each in available))
        raise ValueError(
            f"importances of different methods cannot be compared: {described}; "
            "use one method for all, such as method='permutation' with X and y"
        )
    return shared[:1] if is_compared else shared


def _check_can_be_grouped(methods: Sequence[str]) -> None:
    for name in methods:
        if not METHODS[name].uses_rows:
            raise ValueError(
                f"hue= cannot split {name} importance, which no rows affect; "
                "pass y for method='permutation', or pass method='shap'"
            )
        if SHOWN[name].needs_all_rows:
            raise ValueError(
                f"hue= cannot split method={name!r}, which needs all training rows; pass method='permutation'"
            )


def _check_comparable(comparison: Comparison[Importances], methods: Sequence[str], normalize: bool) -> None:
    comparison.require_same("units", shown_as(methods, normalize).unit)
    for entry in comparison.entries:
        for result in entry.results[1:]:
            if unshared := set(result.to_frame().index) ^ set(entry.result.to_frame().index):
                raise ValueError(
                    f"the results in a list must have the same features, but only some have "
                    f"{min(unshared, key=str)!r}; to compare different models, pass a dict"
                )
