"""Checks that what treeviz computes with predicts what the model itself does."""

from functools import partial

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.dataset import Dataset
from treeviz._data.sampling import rows_to_verify, sample_rows
from treeviz._data.table import Table, is_plain_number, naming_table, plain_frame
from treeviz._kernels import walk
from treeviz._models.pipeline.steps import warnings_ignored
from treeviz._models.predictor import Predictor, TreePredictor

_ROUNDINGS_PER_TREE = 1 / 8  # one addition's rounding, as a part of an adapter's `precision`
_SAME_MODEL_TOLERANCE = 1e-5  # between two of the model's own predictions, from tables of different dtypes
_MAX_CHECKED_ROWS = 5000


class MismatchError(ValueError):
    """The converted trees do not give the model's own predictions."""


def verify(predictor: Predictor, data: Dataset, argument: str = "X") -> None:
    """Compare with the model's own predictions on some rows, and raise ValueError if they differ.

    The outermost model gets the user's rows as they are, so that a fault in our reading of the table shows too.
    Where it does not take them so, it gets them in the dtypes that it was fitted on.
    """
    sample = data.take(rows_to_verify(data.table))
    sample = sample.with_table(sample.table.copy())  # pandas joins a copy's columns in blocks, which read faster
    with naming_table(argument):
        predictor.features.check_labels(sample.table)
        if argument != "X":
            predictor.features.check_like_x(sample.table)
    if isinstance(predictor, TreePredictor):
        with naming_table(argument):
            matrix = predictor.matrix(sample.table)
        differences = partial(_differences_from_trees, predictor, sample, matrix)
        untouched = _predict_untouched(predictor, sample)
        if untouched is not None and not differences(untouched).any():
            return
        if difference := differences(_predict_recoded(predictor, sample, argument)).max():
            raise MismatchError(
                f"the trees read from this {predictor.model_name} do not reproduce its own predictions on {argument} "
                f"(they differ by up to {difference:.3g}), so nothing is shown. If the model was fitted again after "
                "prepare(), prepare it again; otherwise its class, options or library version are not supported"
            )
    else:
        differences = partial(_differences_between, _predict_recoded(predictor, sample, argument))
        untouched = _predict_untouched(predictor, sample)

    if untouched is None or not differences(untouched).any():
        return
    if difference := differences(untouched)[~_has_translated_missing(predictor, sample.table)].max(initial=0):
        raise ValueError(
            f"this {predictor.model_name} predicts otherwise for {argument} as it is than for the same values in the "
            f"form that it was fitted on (by up to {difference:.3g}), so it is unclear which to show. "
            f"Pass {argument} with the dtypes that it had in fitting, and the same categories in the same order"
        )


def check_inputs(predictor: Predictor, table: Table, argument: str = "X") -> None:
    """Refuse values that the model's own predict takes, but reads otherwise than it did in fitting."""
    columns = predictor.adapter.columns_to_check
    if not columns or table.is_sparse:
        return
    rows = np.union1d(sample_rows(len(table), _MAX_CHECKED_ROWS), rows_to_verify(table))
    inputs = predictor.inputs(table.take(rows))
    if sparse.issparse(inputs):
        return
    frame = pd.DataFrame(inputs, copy=False)
    with naming_table(argument):
        for column in columns:
            predictor.adapter.check_column(column, frame.iloc[:, column], predictor.features.input_names[column])


def _predict_recoded(predictor: Predictor, sample: Dataset, argument: str) -> np.ndarray:
    # A few rows are not worth a pool, let alone a cluster.
    with joblib.parallel_config(backend="sequential"), naming_table(argument):
        return predictor.own_predictions(sample)


def _predict_untouched(predictor: Predictor, sample: Dataset) -> np.ndarray | None:
    """None where the model does not take the rows as the user holds them."""
    if sample.table.library == "polars":  # CatBoost 1.2 crashes the process on its Categorical columns
        return None
    rows = sample.table.column(0) if predictor.prepared.takes_documents else sample.table.as_held()
    try:
        # Its warnings would be of names and dtypes, which treeviz has matched by now.
        with joblib.parallel_config(backend="sequential"), warnings_ignored():
            return predictor.prepared.predict_unchanged(rows, sample.offset)
    except Exception:  # each library has its own classes
        return None


def _has_translated_missing(predictor: Predictor, table: Table) -> np.ndarray:
    """The rows where a missing value, such as None, reaches the model as the marker that it learned, such as NaN."""
    translated = np.zeros(len(table), bool)
    if table.is_sparse:
        return translated
    plain = plain_frame(table.data, predictor.features.preprocessor.missing_markers)
    for position, dtype in enumerate(table.dtypes):
        if not is_plain_number(dtype):
            pairs = zip(table.column(position), plain.iloc[:, position], strict=True)
            is_changed = np.array([type(given) is not type(passed) for given, passed in pairs])
            translated |= pd.isna(table.column(position)).to_numpy() & is_changed
    return translated


def _differences_between(recoded: np.ndarray, untouched: np.ndarray) -> np.ndarray:
    """For each row, a difference between two of the model's own predictions that float32 does not explain, or 0."""
    if recoded.shape != untouched.shape:
        return np.full(len(recoded), np.inf)
    slack = _SAME_MODEL_TOLERANCE * np.abs(recoded[np.isfinite(recoded)]).max(initial=0)
    is_close = np.isclose(untouched, recoded, rtol=0, atol=slack, equal_nan=True)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(is_close, 0, np.abs(untouched - recoded)).max(axis=1))


def _differences_from_trees(
    predictor: TreePredictor, sample: Dataset, matrix: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """For each row, a difference from the model's `own` predictions that rounding does not explain, or 0."""
    ensemble, outputs, precision = predictor.ensemble, predictor.outputs, predictor.adapter.precision
    margins = walk.predict(ensemble, matrix)
    shift = predictor.margin_shift(sample)
    if shift is not None:
        margins += shift
    ours = outputs.to_response(margins)
    if own.shape != ours.shape:
        return np.full(len(ours), np.inf)
    with np.errstate(invalid="ignore"):
        is_same = (own == ours) | (np.isnan(own) & np.isnan(ours))
        difference = np.where(is_same, 0, np.abs(own - ours))
    allowed = precision * (np.abs(ours) if outputs.classes is None else 1.0)
    if not (difference <= allowed).all():
        # Each addition is off by a part of the running total, but by no more than the term itself.
        leaves = ensemble.values[walk.leaves(ensemble, matrix)]
        slack = np.empty((len(matrix), ensemble.n_outputs))
        for output, (base, scale) in enumerate(zip(ensemble.base, ensemble.scale, strict=True)):
            is_shared = leaves.shape[2] > 1  # every tree adds to every margin
            terms = scale * (leaves[..., output] if is_shared else leaves[ensemble.outputs == output, :, 0])
            start = np.abs(base if shift is None else base + shift[:, output])
            totals = start + np.abs(np.cumsum(terms, axis=0))
            lost = np.minimum(np.abs(terms), _ROUNDINGS_PER_TREE * precision * totals).sum(axis=0)
            slack[:, output] = lost + precision * np.maximum(totals.max(axis=0, initial=0), start)
        if predictor.prepared.is_calibrated:  # a steep calibrator magnifies the rounding of the probability itself
            slack += precision
        nudges = slack * np.eye(ensemble.n_outputs)[:, None]  # each margin alone: a softmax ignores a common shift
        allowed = allowed + np.abs(outputs.to_response(margins + np.r_[nudges, -nudges]) - ours).sum(axis=0)
    return np.asarray(np.where(difference <= allowed, 0, difference).max(axis=1))
