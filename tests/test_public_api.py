"""Every program written against a release keeps working.

public_api.json records what has been released, starting with version 0.1.0. Only add to it.
"""

import ast
import json
from pathlib import Path

import pandas as pd
import pytest
from drawing import CALLS, MODEL, X, draw, pixels
from matplotlib.figure import Figure
from public_api import MODULES, example_frames, layout, members, parameters, public_object

from treeviz import compute

RELEASED = json.loads(Path(__file__).with_name("public_api.json").read_text("utf-8"))

# These defaults may be None, if None acts as the released default does.
MAY_DEFAULT_TO_NONE = {"treeviz.compute.contributions": ["method"], "treeviz.plot_contributions": ["method"]}


def parse(described):
    """A dict from each parameter's name to its kind and its default. A required one's default is ""."""
    parsed = {}
    for text in described:
        kind, _, rest = text.partition(" ")
        name, _, default = rest.partition("=")
        parsed[name] = kind, default
    return parsed


def breaks(released, current, may_default_to_none=()):
    """The ways in which a signature departs from the released one, other than by additions."""
    old, new = parse(released), parse(current)
    # No caller can name a positional-only parameter, so it may be renamed, or gain a keyword.
    for position, (name, (kind, default)) in enumerate(list(old.items())):
        if kind == "positional_only" and position < len(new):
            new_name = list(new)[position]
            if new[new_name][0].startswith("positional"):
                old = {(new_name if key == name else key): value for key, value in old.items()}
                old[new_name] = new[new_name][0], default
    found = [f"{name} is gone" for name in old if name not in new]
    if [name for name in new if name in old] != [name for name in old if name in new]:
        found.append("the order has changed")
    for name, (kind, default) in new.items():
        if name not in old:
            if not default and not kind.startswith("var_"):
                found.append(f"{name} is new and required")
            continue
        old_kind, old_default = old[name]
        if kind != old_kind:
            found.append(f"{name} is now {kind}")
        elif kind.startswith("positional") and list(new).index(name) != list(old).index(name):
            found.append(f"{name} has moved")
        is_allowed_none = default == "None" and name in may_default_to_none
        if old_default and default != old_default and not is_allowed_none:
            found.append(f"{name} has lost its default")
    return found


@pytest.mark.parametrize("path", RELEASED["names"])
def test_public_names_stay(path):
    module = MODULES[path]
    assert set(RELEASED["names"][path]) <= set(module.__all__)
    assert [name for name in module.__all__ if not hasattr(module, name)] == []


@pytest.mark.parametrize("path", RELEASED["functions"])
def test_parameters_stay(path):
    current = parameters(public_object(path))
    assert breaks(RELEASED["functions"][path], current, MAY_DEFAULT_TO_NONE.get(path, ())) == []


@pytest.mark.parametrize("path", RELEASED["classes"])
def test_attributes_and_methods_stay(path):
    current = members(public_object(path))
    for name, released in RELEASED["classes"][path].items():
        if released is None:
            assert current[name] is None, f"{name} has become a method"
        else:
            assert breaks(released, current[name]) == []


@pytest.fixture(scope="module")
def frames():
    return example_frames()


@pytest.mark.parametrize("name", RELEASED["frames"])
def test_frames_keep_their_index_and_their_first_columns(name, frames):
    released, current = RELEASED["frames"][name], layout(frames[name]())
    assert current["index"] == released["index"]
    assert current["columns"][: len(released["columns"])] == released["columns"]


def released_defaults(path):
    released = parse(RELEASED["functions"][path])
    defaults = {name: ast.literal_eval(default) for name, (_, default) in released.items() if default}
    return {name: default for name, default in defaults.items() if default is not None}


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_a_plot_without_arguments_acts_as_with_the_released_defaults(name):
    defaults = released_defaults(f"treeviz.{CALLS[name][0].__name__}")
    implicit, explicit = draw(name, Figure().subplots()), draw(name, Figure().subplots(), **defaults)
    assert pixels(implicit.figure) == pixels(explicit.figure)


def test_contributions_without_arguments_act_as_with_the_released_defaults():
    implicit = compute.contributions(MODEL, X)
    explicit = compute.contributions(MODEL, X, **released_defaults("treeviz.compute.contributions"))
    assert implicit.method == explicit.method
    pd.testing.assert_frame_equal(implicit.to_frame(), explicit.to_frame())


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda a, b=1, *, c=2, d=3: None, []),
        (lambda a=None, b=1, new=0, *, c=None, other=0, d=3, **more: None, []),
        (lambda a, b=1, *, c=2: None, ["d is gone"]),
        (lambda a, b=1, *, d=3, c=2: None, ["the order has changed"]),
        (lambda a, new=0, b=1, *, c=2, d=3: None, ["b has moved"]),
        (lambda a, *, b=1, c=2, d=3: None, ["b is now keyword_only"]),
        (lambda a, b, *, c=2, d=3: None, ["b has lost its default"]),
        (lambda a, b=1, *, c=2, d=None: None, ["d has lost its default"]),
        (lambda a, b=1, *, c=2, d=3, new: None, ["new is new and required"]),
    ],
)
def test_the_check_allows_additions_and_nothing_else(function, expected):
    released = parameters(lambda a, b=1, *, c=2, d=3: None)
    assert breaks(released, parameters(function), may_default_to_none=["c"]) == expected
