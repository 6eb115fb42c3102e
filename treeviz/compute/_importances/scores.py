"""One method's numbers, and the methods that shuffle nothing: impurity, mean |SHAP| and CatBoost's own."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from treeviz._kernels.ensemble import Tree
from treeviz._models.outputs import ModelTarget
from treeviz.compute._common.groups import grouped_credit
from treeviz.compute._common.study import Study
from treeviz.compute._common.weighting import weighted_sample
from treeviz.compute._contributions.methods import Request as ContributionsRequest
from treeviz.compute._contributions.methods import explain_by_shap
from treeviz.results.measure import Note
from treeviz.results.result import label_index

GroupOf = Mapping[Hashable, Hashable]  # the group of each feature that is in one


@dataclass(frozen=True)
class Scores:
    """What one method adds to an `Importances`."""

    columns: Mapping[str, pd.Series]  # of the main table
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # its part of the other tables by feature
    metric: str | None = None
    baseline: float = np.nan
    notes: Sequence[Note] = ()


def impurity_importance(study: Study, group_of: GroupOf) -> Scores:
    """Shares as in scikit-learn's `feature_importances_`, and the amounts before scaling."""
    model = study.predictor.require_trees("Impurity importance").trees
    names, places = grouped_credit(study.predictor.features, group_of)
    shares, unscaled = np.zeros((2, len(names)))
    for position, tree in enumerate(model.trees):
        columns, gains = _gains(tree)
        gain = np.bincount(places[columns], gains, len(names))
        per_row = gain if tree.gain is not None else gain / tree.cover[0]
        if model.vote_weights is None:
            shares += per_row
            unscaled += gain
        else:
            shares += model.vote_weights[position] * _normalised(per_row)
            unscaled += per_row * model.vote_weights[position] / model.vote_weights.sum()
    index = label_index(names)
    return Scores(
        {"impurity": pd.Series(_normalised(shares), index)},
        {"raw_impurity": pd.DataFrame({"raw_impurity": unscaled}, index)},
        metric="gain" if model.criterion is None else "impurity",
    )


def _gains(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Each split's column and its fall in total impurity."""
    splits = np.flatnonzero(tree.left >= 0)
    if tree.gain is not None:
        return tree.feature[splits], tree.gain[splits]
    total = tree.cover * tree.impurity
    return tree.feature[splits], total[splits] - total[tree.left[splits]] - total[tree.right[splits]]


def _normalised(values: np.ndarray) -> np.ndarray:
    return values / values.sum() if values.sum() > 0 else np.zeros(len(values))


def prediction_change(study: Study, group_of: GroupOf) -> Scores:
    """CatBoost's own importance: how much the prediction changes with a feature's value."""
    names, places = grouped_credit(study.predictor.features, group_of)
    shares = np.bincount(places, study.predictor.adapter.own_importances() / 100, len(names))
    return Scores({"prediction_change": pd.Series(shares, label_index(names))})


def mean_absolute_shap(
    study: Study, group_of: GroupOf, targets: list[ModelTarget], n_rows: int | None, seed: int
) -> Scores:
    """On the scale on which the trees add up, where offsets change no feature's contribution."""
    data = study.data
    names, places = grouped_credit(study.predictor.features, group_of)
    sample, weights = weighted_sample(data.row_weights, n_rows or len(data), seed)
    total = np.zeros(len(names))
    to_explain = ContributionsRequest(
        predictor=study.predictor,
        data=data.take(sample),
        targets=targets,
        credited=places,
        n_features=len(names),
        runner=study.runner,
    )
    for rows, values in explain_by_shap(to_explain).chunks:
        # Added row by row, so that the chunks' sizes, and with them n_jobs, leave no trace.
        sizes = np.abs(values).mean(axis=0) * weights[rows, None]
        total = np.cumsum(np.vstack([total, sizes]), axis=0)[-1]
    is_sampled = len(sample) < np.count_nonzero(data.row_weights)
    notes = [Note("importances.note_sample", {"method": "shap", "count": len(sample)})] if is_sampled else []
    return Scores({"shap": pd.Series(total / weights.sum(), label_index(names))}, notes=notes)
