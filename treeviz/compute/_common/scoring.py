"""A scikit-learn scorer as a loss."""

import copy
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.table import Table
from treeviz._models.outputs import PROBABILITY_DIGITS, LossKind, ModelTarget, Outputs, with_complements
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.readers.sklearn_scorers import (
    given_options,
    methods_asked_for,
    positive_label,
    scorer_name,
    with_known_label,
    with_options,
)
from treeviz.compute._common.losses import judged_targets


class Scorer:
    """Minus the score. The scorer is handed our predictions where they suffice, and else the model itself."""

    def __init__(
        self,
        predictor: Predictor,
        scoring: Any,
        truth: np.ndarray,
        target: ModelTarget | None,
        weights: np.ndarray | None,
        has_offsets: bool,
    ) -> None:
        outputs = predictor.outputs
        self._scorer = _read_scorer(scoring)
        self.name = scoring if isinstance(scoring, str) else scorer_name(self._scorer)
        if target is None and outputs.classes is not None and outputs.n_outputs == 1:
            self._scorer = with_known_label(self._scorer, list(_classes_by_label(outputs, 0)))
        self.positive_class = _positive_class(self._scorer, outputs, target)
        if target is not None and outputs.classes is not None:
            self._scorer = _against_rest(self._scorer, outputs, target)
        self._predictor = predictor
        self._columns = [each.column for each in judged_targets(outputs, target)]
        self._is_one_against_rest = target is not None and outputs.classes is not None
        self._replay = _replay(outputs, target)
        self._y = _labels(outputs, truth, target, self._columns)
        self.needs_model = _needs_model(predictor, self._scorer, target, has_offsets)
        self._weigh(weights)

    def of_rows(self, rows: np.ndarray) -> "Scorer":
        """The scorer for these rows, which may repeat."""
        part = copy.copy(self)
        part._y = self._y[rows]
        part._weigh(None if self._weights is None else self._weights[rows])
        return part

    def _weigh(self, weights: np.ndarray | None) -> None:
        self._weights = weights
        self._rows: slice | np.ndarray = slice(None)
        self._options = {}
        if weights is not None:
            self._rows = weights > 0
            # Weights of 0 and 1 only choose rows, which works with metrics that take no weights too.
            if (weights[self._rows] != 1).any():
                self._options = {"sample_weight": weights[self._rows]}

    def __call__(self, predicted: np.ndarray) -> float:
        predicted = predicted[self._rows][:, self._columns]
        if self._is_one_against_rest:
            predicted = with_complements(predicted)
        return -self._score(self._replay, predicted)

    def of_model(self, table: Table) -> float:
        prepared = self._predictor.prepared
        rows = self._predictor.features.preprocessor.model_input(table.take(self._rows))
        if table.names is None and prepared.fitted_names is None and isinstance(rows, pd.DataFrame):
            rows = rows.to_numpy()  # the user passed an array, and their function may rely on that
        return -self._score(prepared.original, rows)

    def _score(self, model: Any, rows: Any) -> float:
        name = self._predictor.model_name
        try:
            score = self._scorer(model, rows, self._y[self._rows], **self._options)
        except (AttributeError, TypeError, ValueError) as error:
            reason = str(error).replace(type(model).__name__, name)
            raise ValueError(
                f"scoring= cannot judge this {name}: {reason}\n"
                "Pass a scorer that suits the model, or leave scoring= out."
            ) from error
        if not isinstance(score, Real) or not np.isfinite(float(score)):
            raise ValueError(
                f"scoring= must give one number, but on these rows it gave {score!r}; pass other rows or another scorer"
            )
        return float(score)


# scikit-learn is imported inside these functions, as it is slow to load and most calls have no scorer.


def _read_scorer(scoring: Any) -> Any:
    from sklearn import metrics

    if not callable(scoring) and not (isinstance(scoring, str) and scoring in metrics.get_scorer_names()):
        raise ValueError(
            f"scoring={scoring!r} is not known; pass one name from sklearn.metrics.get_scorer_names(), "
            "or a scorer from sklearn.metrics.make_scorer"
        )
    if getattr(scoring, "__module__", "").startswith("sklearn.metrics") and hasattr(scoring, "__name__"):
        raise ValueError(
            f"scoring={scoring.__name__} is a metric, not a scorer; wrap it in sklearn.metrics.make_scorer"
        )
    return metrics.get_scorer(scoring)


def _classes_by_label(outputs: Outputs, output: int) -> dict[Any, ModelTarget]:
    return {each.label: each for each in outputs.targets if each.class_position is not None and each.output == output}


def _positive_class(scorer: Any, outputs: Outputs, target: ModelTarget | None) -> ModelTarget | None:
    """The class that a scorer such as recall judges. `target` chooses it, unless the scorer was given one."""
    label = positive_label(scorer)
    if label is None or outputs.classes is None:
        return None
    if target is None:
        return _classes_by_label(outputs, 0).get(label) if len(outputs.targets) == 2 else None
    return _classes_by_label(outputs, target.output).get(given_options(scorer).get("pos_label"), target)


def _against_rest(scorer: Any, outputs: Outputs, target: ModelTarget) -> Any:
    """The scorer for labels in which the target is 1 and the rest 0, if its options name the model's classes."""
    classes, options = _classes_by_label(outputs, target.output), given_options(scorer)

    def relabelled(label: Any) -> Any:
        if label not in classes:
            return label
        if label != target.label and len(classes) > 2:
            raise ValueError(
                f"target={target.key!r} judges that class against the rest, but scoring= names the class {label!r}; "
                "name the same class in both, or leave target= out"
            )
        return int(label == target.label)

    if options.get("pos_label") is not None:
        scorer = with_options(scorer, pos_label=relabelled(options["pos_label"]))
    if options.get("labels") is not None:
        labels = list(options["labels"])
        is_all = set(labels) == set(classes)
        scorer = with_options(scorer, labels=[0, 1] if is_all else [relabelled(label) for label in labels])
    return scorer


def _needs_model(predictor: Predictor, scorer: Any, target: ModelTarget | None, has_offsets: bool) -> bool:
    if not {"predict", "predict_proba"} & set(methods_asked_for(scorer)):
        if target is not None:
            raise ValueError(
                "target= cannot narrow a scoring function that takes the whole model; leave one of them out"
            )
        if has_offsets:
            raise ValueError(
                "a scoring function that takes the whole model would predict without offset=; "
                "pass a scorer's name or make_scorer(...), which get the predictions with their offsets"
            )
        return True
    if isinstance(predictor, TreePredictor) or target is not None or has_offsets or predictor.outputs.shares_y:
        return False
    # Without trees there is no time to save, and the model may decide on classes in a way of its own.
    return hasattr(predictor.prepared.original, "score")


def _replay(outputs: Outputs, target: ModelTarget | None) -> Any:
    from treeviz.compute._common.replay import ReplayClassifier, ReplayRegressor

    if outputs.classes is None:
        return ReplayRegressor()
    threshold = outputs.threshold
    if target is None:
        return ReplayClassifier(outputs.classes, threshold)
    if threshold is not None and target.class_position == 0:
        # The first class is predicted only strictly above the threshold's complement.
        threshold = 1 - threshold + 10.0**-PROBABILITY_DIGITS
    return ReplayClassifier((np.arange(2),), threshold)


def _labels(outputs: Outputs, truth: np.ndarray, target: ModelTarget | None, columns: list[int]) -> np.ndarray:
    """y as a scorer takes it."""
    from treeviz.compute._common.replay import ReplayClassifier, ReplayRegressor

    if outputs.takes_events:
        return np.asarray(np.rec.fromarrays([truth[:, 0] == 1, truth[:, 1]], [("event", bool), ("time", float)]))
    if outputs.classes is None:
        is_censored = outputs.meaning_of(0).loss.kind is LossKind.AFT and (truth[:, 0] != truth[:, -1]).any()
        return truth if is_censored else ReplayRegressor().predict(truth[:, columns])
    if not np.isin(truth, (0, 1)).all():
        raise ValueError("y holds probabilities, but a classifier's scorer takes classes; leave scoring= out")
    if target is None:
        return ReplayClassifier(outputs.classes).predict(truth)
    return np.asarray(truth[:, target.column], int)
