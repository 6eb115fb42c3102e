"""Estimators whose X is their own predictions, so that a scorer can judge what the kernels computed."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from treeviz._models.outputs import PROBABILITY_DIGITS


class ReplayRegressor(RegressorMixin, BaseEstimator):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0] if X.shape[1] == 1 else X


class ReplayClassifier(ClassifierMixin, BaseEstimator):
    """`classes` holds each output's labels. From `threshold` on, the second of two classes is predicted."""

    def __init__(self, classes: tuple[np.ndarray, ...], threshold: float | None = None) -> None:
        self.classes = classes
        self.threshold = threshold
        self.classes_ = classes[0] if len(classes) == 1 else list(classes)

    def predict_proba(self, X: np.ndarray) -> np.ndarray | list[np.ndarray]:
        by_output = self._by_output(X)
        return by_output[0] if len(by_output) == 1 else by_output

    def predict(self, X: np.ndarray) -> np.ndarray:
        chosen = [labels[self._decide(each)] for labels, each in zip(self.classes, self._by_output(X), strict=True)]
        return chosen[0] if len(chosen) == 1 else np.column_stack(chosen)

    def _by_output(self, X: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([len(labels) for labels in self.classes])
        return np.split(np.round(X, PROBABILITY_DIGITS).clip(0, 1), ends[:-1], axis=1)

    def _decide(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold is None:
            return np.asarray(probabilities.argmax(axis=1))
        return np.asarray(probabilities[:, 1] >= np.round(self.threshold, PROBABILITY_DIGITS), int)
