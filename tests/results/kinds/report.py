import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import treeviz
from treeviz import compute


def examples():
    generator = np.random.default_rng(0)
    days = pd.date_range("2024-03-01", periods=160, tz="Europe/Berlin")
    X = pd.DataFrame(generator.normal(size=(160, 2)), days, ["a", "b"])
    y = pd.Series(np.where(X["a"] + generator.normal(size=160) > 0, "yes", "no"), days, name="churn")
    model = RandomForestClassifier(5, max_depth=2, random_state=0).fit(X[:100], y[:100])
    return {"page": (compute.report(model, X[100:], y[100:]), lambda result, fig: treeviz.plot_report(result, fig=fig))}
