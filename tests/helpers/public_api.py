"""Describes the public API of the installed treeviz, in the form of tests/public_api.json."""

import dataclasses
import inspect

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import treeviz
from treeviz import compute, datasets

MODULES = {"treeviz": treeviz, "treeviz.compute": compute, "treeviz.datasets": datasets}


def public_object(path):
    module, _, name = path.rpartition(".")
    return getattr(MODULES[module], name)


def parameters(function):
    """Each parameter as "kind name" or "kind name=default", in order."""
    described = []
    for parameter in inspect.signature(function).parameters.values():
        text = f"{parameter.kind.name.lower()} {parameter.name}"
        if parameter.default is not parameter.empty:
            text += f"={parameter.default!r}"
        described.append(text)
    return described


def members(result_class):
    """The public attributes and methods. A method has its parameters, and an attribute has None."""
    names = {*dir(result_class), *(field.name for field in dataclasses.fields(result_class))}
    described = {}
    for name in sorted(names):
        if not name.startswith("_"):
            member = getattr(result_class, name, None)
            described[name] = parameters(member) if inspect.isfunction(member) else None
    return described


def layout(frame):
    return {"index": list(frame.index.names), "columns": list(frame.columns)}


def example_frames():
    """For each kind of frame that users get, a function that makes one."""
    X = pd.DataFrame({"a": np.arange(120) % 7, "b": np.arange(120) % 11})
    y = (X["a"] * X["b"]).rename("y")
    labels = pd.cut(y, [-1, 5, 20, 60], labels=["low", "mid", "top"]).astype(str)
    regressor = RandomForestRegressor(8, max_depth=3, random_state=0).fit(X, y)
    classifier = RandomForestClassifier(8, max_depth=3, random_state=0).fit(X, labels)
    new = X[:50] + 0.75, y[:50] + 1
    methods = ["impurity", "permutation", "oob", "shap"]
    return {
        "tree_graph": lambda: compute.tree_graph(regressor, X, y).to_frame(),
        "tree_graph without rows": lambda: compute.tree_graph(regressor).to_frame(),
        "tree_graph of classes": lambda: compute.tree_graph(classifier, X).to_frame(),
        "importances": lambda: compute.importances(regressor, *new).to_frame(),
        "importances without rows": lambda: compute.importances(regressor).to_frame(),
        "importances by every method": lambda: compute.importances(regressor, X, y, method=methods).to_frame(),
        "importances.repeats": lambda: compute.importances(regressor, *new).repeats["permutation"],
        "pdp": lambda: compute.pdp(regressor, X, "a").to_frame(),
        "pdp with y": lambda: compute.pdp(regressor, X, "a", y=y).to_frame(),
        "pdp by ale": lambda: compute.pdp(regressor, X, "a", method="ale").to_frame(),
        "pdp of a pair": lambda: compute.pdp(regressor, X, ("a", "b")).to_frame(),
        "pdp of classes": lambda: compute.pdp(classifier, X, "a").to_frame(),
        "pdp.curves": lambda: compute.pdp(regressor, X, "a", grid=[1, 2]).curves,
        "what_if": lambda: compute.what_if(regressor, X, "a", [1, 2]),
        "what_if of classes": lambda: compute.what_if(classifier, X, "a", [1, 2]),
        "contributions": lambda: compute.contributions(regressor, X).to_frame(),
        "contributions by shap": lambda: compute.contributions(regressor, X, method="shap").to_frame(),
        "contributions of classes": lambda: compute.contributions(classifier, X).to_frame(),
        "intervals": lambda: compute.intervals(regressor, X, method="trees").to_frame(),
        "intervals out of bag": lambda: compute.intervals(regressor, *new, train=(X, y)).to_frame(),
        "intervals calibrated": lambda: compute.intervals(regressor, X, calibration=new).to_frame(),
        "intervals of classes": lambda: compute.intervals(classifier, X, method="trees").to_frame(),
        "tree_graph as rules": lambda: compute.tree_graph(regressor, X, tree="surrogate").to_rules(),
        "pdp by marginal": lambda: compute.pdp(regressor, X, "a", y=y, method="marginal").to_frame(),
        "pdp by interaction": lambda: compute.pdp(regressor, X, ("a", "b"), method="interaction").to_frame(),
        "contributions against a background": lambda: compute.contributions(regressor, X, background=X).to_frame(),
        "interactions": lambda: compute.interactions(regressor, X).to_frame(),
        "interactions by shap": lambda: compute.interactions(regressor, X, method="shap").to_frame(),
        "interactions of classes": lambda: compute.interactions(classifier, X).to_frame(),
        "effects": lambda: compute.effects(regressor, X).to_frame(),
        "load_ames": lambda: _with_target(*datasets.load_ames()),
        "load_credit": lambda: _with_target(*datasets.load_credit()),
        "load_penguins": lambda: _with_target(*datasets.load_penguins()),
    }


def _with_target(X, y):
    return pd.concat([y, X], axis=1)


def describe():
    """The whole API, from which a release copies what is new into the file."""
    names = {path: list(module.__all__) for path, module in MODULES.items()}
    objects = {f"{path}.{name}": getattr(MODULES[path], name) for path in names for name in names[path]}
    return {
        "names": names,
        "functions": {path: parameters(each) for path, each in objects.items() if inspect.isfunction(each)},
        "classes": {path: members(each) for path, each in objects.items() if inspect.isclass(each)},
        "frames": {name: layout(make()) for name, make in example_frames().items()},
    }
