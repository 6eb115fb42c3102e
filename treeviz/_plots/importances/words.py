"""What a picture of importances says: its rows' names, its axis label and its caveats."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from enum import Enum, auto

import pandas as pd

from treeviz._text.labels import Labels
from treeviz._text.series import series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.importances import GROUP_SEPARATOR, Importances
from treeviz.results.measure import Note

METHOD_NAMES = {
    "impurity": "importances.method_impurity",
    "permutation": "importances.method_permutation",
    "oob": "importances.method_oob",
    "conditional": "importances.method_conditional",
    "shap": "importances.method_shap",
    "prediction_change": "importances.method_prediction_change",
}
_SHARES = {"impurity": "importances.axis_impurity_share", "prediction_change": "importances.axis_prediction_change"}
_LOSSES = {
    "squared_error": "importances.axis_squared_error",
    "brier": "importances.axis_brier",
    "pinball": "importances.axis_pinball",
    "expectile": "importances.axis_expectile",
    "cox": "importances.axis_cox",
    "concordance": "importances.axis_concordance",
    "aft": "importances.axis_aft",
    "ranking": "importances.axis_ranking",
    "none": "importances.axis_prediction_moved",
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
# These speak of all the bars, so they are left out beside another method.
_ONE_METHOD_NOTES = ("importances.note_impurity", "importances.note_pass_rows", "importances.note_shap_instead")
_MAX_NAMED = 4


class Scale(Enum):
    """What the length of a bar is."""

    OWN = auto()  # the method's own number
    RELATIVE = auto()  # the rise over the loss with nothing shuffled
    SHARES = auto()  # of each method's total, so that several can be compared
    RAW_IMPURITY = auto()


def unit_of(result: Importances, method: str, scale: Scale) -> str:
    """In English, for errors. It is equal for results that can share an axis."""
    metric, scorer = result.tables["methods"].at[method, "metric"], result.settings.get("scoring")
    if scale is Scale.RAW_IMPURITY:
        return "total gain" if metric == "gain" else "fall in impurity"
    if scale is Scale.SHARES or method in _SHARES:
        return "shares"
    if method == "shap":
        codes = result.targets[0].quantity, result.measure.unit
        quantity, unit = (code.name.lower().replace("_", " ") for code in codes)
        return f"SHAP values of a {quantity} on the {unit} scale"
    if metric == "scorer":
        return "a scorer of its own" if scorer is None else f"scoring={scorer!r}"
    return f"percent of the loss {metric!r}" if scale is Scale.RELATIVE else f"the loss {metric!r}"


def measure_name(labels: Labels, results: Sequence[Importances], method: str, scale: Scale) -> str:
    """What the bars of results with the same unit measure."""
    metric = results[0].tables["methods"].at[method, "metric"]
    if scale is Scale.SHARES:
        return labels.say("importances.axis_share")
    if scale is Scale.RAW_IMPURITY:
        return labels.say("importances.axis_gain" if metric == "gain" else "importances.axis_impurity")
    if method in _SHARES:
        return labels.say(_SHARES[method])
    if method == "shap":
        measures = {labels.measure(result.targets, result.measure.unit) for result in results}
        if len(measures) > 1:
            return labels.say("importances.method_shap")
        return labels.say("importances.axis_shap", measure=measures.pop())
    scorer = results[0].settings.get("scoring")
    rise = _scorer_name(labels, scorer) if metric == "scorer" else labels.say(_LOSSES[str(metric)])
    return labels.say("importances.axis_conditional", measure=rise) if method == "conditional" else rise


def _scorer_name(labels: Labels, scorer: str | None) -> str:
    if scorer is None:
        return labels.say("importances.axis_own_score")
    if scorer in _SCORERS:
        return labels.say(_SCORERS[scorer])
    name = labels.literal(scorer.removeprefix("neg_").replace("_", " "))
    return labels.say("importances.axis_loss" if scorer.startswith("neg_") else "importances.axis_score", name=name)


def row_names(labels: Labels, comparison: Comparison[Importances], features: Sequence[Hashable]) -> list[str]:
    """A group that is named after its members takes their labels."""
    joined: dict[Hashable, str] = {
        name: GROUP_SEPARATOR.join(map(labels.feature, members))
        for result in comparison.results
        for name, members in result.groups.items()
        if name == GROUP_SEPARATOR.join(map(str, members)) and name not in (labels.feature_labels or ())
    }
    return [joined.get(name) or labels.feature(name) for name in features]


def whisker_note(labels: Labels, comparison: Comparison[Importances]) -> str:
    if not comparison.has_folds:
        return labels.say("importances.note_interval")
    count, *others = {len(folds) for folds in comparison.series.values()}
    return labels.say("importances.note_range") if others else labels.say("importances.note_folds", count=count)


def result_notes(labels: Labels, comparison: Comparison[Importances], methods: Sequence[str]) -> list[str]:
    """The results' notes, without those about methods that are not drawn. Groups that are left out come last."""

    def applies(note: Note) -> bool:
        if len(methods) > 1 and note.code in _ONE_METHOD_NOTES:
            return False
        return "method" not in note.values or note.values["method"] in methods

    drawn = comparison.map(lambda result: replace(result, notes=list(filter(applies, result.notes))))
    return series_notes(drawn, labels)


def chance_notes(labels: Labels, tables: Sequence[pd.DataFrame], shown: Sequence[int]) -> list[str]:
    """What pale bars mean, or that no feature passed the test."""
    if pd.concat([table["unclear"] for table in tables]).min() == 1:
        return [labels.say("importances.note_none_clear")]
    has_pale = any((table["unclear"].iloc[list(shown)] == 1).any() for table in tables)
    return [labels.say("importances.note_pale")] if has_pale else []


def correlation_notes(labels: Labels, comparison: Comparison[Importances], drawn: Sequence[Hashable]) -> list[str]:
    """Names the leading set of correlated features among the bars."""
    for result in comparison.results:
        set_of = result.tables["correlated"]["set"].to_dict() if "correlated" in result.tables else {}
        for number in dict.fromkeys(set_of.values()):
            names = [labels.feature(name) for name in drawn if set_of.get(name) == number]
            if len(names) > 1:
                listed = names if len(names) <= _MAX_NAMED else [*names[: _MAX_NAMED - 1], "…"]
                return [labels.say("importances.note_correlated", features=labels.listing(listed))]
    return []
