"""How much each feature matters to the model as a whole."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz.compute._common.groups import read_groups
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._importances.correlation import correlated_sets, resolve_groups
from treeviz.compute._importances.methods import (
    default_method,
    find_candidates,
    has_impurity,
    method_notes,
    read_methods,
)
from treeviz.compute._importances.permutation import permutation_importance
from treeviz.compute._importances.scores import Scores, impurity_importance, mean_absolute_shap, prediction_change
from treeviz.compute._importances.shuffler import shuffles
from treeviz.results.importances import SHUFFLING_METHODS, Importances
from treeviz.results.measure import Measure, Unit
from treeviz.results.result import label_index

SHAP_ROWS = 1000
_MAX_CORRELATED = 40  # more features than a picture has bars


@fill_parameters()
def importances(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    method: str | Sequence[str] | None = None,
    scoring: Any = None,
    n_repeats: int = 5,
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
) -> Importances:
    """Measure how much each feature matters.

    Parameters
    ----------
    X : table of shape (rows, features), optional
        The rows to shuffle or to explain, best ones that the model has not seen. Impurity needs none.
    method : str or list of str, optional
        ``"impurity"`` (MDI), ``"permutation"`` (MDA; needs X and y), ``"oob"`` (permutation on the
        training rows, each with only the trees that did not see it), ``"shap"`` (mean absolute
        SHAP value; needs X), ``"conditional"`` (permutation among rows that are alike in the other
        features), or CatBoost's own ``"prediction_change"``.

        The default is impurity for the model alone, SHAP with X, and permutation with X and y. If
        these are found to hold the training rows, it is ``"oob"`` where that can serve, and else
        SHAP, unless `scoring` is given. The default's frame has impurity too.
    scoring : str or scorer, optional
        A scikit-learn scorer for permutation. The default suits the model's objective: squared error, the
        Brier score, the pinball or expectile loss, a survival model's negative log-likelihood, or a ranker's
        share of pairs of rows in the wrong order.
    n_repeats : int, default 5
        Shuffles per feature.
    n_rows : int or None, default 1000
        The most rows that SHAP explains. From a longer table a seeded sample is taken. None uses all.
        Shuffling always uses all.
    groups : dict or "auto", optional
        ``{name: [columns]}``. A group is shuffled and credited as one feature. ``"auto"`` joins features
        whose absolute Spearman correlation is at least 0.7, by average linkage, on 20 to 5,000 rows of X.
        It passes over unordered categories with more than two values.

    Returns
    -------
    Importances
        One importance per feature and method.

    Notes
    -----
    The default losses are these. Poisson and Huber models, like all that estimate y's centre, get squared error.

    - Brier score: The squared error of the probabilities: of one class among two, else summed over the classes.
    - Pinball, expectile: Absolute or squared error, weighted by α where y is above the prediction and by 1 − α
      below; the mean, over several.
    - Cox: The negative partial log-likelihood per event, with Breslow's ties.
    - AFT: The mean negative log-likelihood, under the model's own distribution and scale.
    - Ranking: The share of pairs of rows with different y that are in the wrong order, ties counting half. 0.5 is
      chance. All rows count as one query.
    - 1 − concordance: Of the pairs of rows in which one is known to have had the event first, the share that are in
      the wrong order, ties counting half (Harrell's C). A pair's weight is the product of its rows'.

    ``"oob"`` needs the training rows in their order. Where it cannot serve, permutation stays if you pass
    ``scoring=`` or the model has no SHAP values, and the note says that it is on training rows. A part of the
    training rows is not recognised, so pass held-out rows when you can.

    CatBoost stores no gain, so alone it gets its own ``"prediction_change"``. ``target=`` narrows all but impurity
    to that class against the rest; a scorer's own ``pos_label`` keeps its meaning.

    - An IsolationForest has no y, so its loss is the squared change in its own score. A variance output is skipped,
      or with ``target=`` measured in the same way.
    - Scorers honour a classifier's own cut-off, and take no soft labels.
    - A scorer that needs ``decision_function``, or a plain function of the model, takes a pass through the model
      per shuffle, and does not work with ``"oob"``, ``target=`` or ``offset=``. Other scorers see probabilities
      rounded to 13 decimals, which restores a forest's tied votes.

    The frame's ``permutation_clear`` is a one-sided test at 5%, with Bonferroni's correction for the number of
    features, so a bar can be faded though its whisker is just above zero. More rows narrow the interval, and more
    shuffles hardly do.

    ``permutation_se`` counts each row both as the receiver and as the donor of a shuffled value, and takes rows to
    be independent: repeated visits or a time series make it too small. For a scorer, and for the Cox and ranking
    losses, it comes from 20 random blocks of rows, which takes 20 more calls of the scorer per feature. ``oob_se``
    is multiplied by √2, because each row also trained the trees that judge the others.

    The leaves of ``"conditional"`` hold at least 30 rows, so it needs some hundreds.

    The default importances of a calibrator or a threshold wrapper have no ``impurity`` column;
    ``method="impurity"`` gives that of the classifier inside. Votes, stacks and MultiOutput have no impurity
    importance.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45. For permutation, also out of bag.

    Louppe, Wehenkel, Sutera and Geurts (2013). Understanding variable importances in forests of randomized
    trees. NeurIPS 26. For impurity.

    Lundberg et al. (2020). From local explanations to global understanding with explainable AI for trees.
    Nature Machine Intelligence 2. For SHAP.

    Molnar, König, Bischl and Casalicchio (2023). Model-agnostic feature importance and effects with dependent
    features: a conditional subgroup approach. Data Mining and Knowledge Discovery. For ``"conditional"``.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> model = DecisionTreeRegressor().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4])
    >>> compute.importances(model, feature_names=["a", "b"]).to_frame()
             impurity
    feature
    a             0.9
    b             0.1
    """
    arguments = dict(locals())
    study = load_study(arguments)
    n_repeats = checks.at_least("n_repeats", n_repeats, 1)
    n_rows = None if n_rows is None else checks.at_least("n_rows", n_rows, 1)
    generator = checks.random_state(random_state)
    candidates = find_candidates(study, scoring) if method is None else None
    methods = read_methods(study, default_method(candidates) if candidates else method)
    targets = study.outputs.choose(target)
    named_groups = resolve_groups(study, groups, max_memory)
    group_of = read_groups(study.feature_names, named_groups)
    members: dict[Hashable, list[int]] = {}  # the positions of the features that are shuffled together
    for position, feature in enumerate(study.feature_names):
        members.setdefault(group_of.get(feature, feature), []).append(position)

    if any(name in SHUFFLING_METHODS for name in methods):
        checks.memory(n_repeats * (len(study.feature_names) + len(study.data) // 2), max_memory, "lower n_repeats")
        orders = shuffles(len(study.data), n_repeats, generator)
    elif scoring is not None:
        raise ValueError("scoring= applies to permutation importance only; leave it out, or pass method='permutation'")

    scores, notes = {}, study.notes
    for name in methods:
        if name == "impurity":
            scores[name] = impurity_importance(study, group_of)
        elif name == "prediction_change":
            scores[name] = prediction_change(study, group_of)
        elif name == "shap":
            scores[name] = mean_absolute_shap(study, group_of, targets, n_rows, checks.seed(random_state))
        else:
            chosen_target = None if target is None else targets[0]
            scores[name] = permutation_importance(study, name, members, orders, scoring, chosen_target)
        notes += [*method_notes(study, name, candidates), *scores[name].notes]
    # A default has impurity too, but a calibrator's would describe only the classifier inside.
    adds_impurity = method is None and "impurity" not in methods and not study.predictor.prepared.wraps_classifier
    if adds_impurity and has_impurity(study.predictor):
        scores["impurity"] = impurity_importance(study, group_of)
        notes += method_notes(study, "impurity")

    tables = _join(scores, methods)
    if named_groups:
        names = label_index([name for name, features in named_groups.items() for _ in features], "group")
        tables["groups"] = pd.DataFrame({"feature": list(chain(*named_groups.values()))}, names, dtype=object)
    if sets := _correlated(study, tables["importances"], methods, members):
        numbers = [number for number, features in enumerate(sets) for _ in features]
        tables["correlated"] = pd.DataFrame({"set": numbers}, label_index(list(chain(*sets)), "feature"))
    unit = study.outputs.link.unit if "shap" in methods else Unit.RESPONSE
    measure = Measure(methods[0], targets, "raw" if unit else "response", unit)
    settings = settings_of(arguments, method=methods, groups=named_groups if isinstance(groups, Mapping) else groups)
    return Importances(tables, measure, notes, settings)


def _join(scores: Mapping[str, Scores], chosen: Sequence[str]) -> dict[str, pd.DataFrame]:
    """The methods' numbers side by side, with the most important feature first."""
    columns = {name: column for each in scores.values() for name, column in each.columns.items()}
    frame = pd.concat(columns, axis=1, sort=False).rename_axis("feature")
    frame = frame.sort_values(list(scores), ascending=False, kind="stable")
    for name, column in columns.items():
        if name.endswith("_clear") and len(column) < len(
            frame
        ):  # a Pipeline step's outputs have an impurity, but are not shuffled
            frame[name] = frame[name].eq(True)
    lines = [(name in chosen, each.metric, each.baseline) for name, each in scores.items()]
    methods = pd.DataFrame(lines, label_index(list(scores), "method"), ["chosen", "metric", "baseline"])
    tables = {"importances": frame, "methods": methods}
    for name in ("margins", "repeats", "raw_impurity"):
        if parts := [each.tables[name] for each in scores.values() if name in each.tables]:
            table = pd.concat(parts, axis=1) if len(parts) > 1 else parts[0]
            positions = table.index.get_indexer(frame.index)
            tables[name] = table.take(positions[positions >= 0])
            tables[name].index.name = "feature"
    return tables


def _correlated(
    study: Study, frame: pd.DataFrame, methods: Sequence[str], members: Mapping[Hashable, list[int]]
) -> list[list[Hashable]]:
    """Sets among the leading features that the model uses, which can stand in for each other."""
    affected = [name for name in methods if name in ("permutation", "oob", "shap")]
    if not affected:
        return []
    used = frame.index[abs(frame[affected[0]].to_numpy()) > 0][:_MAX_CORRELATED]
    return correlated_sets(study, [members[name][0] for name in used if len(members.get(name, ())) == 1])
