"""`plot_importances`: reads its arguments, and decides which methods are shown."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.importances.bars import draw_importances
from treeviz._plots.importances.methods import SHOWN, scale_of, shown_as
from treeviz._plots.importances.series import features_of, leading_first
from treeviz._plots.options import Options, refuse_unused, unset
from treeviz._plots.sources import Sources, read_sources
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Importances
from treeviz.compute._common.groups import read_groups
from treeviz.compute._common.runner import Runner
from treeviz.compute._importances.default import Offer, default_method, offer_of
from treeviz.compute._importances.importances import SHAP_ROWS, Choice, choose, importances_of, resolve_groups
from treeviz.compute._importances.methods import METHODS, read_methods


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
    n_rows: int | None = unset(SHAP_ROWS),
    groups: Mapping[Hashable, Sequence[Hashable]] | str | None = None,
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

    A rise in the default loss is drawn as a percentage of the loss with nothing shuffled, and any
    other single method in its own unit. Whiskers are 95% intervals, or span the folds of a list.
    A bar is pale if chance could explain it.

    Several methods are each divided by the sum of their absolute values, so that they can be
    compared, and are sorted by permutation if it is among them. With a dict or a list, the default
    is the best method that all share.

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
        n_rows=n_rows,
        groups=groups,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )
    options.check_against(sources.given, _settings, plot_importances)

    _check_names(sources, drawing, options)

    is_compared = isinstance(model, Mapping) or label is not None
    methods, choices = _choose_methods(sources, options, is_compared)
    if hue is not None:
        _check_can_be_grouped(methods)
        # Every group of rows gets the same groups of features.
        options.values["groups"] = resolve_groups(*sources.loaded[0], groups, max_memory)
    if not normalize and methods != ["impurity"]:
        raise ValueError("normalize=False is for impurity importance alone; pass method='impurity'")
    shuffles = any(METHODS[name].shuffles for name in methods)
    if sources.loaded:
        # It is no mistake to pass n_repeats= with rows that turn out to be the training rows.
        may_shuffle = shuffles or (method is None and y is not None)
        refuse_unused(
            f"bars of {' and '.join(methods)} importance",
            n_repeats=None if may_shuffle else n_repeats,
            n_rows=None if "shap" in methods else n_rows,
            target=None if any(METHODS[name].uses_rows for name in methods) else target,
        )
    shared = {name: value for name, value in options.values.items() if name != "method"}
    comparison = sources.compute(
        lambda predictor, rows: importances_of(predictor, rows, method=choices[id(predictor)], **shared),
        least_rows=2 if shuffles else 1,  # a single row cannot be shuffled
    )

    _check_comparable(comparison, methods, normalize)
    drawing.check_order(features_of(comparison.results, methods))
    drawing.check_palette(comparison.keys if len(methods) == 1 else [None] * len(comparison.keys) * len(methods))
    return drawing.draw(draw_importances, comparison, methods, normalize)


def _settings(result: Importances) -> dict[str, Any]:
    """What a result was computed with. `method=` may also choose among its methods."""

    def has_methods(method: Any) -> bool:
        names = checks.one_or_many(method)
        return bool(names) and all(name in _methods_in(result) for name in names)

    def has_target(target: Any) -> bool:
        keys = [each.key for each in result._targets]
        return bool(target == result._settings.get("target")) or keys == [target]

    def has_groups(groups: Any) -> bool:
        if not isinstance(groups, Mapping):
            return isinstance(groups, str) and groups == result._settings.get("groups")
        listed = {name: checks.one_or_many(members) for name, members in groups.items()}
        return bool(listed == result.groups)

    return {**result._settings, "method": has_methods, "target": has_target, "groups": has_groups}


def _check_names(sources: Sources, drawing: Drawing, options: Options) -> None:
    """Refuses a misspelt name before the long work."""
    names: list[Hashable] = []
    for predictor, data in sources.loaded:
        features = [*predictor.features.names, *predictor.features.credit()[0]]
        drawing.labels.check_keys(features, predictor.outputs.targets)
        if drawing.order is not None:
            groups = resolve_groups(predictor, data, options["groups"], options["max_memory"])
            group_of = read_groups(predictor.features.names, groups)
            names += [group_of.get(name, name) for name in features]
    for result in sources.given:
        features = list(result.to_frame().index)
        drawing.labels.check_keys(chain(features, *result.groups.values()), result._targets)
        names += features
    drawing.check_order(list(dict.fromkeys(names)))


def _methods_in(result: Importances) -> list[str]:
    return [name for name in result.to_frame() if name in METHODS]


def _choose_methods(sources: Sources, options: Options, is_compared: bool) -> tuple[list[str], dict[int, Choice]]:
    """The methods to draw, which every series must have, and what to compute for each predictor, by its id."""
    method, scoring, runner = options["method"], options["scoring"], Runner(options["n_jobs"], progress=False)
    if method is not None:
        choices = {
            id(predictor): choose(predictor, data, method, scoring, runner) for predictor, data in sources.loaded
        }
        return leading_first(checks.one_or_many(method)), choices
    if not is_compared and not sources.loaded and len({frozenset(result._methods) for result in sources.given}) == 1:
        return leading_first(sources.given[0]._methods), {}

    offers = [offer_of(predictor, data, scoring, runner) for predictor, data in sources.loaded]
    if sources.hue is not None:
        usable = [name for name in offers[0].methods if not SHOWN[name].needs_all_rows]
        offers = [Offer(usable, offers[0].seen_rows)]
    own = offers + [Offer(result._methods) for result in sources.given]
    shared = default_method(own)
    # The impurity that a default result also holds serves only beside a series that has nothing better.
    if shared is None and any(default_method([offer]) == "impurity" for offer in own):
        shared = default_method(offers + [Offer(_methods_in(result)) for result in sources.given])
    if shared is None:
        described = " against ".join(dict.fromkeys(" and ".join(offer.methods) for offer in own))
        raise ValueError(
            f"importances of different methods cannot be compared: {described}; "
            "use one method for all, such as method='permutation' with X and y"
        )
    return [shared], {
        id(predictor): Choice(read_methods(predictor, data, shared), True, offer.seen_rows)
        for (predictor, data), offer in zip(sources.loaded, offers, strict=True)
    }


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
    comparison.require_same("units", shown_as(methods, scale_of(comparison.results, methods, normalize)).unit)
    for entry in comparison.entries:
        for result in entry.results[1:]:
            if unshared := set(features_of([result], methods)) ^ set(features_of([entry.result], methods)):
                raise ValueError(
                    f"the results in a list must have the same features, but only some have "
                    f"{min(unshared, key=str)!r}; to compare different models, pass a dict"
                )
