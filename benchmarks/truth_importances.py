"""Whether importances lead to true conclusions, in simulations with a known truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import print_header, print_row
from lightgbm import LGBMClassifier, LGBMRegressor
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from treeviz import compute, plot_importances

SEEDS = range(1000, 1040)
Rows = tuple[pd.DataFrame, np.ndarray]


def table(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"x{k + 1}" for k in range(values.shape[1])])


def cardinalities(rng: np.random.Generator, relevance: float, n_rows: int = 500) -> Rows:
    """Strobl et al. 2007: x1 is normal, and x2 to x5 have 2, 4, 10 and 20 values. Only x2 can matter."""
    X = table(np.column_stack([rng.normal(size=n_rows), rng.integers([2, 4, 10, 20], size=(n_rows, 4))]))
    return X, (rng.random(n_rows) < np.where(X["x2"], 0.5 + relevance, 0.5 - relevance)).astype(int)


def bystander(rng: np.random.Generator, n_rows: int = 500) -> Rows:
    """Strobl et al. 2008: x1 to x4 correlate at 0.9. x4 has no effect, and x7 a small one."""
    values = rng.normal(size=(n_rows, 12))
    values[:, :4] = np.sqrt(0.9) * rng.normal(size=(n_rows, 1)) + np.sqrt(0.1) * values[:, :4]
    return table(values), values[:, :7] @ [5, 5, 2, 0, -5, -5, -2] + rng.normal(0, 0.5, n_rows)


def additive(rng: np.random.Generator, n_rows: int) -> Rows:
    """Hooker, Mentch and Zhou 2021, with independent features."""
    values = rng.random((n_rows, 10))
    return table(values), values @ [1, 1, 1, 1, 1, 0, 0.5, 0.8, 1.2, 1.5] + rng.normal(0, 0.1, n_rows)


def fit(kind: str, rows: Rows, seed: int, **options: Any) -> Any:
    has_classes = rows[1].dtype.kind == "i"
    if kind == "forest":
        model = (RandomForestClassifier if has_classes else RandomForestRegressor)(50, **options)
    else:
        model = (LGBMClassifier if has_classes else LGBMRegressor)(n_estimators=60, n_jobs=1, verbose=-1)
    return compute.prepare(model.set_params(random_state=seed).fit(*rows))


def measure(model: Any, rows: Rows, **options: Any) -> pd.DataFrame:
    return compute.importances(model, *rows, n_jobs=1, **options).to_frame()


def noise_first(seed: int, kind: str) -> Iterator[bool]:
    rows = cardinalities(np.random.default_rng(seed), 0.15)
    yield measure(fit(kind, rows, seed), rows).index[0] != "x2"


def false_alarm(seed: int, kind: str, n_tables: int = 5, **options: Any) -> Iterator[bool]:
    rng = np.random.default_rng(seed)
    model = fit(kind, cardinalities(rng, 0), seed)
    for _ in range(n_tables):
        yield measure(model, cardinalities(rng, 0), **options)["permutation_clear"].any()


def false_alarm_out_of_bag(seed: int) -> Iterator[bool]:
    rng = np.random.default_rng(seed)
    for _ in range(2):
        rows = cardinalities(rng, 0)
        yield measure(fit("forest", rows, seed), rows)["oob_clear"].any()


def whiskers_hold(seed: int, kind: str, **options: Any) -> Iterator[bool]:
    """The whiskers as they are drawn, against the same bars on many new rows."""
    rng = np.random.default_rng(seed)
    model = fit(kind, additive(rng, 600), seed)
    truth = compute.importances(model, *additive(rng, 20_000), n_repeats=1, n_jobs=1, **options)
    bars = truth.to_frame()["permutation"] / (1 if options else truth.baseline)
    ax = plot_importances(model, *additive(rng, 300), order=bars.index, n_jobs=1, ax=Figure().subplots(), **options)
    for bar, ((low, _), (high, _)) in zip(bars, ax.collections[0].get_segments(), strict=True):
        yield low <= bar <= high


def bystander_ahead(seed: int, method: str) -> Iterator[bool]:
    rng = np.random.default_rng(seed)
    model = fit("forest", bystander(rng), seed, max_features=3)
    rises = measure(model, bystander(rng), method=method)[method]
    yield rises["x4"] > rises["x7"]


DESIGNS: list[tuple[str, str, str, Any, dict[str, Any]]] = [
    ("Strobl 2007, a forest on its training rows", "Noise ranked first", "≤ 10%", noise_first, {"kind": "forest"}),
    ("The same, a booster", "Noise ranked first", "", noise_first, {"kind": "booster"}),
    ("No signal, a booster on new rows", "Some feature is clear", "≤ 10%", false_alarm, {"kind": "booster"}),
    ("The same, a forest", "Some feature is clear", "≤ 10%", false_alarm, {"kind": "forest"}),
    (
        'The same, `scoring="roc_auc"`',
        "Some feature is clear",
        "≤ 10%",
        false_alarm,
        {"kind": "forest", "scoring": "roc_auc", "n_tables": 2},
    ),
    ("No signal, a forest on its training rows", "Some feature is clear", "≤ 10%", false_alarm_out_of_bag, {}),
    ("Additive, a forest", "Whiskers hold the importance on new rows", "≥ 90%", whiskers_hold, {"kind": "forest"}),
    ("The same, a booster", "Whiskers hold it", "≥ 90%", whiskers_hold, {"kind": "booster"}),
    ('The same, `scoring="r2"`', "Whiskers hold it", "≥ 90%", whiskers_hold, {"kind": "booster", "scoring": "r2"}),
    ('Strobl 2008, `"conditional"`', "The bystander is ahead", "≤ 10%", bystander_ahead, {"method": "conditional"}),
    ('The same, `"permutation"`', "The bystander is ahead", "", bystander_ahead, {"method": "permutation"}),
]


def main() -> None:
    print_header(f"Importances, {len(SEEDS)} seeds", "Design", "Measure", "treeviz", "Cases", "Must be")
    for design, what, bound, simulate, options in DESIGNS:
        outcomes = [outcome for seed in SEEDS for outcome in simulate(seed, **options)]
        print_row(design, what, f"{np.mean(outcomes):.1%}", len(outcomes), bound)


if __name__ == "__main__":
    main()
