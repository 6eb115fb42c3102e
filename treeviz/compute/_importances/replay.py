"""Estimators whose X is their own predictions, so that a scorer can judge what the kernels computed."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class _Regressor(RegressorMixin, BaseEstimator):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0] if X.shape[1] == 1 else X


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, classes: tuple[np.ndarray, ...]) -> None:
        self.classes = classes
        self.classes_ = classes[0] if len(classes) == 1 else list(classes)

    def _by_output(self, X: np.ndarray) -> list[np.ndarray]:
        # Rounding restores the exact ties of a forest's votes, which our order of summing blurs.
        ends = np.cumsum([len(labels) for labels in self.classes])
        return np.split(np.round(X, 13).clip(0, 1), ends[:-1], axis=1)

    def predict_proba(self, X: np.ndarray) -> np.ndarray | list[np.ndarray]:
        return self._by_output(X)[0] if len(self.classes) == 1 else self._by_output(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        chosen = [labels[each.argmax(axis=1)] for labels, each in zip(self.classes, self._by_output(X), strict=True)]
        return chosen[0] if len(chosen) == 1 else np.column_stack(chosen)


def replay(classes: tuple[np.ndarray, ...] | None) -> Any:
    return _Regressor() if classes is None else _Classifier(classes)
