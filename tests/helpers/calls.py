"""A valid call of each compute function, for tests that change one argument."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from zoo import make_table

from treeviz import compute

X, y = make_table(0, 60)
X = X.rename(columns={"d": "depth"})
FOREST = RandomForestRegressor(5, max_depth=3, random_state=0).fit(X, y)
CLASSIFIER = RandomForestClassifier(5, max_depth=3, random_state=0).fit(X, y > 0)
NEEDS = {
    "tree_graph": {"y": y},
    "importances": {"y": y},
    "pdp": {"feature": "b", "y": y},
    "contributions": {},
    "intervals": {"y": y},
    "what_if": {"feature": "b", "values": [1, 2]},
}


def call(function, model=FOREST, **changes):
    return getattr(compute, function)(model, **{"X": X} | NEEDS[function] | changes)
