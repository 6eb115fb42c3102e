"""What a dependence picture's numbers are called."""

from collections.abc import Sequence
from dataclasses import replace

from treeviz._plots.charts.frame import Picture
from treeviz._text.catalogue import with_short
from treeviz._text.labels import Labels, capital
from treeviz._text.series import value_text
from treeviz.results.dependence import PartialDependence
from treeviz.results.measure import Target


def value_label(results: Sequence[PartialDependence], labels: Labels) -> str:
    """The label of the axis or colour bar that shows the values."""
    first, measure = results[0], _measure(results, labels)
    if first.reference is None:
        key = {"ale": "dependence.axis_ale", "interaction": "dependence.axis_interaction"}.get(first.method)
        return labels.say(key, measure=measure) if key else capital(measure)

    pairs = zip(first.grids, first.reference, strict=True)
    texts = {labels.feature(grid.name): value_text(labels, grid.name, at, grid.is_categorical) for grid, at in pairs}
    reference = labels.listing(f"{name} = {text}" for name, text in texts.items())
    reference = with_short(reference, labels.listing(texts.values()))  # the axis names the feature
    key = "dependence.axis_ratio" if first.scale == "ratio" else "dependence.axis_change"
    return labels.say(key, measure=measure, reference=reference)


def axis_label(results: Sequence[PartialDependence], labels: Labels, has_keys: bool) -> str:
    """Without keys in the legend, the label also tells the model's marks from y's."""
    label = value_label(results, labels)
    return label if has_keys or not any(map(has_y, results)) else labels.say("dependence.axis_with_marks", label=label)


def _measure(results: Sequence[PartialDependence], labels: Labels) -> str:
    first, targets = results[0], _pooled_targets(results)
    measure = labels.measure(targets, first.measure.unit)
    if first.method != "marginal":
        return measure
    if not any(map(has_y, results)):
        key = "dependence.text_per_exposure" if first.is_per_exposure else "dependence.text_mean_prediction"
        return labels.say(key, measure=measure)
    # The axis holds y as well, so its label must not say "predicted".
    subject = labels.subject(targets)
    if first.is_per_exposure:
        return labels.say("dependence.text_per_exposure", measure=subject)
    if targets[0].class_position is not None:
        return labels.say("dependence.text_share", subject=subject)
    if not all(target.is_mean for target in targets):
        return subject
    return labels.say("dependence.text_mean", subject=subject)


def _pooled_targets(results: Sequence[PartialDependence]) -> Sequence[Target]:
    """The targets that one label has to cover. Models of one y may differ in what they estimate, as quantiles do."""
    named = next((result for result in results if result.targets[0].output_name), results[0])
    if named.targets[0].class_position is not None:
        return named.targets
    pooled = [
        replace(ours, key=theirs.key, quantity=theirs.quantity, alpha=theirs.alpha, is_mean=theirs.is_mean)
        for result in results
        for ours, theirs in zip(named.targets, result.targets, strict=True)
    ]
    return list(dict.fromkeys(pooled))


def curve_name(result: PartialDependence, labels: Labels) -> str:
    """What a lone series is called, where the legend has other entries."""
    if "row" in result.tables:
        return labels.say("dependence.legend_row", row=labels.row(result.tables["row"].index[0]))
    if result.method == "pdp" and has_y(result):
        return labels.say("dependence.legend_held_fixed")
    keys = {"ale": "dependence.legend_ale", "marginal": "dependence.legend_expected"}
    return labels.say(keys.get(result.method, "dependence.legend_average"))


def has_y(result: PartialDependence) -> bool:
    return "observed" in result.tables["average"]


def left_out_notes(n_categories: int, labels: Labels) -> list[str]:
    return [labels.say("chart.note_other_categories", count=n_categories)] if n_categories else []


def unit_in_english(result: PartialDependence) -> str:
    """Equal for results that can share an axis. It leaves out names, which not every result knows."""
    descriptions = []
    for target in result.targets:
        if target.class_position is not None:
            description = f"{target.quantity} of the class at position {target.column}"
        elif target.is_on_y_scale:
            description = "y's units"
        else:
            description = target.quantity.replace("_", " ")
        descriptions.append(f"{description} as {result.measure.unit}" if result.measure.unit else description)
    unit = ", ".join(descriptions)
    if result.is_per_exposure:
        unit += " per unit of exposure"
    return f"ratios of {unit}" if result.scale == "ratio" else unit


def method_in_english(result: PartialDependence) -> str:
    """Equal for results that can share an axis. From a reference, ALE and partial dependence are both changes."""
    if result.reference is not None and result.method in ("pdp", "ale"):
        return "method='pdp' or 'ale'"
    return f"method={result.method!r}"


def reference_in_english(result: PartialDependence) -> str:
    if result.reference is None:
        return "no reference"
    values = (f"{value:.12g}" if isinstance(value, float) else str(value) for value in result.reference)
    return f"the reference {', '.join(values)}"


def one_way_picture(result: PartialDependence) -> Picture:
    """Calls whose pictures are equal can be read under one pair of axis labels."""
    levels = [f"{target.alpha:g}" for target in result.targets if target.alpha is not None]
    measure = f"{method_in_english(result)}, in {unit_in_english(result)}, with {reference_in_english(result)}"
    if levels:
        measure += f", at the level {', '.join(levels)}"
    (grid,) = result.grids
    if grid.is_categorical:
        return Picture("dependence on categories", x=measure, y=str(grid.name))
    return Picture("dependence", x=str(grid.name), y=measure)
