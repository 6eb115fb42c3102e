"""The steps that follow an estimator: a classifier's cut-off or calibrator, and a regressor's target transformer."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from treeviz._models.links import IDENTITY, Link, LinkKind
from treeviz._models.outputs import Meaning, Outputs
from treeviz._models.pipeline.lineage import affine_of
from treeviz._models.readers.base import Adapter, TreeSum
from treeviz._models.readers.sklearn_scorers import thresholded_label
from treeviz.results.measure import Quantity, Unit

_JUST_ABOVE = 1e-12  # turns "at least" into "above", by more than a sum of votes is rounded
_LOG_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10)


class OutputWrapper:
    """A step that comes after the estimator, such as a calibrator. The base class changes nothing."""

    passes_offsets = False
    is_affine = False  # it only scales and shifts the predictions

    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted

    def applies_to(self, adapter: Adapter) -> bool:
        """Whether the step can be expressed on that estimator's margins. If not, the wrapper is used whole."""
        return True

    def wrap(self, adapter: Adapter, outputs: Outputs, trees: TreeSum | None) -> tuple[Outputs, TreeSum | None]:
        """The outputs and trees of the wrapper, from those of the model inside it."""
        return outputs, trees

    def predict(self, adapter: Adapter, inputs: Any, predicted: np.ndarray) -> np.ndarray:
        """The wrapper's own predictions, from those that the model inside it made for the inputs."""
        return predicted


def _has_explainable_probabilities(adapter: Adapter) -> bool:
    outputs = adapter.outputs
    is_explainable = adapter.trees is not None or adapter.has_own_shap
    return is_explainable and outputs.has_response and outputs.quantity is Quantity.PROBABILITY


def _decides_by_margin(adapter: Adapter) -> bool:
    """Whether `decision_function` gives our margins. That of a forest sums what its margins average."""
    return adapter.trees is not None and not adapter.trees.averaged and not adapter.outputs.link.is_identity


class Threshold(OutputWrapper):
    """FixedThresholdClassifier or TunedThresholdClassifierCV. The probabilities stay, and only `predict` changes."""

    passes_offsets = True

    def applies_to(self, adapter: Adapter) -> bool:
        if self._cuts_margins and not _decides_by_margin(adapter):
            return False
        return _has_explainable_probabilities(adapter) and adapter.outputs.is_binary

    @property
    def _cuts_margins(self) -> bool:
        return bool(self.fitted.response_method == "decision_function")

    def wrap(self, adapter: Adapter, outputs: Outputs, trees: TreeSum | None) -> tuple[Outputs, TreeSum | None]:
        assert outputs.classes is not None
        cut = self.fitted.best_threshold_ if hasattr(self.fitted, "best_threshold_") else self.fitted.threshold
        if cut == "auto":
            cut = 0.0 if self._cuts_margins else 0.5
        is_for_first_class = thresholded_label(self.fitted) == outputs.classes[0][0]
        if self._cuts_margins:
            margin = -cut if is_for_first_class else cut
            threshold = float(outputs.to_response(np.array([margin], float))[1])
        else:
            threshold = float(1 - cut if is_for_first_class else cut)
        return replace(outputs, threshold=threshold + _JUST_ABOVE if is_for_first_class else threshold), trees


class Calibration(OutputWrapper):
    """The one calibrated classifier of a CalibratedClassifierCV. Its calibrator becomes part of the link."""

    def applies_to(self, adapter: Adapter) -> bool:
        if self._reads_margins and not _decides_by_margin(adapter):
            return False
        if not _has_explainable_probabilities(adapter) or adapter.outputs.n_outputs != 1:
            return False
        return np.array_equal(self.fitted.classes, self.fitted.estimator.classes_)

    @property
    def _reads_margins(self) -> bool:
        """scikit-learn calibrates `decision_function` if there is one, and else `predict_proba`."""
        return hasattr(self.fitted.estimator, "decision_function")

    def wrap(self, adapter: Adapter, outputs: Outputs, trees: TreeSum | None) -> tuple[Outputs, TreeSum | None]:
        function = _CalibratedLink(self._calibrator(), outputs, self._reads_margins)
        link = Link(function, Unit.MARGIN, LinkKind.MONOTONE if outputs.is_binary else LinkKind.OTHER)
        return replace(outputs, link=link, threshold=None), trees

    def predict(self, adapter: Adapter, inputs: Any, predicted: np.ndarray) -> np.ndarray:
        if self._reads_margins:
            predicted = np.reshape(adapter.estimator.decision_function(adapter.as_input(inputs)), (len(predicted), -1))
        return np.asarray(self._calibrator().predict_proba(predicted), float)

    def _calibrator(self) -> Any:
        """A copy whose `predict_proba` takes the classifier's scores in place of rows."""
        stand_in = _GivenMargins if self._reads_margins else _GivenProbabilities
        calibrator = copy.copy(self.fitted)
        calibrator.estimator = stand_in(self.fitted.classes)
        return calibrator


@dataclass(frozen=True)
class _CalibratedLink:
    calibrator: Any
    inner: Outputs
    reads_margins: bool

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        rows = margins.reshape(-1, margins.shape[-1])
        if not len(rows):
            return margins
        if self.inner.is_binary and not self.inner.is_binary_margin and self.inner.link.is_identity:
            # A forest has a margin for each class. Each is mapped alone, as a monotone link must.
            first = self._calibrate(np.c_[rows[:, 0], 1 - rows[:, 0]])[:, 0]
            second = self._calibrate(np.c_[1 - rows[:, 1], rows[:, 1]])[:, 1]
            return np.c_[first, second].reshape(margins.shape)
        calibrated = self._calibrate(rows if self.reads_margins else self.inner.to_response(rows))
        if self.inner.is_binary_margin:
            calibrated = calibrated[:, 1:]
        return calibrated.reshape(margins.shape)

    def _calibrate(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(self.calibrator.predict_proba(scores), float)


class _Given(ClassifierMixin, BaseEstimator):
    """A classifier whose X already holds its answers."""

    def __init__(self, classes: np.ndarray) -> None:
        self.classes = classes
        self.classes_ = classes


class _GivenMargins(_Given):
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0] if X.shape[1] == 1 else X


class _GivenProbabilities(_Given):
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X


class TargetTransform(OutputWrapper):
    def __init__(self, fitted: Any) -> None:
        super().__init__(fitted)
        self.is_affine = affine_of(fitted) is not None

    def wrap(self, adapter: Adapter, outputs: Outputs, trees: TreeSum | None) -> tuple[Outputs, TreeSum | None]:
        affine = affine_of(self.fitted)
        # The inner model's bounds say nothing of the target's, and only a scaler keeps a mean a mean.
        meanings = tuple(
            replace(
                meaning, support=Meaning().support, variance_power=None, is_mean=meaning.is_mean and affine is not None
            )
            for meaning in outputs.meanings
        )
        outputs = replace(outputs, meanings=meanings)
        if affine is None or trees is None or not outputs.link.is_identity:
            return replace(outputs, link=self._link_after(outputs.link)), trees
        # Folded into the sum, so that contributions add up in the target's own units.
        factor, shift = affine
        return outputs, replace(trees, base=(trees.base - shift) / factor, scale=trees.scale / factor)

    def predict(self, adapter: Adapter, inputs: Any, predicted: np.ndarray) -> np.ndarray:
        return _inverse(predicted, self.fitted, IDENTITY)

    def _link_after(self, inner: Link) -> Link:
        inverse = partial(_inverse, transformer=self.fitted, link=inner)
        function = getattr(self.fitted, "func", None)
        if not inner.is_identity or function not in _LOG_FUNCTIONS:
            return Link(inverse, Unit.TRANSFORMED, LinkKind.MONOTONE if inner.is_elementwise else LinkKind.OTHER)
        is_exact = function is np.log and self.fitted.inverse_func is np.exp
        return Link(inverse, Unit.LOG, LinkKind.LOG if is_exact else LinkKind.MONOTONE)


def _inverse(margins: np.ndarray, transformer: Any, link: Link) -> np.ndarray:
    rows = link(margins).reshape(-1, margins.shape[-1])
    return np.asarray(transformer.inverse_transform(rows), float).reshape(margins.shape)
