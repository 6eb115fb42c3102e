"""How often a curve is marked as implausible, in tables whose dependence is known."""

import numpy as np
import pandas as pd
from common import print_header, print_row
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestRegressor

import treeviz as tv

SEEDS = range(1000, 1040)
SLOPES = np.array([5, 5, 2, 0, -5, -5, -2, 0, 0, 0, 0, 0])


def strobl(rng: np.random.Generator, n_rows: int, n_noise: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Strobl et al. (2008): x1 to x4 correlate at 0.9, and x4 has no effect. The others are independent."""
    covariance = np.eye(12)
    covariance[:4, :4] = 0.9 + 0.1 * np.eye(4)
    numbers = rng.multivariate_normal(np.zeros(12), covariance, n_rows)
    y = numbers @ SLOPES + rng.normal(0, 0.5, n_rows)
    numbers = np.hstack([numbers, rng.normal(size=(n_rows, n_noise))])
    return pd.DataFrame(numbers).rename(columns=lambda position: f"x{position + 1}"), y


def is_marked(model: object, X: pd.DataFrame, feature: str) -> bool:
    ax = tv.plot_pdp(model, X, feature, ax=Figure().subplots())
    return any("Pale" in text.get_text() for text in ax.texts)


def main() -> None:
    print_header(f"Curves with a pale stretch, over {len(SEEDS)} seeds", "Design", "Feature", "Marked", "Must be")
    designs = {"Strobl 2008": (500, 0), "The same, 150 rows": (150, 0), "The same, 300 more columns": (500, 300)}
    for design, size in designs.items():
        marked = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            forest = RandomForestRegressor(20, max_features=1 / 3, random_state=seed).fit(*strobl(rng, *size))
            X, _ = strobl(rng, *size)
            marked.append([is_marked(forest, X, feature) for feature in ("x4", "x7")])
        bystander, independent = np.mean(marked, axis=0)
        print_row(design, "The bystander", f"{bystander:.0%}", "≥ 90%")
        print_row(design, "An independent one", f"{independent:.0%}", "≤ 10%")


if __name__ == "__main__":
    main()
