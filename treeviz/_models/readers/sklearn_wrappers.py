"""What scikit-learn's meta-estimators keep in private attributes."""

from typing import Any


def positive_label(threshold_classifier: Any) -> Any:
    """The class whose score is compared with the threshold. None means the second."""
    if hasattr(threshold_classifier, "pos_label"):
        return threshold_classifier.pos_label
    return threshold_classifier._curve_scorer._get_pos_label()
