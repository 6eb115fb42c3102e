"""Counterfactuals that are written by hand."""

import numpy as np
import pandas as pd

from treeviz.compute import Counterfactuals, Measure, Note, Target

GOOD = Target("good", "probability", label="good", class_position=1, column=1, n_columns=2)
ADELIE = Target("Adelie", "probability", label="Adelie", class_position=0, n_columns=3)


def made(target, goal, options, notes=(), is_exhaustive=True):
    """`goal` is (predicted, decision, level, wanted), and an option (predicted, decision, {feature: (old, new)})."""
    lines = [
        (number, feature, old, new, isinstance(new, str), predicted, 0.1 + number / 10, decision)
        for number, (predicted, decision, changes) in enumerate(options)
        for feature, (old, new) in changes.items()
    ]
    columns = ["option", "feature", "old", "new", "is_category", "predicted", "distance", "decision"]
    frame = pd.DataFrame(lines, columns=columns, dtype=object).astype({"predicted": float, "distance": float})
    frame = frame.astype({"option": int, "is_category": bool}).set_index(["option", "feature"])
    line = dict(zip(["predicted", "decision", "level", "wanted"], goal, strict=True))
    tables = {
        "options": frame[["predicted", "distance", "decision"]],
        "values": frame[["old", "new", "is_category"]],
        "goal": pd.DataFrame([line | {"is_met": goal[3] is not None and goal[1] == goal[3]}]),
        "search": pd.DataFrame([{"max_changes": 2, "is_restricted": False, "is_exhaustive": is_exhaustive}]),
    }
    return Counterfactuals(tables, Measure("prediction", [target]), notes)


GRID = [Note("counterfactuals.note_grid", {"number": 40})]
RESULTS = {
    "loan": made(
        GOOD,
        (0.31, "bad", 0.5, "good"),
        [
            (0.52, "good", {"amount": (1500, 1100)}),
            (0.503, "good", {"months": (60, 36), "income": (80.0, 112.5)}),
            (0.68, "good", {"job": ("part-time", "fixed")}),
            (0.55, "good", {"assets": (np.nan, 4000)}),
        ],
    ),
    "price": made(
        Target(output_name="price"),
        (196_500.0, None, 150_000.0, None),
        [
            (145_600.0, None, {"sold": (pd.Timestamp("2024-03-01"), pd.Timestamp("2021-07-15"))}),
            (149_200.0, None, {"area": (1.23412, 1.23409), "district": ("harbour", "hills")}),
        ],
        GRID,
        is_exhaustive=False,
    ),
    "species": made(
        ADELIE,
        (0.98, "Adelie", np.nan, None),
        [(0.3, "Chinstrap", {"bill": (39.5, 44.9)}), (0.41, "Gentoo", {"flipper": (186, 210)})],
    ),
    "none": made(GOOD, (0.04, "bad", 0.5, "good"), []),
    "met": made(GOOD, (0.8, "good", 0.5, "good"), []),
    "grid": made(Target(), (3.0, None, 9.0, None), [], GRID, is_exhaustive=False),
}
