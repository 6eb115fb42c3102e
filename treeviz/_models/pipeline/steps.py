"""The steps of a Pipeline, as a flat list that can be run."""

import threading
import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from treeviz._models.readers.base import as_fitted, fitted_names

_WARNING_FILTERS = threading.RLock()  # they are global, and two threads would restore each other's


@contextmanager
def warnings_ignored() -> Iterator[None]:
    with _WARNING_FILTERS, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.resetwarnings()  # scikit-learn applies every filter again for each tree of a forest
        warnings.simplefilter("ignore")
        yield


def unwrap_frozen(estimator: Any) -> Any:
    while type(estimator).__name__ == "FrozenEstimator":
        estimator = estimator.estimator
    return estimator


def flattened(steps: Iterable[Any]) -> list[Any]:
    from sklearn.pipeline import Pipeline

    flat = []
    for step in map(unwrap_frozen, steps):
        if isinstance(step, Pipeline):
            flat += flattened([inner for _, inner in step.steps])
        elif step is not None and not isinstance(step, str):
            flat.append(step)
    return flat


def is_resampler(step: Any) -> bool:
    return hasattr(step, "fit_resample")


def reads_documents(step: Any) -> bool:
    return hasattr(step, "build_analyzer")


def selected_columns(step: Any, selection: Any) -> np.ndarray:
    """The positions of the columns that a ColumnTransformer hands to one of its parts."""
    positions = pd.Series(np.arange(step.n_features_in_), fitted_names(step))
    keys = [selection.start, selection.stop] if isinstance(selection, slice) else np.ravel(np.array(selection, object))
    by_name = any(isinstance(key, str) for key in keys)
    return np.asarray(
        (positions.loc if by_name else positions.iloc)[selection if isinstance(selection, slice) else list(keys)]
    )


def dropped_names(step: Any) -> set[Hashable]:
    """The columns that a ColumnTransformer was fitted with but never reads."""
    from sklearn.compose import ColumnTransformer

    names = fitted_names(step)
    if names is None or not isinstance(step, ColumnTransformer):
        return set()
    selections = (selection for _, part, selection in step.transformers_ if part != "drop")
    return set(names) - {names[k] for selection in selections for k in selected_columns(step, selection)}


def run_step(step: Any, data: Any) -> Any:
    return step.transform(as_fitted(data, step))


def all_steps(steps: Iterable[Any]) -> Iterator[Any]:
    """The steps, and those inside ColumnTransformers and FeatureUnions."""
    for step in flattened(steps):
        yield step
        parts = getattr(step, "transformers_", None) or getattr(step, "transformer_list", [])
        yield from all_steps(part[1] for part in parts)


def cross_fitting_step(steps: Iterable[Any]) -> Any:
    """A step after which the matrix that the model was fitted on cannot be rebuilt, or None."""
    from sklearn.preprocessing import TargetEncoder

    return next((step for step in all_steps(steps) if is_resampler(step) or isinstance(step, TargetEncoder)), None)
