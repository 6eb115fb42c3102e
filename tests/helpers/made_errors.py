"""Results of `compute.errors`, written by hand."""

import pandas as pd

from treeviz.compute import Errors, Measure, Note, Target

_CONDITION = {"relation": "range", "low": None, "includes_low": False, "high": None, "includes_high": True}
_CONDITION |= {"categories": (), "or_missing": False}


def made(measure, overall, segments, notes=()):
    """A segment is its conditions by feature, share, loss, verdict, target, and predicted and observed mean."""
    columns = ["conditions", "share", "loss", "verdict", "target", "predicted", "observed"]
    frame = pd.DataFrame(segments, columns=columns).rename_axis("segment")
    loss = frame["loss"]
    frame = frame.assign(rule="", n=frame["share"] * 2000, lower=loss * 0.8, upper=loss / 0.8, ratio=loss / overall)
    frame["bias"] = frame["observed"] - frame["predicted"]
    lines = [
        {"segment": number, "feature": feature} | _CONDITION | condition
        for number, conditions in frame["conditions"].items()
        for feature, condition in conditions.items()
    ]
    tables = {
        "segments": frame[["rule", "n", "share", "loss", "lower", "upper", "ratio", "bias"]],
        "verdicts": frame[["verdict", "target", "predicted", "observed"]],
        "conditions": pd.DataFrame(lines, columns=["segment", "feature", *_CONDITION]).set_index("segment"),
        "overall": pd.DataFrame({"loss": [overall], "n": 2000, "n_checked": 1000}),
    }
    return Errors(tables, measure, notes)


def among(*categories, relation="in"):
    return {"relation": relation, "categories": categories}


def chance_of(*labels):
    return Measure(
        "brier", [Target(each, "probability", label=each, class_position=k) for k, each in enumerate(labels)]
    )


PRICE = Measure("squared_error", [Target(output_name="price")])
SINCE_JULY = {"low": pd.Timestamp("2020-07-01"), "includes_low": True}
RESULTS = {
    "prices": made(
        PRICE,
        9e8,
        [
            ({"area": {"low": 180}, "district": among("harbour", "hills")}, 0.06, 6e9, "too low", 0, 312e3, 371e3),
            ({"area": {"low": 60, "high": 180}, "sold": SINCE_JULY}, 0.12, 2.5e9, "too high", 0, 224e3, 197e3),
            ({"area": {"relation": "is_missing"}}, 0.04, 3e9, "noisy", 0, 201e3, 204e3),
        ],
    ),
    "churn": made(
        chance_of("churn"),
        0.08,
        [
            ({"contract": among("monthly"), "calls": {"high": 3}}, 0.3, 0.19, "noisy", "churn", 0.42, 0.43),
            ({"calls": {"low": 3, "or_missing": True}}, 0.05, 0.36, "too sure", "churn", 0.5, 0.48),
        ],
    ),
    "classes": made(
        chance_of("cheap", "fair", "steep"),
        0.3,
        [
            (
                {"district": among(*(f"district {k}" for k in range(30)), relation="not_in")},
                *(0.2, 0.6, "too high", "steep", 0.31, 0.08),
            )
        ],
        [Note("errors.note_training_rows")],
    ),
    "none": made(PRICE, 9e8, []),
}
