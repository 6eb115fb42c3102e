"""Prediction = base + one contribution per feature."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._checks import listing
from treeviz._data.categories import holds_vectors, is_categorical, readable
from treeviz._data.table import Table
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import TreePredictor, without_missing_numbers
from treeviz.compute._common.groups import grouped_credit, read_groups
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._contributions.base import base_tables, choose_scale
from treeviz.compute._contributions.methods import METHODS, Request, choose_method
from treeviz.results.contributions import Contributions
from treeviz.results.measure import Measure, Target, Unit
from treeviz.results.result import label_index, with_targets


@fill_parameters()
def contributions(
    model: Any,
    X: Any,
    *,
    row: int | None = None,
    method: str | None = None,
    background: Any = None,
    scale: str | None = None,
    groups: Mapping[Hashable, Any] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    versus: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Contributions:
    """Split each prediction into a base and one amount per feature.

    Parameters
    ----------
    row : int, optional
        Explain only the row at this position, as in ``iloc``.
    method : {"shap", "path"}, optional
        ``"shap"``, the default, gives exact Shapley values: path-dependent TreeSHAP, or interventional ones against
        a `background`. ``"path"`` credits each split's feature with the change in value along the row's path. It is
        quicker on deep trees, but depends on the order of the splits.
    scale : {"raw", "response", "ratio"}, optional
        The default is ``"raw"``, the scale on which the trees add up, such as a boosted classifier's log-odds.
        ``"response"`` is the prediction's own units, such as probabilities. Under a link it needs a `background`,
        and takes time in proportion to rows × background rows. ``"ratio"`` gives factors, whose product with the
        base is the prediction under a log link, and its odds under a logit link or with `versus`.
    versus : class label, optional
        Under a softmax, explain the log-odds of `target`, or of every other class, against this class. One
        class's own margin can fall while its probability rises.
    groups : dict, optional
        From a group's name to its columns. Each group gets one column, the sum of its members' contributions
        (the product of their factors).
    sample_weight : array of shape (rows,), or str, optional
        Weights the sums and means that `plot_contributions` draws. A string names a column of X.

    Returns
    -------
    Contributions

    Notes
    -----
    - In SHAP, the columns that a Pipeline makes from one of yours count as one feature.
    - ``groups=`` sums its members' contributions. SHAP *importance* treats a group as one feature instead, so the
      two can differ.
    - Against a background, the values are the mean, over each of its rows b, of the Shapley values of "take these
      features from x and the rest from b". Nothing is sampled, its rows weigh equally, and ``.base`` is their mean
      margin. The cost is rows + background rows for leaves with up to about 12 features on their path, as in
      boosters, and their product for deeper ones.
    - An offset goes into ``.base``. A background row is evaluated at the explained row's offset, which changes the
      contributions only under ``scale="response"``.
    - An IsolationForest's prediction is ``score_samples``, and its contributions add up to the mean path length.

    ``"response"`` works for any monotone last step: a logit or log link, a transformed target, a calibrator of two
    classes, or the mean and the variance of CatBoost's ``RMSEWithUncertainty``. For a row x and each background row
    b, the SHAP values are multiplied by (response(x) − response(b)) / (margin(x) − margin(b)) before they are
    averaged. Where the two margins tie, as is common with trees, the factor is the response's slope; beside a step
    or a corner, that of the gentler side. The cost is rows × background rows.

    Under softmax, too, ``"response"`` gives probabilities. For each background row, every class's SHAP values
    are multiplied by the mean gradient of the probability on the straight line between the two rows' margins. The
    values add up to the prediction, and with two classes this is the rule above. They are close to the Shapley
    values of the probability, but not equal to them: in two simulations the largest named the same feature in 91%
    and 94% of rows, and that of the class's own margin in 82% and 80%
    (``python benchmarks/truth_contributions.py``). Each class costs a pass over the trees of all classes.

    A model that mixes its margins in another way, such as a calibrator of three classes, refuses
    ``scale="response"`` and ``versus=``. Its waterfall shows the margin, and the note gives the prediction.

    References
    ----------
    Lundberg, S. M., Erion, G., Chen, H., et al. (2020). From local explanations to global understanding with
    explainable AI for trees. *Nature Machine Intelligence*, 2, 56–67.

    Saabas, A. (2014). Interpreting random forests. *Diving into data* (blog).

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> result = compute.contributions(model, X, row=2, feature_names=["a", "b"])
    >>> result.to_frame()
         a    b
    2  5.0 -1.0
    >>> result.base, result.prediction
    (array([6.]), array([10.]))

    The same row, compared with the first two:

    >>> result = compute.contributions(model, X, row=2, background=X[:2], feature_names=["a", "b"])
    >>> result.to_frame()
          a    b
    2  10.0 -1.0
    >>> result.base
    array([1.])
    """
    arguments = dict(locals())
    study = load_study(arguments)
    predictor, link, reference = study.predictor, study.outputs.link, study.tables.get("background")
    data = take_row(predictor, study.data, row)
    method = choose_method(method, reference is not None)
    scale = choose_scale(predictor, scale, reference is not None, versus)
    targets = study.outputs.choose(target)
    if versus is not None:
        rival = find_rival(study.outputs.targets, target, versus)
        targets = [*(each for each in targets if each != rival), rival]
    names, credited = predictor.features.credit()
    group_of = read_groups(study.feature_names, groups)
    columns, _ = grouped_credit(predictor.features, group_of)
    request = Request(
        predictor=predictor,
        data=data,
        targets=targets,
        credited=credited,
        n_features=len(names),
        runner=study.runner,
        background=reference,
        in_responses=scale == "response" and not link.is_identity,
    )
    n_numbers = len(targets) * len(data) * len(columns)
    checks.memory(n_numbers, max_memory, "pass fewer rows of X, one row= or one target=")
    if reference is not None and isinstance(predictor, TreePredictor):
        n_numbers += len(reference) * len(predictor.ensemble.columns)
        checks.memory(n_numbers, max_memory, "that includes the background, which is held whole; pass a sample of it")

    explanation = METHODS[method](request)
    # A group is the sum of its members, and not one player in their place.
    place_of = {name: place for place, name in enumerate(columns)}
    places = np.array([place_of[group_of.get(name, name)] for name in names])
    values: np.ndarray = np.zeros((len(targets), len(data), len(columns)))
    for rows, part in explanation.chunks:
        if len(columns) == len(names):
            values[:, rows] = part
        else:
            np.add.at(values[:, rows].T, places, part.T)
    values = values.reshape(-1, len(columns))
    # The values of a sparse table are kept dense, so only those are kept that a picture can show.
    kept = columns if data.table.is_sparse else [*study.feature_names, *columns]
    tables = {
        "contributions": pd.DataFrame(values, with_targets(data.index, targets), label_index(columns), copy=False),
        **base_tables(request, explanation.reference_margins, study, scale, values),
        "data": feature_table(study, kept, data.table),
    }
    if data.weights is not None:
        tables["weights"] = pd.DataFrame({"weight": data.weights}, data.index)
    if reference is not None and len(reference) == 1 and reference.table.library == "pandas":  # others name no rows
        tables["background_row"] = pd.DataFrame({"label": label_index(reference.index)})

    members: dict[Hashable, list[Hashable]] = {}
    for name, group in group_of.items():
        members.setdefault(group, []).append(name)
    measure = Measure(method, targets, scale, Unit.RESPONSE if scale == "response" else link.unit)
    settings = settings_of(arguments, method=method, groups=members, versus=None)
    return Contributions(tables, measure, study.notes, settings).select(versus=versus)


def find_rival(targets: Sequence[Target], target: Hashable, versus: Hashable) -> Any:
    """The class that `versus=` names."""
    others = [each for each in targets if target is None or not each.answers_to(target)]
    for each in others:
        if each.answers_to(versus):
            return each
    raise ValueError(f"versus={versus!r} is not another class; pass one of {listing(each.key for each in others)}")


def feature_table(study: Study, names: Sequence[Hashable], table: Table | None = None) -> pd.DataFrame:
    """A copy of the values of those `names` that have any: X's columns, and what a Pipeline's steps make of them."""
    predictor, table = study.predictor, study.data.table if table is None else table
    features, wanted = predictor.features, set(names)
    positions = [position for position, name in enumerate(features.names) if name in wanted]
    positions = [position for position in positions if not holds_vectors(table, position)]
    own = without_missing_numbers(predictor, table).select(positions)
    frame = pd.DataFrame(own.data.toarray(), own.index, copy=False) if own.is_sparse else own.data.copy()
    # The dtype is to tell whether the model takes numbers as categories.
    for place, (position, dtype) in enumerate(zip(positions, frame.dtypes, strict=True)):
        has_categories = isinstance(dtype, pd.CategoricalDtype)
        if has_categories != (position in features.categorical):
            values = readable(frame.iloc[:, place], not has_categories)
            if is_categorical(values) != has_categories:
                frame.isetitem(place, values)

    columns = [features.names[position] for position in positions]
    if isinstance(predictor, TreePredictor) and (others := wanted.difference(columns)):
        made = [k for k, column in enumerate(features.lineage) if column.owner is None and column.name in others]
        outputs = {features.lineage[k].name: each.to_numpy() for k, each in predictor.step_outputs(table, made).items()}
        frame = pd.concat([frame, pd.DataFrame(dict(enumerate(outputs.values())), frame.index)], axis=1)
        columns += outputs
    frame.columns = label_index(columns)
    return frame
