"""Which method gives a true answer, given the model and the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from treeviz._data.dataset import Dataset
from treeviz._models.predictor import Predictor
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows
from treeviz.compute._importances.impurity import has_impurity
from treeviz.compute._importances.permutation import can_permute, can_use_out_of_bag
from treeviz.compute._importances.shap import has_shap

_BEST_FIRST = ("oob", "permutation", "conditional", "shap", "impurity", "prediction_change")


@dataclass(frozen=True)
class Offer:
    """The methods that can serve as a default, and whether the model saw the rows that would be shuffled."""

    methods: Sequence[str]
    seen_rows: SeenRows | None = None


def offer_of(predictor: Predictor, data: Dataset | None, scoring: Any, runner: Runner) -> Offer:
    methods, seen_rows = [], None
    if data is not None and scoring is None and has_shap(predictor, data):
        methods.append("shap")
    # Without y, shuffling an anomaly detector only tells how far its scores move. One row cannot be shuffled.
    wants_shuffles = data is not None and data.y is not None and len(data) > 1
    if data is not None and can_permute(predictor, data) and (wants_shuffles or not methods):
        methods.append("permutation")
        seen_rows = detect_training_rows(predictor, data.table, runner)
        if seen_rows is SeenRows.TRAINING and can_use_out_of_bag(predictor, data, scoring, runner):
            methods.append("oob")
    if has_impurity(predictor):
        methods.append("impurity")
    if predictor.adapter.own_measure is not None:
        methods.append(predictor.adapter.own_measure)
    # With nothing else to offer, permutation's own check says what to pass.
    return Offer(methods or ["permutation"], seen_rows)


def default_method(offers: Sequence[Offer]) -> str | None:
    """The best method that all share. Shuffling training rows credits whatever the model has memorised."""
    shared = [name for name in _BEST_FIRST if all(name in offer.methods for offer in offers)]
    if shared[:1] == ["permutation"] and "shap" in shared and any(offer.seen_rows for offer in offers):
        return "shap"
    return shared[0] if shared else None
