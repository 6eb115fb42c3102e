"""The transformer of a TransformedTargetRegressor."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treeviz._models.links import IDENTITY, Link, LinkKind
from treeviz._models.outputs import Outputs
from treeviz._models.pipeline.lineage import affine_of
from treeviz._models.quantities import Meaning
from treeviz._models.readers.base import Adapter, TreeSum
from treeviz._models.wrappers.base import OutputWrapper
from treeviz.results.measure import Unit

_LOG_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10)


class TargetTransform(OutputWrapper):
    def __init__(self, fitted: Any) -> None:
        super().__init__(fitted)
        self.is_affine = affine_of(fitted) is not None

    def wrap(self, adapter: Adapter, outputs: Outputs, trees: TreeSum | None) -> tuple[Outputs, TreeSum | None]:
        affine = affine_of(self.fitted)
        # The inner model's bounds say nothing of the target's, and only a scaler keeps a mean a mean.
        meanings = tuple(
            replace(
                meaning, support=Meaning().support, variance_power=None, is_mean=meaning.is_mean and affine is not None
            )
            for meaning in outputs.meanings
        )
        outputs = replace(outputs, meanings=meanings)
        if affine is None or trees is None or not outputs.link.is_identity:
            return replace(outputs, link=self._link_after(outputs.link)), trees
        # Folded into the sum, so that contributions add up in the target's own units.
        factor, shift = affine
        return outputs, replace(trees, base=(trees.base - shift) / factor, scale=trees.scale / factor)

    def predict(self, adapter: Adapter, inputs: Any, predicted: np.ndarray) -> np.ndarray:
        return _inverse(predicted, self.fitted, IDENTITY)

    def _link_after(self, inner: Link) -> Link:
        inverse = partial(_inverse, transformer=self.fitted, link=inner)
        function = getattr(self.fitted, "func", None)
        if not inner.is_identity or function not in _LOG_FUNCTIONS:
            return Link(inverse, Unit.TRANSFORMED, LinkKind.MONOTONE if inner.is_elementwise else LinkKind.OTHER)
        is_exact = function is np.log and self.fitted.inverse_func is np.exp
        return Link(inverse, Unit.LOG, LinkKind.LOG if is_exact else LinkKind.MONOTONE)


def _inverse(margins: np.ndarray, transformer: Any, link: Link) -> np.ndarray:
    rows = link(margins).reshape(-1, margins.shape[-1])
    return np.asarray(transformer.inverse_transform(rows), float).reshape(margins.shape)
