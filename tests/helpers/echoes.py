"""Models whose predictions are their X, so that a test can write the predictions by hand."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class EchoRegressor(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.n_features_in_, self.feature_names_in_ = 1, np.array(["p"], object)
        return self

    def predict(self, X):
        return np.asarray(X, float)[:, 0]


class EchoClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.n_features_in_, self.feature_names_in_, self.classes_ = 1, np.array(["p"], object), np.unique(y)
        return self

    def predict_proba(self, X):
        return np.c_[1 - np.asarray(X, float), X]

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


REGRESSOR, CLASSIFIER = EchoRegressor().fit(None, None), EchoClassifier().fit(None, [0, 1])


def rows(predictions, **columns):
    return pd.DataFrame({"p": np.asarray(predictions, float), **columns})


def events(seed, n_rows, intercept=-1.0):
    """True probabilities, and outcomes drawn from them."""
    rng = np.random.default_rng(seed)
    chance = expit(intercept + 1.5 * rng.normal(size=n_rows))
    return rows(chance), (rng.random(n_rows) < chance).astype(int)


def amounts(seed, n_rows):
    rng = np.random.default_rng(seed)
    mean = 10 + rng.normal(size=n_rows)
    return rows(mean), mean + rng.normal(size=n_rows)
