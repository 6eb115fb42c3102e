"""Finds the adapter that reads a model."""

from contextlib import suppress
from typing import Any

from sklearn.base import ClusterMixin, DensityMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostRegressor, StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor, RegressorChain

from treeviz._models.pipeline.steps import is_resampler
from treeviz._models.readers.base import Adapter, WholeAdapter, is_multi_label
from treeviz._models.readers.sklearn import adapt, is_linear_with_link
from treeviz._models.readers.sklearn_forests import BAGGING, is_tree
from treeviz._models.readers.sksurv import adapt_survival
from treeviz._models.wrappers import members
from treeviz._models.wrappers.output_steps import Calibration
from treeviz._models.wrappers.unwrap import Parts, libraries_of, predicts_as, unwrap

_VOTES = (VotingRegressor, VotingClassifier)
_STACKS = (StackingRegressor, StackingClassifier)


def convert(model: Any, target: Any = None) -> tuple[Parts, Adapter]:
    """The model's parts, and the adapter of its estimator. Only a survival model is read for one `target`."""
    parts = unwrap(model)
    adapter = _adapter_for(parts.estimator, target)
    n_calibrators = sum(isinstance(wrapper, Calibration) for wrapper in parts.wrappers)
    if n_calibrators <= 1 and all(wrapper.applies_to(adapter) for wrapper in parts.wrappers):
        return parts, adapter
    if adapter.trees is None:
        refusal = f"wraps a {type(adapter.estimator).__name__}, which {adapter.refusal}"
    else:
        refusal = "changes its classifier's scores in a way that the trees do not show; pass that classifier"
    unopened = unwrap(model, opens_classifiers=False)
    return unopened, WholeAdapter(unopened.estimator, None if parts.steps else adapter.names, refusal)


def _adapter_for(estimator: Any, target: Any) -> Adapter:
    if isinstance(estimator, ClusterMixin | DensityMixin):
        raise TypeError(
            f"this {type(estimator).__name__} predicts cluster numbers, which cannot be averaged or ranked; "
            "fit a classifier to its labels, and pass that"
        )
    if _has_members(estimator):
        return _adapter_for_members(estimator)
    if predicts_as(estimator, CalibratedClassifierCV):
        first = estimator.calibrated_classifiers_[0].estimator
        member, refusal = convert(first)[1], "averages several calibrated classifiers"
        if member.trees is not None or member.has_own_shap:
            refusal += (
                "; fit it with ensemble=False or on a FrozenEstimator, "
                "or pass one of them, such as its calibrated_classifiers_[0].estimator"
            )
        return WholeAdapter(estimator, member.names if "catboost" in libraries_of(first) else None, refusal)
    try:
        adapter = _read(estimator, target)
    except (AttributeError, IndexError, KeyError) as error:
        raise ValueError(
            f"this {type(estimator).__name__} is stored in a form that treeviz does not know ({error!r}); "
            "update treeviz, or fit the model again with a supported version of its library"
        ) from error
    inner = _predicting_member(estimator)
    if inner is not None and adapter.trees is None:
        with suppress(TypeError, ValueError):  # an unknown member leaves the default
            adapter.outputs = members.with_common_meaning(adapter.outputs, [convert(inner)[1]])
    return adapter


def _predicting_member(wrapper: Any) -> Any:
    """A model inside the wrapper that predicts the same quantity as the wrapper does, or None."""
    if isinstance(wrapper, AdaBoostRegressor | RegressorChain):
        return wrapper.estimators_[0]
    if isinstance(wrapper, RFE):
        return wrapper.estimator_
    return None


def _read(estimator: Any, target: Any) -> Adapter:
    """Each library is imported only when a model of its own arrives."""
    libraries = libraries_of(estimator)
    if "xgboost" in libraries:
        from treeviz._models.readers.xgboost import XGBoostAdapter

        return XGBoostAdapter(estimator)
    if "lightgbm" in libraries:
        from treeviz._models.readers.lightgbm import LightGBMAdapter

        return LightGBMAdapter(estimator)
    if "catboost" in libraries:
        from treeviz._models.readers.catboost import CatBoostAdapter

        return CatBoostAdapter(estimator)
    return adapt_survival(estimator, target) if "sksurv" in libraries else adapt(estimator)


def _has_members(estimator: Any) -> bool:
    """Whether it combines whole models. A bag of single trees is a forest."""
    if predicts_as(estimator, BAGGING):
        return not is_tree(estimator.estimators_[0])
    if predicts_as(estimator, OneVsRestClassifier):
        return is_multi_label(estimator)
    return predicts_as(estimator, (*_VOTES, *_STACKS, MultiOutputRegressor, MultiOutputClassifier))


def _adapter_for_members(estimator: Any) -> Adapter:
    try:
        converted = [convert(member) for member in estimator.estimators_]
        final = convert(estimator.final_estimator_)[1] if isinstance(estimator, _STACKS) else None
    except (TypeError, ValueError) as error:  # the wrapper can predict all the same
        return WholeAdapter(estimator, None, f"has a member that cannot be read ({error})")
    adapters = [adapter for _, adapter in converted]
    is_mixture = isinstance(estimator, (*_VOTES, *_STACKS, *BAGGING))
    if getattr(estimator, "voting", None) == "hard":
        obstacle: str | None = "counts its members' votes, which is not a sum of trees"
    elif any(parts.wrappers or not all(map(is_resampler, parts.steps)) for parts, _ in converted):
        obstacle = "has members with steps of their own"
    elif treeless := [adapter for adapter in adapters if adapter.trees is None]:
        obstacle = f"has a {type(treeless[0].estimator).__name__} member, which {treeless[0].refusal}"
    elif final is not None and not _is_linear_stack(estimator):
        obstacle = "does not add up its members' predictions alone, with a weight for each"
    elif is_mixture:
        obstacle = members.obstacle_to_mixing(adapters)
    else:
        obstacle = members.obstacle_to_stacking_outputs(adapters)

    if obstacle is None:
        for parts, adapter in converted:
            adapter.is_resampled |= bool(parts.steps)
        if final is not None:
            return members.StackingAdapter(estimator, adapters, final)
        if isinstance(estimator, BAGGING):
            return members.BaggingAdapter(estimator, adapters)
        return (members.VotingAdapter if is_mixture else members.MultiOutputAdapter)(estimator, adapters)

    is_bag = isinstance(estimator, BAGGING)  # its members do not take X's columns
    with_trees = [position for position, adapter in enumerate(adapters) if adapter.trees is not None]
    if with_trees and not is_bag:
        obstacle += f"; pass one member, such as its estimators_[{with_trees[0]}]"
    is_catboost = "catboost" in libraries_of(estimator.estimators_[0]) and not is_bag
    whole = WholeAdapter(estimator, adapters[0].names if is_catboost else None, obstacle)
    whole.outputs = members.with_common_meaning(whole.outputs, adapters if final is None else [final])
    return whole


def _is_linear_stack(stack: Any) -> bool:
    final = stack.final_estimator_
    if stack.passthrough or not type(final).__module__.startswith("sklearn.linear_model"):
        return False
    if isinstance(stack, StackingRegressor):
        return hasattr(final, "coef_") and not is_linear_with_link(final)
    # liblinear fits each of several classes against the rest, and not by softmax.
    is_logistic = isinstance(final, LogisticRegression) and (len(stack.classes_) == 2 or final.solver != "liblinear")
    return is_logistic and set(stack.stack_method_) <= {"predict_proba", "drop"}
