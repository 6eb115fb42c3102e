"""scikit-learn's linear models with a link. They are used through `predict`, and can also give their margins."""

from typing import Any

import numpy as np
from sklearn import linear_model

from treeviz._models.readers.base import Adapter, library_of_predict
from treeviz.results.measure import Unit


def is_linear_with_link(estimator: Any) -> bool:
    if library_of_predict(estimator) != "sklearn":
        return False
    if isinstance(estimator, linear_model.TweedieRegressor):
        return bool(estimator.link == "log" or (estimator.link == "auto" and estimator.power > 0))
    return isinstance(
        estimator, linear_model.LogisticRegression | linear_model.PoissonRegressor | linear_model.GammaRegressor
    )


class LinearAdapter(Adapter):
    """Logistic regression, or a regressor with a log link. Its `outputs` have no link, so each target has a margin."""

    @property
    def margin_unit(self) -> Unit:
        if self.outputs.classes is None:
            return Unit.LOG
        return Unit.LOG_ODDS if self.outputs.is_binary else Unit.MARGIN

    def own_margins(self, data: Any) -> np.ndarray:
        if self.outputs.classes is None:
            return np.asarray(np.log(self.predict(data)))
        margins = super().own_margins(data)
        return np.hstack([-margins, margins]) if self.outputs.is_binary else margins
