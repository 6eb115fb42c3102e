"""One small model of every supported kind, and the tables that they are fitted on."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from inspect import signature

import catboost
import imblearn.ensemble
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from sklearn import ensemble, tree
from sklearn import preprocessing as prep
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union

TREES_TAKE_CATEGORIES = "categorical_features" in signature(tree.DecisionTreeRegressor).parameters
XGBOOST = tuple(int(part) for part in xgboost.__version__.split(".")[:2])
needs_xgboost_labels = pytest.mark.skipif(XGBOOST < (3, 1), reason="older versions store no labels, and read codes")
ACCENTED = "é" if XGBOOST >= (3, 4) else "x"  # older ones cut non-ASCII labels short
TAKES_POLARS = not sklearn.__version__.startswith("1.5.")  # it does not know current polars


def make_table(seed, n_rows=120, *, gaps=True, text=None):
    """Few distinct values, so that rows land on thresholds. `text` is the dtype of column c, if wanted."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": rng.integers(-4, 5, n_rows) / 10, "b": rng.integers(0, 6, n_rows), "d": rng.normal(size=n_rows).round(1)}
    )
    signal = 5 * X["a"] + (X["b"] > 2) * X["d"] + rng.normal(scale=0.3, size=n_rows)
    if text:
        labels = rng.choice(["w", ACCENTED, "y", "z"], n_rows)
        signal += 2 * (labels == ACCENTED) - (labels == "z")
        X.insert(1, "c", pd.Series(labels, dtype=object).astype(text))
    if gaps:
        X.loc[rng.random(n_rows) < 0.15, "a"] = np.nan
        if text and gaps != "numeric":
            X.loc[rng.random(n_rows) < 0.1, "c"] = np.nan
    return X, signal.to_numpy()


def make_target(signal, task):
    ranks = signal.argsort().argsort() / len(signal)
    two, three = (ranks > 0.6).astype(int), (ranks * 3).astype(int)
    return {
        "value": signal,
        "positive": np.exp(signal / 3),
        "binary": two,
        "classes": three,
        "labels": np.array(["low", "mid", "high"])[three],
        "values": np.c_[signal, signal**2],
        "flags": np.c_[two, three == 1],
        "outputs": np.c_[two, three],
        # Every fourth row is censored, and many times are tied.
        "events": np.rec.fromarrays([np.arange(len(ranks)) % 4 > 0, np.ceil(30 * (1 - ranks))], names="seen,days"),
    }[task]


@dataclass(frozen=True, eq=False)
class Kind:
    make: Callable
    task: str = "value"
    gaps: object = True
    text: object = None
    unseen: bool = True  # it takes categories that it never saw
    is_sum: bool = True
    tolerance: float = 1e-9

    def fit(self, seed):
        """The model, and new rows with their targets. They are copies, which a test may change."""
        return copy.deepcopy(shared_fit(self, seed))


@cache
def shared_fit(kind, seed):
    """The model just as fitting left it, and new rows with their targets. Tests share them: change nothing."""
    X, signal = make_table(seed, 160, gaps=kind.gaps, text=kind.text)
    y = make_target(signal, kind.task)
    with warnings.catch_warnings(action="ignore"):
        model = kind.make(seed).fit(X[:120], y[:120])
    new = X[120:].copy()
    new.iloc[:12, new.columns.get_loc("d")] += 0.05  # midpoints
    if kind.text and kind.unseen:
        new["c"] = new["c"].astype(object).mask(np.arange(len(new)) == 3, "new").astype(kind.text)
    return model, new, y[120:]


def encoded(model, encoder=None, scaler=None, **options):
    text = encoder or prep.OneHotEncoder(handle_unknown="ignore")
    numbers = make_pipeline(SimpleImputer(add_indicator=True), scaler or prep.StandardScaler())
    return make_pipeline(ColumnTransformer([("cat", text, ["c"]), ("num", numbers, ["a", "b", "d"])], **options), model)


def target_encoder(seed):
    """It shuffles its folds, by a parameter that newer versions drop."""
    takes_seed = "random_state" in signature(prep.TargetEncoder).parameters
    return prep.TargetEncoder(random_state=seed) if takes_seed else prep.TargetEncoder(cv=KFold())


def forest(seed, kind=ensemble.RandomForestRegressor, **options):
    return kind(4, max_depth=5, random_state=seed, **options)


def xgb(task="value", kind=xgboost.XGBRegressor, text="category", is_sum=True, **options):
    def make(seed):
        return kind(**{"n_estimators": 4, "max_depth": 3, "enable_categorical": True, "random_state": seed} | options)

    return Kind(make, task, text=text, unseen=False, is_sum=is_sum, tolerance=1e-5)


def lgb(task="value", kind=lightgbm.LGBMRegressor, text="category", is_sum=True, **options):
    small = {"n_estimators": 4, "min_child_samples": 4, "min_data_per_group": 2, "cat_smooth": 1, "verbose": -1}
    return Kind(lambda seed: kind(random_state=seed, num_leaves=6, **small | options), task, text=text, is_sum=is_sum)


def cat(task="value", kind=catboost.CatBoostRegressor, is_sum=True, **options):
    small = {"iterations": 4, "depth": 3, "cat_features": ["c"], "one_hot_max_size": 8, "thread_count": 1}
    quiet = {"verbose": 0, "allow_writing_files": False}
    return Kind(lambda seed: kind(random_seed=seed, **small | quiet | options), task, "numeric", object, is_sum=is_sum)


def histogram(task, kind, **options):
    options |= {"max_iter": 4, "min_samples_leaf": 4, "categorical_features": "from_dtype"}
    return Kind(lambda seed: kind(random_state=seed, **options), task, text="category")


def gradient(task, kind, is_sum=True, **options):
    return Kind(lambda seed: kind(n_estimators=4, random_state=seed, **options), task, gaps=False, is_sum=is_sum)


def squared_error_objective(y, raw):
    return raw - y, np.ones(len(y))


KINDS = {
    "tree": Kind(lambda s: tree.DecisionTreeRegressor(random_state=s)),
    "tree-median": Kind(lambda s: tree.DecisionTreeRegressor(criterion="absolute_error", random_state=s), gaps=False),
    "tree-monotone": Kind(lambda s: tree.DecisionTreeRegressor(monotonic_cst=[1, 0, -1], random_state=s), gaps=False),
    "extra-tree": Kind(lambda s: tree.ExtraTreeClassifier(random_state=s), "labels", gaps=False),
    "forest": Kind(forest),
    "forest-values": Kind(forest, "values"),
    "forest-binary": Kind(lambda s: forest(s, ensemble.RandomForestClassifier, class_weight="balanced"), "binary"),
    "forest-outputs": Kind(lambda s: forest(s, ensemble.RandomForestClassifier), "outputs"),
    "extra-trees": Kind(lambda s: forest(s, ensemble.ExtraTreesClassifier), "labels", gaps=False),
    "bagging": Kind(lambda s: ensemble.BaggingRegressor(n_estimators=4, bootstrap_features=True, random_state=s)),
    "bagging-labels": Kind(
        lambda s: ensemble.BaggingClassifier(max_features=2, max_samples=6, random_state=s), "labels"
    ),
    "bagging-xgb": Kind(
        lambda s: ensemble.BaggingRegressor(xgb().make(s), 2, bootstrap_features=True, random_state=s), tolerance=1e-5
    ),
    "stack": Kind(
        lambda s: ensemble.StackingClassifier(
            [(str(k), forest(s + k, ensemble.RandomForestClassifier)) for k in range(2)], cv=2
        ),
        "binary",
    ),
    "balanced-forest": Kind(
        lambda s: forest(s, imblearn.ensemble.BalancedRandomForestClassifier, bootstrap=True), "binary"
    ),
    "balanced-bagging": Kind(
        lambda s: imblearn.ensemble.BalancedBaggingClassifier(n_estimators=3, max_features=2, random_state=s), "labels"
    ),
    "one-vs-rest": Kind(lambda s: OneVsRestClassifier(forest(s, ensemble.RandomForestClassifier)), "flags"),
    "gradient": gradient("value", ensemble.GradientBoostingRegressor, loss="huber", subsample=0.7),
    "gradient-zero": gradient("binary", ensemble.GradientBoostingClassifier, init="zero"),
    "gradient-exponential": gradient("binary", ensemble.GradientBoostingClassifier, loss="exponential"),
    "gradient-labels": gradient("labels", ensemble.GradientBoostingClassifier),
    "gradient-init": gradient("value", ensemble.GradientBoostingRegressor, False, init=LinearRegression()),
    "ada-binary": gradient("binary", ensemble.AdaBoostClassifier),
    "ada-labels": gradient("labels", ensemble.AdaBoostClassifier),
    "ada-regressor": gradient("value", ensemble.AdaBoostRegressor, False),
    "isolation": gradient("value", ensemble.IsolationForest, max_features=2),
    "histogram": histogram("value", ensemble.HistGradientBoostingRegressor),
    "histogram-poisson": histogram("positive", ensemble.HistGradientBoostingRegressor, loss="poisson"),
    "histogram-binary": histogram("binary", ensemble.HistGradientBoostingClassifier),
    "histogram-labels": histogram("labels", ensemble.HistGradientBoostingClassifier),
    "xgb": xgb(max_cat_to_onehot=1),
    "xgb-pruned": xgb(text=None, tree_method="exact", gamma=5, enable_categorical=False),
    "xgb-missing-0": xgb(text=None, missing=0),
    "xgb-dart": xgb(booster="dart", rate_drop=0.5),
    "xgb-gamma": xgb("positive", objective="reg:gamma"),
    "xgb-quantiles": xgb(objective="reg:quantileerror", quantile_alpha=np.array([0.4, 0.5])),
    "xgb-values": xgb("values"),
    "xgb-vector-leaves": xgb("values", text=None, is_sum=XGBOOST >= (3, 2), multi_strategy="multi_output_tree"),
    "xgb-binary": xgb("binary", xgboost.XGBClassifier),
    "xgb-flags": xgb("flags", xgboost.XGBClassifier),
    "xgb-classes": xgb("classes", xgboost.XGBClassifier, num_parallel_tree=2, subsample=0.7),
    "xgb-softmax": xgb("classes", xgboost.XGBClassifier, objective="multi:softmax"),
    "xgb-forest": xgb(kind=xgboost.XGBRFRegressor),
    "xgb-custom": xgb(objective=squared_error_objective),
    "lgb": lgb(),
    "lgb-zero-missing": lgb(text=None, zero_as_missing=True),
    "lgb-dart": lgb(boosting_type="dart", drop_rate=0.5, skip_drop=0),
    "lgb-forest": lgb("binary", lightgbm.LGBMClassifier, boosting_type="rf", subsample=0.7, subsample_freq=1),
    "lgb-tweedie": lgb("positive", objective="tweedie"),
    "lgb-sqrt": lgb(reg_sqrt=True),
    "lgb-labels": lgb("labels", lightgbm.LGBMClassifier),
    "lgb-ova": lgb("labels", lightgbm.LGBMClassifier, objective="multiclassova", sigmoid=2),
    "lgb-no-split": lgb(min_child_samples=500),
    "lgb-linear": lgb(text=None, is_sum=False, linear_tree=True),
    "cat": cat(),
    "cat-depthwise": cat(grow_policy="Depthwise", nan_mode="Max"),
    "cat-poisson": cat("positive", loss_function="Poisson"),
    "cat-values": cat("values", loss_function="MultiRMSE"),
    "cat-binary": cat("binary", catboost.CatBoostClassifier),
    "cat-flags": cat("flags", catboost.CatBoostClassifier, loss_function="MultiLogloss"),
    "cat-labels": cat("labels", catboost.CatBoostClassifier, grow_policy="Lossguide"),
    "cat-statistics": cat(is_sum=False, one_hot_max_size=2, iterations=12),
    "one-hot": Kind(lambda s: encoded(forest(s)), text=object),
    "one-hot-rare": Kind(
        lambda s: encoded(forest(s), prep.OneHotEncoder(max_categories=3, drop="first"), prep.PowerTransformer()),
        text=object,
        unseen=False,
    ),
    "one-hot-sparse-xgb": Kind(
        lambda s: encoded(xgb().make(s), scaler=prep.MaxAbsScaler(), sparse_threshold=1), text=object, tolerance=1e-5
    ),
    "ordinal": Kind(
        lambda s: encoded(
            forest(s, ensemble.RandomForestClassifier),
            prep.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2),
            prep.QuantileTransformer(n_quantiles=10),
        ).set_output(transform="pandas"),
        "labels",
        text="category",
    ),
    "target-encoder": Kind(lambda s: encoded(forest(s), target_encoder(s), prep.MinMaxScaler()), text=object),
    "bins": Kind(lambda s: encoded(forest(s), scaler=prep.KBinsDiscretizer(3, strategy="uniform")), text=object),
    "splines": Kind(lambda s: encoded(forest(s), scaler=prep.SplineTransformer(3, 2)), text=object),
    "pca": Kind(lambda s: encoded(forest(s), scaler=PCA(2)), text=object),
    "polynomial": Kind(lambda s: make_pipeline(prep.PolynomialFeatures(), forest(s)), gaps=False),
    "knn-imputer": Kind(lambda s: make_pipeline(KNNImputer(), forest(s))),
    "union": Kind(
        lambda s: make_pipeline(
            make_union(prep.FunctionTransformer(np.negative), SelectKBest(f_regression, k=1)), forest(s)
        ),
        gaps=False,
    ),
    "search": Kind(
        lambda s: GridSearchCV(encoded(forest(s)), {"randomforestregressor__max_depth": [2, 3]}, cv=2), text=object
    ),
    "log-target": Kind(lambda s: TransformedTargetRegressor(forest(s), func=np.log, inverse_func=np.exp), "positive"),
    "scaled-target": Kind(
        lambda s: TransformedTargetRegressor(encoded(forest(s)), transformer=prep.StandardScaler()), text=object
    ),
    "logistic": Kind(lambda s: encoded(LogisticRegression()), "labels", text=object, is_sum=False),
}
if "algorithm" in signature(ensemble.AdaBoostClassifier).parameters:
    KINDS["ada-binary"] = gradient("binary", ensemble.AdaBoostClassifier, algorithm="SAMME")
    KINDS["ada-labels"] = gradient("labels", ensemble.AdaBoostClassifier, algorithm="SAMME")
if XGBOOST >= (3, 3):
    KINDS["xgb-expectiles"] = xgb(objective="reg:expectileerror", expectile_alpha=np.array([0.2, 0.8]))
if TREES_TAKE_CATEGORIES:
    KINDS["forest-categories"] = Kind(lambda s: forest(s, categorical_features=["c"]), text=object)
    KINDS["extra-trees-categories"] = Kind(
        lambda s: forest(s, ensemble.ExtraTreesClassifier, categorical_features=["c"]), "labels", text="category"
    )
    KINDS["bagging-categories"] = Kind(
        lambda s: ensemble.BaggingRegressor(tree.DecisionTreeRegressor(categorical_features=[1]), 3, random_state=s)
    )
