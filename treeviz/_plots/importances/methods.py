"""How each importance method is shown: its name, what its bars measure, and in what unit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from treeviz._models.quantities import LossKind
from treeviz._text.labels import Labels
from treeviz.compute import Importances

Results = Sequence[Importances]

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
# A log-likelihood has no natural zero, so a rise in it cannot be a percentage.
_HAS_ZERO = (LossKind.SQUARED_ERROR, LossKind.BRIER, LossKind.PINBALL, LossKind.EXPECTILE, LossKind.RANKING)
_MAX_RELATIVE_RISE = 1000  # beyond it, the baseline is about zero


class Scale(Enum):
    OWN = auto()
    RELATIVE = auto()  # the rise over the loss with nothing shuffled
    SHARES = auto()
    RAW_IMPURITY = auto()


@dataclass(frozen=True, kw_only=True)
class Shown:
    """`unit` is English, for errors, and is equal for results that can share an axis."""

    name: Callable[[Labels, Results], str]
    measure: Callable[[Labels, Results], str]
    unit: Callable[[Importances], str]
    is_share: bool = False
    is_relative: bool = False
    is_in_target_units: bool = False
    needs_all_rows: bool = False  # so that hue cannot split them


def _phrase(key: str) -> Callable[[Labels, Results], str]:
    return lambda labels, results: labels.say(key)


def _impurity_name(labels: Labels, results: Results) -> str:
    is_gain = all(result._is_gain for result in results)
    return labels.say("importances.method_gain" if is_gain else "importances.method_impurity")


def _raw_impurity_measure(labels: Labels, results: Results) -> str:
    return labels.say("importances.axis_gain" if results[0]._is_gain else "importances.axis_impurity")


def _shap_measure(labels: Labels, results: Results) -> str:
    measures = {labels.measure(result._targets, result._unit) for result in results}
    if len(measures) > 1:
        return labels.say("importances.method_shap")
    return labels.say("importances.axis_shap", measure=measures.pop())


def _shap_unit(result: Importances) -> str:
    quantity, scale = (code.name.lower().replace("_", " ") for code in (result._targets[0].quantity, result._unit))
    return f"SHAP values of a {quantity} on the {scale} scale"


def _loss_measure(labels: Labels, results: Results) -> str:
    result = results[0]
    scorer = result._scorer
    if result._loss is not None:
        return labels.say(_LOSSES[result._loss])
    if scorer is None:
        return labels.say("importances.axis_own_score")
    if scorer in _SCORERS:
        return labels.say(_SCORERS[scorer])
    name = labels.literal(scorer.removeprefix("neg_").replace("_", " "))
    return labels.say("importances.axis_loss" if scorer.startswith("neg_") else "importances.axis_score", name=name)


def _out_of_bag_measure(labels: Labels, results: Results) -> str:
    return labels.say("importances.axis_out_of_bag", measure=_loss_measure(labels, results))


def _conditional_measure(labels: Labels, results: Results) -> str:
    return labels.say("importances.axis_conditional", measure=_loss_measure(labels, results))


def _loss_unit(result: Importances) -> str:
    if result._loss is not None:
        return f"the loss {result._loss.value!r}"
    return "a scorer of its own" if result._scorer is None else f"scoring={result._scorer!r}"


def _shares(result: Importances) -> str:
    return "shares"


SHOWN = {
    "impurity": Shown(
        name=_impurity_name, measure=_phrase("importances.axis_impurity_share"), unit=_shares, is_share=True
    ),
    "permutation": Shown(name=_phrase("importances.method_permutation"), measure=_loss_measure, unit=_loss_unit),
    "oob": Shown(
        name=_phrase("importances.method_oob"), measure=_out_of_bag_measure, unit=_loss_unit, needs_all_rows=True
    ),
    "conditional": Shown(name=_phrase("importances.method_conditional"), measure=_conditional_measure, unit=_loss_unit),
    "shap": Shown(
        name=_phrase("importances.method_shap"), measure=_shap_measure, unit=_shap_unit, is_in_target_units=True
    ),
    "prediction_change": Shown(
        name=_phrase("importances.method_prediction_change"),
        measure=_phrase("importances.axis_prediction_change"),
        unit=_shares,
        is_share=True,
    ),
}
_RAW_IMPURITY = Shown(
    name=_impurity_name,
    measure=_raw_impurity_measure,
    unit=lambda result: "total gain" if result._is_gain else "fall in impurity",
)
_SEVERAL = Shown(
    name=_phrase("importances.axis_share"), measure=_phrase("importances.axis_share"), unit=_shares, is_share=True
)


def scale_of(results: Results, methods: Sequence[str], normalize: bool) -> Scale:
    if len(methods) > 1:
        return Scale.SHARES
    if not normalize:
        return Scale.RAW_IMPURITY
    return Scale.RELATIVE if all(_has_baseline(result, methods[0]) for result in results) else Scale.OWN


def _has_baseline(result: Importances, method: str) -> bool:
    if method not in result._shuffles or result._loss not in _HAS_ZERO:
        return False
    return bool(result.to_frame()[method].abs().max() < _MAX_RELATIVE_RISE * result._shuffles[method].baseline)


def shown_as(methods: Sequence[str], scale: Scale) -> Shown:
    """How the axis reads when these methods share it."""
    if scale is Scale.RELATIVE:
        return replace(SHOWN[methods[0]], is_relative=True, unit=lambda result: f"percent of {_loss_unit(result)}")
    return {Scale.SHARES: _SEVERAL, Scale.RAW_IMPURITY: _RAW_IMPURITY}.get(scale, SHOWN[methods[0]])
