"""Which methods a model and its rows allow, which of them is the default, and what to say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from treeviz import _checks as checks
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.readers.base import NotAdditiveError
from treeviz.compute._common.study import Study
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._contributions.methods import require_shap
from treeviz.compute._importances.permutation import can_use_out_of_bag
from treeviz.results.importances import METHODS, SHUFFLING_METHODS
from treeviz.results.measure import Note, Quantity

_BEST_FIRST = ("oob", "permutation", "conditional", "shap", "impurity", "prediction_change")
_SHUFFLED_SEEN_ROWS = {
    SeenRows.TRAINING: "importances.note_training_rows",
    SeenRows.SOME_TRAINING: "importances.note_some_training_rows",
}
_INSTEAD_OF_PERMUTATION = {"oob": "importances.note_out_of_bag", "shap": "importances.note_shap_instead"}


def has_importances(study: Study) -> bool:
    """Whether any method can serve."""
    predictor = study.predictor
    has_stored = has_impurity(predictor) or predictor.adapter.own_measure is not None
    return has_stored or _can_permute(study) or _has_shap(study)


def has_impurity(predictor: Predictor) -> bool:
    if not isinstance(predictor, TreePredictor):
        return False
    return all(tree.gain is not None or tree.impurity is not None for tree in predictor.trees.trees)


def _can_permute(study: Study) -> bool:
    if study.rows is None or not study.outputs.has_response:
        return False
    return study.data.y is not None or study.outputs.quantity is Quantity.ANOMALY


def _has_shap(study: Study) -> bool:
    predictor = study.predictor
    if study.rows is None:
        return False
    if isinstance(predictor, TreePredictor):
        return True
    if not predictor.adapter.has_own_shap:
        return False
    try:
        predictor.adapter.own_shap(predictor.inputs(study.data.table.take(slice(1))), 1)
    except NotAdditiveError:
        return False
    return True


def _what_works(study: Study) -> str:
    """Advice that names only what the call lacks."""
    rows = ["X"] if study.rows is None else []
    if study.outputs.has_response:
        needed = [*rows, *([] if _can_permute(study) else ["y"]), "method='permutation'"]
    elif isinstance(study.predictor, TreePredictor):
        needed = [*rows, "method='shap'"]
    else:
        return "fit the model with a built-in objective"
    return f"pass {' and '.join(needed)}"


def read_methods(study: Study, method: Any) -> list[str]:
    """The names in `method=`, each checked against the model and the rows."""
    predictor = study.predictor
    names = list(method) if isinstance(method, list | tuple) and method else [method]
    for name in names:
        checks.one_of("method", name, METHODS)
        if name in SHUFFLING_METHODS and not _can_permute(study):
            predictor.require_response("Permutation importance", _what_works(study))
            needed = "X and y" if study.rows is None else "y"
            raise ValueError(
                f"permutation importance of this {predictor.model_name} needs rows and their true values; pass {needed}"
            )
        if name == "shap":
            require_shap(predictor)
            if study.rows is None:
                raise ValueError("method='shap' needs rows; pass X")
        if name == "impurity" and not has_impurity(predictor):
            instead = f"Instead, {_what_works(study)}."
            if predictor.adapter.own_measure is None:
                predictor.require_trees("Impurity importance", instead)
            raise ValueError(f"this {predictor.model_name} stores no impurity or gain. {instead}")
        if name == "prediction_change" and predictor.adapter.own_measure != name:
            raise ValueError(f"method='prediction_change' is CatBoost's own measure; {_what_works(study)}")
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Candidates:
    """The methods that can serve as a default, and whether the model saw the rows that would be shuffled."""

    methods: Sequence[str]
    seen_rows: SeenRows | None = None


def find_candidates(study: Study, scoring: Any) -> Candidates:
    methods, seen_rows = [], None
    if scoring is None and _has_shap(study):
        methods.append("shap")
    # Without y, shuffling an anomaly detector only tells how far its scores move. One row cannot be shuffled.
    if _can_permute(study) and (not methods or (study.data.y is not None and len(study.data) > 1)):
        methods.append("permutation")
        seen_rows = study.seen_rows
        if seen_rows is SeenRows.TRAINING and can_use_out_of_bag(study, scoring):
            methods.append("oob")
    if has_impurity(study.predictor):
        methods.append("impurity")
    if study.predictor.adapter.own_measure is not None:
        methods.append(study.predictor.adapter.own_measure)
    # With no candidate, the check of permutation says what to pass.
    return Candidates(methods or ["permutation"], seen_rows)


def default_method(*candidates: Candidates) -> str | None:
    """The best method that all share. Shuffling training rows credits whatever the model has memorised."""
    shared = [name for name in _BEST_FIRST if all(name in each.methods for each in candidates)]
    if shared[:1] == ["permutation"] and "shap" in shared and any(each.seen_rows for each in candidates):
        return "shap"
    return shared[0] if shared else None


def method_notes(study: Study, method: str, default_among: Candidates | None = None) -> list[Note]:
    """A method's caveats. If it was chosen as the default among some candidates, they also say why."""
    if method == "impurity":
        advice = [Note("importances.note_pass_rows", {"method": method})] if default_among else []
        return [Note("importances.note_impurity", {"method": method}), *advice]
    if method in ("permutation", "conditional") and study.seen_rows:
        return [Note(_SHUFFLED_SEEN_ROWS[study.seen_rows], {"method": method, "rows": study.seen_rows.value})]
    if method in _INSTEAD_OF_PERMUTATION and default_among and default_among.seen_rows:
        return [Note(_INSTEAD_OF_PERMUTATION[method], {"method": method, "rows": default_among.seen_rows.value})]
    return []
