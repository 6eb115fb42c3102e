"""Takes a fitted model out of its wrappers and converts its trees."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treeviz._kernels.ensemble import Ensemble, pack
from treeviz._models.links import Link, LinkKind
from treeviz._models.pipeline.lineage import affine_of
from treeviz._models.pipeline.steps import flattened, reads_documents, unwrap_frozen
from treeviz._models.quantities import Meaning, Unit
from treeviz._models.readers.base import Adapter, TreeSum, fitted_names
from treeviz._text.number_format import count

_LOG_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10)


class Prepared:
    """A model after conversion. `treeviz.compute.prepare` makes it; its attributes are internal."""

    def __init__(self, model: Any, n_threads: int = 1) -> None:
        self.original = model
        self.steps, estimator, self.target_transformers = _unwrap(model)
        self.adapter = _adapter_for(estimator)
        self.outputs = self.adapter.outputs
        self.trees: TreeSum | None = self.adapter.trees
        for transformer in reversed(self.target_transformers):
            self._undo_target_transform(transformer)
        self.ensemble: Ensemble | None = None
        if self.trees is not None:
            n_columns = self.adapter.n_columns or 0
            self.ensemble = pack(self.trees.trees, n_columns, self.trees.base, self.trees.scale, n_threads=n_threads)

    def __repr__(self) -> str:
        trees = "used through its own predict" if self.ensemble is None else count(self.ensemble.n_trees, "tree")
        return f"<prepared {self.name}: {trees}>"

    @property
    def name(self) -> str:
        return type(self.adapter.estimator).__name__

    @property
    def fitted_names(self) -> list[Hashable] | None:
        return fitted_names(self.steps[0]) if self.steps else self.adapter.names

    @property
    def n_features(self) -> int | None:
        return getattr(self.steps[0], "n_features_in_", None) if self.steps else self.adapter.n_columns

    @property
    def takes_documents(self) -> bool:
        return bool(self.steps) and reads_documents(self.steps[0])

    @property
    def is_stale(self) -> bool:
        """Fitting a search again gives it a new estimator, and leaves the old one able to predict."""
        return _unwrap(self.original)[1] is not self.adapter.estimator

    @property
    def is_known_library(self) -> bool:
        """False for an estimator that is only asked to predict, and may rely on anything in its input."""
        return type(self.adapter) is not Adapter

    def spell(self, name: Hashable) -> str:
        """A column's name as the first step, or else the estimator, stores it."""
        return str(name) if self.steps else self.adapter.spell(name)

    def no_trees_error(self, purpose: str, instead: str = "") -> ValueError:
        instead = instead or "Permutation importance (pass X and y), partial dependence and calibrated intervals work."
        return ValueError(f"{purpose} cannot be given for this {self.name}: it {self.adapter.refusal}. {instead}")

    def require_trees(self, purpose: str, instead: str = "") -> tuple[TreeSum, Ensemble]:  # goes with Bound
        if self.trees is None or self.ensemble is None:
            raise self.no_trees_error(purpose, instead)
        return self.trees, self.ensemble

    @property
    def takes_offset(self) -> bool:
        return self.adapter.takes_offset and not self.target_transformers

    def require_offsets(self) -> None:
        if not self.adapter.takes_offset:
            raise ValueError(
                f"this {self.name} has no offsets; offset= is for XGBoost's base_margin, LightGBM's init_score and "
                "CatBoost's baseline. Leave it out; for a model of rates, pass the exposures as sample_weight="
            )
        if self.target_transformers:
            raise ValueError(
                "offset= cannot pass through a TransformedTargetRegressor, whose scale it would be on; "
                "leave it out, or pass the booster inside, model.regressor_"
            )

    def margin_shift(self, offset: np.ndarray) -> np.ndarray:
        return self.adapter.margin_shift(offset)

    def own_predictions(self, inputs: Any, offset: np.ndarray | None = None) -> np.ndarray:
        """The model's own predictions, from what its steps made of a table."""
        predicted = self.adapter.predict(inputs, offset)
        for transformer in reversed(self.target_transformers):
            predicted = _inverse(predicted, transformer)
        return predicted

    def predict_unchanged(self, rows: Any, offset: np.ndarray | None) -> np.ndarray:
        """The outermost model's predictions for rows as the user holds them."""
        return self.adapter.predict_unchanged(self.original, rows, offset)

    def _undo_target_transform(self, transformer: Any) -> None:
        affine, link = affine_of(transformer), self.outputs.link
        if affine is not None and link.is_identity and self.trees is not None:
            # Folded into the sum, so that contributions add up in the target's own units.
            factor, shift = affine
            self.trees = replace(self.trees, base=(self.trees.base - shift) / factor, scale=self.trees.scale / factor)
        else:
            is_log = link.is_identity and getattr(transformer, "func", None) in _LOG_FUNCTIONS
            inverse = partial(_inverse, transformer=transformer, link=link)
            kind = LinkKind.MONOTONE if link.is_elementwise else LinkKind.OTHER
            if is_log and transformer.func is np.log and transformer.inverse_func is np.exp:
                kind = LinkKind.LOG
            self.outputs = replace(self.outputs, link=Link(inverse, Unit.LOG if is_log else Unit.TRANSFORMED, kind))
        # The bounds of the inner model's outputs say nothing of the target, and only a scaler keeps a mean a mean.
        meanings = tuple(
            replace(meaning, support=Meaning().support, is_mean=meaning.is_mean and affine is not None)
            for meaning in self.outputs.meanings
        )
        self.outputs = replace(self.outputs, meanings=meanings)


def _inverse(values: np.ndarray, transformer: Any, link: Callable[[np.ndarray], np.ndarray] = np.asarray) -> np.ndarray:
    rows = link(values).reshape(-1, values.shape[-1])
    return np.asarray(transformer.inverse_transform(rows), float).reshape(values.shape)


def _unwrap(model: Any) -> tuple[list[Any], Any, list[Any]]:
    """The steps that transform X, the estimator at the core, and the transformers of y from the outside in."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import Pipeline

    steps: list[Any] = []
    target_transformers: list[Any] = []
    while True:
        model = unwrap_frozen(model)
        if _predicts_as(model, Pipeline):
            # Resamplers act only in fitting, but they stay listed: they rule out out-of-bag methods.
            steps += flattened([step for _, step in model.steps[:-1]])
            model = model.steps[-1][1]
        elif _predicts_as(model, TransformedTargetRegressor):
            _require_fitted(model)
            target_transformers.append(model.transformer_)
            model = model.regressor_
        elif _is_search(model):
            if not model.refit:
                raise ValueError(f"this {type(model).__name__} kept no model; fit it with refit=True")
            _require_fitted(model)
            model = model.best_estimator_
        else:
            _require_fitted(model)
            return steps, model, target_transformers


def _is_search(model: Any) -> bool:
    return hasattr(model, "refit") and any(base.__name__.endswith("SearchCV") for base in type(model).__mro__)


def _predicts_as(model: Any, wrapper: type) -> bool:
    """A subclass with a `predict` of its own is left whole."""
    if not isinstance(model, wrapper):
        return False
    owners = (base for base in type(model).__mro__ if {"predict", "predict_proba"} & vars(base).keys())
    return next(owners).__module__.startswith(("sklearn.", "imblearn."))


def _libraries(estimator: Any) -> set[str]:
    return {base.__module__.partition(".")[0] for base in type(estimator).__mro__}


def _require_fitted(model: Any) -> None:
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if isinstance(model, type) or not hasattr(type(model), "predict"):
        got = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        raise TypeError(f"the first argument must be a fitted model with a predict method, got {got}")
    message = f"this {type(model).__name__} is not fitted; call fit(X, y) first"
    if "catboost" in _libraries(model):
        if not model.is_fitted():
            raise NotFittedError(message)
    elif isinstance(model, BaseEstimator):
        check_is_fitted(model, msg=message)


def _adapter_for(estimator: Any) -> Adapter:
    """Each library is imported only when a model of its own arrives."""
    libraries = _libraries(estimator)
    try:
        if "xgboost" in libraries:
            from treeviz._models.readers.xgboost import XGBoostAdapter

            return XGBoostAdapter(estimator)
        if "lightgbm" in libraries:
            from treeviz._models.readers.lightgbm import LightGBMAdapter

            return LightGBMAdapter(estimator)
        if "catboost" in libraries:
            from treeviz._models.readers.catboost import CatBoostAdapter

            return CatBoostAdapter(estimator)
        from treeviz._models.readers.sklearn import adapt

        return adapt(estimator)
    except (AttributeError, IndexError, KeyError) as error:
        raise ValueError(
            f"this {type(estimator).__name__} is stored in a form that treeviz does not know ({error!r}); "
            "update treeviz, or fit the model again with a supported version of its library"
        ) from error
