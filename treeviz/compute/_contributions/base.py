"""The scale that contributions are given on, and where the base and a classifier's cut-off lie on it."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.sampling import sample_rows
from treeviz._models.links import LinkKind
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.study import Study
from treeviz.compute._contributions.methods import Request
from treeviz.compute._contributions.response_scale import mean_responses
from treeviz.results.result import with_targets

_WIDEST_MARGIN = 50.0  # where a cut-off is looked for, in multiples of the margins' reach
_MAX_TESTED_ROWS = 1000
_FALSE_ALARMS = 0.005  # how often rows like the training rows contradict a true average


def choose_scale(predictor: Predictor, asked: str | None, has_background: bool, versus: Hashable) -> str:
    """The result's scale: "response", "raw" or "ratio"."""
    checks.one_of("scale", asked, (None, "raw", "response", "ratio"))
    link, name = predictor.outputs.link, predictor.model_name
    is_softmax = link.kind is LinkKind.SOFTMAX
    if versus is not None:
        if not is_softmax:
            raise ValueError(f"versus= compares two classes under a softmax, which this {name} lacks; leave it out")
        if asked == "response":
            raise ValueError("versus= explains the odds between two classes; leave out either it or scale='response'")
        return asked or "raw"
    if asked == "ratio":
        if link.kind not in (LinkKind.LOG, LinkKind.LOGIT):
            fix = "pass versus= a class, for factors on the odds against it" if is_softmax else "leave scale out"
            raise ValueError(
                f"scale='ratio' needs a log or logit link, under which contributions multiply, but the trees of "
                f"this {name} add up on another scale; {fix}"
            )
        return "ratio"
    if link.is_identity:
        return "response"
    if asked != "response":
        return "raw"
    predictor.require_response("scale='response'", "leave scale out")
    if not (link.is_elementwise or is_softmax):
        raise ValueError(
            f"scale='response' needs a softmax, or each prediction to follow from one margin, but this {name} "
            "mixes its margins in another way; leave scale out for contributions to the margins"
        )
    if predictor.adapter.has_own_shap:
        predictor.require_trees("Contributions with scale='response'", "Leave out scale= and any background=.")
    predictor.require_trees("Contributions")
    if not has_background:
        raise ValueError(
            f"this {name} adds its trees up on the {link.unit} scale, so scale='response' needs "
            "rows to compare with; pass background=X, or any other reference rows"
        )
    return "response"


def base_tables(
    request: Request, reference_margins: np.ndarray, study: Study, scale: str, values: np.ndarray
) -> dict[str, pd.DataFrame]:
    """The result's tables "rows" and "baseline". `study` has all of X, even if one row is explained.

    `values` are the contributions, with a line for each target and row.
    """
    predictor, outputs = request.predictor, request.predictor.outputs
    columns = [target.column for target in request.targets]
    weights = None if request.background is None else request.background.weights
    own_shifts = None if request.background is None else predictor.margin_shift(request.background)
    mean_margins = np.average(reference_margins, 0, weights)

    def shifted_by(shifts: np.ndarray) -> np.ndarray:
        """(targets, shifts)"""
        if request.in_responses:
            return mean_responses(outputs, reference_margins, weights, shifts).T[columns]
        return target_margins(mean_margins + shifts, request.targets).T

    # An offset of 0 can shift the margins too: XGBoost then drops its intercept.
    zero_shift = np.zeros((1, len(mean_margins)))
    if request.data.offset is not None and own_shifts is None:
        zero_shift = predictor.adapter.margin_shift(zero_shift)
    start = shifted_by(zero_shift).repeat(len(request.data))
    rows = {"base": start}
    if (shifts := predictor.margin_shift(request.data)) is not None:
        if own_shifts is None:
            base = shifted_by(shifts).ravel()
        elif request.in_responses:  # the change of offset has had its share of each pair's difference, as a feature has
            is_whole = request.data is study.data
            predictions = study.predictions if is_whole else study.runner.predict(predictor, request.data)
            base = predictions.T[columns].ravel() - values.sum(axis=1)
        else:
            base = shifted_by(shifts - np.average(own_shifts, 0, weights)).ravel()
        rows = {"base": base, "offset": base - start}

    baseline: dict[str, Any] = {"is_average": _is_mean_prediction(request, study, reference_margins[0], values)}
    if request.background is not None:
        baseline["n_background"] = len(request.background)
    if scale != "response" and outputs.has_response:
        predictions = study.predictions if request.data is study.data else study.runner.predict(predictor, request.data)
        rows["response"] = predictions.T[columns].ravel()
        baseline["response"] = outputs.to_response(mean_margins + zero_shift)[0, columns]
        baseline["mixes_margins"] = not outputs.link.is_elementwise
        if outputs.link.softmax_factor is not None:
            baseline["softmax_factor"] = outputs.link.softmax_factor
    if (threshold := outputs.threshold) is not None:
        cutoffs = [threshold if target.class_position == 1 else 1 - threshold for target in request.targets]
        baseline["cutoff"] = baseline["cutoff_position"] = cutoffs
        if scale != "response":
            baseline["cutoff_position"] = list(map(partial(_margin_at, predictor), request.targets, cutoffs))
    return {
        "rows": pd.DataFrame(rows, with_targets(request.data.index, request.targets), copy=False),
        "baseline": pd.DataFrame(baseline, with_targets(pd.RangeIndex(1), request.targets)),
    }


def _margin_at(predictor: Predictor, target: ModelTarget, probability: float) -> float:
    """The margin, as the target sees it, at which its probability passes the given one. NaN if it never does."""
    from scipy.optimize import bisect  # slow to import

    outputs = predictor.outputs
    widest = _WIDEST_MARGIN * (predictor.ensemble.reach().max() if isinstance(predictor, TreePredictor) else 1.0)

    def excess(margin: float) -> float:
        margins = np.full((1, outputs.n_margins), target.sign * margin)
        return float(outputs.to_response(margins)[0, target.column] - probability)

    if not outputs.link.is_elementwise or not excess(-widest) * excess(widest) < 0:
        return np.nan
    return float(bisect(excess, -widest, widest))


def _is_mean_prediction(request: Request, study: Study, base: np.ndarray, values: np.ndarray) -> bool:
    """Whether the base is the mean prediction of the background, or else of the training rows."""
    predictor, outputs, data = request.predictor, request.predictor.outputs, study.data
    if data.offset is not None and (request.background is None or request.background.offset is None):
        return False
    if request.background is not None:
        return request.in_responses or outputs.link.is_identity
    # The trees know the training rows only as they were weighted or resampled in fitting.
    if predictor.prepared.is_rebalanced or not (outputs.link.is_identity and outputs.is_mean):
        return False
    counts_rows = _covers_count_rows(predictor) if isinstance(predictor, TreePredictor) else None
    if counts_rows is not None or len(data) == 1:
        return counts_rows is not False

    # The trees do not tell, so a t-test must allow that the rows' mean prediction is the base.
    from scipy.special import stdtrit  # slow to import

    rows = sample_rows(len(data), _MAX_TESTED_ROWS)
    if request.data is data and request.targets == list(outputs.targets):  # the values add up to the predictions
        predictions = base + values.reshape(len(base), len(data), -1)[:, rows].sum(axis=2).T
    else:
        predictions = study.predictions_at(rows)
    error = predictions.std(axis=0, ddof=1) / np.sqrt(len(predictions))
    allowed = stdtrit(len(predictions) - 1, 1 - _FALSE_ALARMS / 2) * error
    return bool((np.abs(predictions.mean(axis=0) - base) <= allowed + 1e-6 * np.abs(base)).all())


def _covers_count_rows(predictor: TreePredictor) -> bool | None:
    """Whether the covers, by which the base averages the leaves, weigh all rows alike. None if they do not tell."""
    trees = [tree for tree in predictor.trees.trees if len(tree.left) > 1]
    if not trees:
        return None
    first, last = trees[0], trees[-1]
    if not np.isclose(first.cover[0], last.cover[0]):  # later trees saw a choice of rows, as under GOSS
        return False
    if first.n_rows is not None and not predictor.adapter.is_bagged:
        if np.allclose(first.cover / first.cover[0], first.n_rows / first.n_rows[0], atol=0):
            return True
        if predictor.prepared.adapter.n_copies == 1:  # among several, the first may be bagged
            return False
    # A bootstrap's repeats, and covers that are stored without counts, look just like whole weights.
    return None if (first.cover % 1 == 0).all() else False
