"""A fitted model, taken out of its wrappers and with its trees converted."""

import copy
from collections.abc import Hashable
from typing import Any

import numpy as np

from treeviz._kernels.ensemble import Ensemble, pack
from treeviz._models.pipeline.steps import is_resampler, reads_documents
from treeviz._models.readers.base import LIBRARIES, fitted_names, library_of_predict
from treeviz._text.number_format import count
from treeviz.results.measure import Unit


class Prepared:
    """A model after conversion. `treeviz.compute.prepare` makes it; its attributes are internal."""

    def __init__(self, model: Any, n_threads: int = 1, target: Any = None) -> None:
        from treeviz._models.conversion import convert  # loads scikit-learn, which `import treeviz` does not

        self.original = model
        self._parts, self.adapter = convert(model, target)
        self.steps = self._parts.steps
        self.outputs, self.trees = self.adapter.outputs, self.adapter.trees
        for wrapper in self._parts.wrappers:
            self.outputs, self.trees = wrapper.wrap(self.adapter, self.outputs, self.trees)
        self.ensemble: Ensemble | None = None
        if self.trees is not None:
            n_columns = self.adapter.n_columns or 0
            self.ensemble = pack(self.trees.trees, n_columns, self.trees.base, self.trees.scale, n_threads=n_threads)

    @property
    def has_own_predict(self) -> bool:
        """Whether the estimator is of a subclass that replaces its library's `predict`."""
        return library_of_predict(self.adapter.estimator) not in LIBRARIES

    def through_predict(self) -> "Prepared":
        """The same model without its trees, for a subclass that predicts otherwise than they do."""
        whole = copy.copy(self)
        whole.adapter, whole.trees, whole.ensemble = copy.copy(self.adapter), None, None
        whole.adapter.forget_trees(
            f"overrides predict, so the trees of this {self.name} do not reproduce its own predictions"
        )
        return whole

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
        """How many columns the outermost model takes."""
        return getattr(self.steps[0], "n_features_in_", None) if self.steps else self.adapter.n_inputs

    @property
    def takes_documents(self) -> bool:
        return bool(self.steps) and reads_documents(self.steps[0])

    @property
    def margin_unit(self) -> Unit:
        """The scale of the margins, or the prediction's where there is no link or no way to get behind it."""
        link, inner_link = self.outputs.link, self.adapter.outputs.link
        if self.trees is not None:
            return link.unit
        if link is inner_link:
            return self.adapter.margin_unit
        # A wrapper has added a step to the link.
        is_only_rescaled = inner_link.is_identity and all(wrapper.is_affine for wrapper in self._parts.wrappers)
        link_takes_own_margins = self.adapter.margin_unit is inner_link.unit
        return link.unit if link_takes_own_margins and not is_only_rescaled else Unit.RESPONSE

    @property
    def is_rebalanced(self) -> bool:
        """Whether its training rows were weighted by class or resampled, so that the trees' means are not theirs."""
        return self.adapter.is_rebalanced or any(map(is_resampler, self.steps))

    @property
    def is_calibrated(self) -> bool:
        return self.outputs.classes is not None and self.outputs.link is not self.adapter.outputs.link

    @property
    def wraps_classifier(self) -> bool:
        """Whether a calibrator or a threshold comes after the estimator."""
        return self.outputs.classes is not None and bool(self._parts.wrappers)

    @property
    def is_stale(self) -> bool:
        return self._parts.is_stale(self.original)

    def spell(self, name: Hashable) -> str:
        """A column's name as the first step, or else the estimator, stores it."""
        return str(name) if self.steps else self.adapter.spell(name)

    @property
    def takes_offset(self) -> bool:
        return self.adapter.takes_offset and all(wrapper.passes_offsets for wrapper in self._parts.wrappers)

    def require_offsets(self) -> None:
        if not self.adapter.takes_offset:
            raise ValueError(
                f"this {self.name} has no offsets; offset= is for XGBoost's base_margin, LightGBM's init_score and "
                "CatBoost's baseline. Leave it out; for a model of rates, pass the exposures as sample_weight="
            )
        if not self.takes_offset:
            raise ValueError(
                "offset= cannot pass through a calibrator or a transformed target; "
                f"leave it out, or pass the {self.name} inside"
            )

    def own_predictions(self, inputs: Any, offset: np.ndarray | None = None) -> np.ndarray:
        """The model's own predictions, from what its steps made of a table."""
        predicted = self.adapter.predict(inputs, offset)
        for wrapper in self._parts.wrappers:
            predicted = wrapper.predict(self.adapter, inputs, predicted)
        return predicted

    def own_margins(self, inputs: Any) -> np.ndarray:
        """The margins of a model without trees. Only where `margin_unit` is not the prediction's."""
        if self.adapter.margin_unit is Unit.RESPONSE:  # the whole link is a wrapper's
            return self.adapter.predict(inputs)
        return self.adapter.own_margins(inputs)

    def predict_unchanged(self, rows: Any, offset: np.ndarray | None) -> np.ndarray:
        """The outermost model's predictions for rows as the user holds them."""
        if self.is_calibrated:
            return np.asarray(self.original.predict_proba(rows), float)
        return self.adapter.predict_unchanged(self.original, rows, offset)
