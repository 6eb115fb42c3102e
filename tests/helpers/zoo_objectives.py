"""A tiny model for each objective in the table, fitted on a y that suits it."""

import warnings
from functools import cache

import catboost
import lightgbm
import numpy as np
import xgboost
from scipy.special import expit
from sklearn import ensemble, linear_model
from zoo import XGBOOST, make_table, make_target

from treeviz._models.objectives import Family

X, _SIGNAL = make_table(0, 120, gaps=False)
QUERIES = np.arange(len(X)) // 20
ALPHA = 0.8
_POSITIVE = make_target(_SIGNAL, "positive")
TARGETS = {task: make_target(_SIGNAL, task) for task in ("value", "positive", "binary", "classes", "values", "flags")}
TARGETS |= {
    "fraction": expit(_SIGNAL),
    "fractions": expit(TARGETS["values"]),
    "grades": TARGETS["classes"],
    "time": _POSITIVE,
    "censored": np.where(np.arange(len(X)) % 5 == 0, -_POSITIVE, _POSITIVE),
    "bounds": np.c_[_POSITIVE, np.where(np.arange(len(X)) % 5 == 0, -1, _POSITIVE)],
}
_CLASS_TASKS = ("binary", "classes", "flags")

# For each family, the names of its objectives by the task that they are fitted on.
_TASKS = {
    Family.XGBOOST: {
        "value": "reg:squarederror reg:linear reg:absoluteerror reg:pseudohubererror reg:quantileerror "
        "reg:expectileerror",
        "positive": "reg:squaredlogerror count:poisson reg:gamma reg:tweedie",
        "fraction": "reg:logistic",
        "binary": "binary:logistic binary:logitraw binary:hinge",
        "classes": "multi:softprob multi:softmax",
        "censored": "survival:cox",
        "time": "survival:aft",
        "grades": "rank:ndcg rank:map rank:pairwise",
    },
    Family.LIGHTGBM: {
        "value": "regression regression_l1 huber fair mape quantile",
        "positive": "poisson gamma tweedie",
        "fraction": "cross_entropy cross_entropy_lambda",
        "binary": "binary",
        "classes": "multiclass multiclassova",
        "grades": "lambdarank rank_xendcg",
    },
    Family.CATBOOST: {
        "value": "RMSE MAE Huber Lq LogCosh Quantile MultiQuantile Expectile RMSEWithUncertainty",
        "values": "MultiRMSE MultiRMSEWithMissingValues",
        "positive": "MAPE RMSPE Poisson Tweedie LogLinQuantile",
        "binary": "Logloss Focal",
        "fraction": "CrossEntropy",
        "fractions": "MultiCrossEntropy",
        "classes": "MultiClass MultiClassOneVsAll",
        "flags": "MultiLogloss",
        "censored": "Cox",
        "bounds": "SurvivalAft",
        "grades": "YetiRank YetiRankPairwise PairLogit PairLogitPairwise LambdaMart StochasticFilter StochasticRank "
        "QueryRMSE QuerySoftMax GroupQuantile",
    },
    Family.TREES: {
        "value": "squared_error friedman_mse absolute_error",
        "positive": "poisson",
        "classes": "gini entropy log_loss",
    },
    Family.BOOSTING: {
        "value": "squared_error absolute_error huber quantile",
        "positive": "poisson gamma",
        "binary": "log_loss exponential",
    },
    Family.OTHERS: {
        "value": "QuantileRegressor HuberRegressor AdaBoostRegressor IsolationForest",
        "positive": "PoissonRegressor GammaRegressor TweedieRegressor",
    },
}
TASK_OF = {
    (family, name): task for family, tasks in _TASKS.items() for task, names in tasks.items() for name in names.split()
}

_CATBOOST_SETTINGS = {
    "Huber": "delta=1",
    "Lq": "q=3",
    "Tweedie": "variance_power=1.3",
    "Quantile": f"alpha={ALPHA}",
    "LogLinQuantile": f"alpha={ALPHA}",
    "Expectile": f"alpha={ALPHA}",
    "MultiQuantile": f"alpha={ALPHA},0.9",
    "Focal": "focal_alpha=0.3;focal_gamma=2",
    "StochasticRank": "metric=NDCG",
    "SurvivalAft": "dist=Logistic;scale=0.5",
}


def is_installed(name):
    """Whether the installed version of the library has the objective."""
    if name == "RMSPE":
        return tuple(map(int, catboost.__version__.split(".")[:3])) > (1, 2, 8)
    return name != "reg:expectileerror" or XGBOOST >= (3, 3)


def _xgboost(name, task, y):
    small = {"objective": name, "max_depth": 2, "learning_rate": 0.5}
    if task == "time":
        rows = xgboost.DMatrix(X, label_lower_bound=y, label_upper_bound=y)
        return xgboost.train(small | {"aft_loss_distribution": "logistic", "aft_loss_distribution_scale": 0.5}, rows, 8)
    if task == "grades":
        return xgboost.XGBRanker(n_estimators=8, **small).fit(X, y > 1, qid=QUERIES)
    options = {"reg:quantileerror": {"quantile_alpha": ALPHA}, "reg:expectileerror": {"expectile_alpha": ALPHA}}
    options["reg:tweedie"] = {"tweedie_variance_power": 1.3}
    kind = xgboost.XGBClassifier if task in _CLASS_TASKS else xgboost.XGBRegressor
    return kind(n_estimators=8, **small, **options.get(name, {})).fit(X, y)


def _lightgbm(name, task, y):
    small = {"objective": name, "n_estimators": 8, "num_leaves": 4, "learning_rate": 0.5, "verbose": -1}
    if task == "grades":
        return lightgbm.LGBMRanker(**small).fit(X, y, group=np.bincount(QUERIES))
    kind = lightgbm.LGBMClassifier if task in _CLASS_TASKS else lightgbm.LGBMRegressor
    return kind(alpha=ALPHA, tweedie_variance_power=1.3, **small).fit(X, y)


def _catboost(name, task, y):
    loss = f"{name}:{_CATBOOST_SETTINGS[name]}" if name in _CATBOOST_SETTINGS else name
    small = {"loss_function": loss, "iterations": 8, "depth": 2, "learning_rate": 0.5, "thread_count": 1}
    small |= {"verbose": 0, "allow_writing_files": False}
    if task == "grades":
        return catboost.CatBoostRanker(**small).fit(X, y / 2, group_id=QUERIES)
    is_classifier = task in (*_CLASS_TASKS, "fraction", "fractions")
    kind = catboost.CatBoostClassifier if is_classifier else catboost.CatBoostRegressor
    return kind(**small).fit(X, y)


def _trees(name, task, y):
    kind = ensemble.RandomForestClassifier if task in _CLASS_TASKS else ensemble.RandomForestRegressor
    return kind(3, criterion=name, max_depth=3, random_state=0).fit(X, y)


def _boosting(name, task, y):
    if task == "positive":
        return ensemble.HistGradientBoostingRegressor(loss=name, max_iter=8, learning_rate=0.5).fit(X, y)
    small = {"loss": name, "n_estimators": 8, "max_depth": 2, "learning_rate": 0.5, "random_state": 0}
    if task in _CLASS_TASKS:
        return ensemble.GradientBoostingClassifier(**small).fit(X, y)
    return ensemble.GradientBoostingRegressor(alpha=ALPHA, **small).fit(X, y)


def _others(name, task, y):
    if hasattr(ensemble, name):
        return getattr(ensemble, name)(n_estimators=3, random_state=0).fit(X, y)
    options = {"QuantileRegressor": {"quantile": ALPHA, "alpha": 0}, "TweedieRegressor": {"power": 1.3}}
    return getattr(linear_model, name)(**options.get(name, {})).fit(X, y)


_FITS = {
    Family.XGBOOST: _xgboost,
    Family.LIGHTGBM: _lightgbm,
    Family.CATBOOST: _catboost,
    Family.TREES: _trees,
    Family.BOOSTING: _boosting,
    Family.OTHERS: _others,
}


@cache
def fitted(family, name):
    """The model, and the X and y that it was fitted on. Tests share them: change nothing."""
    task = TASK_OF[family, name]
    with warnings.catch_warnings(action="ignore"):
        return _FITS[family](name, task, TARGETS[task]), X, TARGETS[task]
