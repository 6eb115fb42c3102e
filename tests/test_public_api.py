"""Every program written against a release keeps working.

public_api.json records what has been released, starting with version 0.1.0. Only add to it.
"""

import json
from pathlib import Path

import pytest
from public_api import MODULES, example_frames, layout, members, parameters, public_object

RELEASED = json.loads(Path(__file__).with_name("public_api.json").read_text("utf-8"))


def parse(described):
    """A dict from each parameter's name to its kind and its default. A required one's default is ""."""
    parsed = {}
    for text in described:
        kind, _, rest = text.partition(" ")
        name, _, default = rest.partition("=")
        parsed[name] = kind, default
    return parsed


def breaks(released, current):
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
        if old_default and not default:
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
    assert breaks(RELEASED["functions"][path], current) == []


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
def test_frames_keep_their_index_and_their_columns(name, frames):
    released, current = RELEASED["frames"][name], layout(frames[name]())
    assert current["index"] == released["index"]
    assert set(released["columns"]) <= set(current["columns"])


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda a, b=1, *, c=2, d=3: None, []),
        (lambda a=None, b=1, new=0, *, c=None, other=0, d=3, **more: None, []),
        (lambda a, b=1, *, c=2: None, ["d is gone"]),
        (lambda a, b=1, *, d=3, c=2: None, []),
        (lambda a, new=0, b=1, *, c=2, d=3: None, ["b has moved"]),
        (lambda a, *, b=1, c=2, d=3: None, ["b is now keyword_only"]),
        (lambda a, b, *, c=2, d=3: None, ["b has lost its default"]),
        (lambda a, b=1, *, c=2, d=3, new: None, ["new is new and required"]),
    ],
)
def test_the_check_allows_additions_and_nothing_else(function, expected):
    released = parameters(lambda a, b=1, *, c=2, d=3: None)
    assert breaks(released, parameters(function)) == expected
