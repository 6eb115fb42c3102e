"""`plot_importances`: reads its arguments, and decides which methods are shown."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call, by_groups
from treeviz._plots.importances.bars import choose_scale, draw_importances, features_of
from treeviz._plots.importances.words import unit_of
from treeviz._text.labels import ValueFormat
from treeviz.compute._common.groups import read_groups
from treeviz.compute._common.study import Study
from treeviz.compute._importances.correlation import resolve_groups
from treeviz.compute._importances.importances import SHAP_ROWS
from treeviz.compute._importances.methods import Candidates, default_method, find_candidates, method_notes, read_methods
from treeviz.results.comparison import Comparison
from treeviz.results.importances import SHUFFLING_METHODS, Importances

_METHODS_WITH_ROWS = (*SHUFFLING_METHODS, "shap")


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
    n_repeats: int | None = None,
    n_rows: int | None = SHAP_ROWS,
    groups: Mapping[Hashable, Sequence[Hashable]] | str | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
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
    A bar is faded if chance could explain it. At most ten features get a bar, unless `top` says
    otherwise, and the note counts the rest.

    The picture uses plain words: "use in training" is impurity importance (MDI, or a booster's
    gain), "rise in error when shuffled" is permutation importance (MDA), and "average influence"
    is the mean absolute SHAP value.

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

    Notes
    -----
    With ``scoring=``, a survival likelihood or a baseline of about zero, bars are in the measure's own unit, as
    frames always are.

    In a comparison, each series' percentages are of its own baseline, and the default is SHAP if some model has
    seen the rows. A feature that one model lacks is left empty, but a list's results must have the same features.
    ``hue`` cannot split impurity or ``"oob"``, and a group needs two rows.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_importances
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4]
    >>> models = {"deep": DecisionTreeRegressor().fit(X, y), "stump": DecisionTreeRegressor(max_depth=1).fit(X, y)}
    >>> ax = plot_importances(models, feature_names=["a", "b"])
    """
    call = Call(plot_importances, locals(), compute.importances, Importances, selects=())
    _check_names(call, groups, max_memory)
    candidates = {}
    if method is None:
        candidates = {study: find_candidates(study, scoring) for study in call.studies}
        methods = _default_methods(call, list(candidates.values()))
    else:
        methods = checks.one_or_many(method)
    for study in call.studies:
        methods = read_methods(study, methods if method is None else method)
    # The first method sorts the rows, and permutation does that best.
    methods = list(dict.fromkeys([*(name for name in SHUFFLING_METHODS if name in methods), *methods]))
    _check_arguments(call, methods)

    def analyse(member: Study | Importances, **overrides: Any) -> Importances:
        result = call.analyse(member, method=methods, **overrides)
        if isinstance(member, Importances) or method is not None:
            return result
        # The compute function was told the method, so it does not say why that is the default.
        reasons = method_notes(member, methods[0], candidates[member.whole or member])
        return replace(result, notes=[*member.notes, *reasons, *result.notes])

    if call.hue is None:
        comparison = call.members.map(analyse)
    else:
        (study,) = call.studies
        groups = resolve_groups(study, groups, max_memory)  # the same for every group of rows
        min_rows = 2 if methods[0] in SHUFFLING_METHODS else 1  # a single row cannot be shuffled
        comparison = by_groups(
            call.hue, lambda rows: analyse(study.take(rows), groups=groups), min_rows, study.data.weights
        )

    scale = choose_scale(comparison.results, methods, normalize)
    comparison.require_same("units", lambda result: unit_of(result, methods[0], scale))
    _check_folds(comparison, methods)
    call.drawing.check_order(features_of(comparison.results, methods))
    call.drawing.check_palette(comparison.keys if len(methods) == 1 else [None] * len(comparison.keys) * len(methods))
    return call.drawing.draw(draw_importances, comparison, methods, scale)


def _check_names(call: Call[Importances], groups: Any, max_memory: int) -> None:
    """Refuses a misspelt name before the long work."""
    names = [name for result in call.results for name in result.tables["importances"].index]
    for study in call.studies:
        features = [*study.feature_names, *study.predictor.features.credit()[0]]
        call.labels.check_keys(features)
        if call.drawing.order is not None:
            group_of = read_groups(study.feature_names, resolve_groups(study, groups, max_memory))
            names += [group_of.get(name, name) for name in features]
    call.drawing.check_order(list(dict.fromkeys(names)))


def _default_methods(call: Call[Importances], of_models: list[Candidates]) -> list[str]:
    """A result's own methods, or else the best one that every series has."""
    is_compared = call.members.is_dict or "label" in call.passed
    if not is_compared and not of_models and len({frozenset(result.methods) for result in call.results}) == 1:
        return call.results[0].methods

    if call.hue is not None:
        of_models = [replace(each, methods=[name for name in each.methods if name != "oob"]) for each in of_models]
    candidates = of_models + [Candidates(result.methods) for result in call.results]
    shared = default_method(*candidates)
    # The impurity that a default result also holds serves only beside a series that has nothing better.
    if shared is None and any(default_method(each) == "impurity" for each in candidates):
        held = [Candidates(list(result.tables["methods"].index)) for result in call.results]
        shared = default_method(*of_models, *held)
    if shared is None:
        described = " against ".join(dict.fromkeys(" and ".join(each.methods) for each in candidates))
        raise ValueError(
            f"importances of different methods cannot be compared: {described}; "
            "use one method for all, such as method='permutation' with X and y"
        )
    return [shared]


def _check_arguments(call: Call[Importances], methods: Sequence[str]) -> None:
    """Refuses what does not suit these methods."""
    if call.hue is not None:
        if without_rows := [name for name in methods if name not in _METHODS_WITH_ROWS]:
            raise ValueError(
                f"hue= cannot split {without_rows[0]} importance, which no rows affect; "
                "pass y for method='permutation', or pass method='shap'"
            )
        if "oob" in methods:
            raise ValueError("hue= cannot split method='oob', which needs all training rows; pass method='permutation'")
    if not call.passed.get("normalize", True):
        if methods != ["impurity"]:
            raise ValueError("normalize=False is for impurity importance alone; leave it out")
        if any(result.raw_impurity is None for result in call.results):
            raise ValueError("normalize=False needs the table 'raw_impurity', which this result lacks; leave it out")
    if call.studies:
        picture = f"bars of {' and '.join(methods)} importance"
        # It is no mistake to pass n_repeats= with rows that turn out to be the training rows.
        if methods[0] not in SHUFFLING_METHODS and ("method" in call.passed or not call.has_y):
            call.refuse_unused(picture, "n_repeats")
        if "shap" not in methods:
            call.refuse_unused(picture, "n_rows")
        if not any(name in _METHODS_WITH_ROWS for name in methods):
            call.refuse_unused(picture, "target")


def _check_folds(comparison: Comparison[Importances], methods: Sequence[str]) -> None:
    for first, *others in comparison.series.values():
        for result in others:
            if unshared := set(features_of([result], methods)) ^ set(features_of([first], methods)):
                raise ValueError(
                    f"the results in a list must have the same features, but only some have "
                    f"{min(unshared, key=str)!r}; to compare different models, pass a dict"
                )
