"""The two ways to treat a wrapper: as a step after the estimator, or whole."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from treeviz._models.outputs import Outputs
from treeviz._models.readers.base import Adapter, TreeSum


class OutputWrapper:
    """A step that comes after the estimator, such as a calibrator. The base class changes nothing."""

    passes_offsets = False
    is_affine = False  # it only scales and shifts the predictions

    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted

    def applies_to(self, adapter: Adapter) -> bool:
        """Whether the step can be expressed on that estimator's margins. If not, the wrapper is used whole."""
        return True

    def wrap(self, adapter: Adapter, outputs: Outputs, trees: TreeSum | None) -> tuple[Outputs, TreeSum | None]:
        """The outputs and trees of the wrapper, from those of the model inside it."""
        return outputs, trees

    def predict(self, adapter: Adapter, inputs: Any, predicted: np.ndarray) -> np.ndarray:
        """The wrapper's own predictions, from those that the model inside it made for the inputs."""
        return predicted


class WholeAdapter(Adapter):
    """A wrapper that cannot be opened, and is used through its own `predict`."""

    def __init__(self, wrapper: Any, inner_names: list[Hashable] | None, refusal: str) -> None:
        super().__init__(wrapper)
        self.names = self.names or inner_names  # scikit-learn does not see CatBoost's
        self.refusal = refusal

    def as_input(self, data: Any) -> Any:
        if self.names is not None and isinstance(data, pd.DataFrame):
            return data.set_axis(self.names, axis=1)
        return super().as_input(data)
