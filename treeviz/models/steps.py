"""The steps of a Pipeline, as a flat list that can be run."""

from collections.abc import Iterable, Iterator
from typing import Any

from treeviz.models.adapter import as_fitted


def thawed(estimator: Any) -> Any:
    while type(estimator).__name__ == "FrozenEstimator":
        estimator = estimator.estimator
    return estimator


def flattened(steps: Iterable[Any]) -> list[Any]:
    from sklearn.pipeline import Pipeline

    flat = []
    for step in map(thawed, steps):
        if isinstance(step, Pipeline):
            flat += flattened([inner for _, inner in step.steps])
        elif step is not None and not isinstance(step, str):
            flat.append(step)
    return flat


def is_resampler(step: Any) -> bool:
    return hasattr(step, "fit_resample")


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
