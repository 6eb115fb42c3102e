"""`compute.counterfactuals`: reads the arguments, runs the search, and has the model confirm what it found."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import feature_values
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._counterfactuals.candidates import Candidates, changed_rows, read_candidates
from treeviz.compute._counterfactuals.goal import Goal, read_goal
from treeviz.compute._counterfactuals.search import GRID_SIZE, Option, Search
from treeviz.results.counterfactuals import Counterfactuals
from treeviz.results.measure import Measure, Note
from treeviz.results.result import label_index, multi_index


@fill_parameters()
def counterfactuals(
    model: Any,
    X: Any,
    *,
    row: int,
    goal: Any = None,
    features: Any = None,
    max_changes: int = 2,
    top: int | None = 5,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Counterfactuals:
    """Find the smallest changes to one row that take its prediction to a goal.

    New values are values that occur in X. A number's or a date's distance is the change in the share of X's rows at
    or below it. A category's is 0.5, as is a change to or from missing, and a pair's is the sum. Each set of features
    gives its nearest option, and a pair counts only if it is nearer than either of its features alone. The model's
    own ``predict`` confirms every option.

    For a sum of trees the search is exhaustive. Other models are asked about every value of one feature, and about
    pairs on a grid of 40 values per feature. So are two features that a Pipeline mixes in its columns, as in a
    ratio. The result says when a grid was used.

    The options describe the model, and not what acting on them would cause.

    Parameters
    ----------
    X : table of shape (rows, features)
        The row to change, among the rows that supply the new values.
    row : int
        The position of the row to change, as in ``iloc``.
    goal : class label or float, optional
        A class to be given, or a prediction or probability to reach or pass from the row's side. A number that equals
        a label means that class. A classifier's default is any other decision, at the model's own cut-off. A
        regressor needs a number.
    features : list or dict, optional
        What may change. The default is everything. A dict maps each feature to ``"up"``, ``"down"``, a tuple
        ``(low, high)`` with None for an open end, a list of values, or None for any value. A direction or a range
        never leads to a missing value, and a missing value has no direction.
    max_changes : {1, 2}, default 2
        The most features that one option changes.
    top : int or None, default 5
        The most options to give. None gives all.
    target : class label, int or tuple, optional
        Whose prediction is reported, and must reach a `goal` that is a number. The default is the second of two
        classes. Of more, it is the class in `goal`, or else the row's own. A model with several outputs needs it.
    sample_weight : array of shape (rows,), or str, optional
        Weights for the shares in a distance, or the name of their column. A row of weight 0 supplies no value.

    Returns
    -------
    Counterfactuals
        It has no options if the row already meets the goal, or if no change reaches it.

    References
    ----------
    Wachter, Mittelstadt and Russell (2018). Counterfactual explanations without opening the black box: automated
    decisions and the GDPR. Harvard Journal of Law & Technology 31(2).

    Ustun, Spangher and Liu (2019). Actionable recourse in linear classification. FAT* 2019. It measures changes as
    shifts in percentiles.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from treeviz import compute
    >>> X = pd.DataFrame({"years": range(10)})
    >>> model = DecisionTreeClassifier().fit(X, X["years"] >= 7)
    >>> compute.counterfactuals(model, X, row=2).to_frame().to_dict("index")
    {(0, 'years'): {'old': 2, 'new': 7, 'predicted': 1.0, 'distance': 0.5}}
    """
    arguments = dict(locals())
    if not checks.is_integer(max_changes) or max_changes not in (1, 2):
        raise ValueError(f"max_changes must be 1 or 2, got {max_changes!r}")
    if top is not None:
        checks.at_least("top", top, 1)
    if row is None:
        raise TypeError("row is missing; pass the position of the row to change, such as row=0")
    study = load_study(arguments)
    study.predictor.require_response("A search for counterfactuals", "fit the model with a built-in objective")
    row = checks.position("row", row, len(study.data), "rows")
    own_row = take_row(study.predictor, study.data, row)
    aim = read_goal(study, own_row, goal, target)
    candidates = read_candidates(study, row, features)

    notes = study.notes
    stuck = [study.feature_names[each.feature] for each in candidates if not len(each.donors)]
    if stuck and features is not None:
        notes.append(Note("counterfactuals.note_no_other_value", {"features": stuck}))
    predictions, (is_met,) = aim.ask(own_row)
    options, is_exhaustive = [], True
    if not is_met:
        search = Search(study, row, aim, candidates)
        options, is_exhaustive = search.run(max_changes, top), search.is_exhaustive
    if not is_exhaustive:
        notes.append(Note("counterfactuals.note_grid", {"number": GRID_SIZE}))

    numbers = {"predicted": predictions[0, aim.target.column], "level": aim.level, "is_met": is_met}
    classes = {"decision": aim.decisions(own_row, predictions)[0], "wanted": aim.wanted}
    is_restricted = isinstance(features, Mapping) or len(candidates) < len(study.feature_names)
    extent = {"is_restricted": features is not None and is_restricted, "is_exhaustive": is_exhaustive}
    tables = _option_tables(study, row, aim, candidates, options) | {
        "goal": pd.DataFrame([numbers]).join(pd.DataFrame([classes], dtype=object)),
        "search": pd.DataFrame([{"max_changes": max_changes} | extent]),
    }
    return Counterfactuals(tables, Measure("prediction", [aim.target]), notes, settings_of(arguments))


def _option_tables(
    study: Study, row: int, goal: Goal, candidates: Sequence[Candidates], options: Sequence[Option]
) -> dict[str, pd.DataFrame]:
    """The tables "options" and "values", with the model's own predictions."""
    predicted, decisions = np.empty(0), []
    if options:
        features = {feature for option in options for feature in option.donors}
        donors = {feature: np.array([option.donors.get(feature, row) for option in options]) for feature in features}
        changed = changed_rows(study.data, row, donors)
        predictions, is_met = goal.ask(changed)
        if not is_met.all():
            raise ValueError(
                "the model's own predict does not confirm a change that the search found; "
                "check that the model and its steps are not random, and treat each row on its own"
            )
        predicted, decisions = predictions[:, goal.target.column], goal.decisions(changed, predictions)

    is_category = {each.feature: each.is_category for each in candidates}
    numbers, names, values = [], [], []
    for number, option in enumerate(options):
        for feature, donor in option.donors.items():
            old, new = feature_values(study.predictor, study.data.table.take([row, donor]), feature).tolist()
            numbers.append(number)
            names.append(study.feature_names[feature])
            values.append((old, new, is_category[feature]))
    index = multi_index([pd.Index(numbers, int, name="option"), label_index(names, "feature")])
    outcomes = {
        "predicted": predicted[numbers],
        "distance": np.array([options[number].distance for number in numbers]),
        "decision": pd.Series([decisions[number] for number in numbers], index, object),
    }
    return {
        "options": pd.DataFrame(outcomes, index),
        "values": pd.DataFrame(values, index, ["old", "new", "is_category"], object).astype({"is_category": bool}),
    }
