"""What a picture of importances says: its axis label, its methods' names and its caveats."""

from collections.abc import Sequence

from treeviz._models.quantities import LossKind
from treeviz._plots.comparing import Comparison
from treeviz._text.labels import Labels
from treeviz.compute import Importances
from treeviz.compute._common.training_rows import SeenRows

_METHODS = {
    "impurity": "importances.method_impurity",
    "permutation": "importances.method_permutation",
    "oob": "importances.method_oob",
    "shap": "importances.method_shap",
    "prediction_change": "importances.method_prediction_change",
}
_LOSSES = {
    LossKind.SQUARED_ERROR: "importances.axis_squared_error",
    LossKind.BRIER: "importances.axis_brier",
    LossKind.PINBALL: "importances.axis_pinball",
    LossKind.EXPECTILE: "importances.axis_expectile",
    LossKind.COX: "importances.axis_cox",
    LossKind.AFT: "importances.axis_aft",
    LossKind.RANKING: "importances.axis_ranking",
    LossKind.NONE: "importances.axis_prediction_moved",
}
_SCORERS = {
    "accuracy": "importances.axis_accuracy",
    "neg_log_loss": "importances.axis_log_loss",
    "neg_brier_score": "importances.axis_brier",
    "neg_mean_squared_error": "importances.axis_squared_error",
    "neg_mean_absolute_error": "importances.axis_absolute_error",
    "r2": "importances.axis_r2",
    "roc_auc": "importances.axis_roc_auc",
}
_SEEN_ROWS = {
    SeenRows.TRAINING: "importances.note_training_rows",
    SeenRows.SOME_TRAINING: "importances.note_some_training_rows",
}


def method_name(labels: Labels, results: Sequence[Importances], method: str) -> str:
    if method == "impurity" and all(result._is_gain for result in results):
        return labels.say("importances.method_gain")
    return labels.say(_METHODS[method])


def unit_in_english(result: Importances, methods: Sequence[str], normalize: bool) -> str:
    """What the bars measure, for an error. It is equal for results that can share an axis."""
    if len(methods) > 1 or methods[0] == "prediction_change":
        return "shares"
    if methods[0] == "impurity":
        raw = "total gain" if result._is_gain else "fall in impurity"
        return "shares" if normalize else raw
    if methods[0] == "shap":
        quantity = result._targets[0].quantity
        return f"SHAP values of a {quantity.name} on the {result._unit.name} scale".lower().replace("_", " ")
    if result._loss is not None:
        return f"the loss {result._loss.value!r}"
    return "a scorer of its own" if result._scorer is None else f"scoring={result._scorer!r}"


def measure(labels: Labels, results: Sequence[Importances], methods: Sequence[str], normalize: bool) -> str:
    """What the bars measure."""
    method = methods[0]
    if len(methods) > 1:
        return labels.say("importances.axis_share")
    if method == "impurity":
        return _impurity_measure(labels, results, normalize)
    if method == "prediction_change":
        return labels.say("importances.axis_prediction_change")
    if method == "shap":
        measures = {labels.measure(result._targets, result._unit) for result in results}
        if len(measures) > 1:
            return labels.say("importances.method_shap")
        return labels.say("importances.axis_shap", measure=measures.pop())
    change = _loss_measure(labels, results[0])
    return labels.say("importances.axis_out_of_bag", measure=change) if method == "oob" else change


def _impurity_measure(labels: Labels, results: Sequence[Importances], normalize: bool) -> str:
    kinds = {result._is_gain for result in results}
    if len(kinds) > 1:
        return labels.say("importances.axis_impurity_or_gain_share")
    if results[0]._is_gain:
        return labels.say("importances.axis_gain_share" if normalize else "importances.axis_gain")
    return labels.say("importances.axis_impurity_share" if normalize else "importances.axis_impurity")


def _loss_measure(labels: Labels, result: Importances) -> str:
    scorer = result._scorer
    if result._loss is not None:
        return labels.say(_LOSSES[result._loss])
    if scorer is None:
        return labels.say("importances.axis_own_score")
    if scorer in _SCORERS:
        return labels.say(_SCORERS[scorer])
    name = labels.literal(scorer.removeprefix("neg_").replace("_", " "))
    return labels.say("importances.axis_loss" if scorer.startswith("neg_") else "importances.axis_score", name=name)


def axis_label(labels: Labels, comparison: Comparison[Importances], methods: Sequence[str], measure: str) -> str:
    """The measure, and what the whiskers span."""
    if comparison.has_folds:
        counts = {len(entry.results) for entry in comparison.entries}
        if len(counts) == 1:
            return labels.say("importances.axis_folds", measure=measure, count=counts.pop())
    else:
        repeats = [result.repeats[name] for result in comparison.results for name in methods if name in result.repeats]
        counts = {each.shape[1] for each in repeats}
        if counts <= {1}:
            return measure
        if len(counts) == 1:
            return labels.say("importances.axis_shuffles", measure=measure, count=counts.pop())
    return labels.say("importances.axis_range", measure=measure)


def seen_rows_notes(labels: Labels, comparison: Comparison[Importances]) -> list[str]:
    """Which series were shuffled on rows that the model had seen."""
    notes = []
    names = comparison.names(labels)
    for seen, key in _SEEN_ROWS.items():
        affected = [
            name or ""
            for name, entry in zip(names, comparison.entries, strict=True)
            if any(result._seen_rows is seen for result in entry.results)
        ]
        if len(affected) == len(names):
            notes.append(labels.say(key))
        elif affected:
            notes.append(labels.say("chart.note_series", series=labels.listing(affected), note=labels.say(key)))
    return notes
