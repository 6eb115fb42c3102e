"""What scikit-learn's scorers and threshold classifiers say only in private attributes. A plain function has none."""

import copy
import inspect
from collections.abc import Hashable
from typing import Any

import numpy as np


def methods_asked_for(scorer: Any) -> list[str]:
    """The model's methods that a scorer can work from; none for a plain function."""
    return list(np.atleast_1d(getattr(scorer, "_response_method", ())))


def scorer_name(scorer: Any) -> str | None:
    """As `get_scorer_names` would spell it, such as "neg_mean_absolute_error". None if its metric has no name."""
    name = getattr(getattr(scorer, "_score_func", None), "__name__", "")
    if not name.isidentifier():
        return None
    return ("neg_" if scorer._sign < 0 else "") + name.removesuffix("_score")


def given_options(scorer: Any) -> dict[str, Any]:
    """The keywords that `make_scorer` was given for the metric."""
    return dict(getattr(scorer, "_kwargs", {}))


def positive_label(scorer: Any) -> Hashable | None:
    """The class that a scorer such as recall is about. None for one that treats all classes alike."""
    if not hasattr(scorer, "_get_pos_label") or given_options(scorer).get("average", "binary") != "binary":
        return None
    label: Hashable = scorer._get_pos_label()
    return label


def with_known_label(scorer: Any, classes: list[Any]) -> Any:
    """A metric's default `pos_label` of 1 gives way to the second of two classes, if the model has no such class."""
    if not hasattr(scorer, "_score_func") or "pos_label" in given_options(scorer) or len(classes) != 2:
        return scorer
    parameter = inspect.signature(scorer._score_func).parameters.get("pos_label")
    if parameter is None or parameter.default in classes:
        return scorer
    is_of_one_class = given_options(scorer).get("average", "binary") == "binary" or scorer._response_method != "predict"
    return with_options(scorer, pos_label=classes[1] if is_of_one_class else None)


def with_options(scorer: Any, **options: Any) -> Any:
    changed = copy.copy(scorer)
    changed._kwargs = given_options(scorer) | options
    return changed


def thresholded_label(threshold_classifier: Any) -> Any:
    """The class whose score is compared with the threshold. None means the second."""
    if hasattr(threshold_classifier, "pos_label"):
        return threshold_classifier.pos_label
    return threshold_classifier._curve_scorer._get_pos_label()
