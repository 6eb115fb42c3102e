"""A small table with its models, and ways to read a picture of contributions back from its artists."""

from functools import cache

import numpy as np
import pandas as pd
import xgboost
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

import treeviz as tv

_RNG = np.random.default_rng(0)
X = pd.DataFrame(_RNG.random((200, 3)), columns=["age", "debt", "noise"])
X["job"] = pd.Categorical(_RNG.choice(["clerk", "cook", "pilot"], len(X)))
Y = 4 * X["age"] * X["debt"] + 2 * X["age"] + X["job"].cat.codes + _RNG.random(len(X)) / 10
IS_BAD = Y.gt(Y.quantile(0.7)).astype(int)
REGION = pd.Series(np.resize(["north", "south", "south"], len(X)), name="region")
LOG_EXPOSURE = np.log(1 + _RNG.random(len(X)))


def _booster(kind, **options):
    return kind(**{"n_estimators": 15, "max_depth": 3, "enable_categorical": True, "n_jobs": 1} | options)


@cache
def regressor(max_depth=3, without=()):
    return _booster(xgboost.XGBRegressor, max_depth=max_depth).fit(X.drop(columns=list(without)), Y)


@cache
def classifier(n_classes=2):
    y = IS_BAD if n_classes == 2 else pd.qcut(Y, n_classes, labels=False)
    return _booster(xgboost.XGBClassifier).fit(X, y)


@cache
def poisson():
    return _booster(xgboost.XGBRegressor, objective="count:poisson").fit(X, Y, base_margin=LOG_EXPOSURE)


def plot(*arguments, ax=None, **options):
    return tv.plot_contributions(*arguments, ax=ax or Figure(layout="constrained").subplots(), **options)


def one_line(text):
    return text.replace("\n", " ")


def row_labels(ax):
    return [one_line(text) for text in ax.yaxis.get_major_formatter().format_ticks(ax.get_yticks())]


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def bars_by_label(ax):
    """For each series of bars, a dict from a row's label to its bar's end."""
    labels = row_labels(ax)
    return [
        {labels[round(bar.get_center()[1])]: bar.get_x() + bar.get_width() for bar in bars} for bars in ax.containers
    ]


def levels(ax):
    """Where a waterfall starts, and where each of its bars ends."""
    return [ax.patches[0].get_x(), *(bar.get_x() + bar.get_width() for bar in ax.patches)]


def clouds(ax):
    return [each for each in ax.collections if isinstance(each, PathCollection)]


def points(cloud):
    return np.asarray(cloud.get_offsets())


def trends(ax):
    return [line for line in ax.lines if line.get_path_effects()]
