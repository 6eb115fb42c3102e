"""Imports run one way. Those inside functions and those for type checking count too."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import treeviz

PACKAGE = Path(treeviz.__file__).parent

# A part of the package may import from itself and from the layers before its own.
LAYERS = [
    {"_checks", "_version", "_docstrings", "_data", "results"},
    {"_config", "_text", "_kernels", "datasets"},
    {"_models"},
    {"compute"},
    {"_plots"},
    {"treeviz", "__main__"},
]


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


FILES = {module_name(path): path for path in sorted(PACKAGE.rglob("*.py"))}


def imported_by(path):
    """The full names of the modules that a file imports."""
    package = module_name(path.with_name("__init__.py"))
    found = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                found.add(submodule if submodule in FILES else source)
    return found


IMPORTS = {module: imported_by(path) for module, path in FILES.items()}
# A tree's frames and DOT hold words, which its methods import only when they are called.
IMPORTS["treeviz.results.tree"] -= {module for module in FILES if module.startswith("treeviz._text.")}


def layer_of(module):
    part = module.removeprefix("treeviz.").partition(".")[0]
    for position, parts in enumerate(LAYERS):
        if part in parts:
            return position
    pytest.fail(f"add {part} to LAYERS")


def test_there_is_no_import_circle():
    try:
        TopologicalSorter(IMPORTS).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_imports_run_one_way():
    upward = [
        f"{module} imports {other}"
        for module, imported in IMPORTS.items()
        for other in imported & FILES.keys()
        if layer_of(other) > layer_of(module)
    ]
    assert upward == []


def test_nothing_that_compute_needs_imports_matplotlib():
    needed = {module for module in FILES if module.startswith("treeviz.compute")}
    waiting = list(needed)
    while waiting:
        new = (IMPORTS[waiting.pop()] & FILES.keys()) - needed
        needed |= new
        waiting += new
    drawing = [
        f"{module} imports {other}"
        for module in sorted(needed)
        for other in IMPORTS[module]
        if other.partition(".")[0] in ("matplotlib", "mpl_toolkits", "seaborn")
    ]
    assert "treeviz._kernels.walk" in needed, "the search follows imports"
    assert drawing == []


PLOT_MODULES = [module for module in FILES if module.startswith("treeviz._plots")]


def test_only_a_plots_entry_function_reaches_the_model():
    others = [module for module in PLOT_MODULES if not module.endswith((".plot", ".call"))]
    below = ("treeviz.compute", "treeviz._models", "treeviz._kernels")
    assert [f"{module} imports {each}" for module in others for each in IMPORTS[module] if each.startswith(below)] == []


def test_plots_read_no_private_attribute_of_another_object():
    reads = [
        f"{module}: {ast.unparse(node)}"
        for module in PLOT_MODULES
        for node in ast.walk(ast.parse(FILES[module].read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_"
        if ast.unparse(node.value) not in ("self", "cls")
    ]
    assert reads == []
