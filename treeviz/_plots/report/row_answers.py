"""The sentences that answer the questions about one row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz._plots.contributions.amounts import level_text, values_of
from treeviz._plots.report.answers import joined
from treeviz._text.labels import Labels
from treeviz._text.series import value_text
from treeviz.results.contributions import Contributions
from treeviz.results.counterfactuals import Counterfactuals
from treeviz.results.neighbors import Neighbors

_MAX_REASONS = 2
_MIN_REASON = 0.25  # of the largest


def contributions(result: Contributions, labels: Labels) -> str:
    """Names what pushes the way that the prediction went. A margin's signs need not be the prediction's."""
    row, amounts = result.tables["rows"].iloc[0], result.values[0, 0]
    if "offset" in row:
        amounts = np.r_[amounts, row["offset"]]
    measure, step = labels.measure(result.targets), float(np.abs(amounts).max())
    if result.scale == "response":
        start = row["base"] - row.get("offset", 0)
        value, base = (level_text(labels, result, each, step) for each in (result.prediction[0], start))
        level_key = "report.answer_level" if "n_background" in result.baseline else "report.answer_training_level"
        if not result.baseline.get("is_average"):
            level_key = "report.answer_bare_level"
        level = labels.say(level_key, measure=measure, value=value, base=base)
        key, sizes = ("report.answer_raised", amounts) if amounts.sum() >= 0 else ("report.answer_lowered", -amounts)
    else:
        value = labels.prediction(row.get("response", result.prediction[0]), result.targets)
        level = labels.say("report.answer_bare_level", measure=measure, value=value)
        key, sizes = "report.answer_moved", np.abs(amounts)
    largest = np.argsort(-sizes, kind="stable")[:_MAX_REASONS]
    if reasons := [_reason(result, place, labels) for place in largest if sizes[place] > _MIN_REASON * sizes.max()]:
        return labels.say(key, level=level, features=joined(reasons, labels))
    return labels.say("report.answer_unmoved", level=level)


def _reason(result: Contributions, place: int, labels: Labels) -> str:
    """A feature with its value. The offset comes after the features."""
    if place == len(result.features):
        return labels.say("contributions.row_offset")
    name = result.features[place]
    if (values := values_of(result, name)) is None:
        return labels.feature(name)
    return f"{labels.feature(name)} = {labels.feature_value(name, values.iloc[0], values.dtype == 'category')}"


def counterfactuals(result: Counterfactuals, labels: Labels) -> str:
    """About the nearest option."""
    goal, options = result.tables["goal"].iloc[0], result.tables["options"]
    if options.empty:
        return labels.say("report.answer_goal_met" if goal["is_met"] else "report.answer_no_change")

    def outcome(line: pd.Series) -> str:
        """A class, if the change leads to another, and else the number."""
        if pd.isna(line["decision"]) or goal["decision"] == options["decision"].iloc[0]:
            return labels.prediction(line["predicted"], result.targets)
        name = labels.subject([replace(result.targets[0], label=line["decision"])])
        return labels.say("report.text_quoted", text=name)

    outcomes = {"value": outcome(options.iloc[0]), "now": outcome(goal)}
    if "values" not in result.tables:
        features = joined([labels.feature(name) for name in options.loc[0].index], labels)
        return labels.say("report.answer_change_of", features=features, **outcomes)
    changes = []
    for name, line in result.tables["values"].loc[0].iterrows():
        old, new = (value_text(labels, name, line[column], line["is_category"]) for column in ("old", "new"))
        changes.append(labels.say("report.text_change", feature=labels.feature(name), old=old, new=new))
    return labels.say("report.answer_change", changes=joined(changes, labels), **outcomes)


def neighbors(result: Neighbors, labels: Labels) -> str:
    cases, target = result.to_frame(), result.targets[0]
    if cases.empty:
        return labels.say("report.answer_none_alike")
    has_truth = "true" in cases and target.is_on_y_scale
    if has_truth and target.class_position is not None:
        subject = labels.subject([target])
        return labels.say("report.answer_like_classes", subject=subject, number=cases["true"].sum(), total=len(cases))
    numbers = cases["true" if has_truth else "predicted"]
    low, high, value = (
        labels.prediction(each, [target])
        for each in (numbers.min(), numbers.max(), result.tables["row"]["predicted"].iloc[0])
    )
    key = "report.answer_like_values" if has_truth else "report.answer_like_predictions"
    return labels.say(key, low=low, high=high, value=value)
