"""Results of `performance` that are written by hand, so that no model or method can move a pixel."""

import numpy as np
import pandas as pd

from treeviz.compute import Measure, Performance, Target

CHURN = Target("yes", "probability", "churn", "yes", 1, column=1, n_columns=2)
COLUMNS = ["value", "lower", "upper", "baseline"]
STEPS = np.linspace(0, 1, 21)


def _scores(margin, **scores):
    lines = {name: (value, value - margin, value + margin, guess) for name, (value, guess) in scores.items()}
    return pd.DataFrame.from_dict(lines, "index", columns=COLUMNS)


def _bins(predicted, observed, margin):
    columns = {"predicted": predicted, "observed": observed, "lower": observed - margin, "upper": observed + margin}
    return pd.DataFrame({"count": 100, **columns})


def churn(skill=1.0, has_payoff=False, has_periods=False):
    recall, flagged = 1 - STEPS**skill, (1 - STEPS) ** 3
    thresholds = pd.DataFrame({"selection_rate": flagged, "precision": 0.2 + 0.7 * STEPS, "recall": recall}, STEPS)
    chances = STEPS[1:-2:2]
    tables = {
        "scores": _scores(
            0.04,
            roc_auc=(0.5 + 0.33 * skill, 0.5),
            accuracy=(0.85, 0.8),
            precision=(0.65, 0.2),
            recall=(0.55 * skill, 0),
            false_positive_rate=(0.075, 0),
            selection_rate=(0.17 * skill, 0),
        ),
        "summary": pd.DataFrame({"count": [1000], "weight": np.nan, "threshold": 0.5}),
        "confusion": pd.DataFrame([[740, 60], [90, 110]], ["no", "yes"], ["no", "yes"]),
        "calibration": _bins(chances, chances ** (1.2 * skill), 0.02 + chances / 15),
        "thresholds": thresholds.assign(payoff=30_000 * recall - 25_000 * flagged) if has_payoff else thresholds,
        "gain": pd.DataFrame({"caught": 1 - (1 - STEPS) ** (4 * skill), "perfect": np.minimum(5 * STEPS, 1)}, STEPS),
    }
    if has_periods:
        value = np.where(np.isin(np.arange(12), (4, 10)), np.nan, 0.85 - np.arange(12) ** 2 / 800)
        index = pd.MultiIndex.from_product(
            [pd.date_range("2024", periods=12, freq="MS"), ["roc_auc"]], names=["day", "score"]
        )
        columns = dict(zip(COLUMNS, (value, value - 0.05, value + 0.04, 0.5), strict=True))
        tables["periods"] = pd.DataFrame({**columns, "count": np.where(np.isnan(value), 0, 100)}, index)
    return Performance(tables, Measure("performance", [CHURN]), settings={"freq": "MS"} if has_periods else {})


def prices():
    predicted = 100 + 200 * (np.arange(300) * 2**0.5 % 1)
    centres = np.linspace(110, 290, 10)
    tables = {
        "scores": _scores(3, root_mean_squared_error=(35, 67), mean_absolute_error=(30, 56), r2=(0.73, 0)),
        "summary": pd.DataFrame({"count": [300], "weight": np.nan, "threshold": np.nan}),
        "calibration": _bins(centres, centres + 5 * np.sin(centres), 12),
        "rows": pd.DataFrame({"predicted": predicted, "observed": predicted + 120 * (np.arange(300) * np.e % 1 - 0.5)}),
    }
    return Performance(tables, Measure("performance", [Target(output_name="price")]))


# What to draw, and the kind.
PICTURES = {
    "fit": (prices(), None),
    "confusion": (churn(), None),
    "calibration": (churn(), "calibration"),
    "threshold": (churn(), "threshold"),
    "payoff": (churn(has_payoff=True), None),
    "gain": (churn(), "gain"),
    "scores": (churn(), "scores"),
    "models": ({"new": churn(), "old": churn(0.7)}, None),
    "periods": (churn(has_periods=True), None),
}
