"""Takes a fitted model apart into the steps before its estimator, the estimator, and the steps after it."""

from dataclasses import dataclass, field
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from treeviz._models.pipeline.steps import flattened, unwrap_frozen
from treeviz._models.readers.base import library_of_predict
from treeviz._models.wrappers.output_steps import Calibration, OutputWrapper, TargetTransform, Threshold


@dataclass
class Parts:
    estimator: Any
    steps: list[Any] = field(default_factory=list)
    wrappers: list[OutputWrapper] = field(default_factory=list)  # from the inside out
    opens_classifiers: bool = True

    def is_stale(self, model: Any) -> bool:
        """Fitting a search or a calibrator again gives it new parts, and leaves the old ones able to predict."""
        return self._identities() != unwrap(model, opens_classifiers=self.opens_classifiers)._identities()

    def _identities(self) -> list[int]:
        return [id(self.estimator), *(id(wrapper.fitted) for wrapper in self.wrappers)]


def unwrap(model: Any, *, opens_classifiers: bool = True) -> Parts:
    """Without `opens_classifiers`, a calibrator or a threshold classifier is itself taken for the estimator."""
    parts = Parts(model, opens_classifiers=opens_classifiers)
    while True:
        model = parts.estimator = unwrap_frozen(parts.estimator)
        if predicts_as(model, Pipeline):
            # Resamplers act only in fitting, but they stay listed: they rule out out-of-bag methods.
            parts.steps += flattened([step for _, step in model.steps[:-1]])
            parts.estimator = model.steps[-1][1]
            continue
        if _is_search(model) and not model.refit:
            raise ValueError(f"this {type(model).__name__} kept no model; fit it with refit=True")
        _require_fitted(model)
        if _is_search(model):
            parts.estimator = model.best_estimator_
        elif any(base.__name__ == "_ScoreOverrideMixin" for base in type(model).__mro__):
            parts.estimator = model.estimator_  # scikit-survival's wrappers for searches, which change only `score`
        elif predicts_as(model, TransformedTargetRegressor):
            parts.wrappers.insert(0, TargetTransform(model.transformer_))
            parts.estimator = model.regressor_
        elif opens_classifiers and predicts_as(model, (FixedThresholdClassifier, TunedThresholdClassifierCV)):
            parts.wrappers.insert(0, Threshold(model))
            parts.estimator = getattr(model, "estimator_", model.estimator)  # one around a fitted model needs no fit
        elif (
            opens_classifiers and predicts_as(model, CalibratedClassifierCV) and len(model.calibrated_classifiers_) == 1
        ):
            (calibrated,) = model.calibrated_classifiers_
            parts.wrappers.insert(0, Calibration(calibrated))
            parts.estimator = calibrated.estimator
        else:
            return parts


def predicts_as(model: Any, wrapper: type | tuple[type, ...]) -> bool:
    """A subclass with a `predict` of its own is left whole."""
    return isinstance(model, wrapper) and library_of_predict(model) in ("sklearn", "imblearn")


def libraries_of(estimator: Any) -> set[str]:
    """The packages that its class and base classes come from."""
    return {base.__module__.partition(".")[0] for base in type(estimator).__mro__}


def _is_search(model: Any) -> bool:
    return hasattr(model, "refit") and any(base.__name__.endswith("SearchCV") for base in type(model).__mro__)


def _require_fitted(model: Any) -> None:
    if type(model).__name__ == "CVBooster":
        raise TypeError(
            "a CVBooster holds a model for each fold, and this takes one; pass one, such as its boosters[0]"
        )
    if isinstance(model, type) or not hasattr(type(model), "predict"):
        got = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        raise TypeError(f"the first argument must be a fitted model with a predict method, got {got}")
    message = f"this {type(model).__name__} is not fitted; call fit(X, y) first"
    if "catboost" in libraries_of(model):
        if not model.is_fitted():
            raise NotFittedError(message)
    elif isinstance(model, BaseEstimator) and not isinstance(model, FixedThresholdClassifier):
        check_is_fitted(model, msg=message)
