"""What the scores are called, how their values are written, and the sentences that state them."""

from collections.abc import Sequence

import numpy as np

from treeviz._text.labels import Labels, capital
from treeviz.results.measure import Unit
from treeviz.results.performance import Performance

SHARES = {
    "roc_auc": "performance.score_roc_auc",
    "roc_auc_ovr": "performance.score_roc_auc_ovr",
    "average_precision": "performance.score_average_precision",
    "accuracy": "performance.score_accuracy",
    "balanced_accuracy": "performance.score_balanced_accuracy",
    "precision": "performance.score_precision",
    "recall": "performance.score_recall",
    "f1": "performance.score_f1",
    "false_positive_rate": "performance.score_false_positive_rate",
    "selection_rate": "performance.score_selection_rate",
    "r2": "performance.score_r2",
    "concordance": "performance.score_concordance",
    "misordered_pairs": "performance.score_misordered_pairs",
}
# These are in the units that `value_format` writes.
AMOUNTS = {
    "root_mean_squared_error": "performance.score_root_mean_squared_error",
    "mean_absolute_error": "performance.score_mean_absolute_error",
    "median_absolute_error": "performance.score_median_absolute_error",
    "max_error": "performance.score_max_error",
    "mean_pinball_loss": "performance.score_pinball",
    "payoff": "performance.score_payoff",
}
AT_CUT_OFF = {"accuracy", "balanced_accuracy", "precision", "recall", "f1", "false_positive_rate", "selection_rate"}
_NAMES = {
    **SHARES,
    **AMOUNTS,
    "log_loss": "performance.score_log_loss",
    "brier_score": "performance.score_brier",
    "mean_squared_error": "performance.score_squared_error",
    "mean_poisson_deviance": "performance.score_poisson",
    "mean_gamma_deviance": "performance.score_gamma",
    "mean_tweedie_deviance": "performance.score_tweedie",
    "mean_expectile_loss": "performance.score_expectile",
    "cox_loss": "performance.score_cox",
    "aft_loss": "performance.score_aft",
    "score": "performance.score_own",
}


def score_name(score: str, result: Performance, labels: Labels) -> str:
    if score not in _NAMES:
        return capital(labels.literal(score.replace("_", " ")))
    name = labels.say(_NAMES[score])
    if score in ("mean_pinball_loss", "mean_expectile_loss") and len(result.targets) > 1:
        return labels.say("performance.score_over_levels", name=name, count=len(result.targets))
    return name


def score_texts(score: str, values: Sequence[float], labels: Labels, decimals: int = 0) -> list[str]:
    """Values of one score, with equal decimals. Percentages get at least `decimals`."""
    if score in SHARES:
        is_extreme = int(any(0 < min(value, 1 - value) < 0.05 for value in values))
        return [labels.numbers.percent(value, max(decimals, is_extreme), trim=False) for value in values]
    if score in AMOUNTS and labels.value_format is None and np.nanmax(np.abs([*values, 0])) >= 1000:
        return [labels.value(value) for value in values]  # three digits are enough for an estimate
    return labels.amounts(values, Unit.RESPONSE if score in AMOUNTS else Unit.MARGIN, signed=False)


def beside_guessing(score: str, result: Performance, labels: Labels) -> str:
    """A sentence with the score and that of guessing."""
    value, baseline = score_texts(score, list(result.tables["scores"].loc[score, ["value", "baseline"]]), labels)
    if score == "root_mean_squared_error":
        return labels.say("performance.note_typical_error", value=value, baseline=baseline)
    if score == "accuracy":
        return labels.say("performance.note_accuracy", value=value, baseline=baseline)
    return labels.say("performance.note_score", name=score_name(score, result, labels), value=value, baseline=baseline)


def explained_notes(result: Performance, labels: Labels) -> list[str]:
    """R² in words. One below zero says no more than that guessing is better."""
    r2 = result.tables["scores"]["value"].get("r2", np.nan)
    return [labels.say("performance.note_explained", share=labels.numbers.percent(r2, 0))] if r2 >= 0 else []


def cut_off_notes(results: Sequence[Performance], labels: Labels) -> list[str]:
    """The cut-off, if all have the same."""
    cut_offs = {float(result.tables["summary"]["threshold"].iloc[0]) for result in results}
    if len(cut_offs) > 1 or np.isnan(cut_off := cut_offs.pop()):
        return []
    return [labels.say("performance.note_cut_off", threshold=labels.numbers.percent(cut_off))]
