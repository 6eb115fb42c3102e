"""The axis labels and notes of the pictures of contributions."""

from collections.abc import Sequence
from dataclasses import replace

from treeviz._checks import listing
from treeviz._text.labels import Labels, capital
from treeviz._text.plain_labels import PlainLabels
from treeviz.compute import Contributions
from treeviz.results.measure import Quantity, Target, Unit

# By method. None stands for series whose methods differ.
_AMOUNTS = {"path": "contributions.text_path", "shap": "contributions.text_shap", None: "contributions.text_amount"}
_FACTORS = {
    "path": "contributions.text_path_factor",
    "shap": "contributions.text_shap_factor",
    None: "contributions.text_factor",
}
_METHODS = {"path": "contributions.method_path", "shap": "contributions.method_shap"}
# By aggregate
_AGGREGATED_AMOUNTS = {
    "mean_abs": "contributions.axis_mean_abs",
    "mean": "contributions.axis_mean",
    "sum": "contributions.axis_sum",
}
_AGGREGATED_FACTORS = {"mean_abs": "contributions.axis_factor_size", "mean": "contributions.axis_factor_mean"}


def measure(labels: PlainLabels, results: Sequence[Contributions]) -> str:
    """What the contributions add up to, or the factors multiply to."""
    first, targets = results[0], _distinct_targets(results)
    if first.scale != "ratio":
        text = labels.measure(targets, first._unit)
    else:
        text = labels.odds(targets) if first._unit is Unit.LOG_ODDS else labels.measure(targets)
    return _with_rival(labels, text, first)


def _with_rival(labels: PlainLabels, text: str, result: Contributions) -> str:
    if result._rival is None:
        return text
    return labels.say("contributions.text_versus", measure=text, rival=_class_name(labels, result._rival.target))


def _class_name(labels: PlainLabels, target: Target) -> str:
    return replace(labels, target_label=None).subject([target])


def _distinct_targets(results: Sequence[Contributions]) -> list[Target]:
    targets = (target for result in results for target in result._targets)
    return list({(target.output, target.label, target.alpha): target for target in targets}.values())


def amount_label(
    labels: Labels, results: Sequence[Contributions], aggregate: str | None = None, names_row: bool = False
) -> str:
    """The label of an axis of contributions, with the method and the reference if all the series share them."""
    methods = {result.method for result in results}
    method = methods.pop() if len(methods) == 1 else None
    is_ratio = results[0].scale == "ratio"
    amounts = _FACTORS if is_ratio else _AMOUNTS
    text = labels.say(amounts[method], measure=measure(labels, results))
    if aggregate is not None:
        aggregated = _AGGREGATED_FACTORS if is_ratio else _AGGREGATED_AMOUNTS
        text = labels.say(aggregated[aggregate], amount=text)
    if names_row:
        text = _with_row(labels, text, results)
    return capital(_with_reference(labels, text, results))


def waterfall_label(labels: Labels, result: Contributions) -> str:
    """The label of a waterfall's axis. Log-odds are labelled with probabilities."""
    if result._unit is Unit.LOG_ODDS and result.scale != "ratio":
        key = "contributions.axis_waterfall_odds" if result._reads_as_odds else "contributions.axis_waterfall_log_odds"
        text = _with_rival(labels, labels.measure(result._targets), result)
    else:
        key, text = "contributions.axis_waterfall", measure(labels, [result])
    text = _with_row(labels, text, [result])
    text = labels.say(key, measure=text, method=labels.say(_METHODS[result.method]))
    return _with_reference(labels, text, [result])


def _with_row(labels: Labels, text: str, results: Sequence[Contributions]) -> str:
    rows = {labels.row(result._index[0]) for result in results}
    if len(rows) > 1:
        return text
    return labels.say("contributions.axis_of_row", label=text, row=rows.pop())


def _with_reference(labels: Labels, text: str, results: Sequence[Contributions]) -> str:
    reference = results[0]._reference
    if reference is None or any(result._reference != reference for result in results):
        return text
    if reference.row_label is not None:
        return labels.say("contributions.axis_against_row", label=text, row=labels.row(reference.row_label))
    return labels.say("contributions.axis_against_rows", label=text, count=reference.n_rows)


def waterfall_notes(labels: Labels, result: Contributions) -> list[str]:
    """What the model predicts, where the waterfall's end does not show it."""
    if result._responses is None or not (result._mixes_margins or result._rival):
        return []
    value = labels.prediction(result._responses[0, 0], result._targets)
    if result._rival is None:
        return [labels.say("contributions.note_margins"), labels.say("contributions.note_prediction", value=value)]
    names = {"name": _class_name(labels, result._targets[0]), "rival": _class_name(labels, result._rival.target)}
    rival_value = labels.prediction(result._rival.probabilities[0], result._targets)
    return [labels.say("contributions.note_versus", value=value, rival_value=rival_value, **names)]


def background_notes(labels: Labels, results: Sequence[Contributions]) -> list[str]:
    if all(result._reference == results[0]._reference for result in results):
        return []
    return [labels.say("contributions.note_backgrounds_differ")]


def sample_notes(labels: Labels, n_dots: int, n_rows: int) -> list[str]:
    if n_dots == n_rows:
        return []
    return [labels.say("contributions.note_sample", sample=n_dots, count=n_rows)]


def measure_in_english(result: Contributions) -> str:
    """Equal for the results of calls that can share an Axes, whatever words the user chooses."""
    keys = listing(target.key for target in result._targets)
    return f"{unit_in_english(result)} for target {keys}"


def unit_in_english(result: Contributions) -> str:
    """Equal for results that can share an axis."""
    quantity = result._targets[0].quantity
    if quantity in (Quantity.QUANTILE, Quantity.EXPECTILE):  # they are in the target's units
        quantity = Quantity.VALUE
    name = quantity.name.lower().replace("_", " ")
    if result._rival is not None:
        name += f" versus {result._rival.target.key!r}"
    if result.scale == "ratio":
        return f"factors on the {name}"
    if result._unit is Unit.RESPONSE:
        return f"contributions to the {name}"
    return f"contributions to the {name} on the {result._unit} scale"
