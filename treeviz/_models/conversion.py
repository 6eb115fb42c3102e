"""Finds the adapter that reads a model."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from sklearn.base import ClusterMixin, DensityMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostRegressor, BaggingRegressor, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.feature_selection import RFE
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor, RegressorChain

from treeviz._models.readers.base import Adapter, WholeAdapter
from treeviz._models.readers.sklearn import adapt
from treeviz._models.wrappers import members
from treeviz._models.wrappers.output_steps import Calibration
from treeviz._models.wrappers.unwrap import Parts, libraries_of, predicts_as, unwrap


def convert(model: Any) -> tuple[Parts, Adapter]:
    """The model's parts, and the adapter of its estimator."""
    parts = unwrap(model)
    adapter = _adapter_for(parts.estimator)
    n_calibrators = sum(isinstance(wrapper, Calibration) for wrapper in parts.wrappers)
    if n_calibrators <= 1 and all(wrapper.applies_to(adapter) for wrapper in parts.wrappers):
        return parts, adapter
    if adapter.trees is None:
        refusal = f"wraps a {type(adapter.estimator).__name__}, which {adapter.refusal}"
    else:
        refusal = "changes its classifier's scores in a way that the trees do not show; pass that classifier"
    unopened = unwrap(model, opens_classifiers=False)
    return unopened, WholeAdapter(unopened.estimator, None if parts.steps else adapter.names, refusal)


def _adapter_for(estimator: Any) -> Adapter:
    if isinstance(estimator, ClusterMixin | DensityMixin):
        raise TypeError(
            f"this {type(estimator).__name__} predicts cluster numbers, which cannot be averaged or ranked; "
            "fit a classifier to its labels, and pass that"
        )
    if predicts_as(estimator, (VotingRegressor, VotingClassifier, MultiOutputRegressor, MultiOutputClassifier)):
        return _adapter_for_members(estimator)
    if predicts_as(estimator, CalibratedClassifierCV):
        refusal = (
            "averages several calibrated classifiers; fit it with ensemble=False or on a FrozenEstimator, "
            "or pass one of them, such as model.calibrated_classifiers_[0].estimator"
        )
        return WholeAdapter(estimator, _catboost_names(estimator.calibrated_classifiers_[0].estimator), refusal)
    try:
        adapter = _read(estimator)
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
    if isinstance(wrapper, BaggingRegressor | AdaBoostRegressor | RegressorChain):
        return wrapper.estimators_[0]
    if isinstance(wrapper, RFE):
        return wrapper.estimator_
    if isinstance(wrapper, StackingRegressor):
        return wrapper.final_estimator_
    return None


def _catboost_names(member: Any) -> list[Hashable] | None:
    return _read(member).names if "catboost" in libraries_of(member) else None


def _read(estimator: Any) -> Adapter:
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
    return adapt(estimator)


def _adapter_for_members(estimator: Any) -> Adapter:
    try:
        converted = [convert(member) for member in estimator.estimators_]
    except (TypeError, ValueError) as error:  # the wrapper can predict all the same
        return WholeAdapter(estimator, None, f"has a member that cannot be read ({error})")
    adapters = [adapter for _, adapter in converted]
    is_vote = isinstance(estimator, VotingRegressor | VotingClassifier)
    if getattr(estimator, "voting", None) == "hard":
        obstacle: str | None = "counts its members' votes, which is not a sum of trees"
    elif any(parts.steps or parts.wrappers for parts, _ in converted):
        obstacle = "has members with steps of their own"
    elif treeless := [adapter for adapter in adapters if adapter.trees is None]:
        obstacle = f"has a {type(treeless[0].estimator).__name__} member, which {treeless[0].refusal}"
    elif is_vote:
        obstacle = members.obstacle_to_voting(adapters)
    else:
        obstacle = members.obstacle_to_stacking_outputs(adapters)

    if obstacle is None:
        return (members.VotingAdapter if is_vote else members.MultiOutputAdapter)(estimator, adapters)
    refusal = f"{obstacle}; pass one member, such as model.estimators_[0]"
    is_catboost = "catboost" in libraries_of(estimator.estimators_[0])
    whole = WholeAdapter(estimator, adapters[0].names if is_catboost else None, refusal)
    whole.outputs = members.with_common_meaning(whole.outputs, adapters)
    return whole
