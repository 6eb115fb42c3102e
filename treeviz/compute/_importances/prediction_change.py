"""CatBoost's own importance: how much the prediction changes with a feature's value."""

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._models.predictor import Predictor
from treeviz.compute._importances.request import Request, Scores


def check_prediction_change(predictor: Predictor, data: Dataset | None) -> None:
    if predictor.adapter.own_measure != "prediction_change":
        raise ValueError("method='prediction_change' is CatBoost's own measure; pass 'impurity' or 'permutation'")


def prediction_change(request: Request) -> Scores:
    names, places = request.credit
    percents = request.predictor.adapter.own_importances()
    return Scores(values=pd.Series(np.bincount(places, percents / 100, len(names)), names))
