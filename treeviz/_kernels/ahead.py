"""Fills the compile cache from a second process, so that a first figure waits for only some of its kernels.

numba compiles one function at a time in a process. The two processes share nothing but numba's cache, whose files
appear whole. Neither waits for the other: a kernel that is not there yet is compiled where it is needed.
"""

import atexit
import contextlib
import functools
import importlib
import inspect
import os
import subprocess
import sys
from pathlib import Path

import numba

from treeviz._kernels import jit, packing

# First those of a report's second half, as the caller's process will have compiled the first by then. Then the rest.
MODULES = (
    *(".permutation", ".effects.pair_terms", ".effects.grid_walk", ".effects.pair_values", ".quantiles"),
    *(".shap.shapley", ".shap.edges", ".shap.pattern_tables", ".shap.background_walk", ".counts"),
    *(".shap.shap_pairs", ".isotonic", ".walk"),
)
# A bare package stands in for treeviz, whose import would load matplotlib and take longer than a kernel does.
_PROGRAM = """
import sys, types
sys.modules["treeviz"] = package = types.ModuleType("treeviz")
package.__path__ = sys.argv[1:]
from treeviz._kernels.ahead import compile_all
compile_all()
"""


@functools.cache
def compile_ahead() -> subprocess.Popen[bytes] | None:
    """Start the second process if the first kernel is still to be compiled. It ends when done, or with this one."""
    is_embedded = not Path(sys.executable or "").name.lower().startswith("python")  # it would start that application
    if is_embedded or numba.config.DISABLE_JIT or not jit.awaits_caching(inspect.unwrap(packing.pack_tree)):  # type: ignore[attr-defined]
        return None
    settings = {"NUMBA_CACHE_DIR": numba.config.CACHE_DIR, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}  # type: ignore[attr-defined]
    command, silent = [sys.executable, "-P", "-c", _PROGRAM, str(Path(__file__).parents[1])], subprocess.DEVNULL
    with contextlib.suppress(OSError):
        process = subprocess.Popen(command, env=os.environ | settings, stdin=silent, stdout=silent, stderr=silent)
        atexit.register(process.wait)
        atexit.register(process.kill)  # the last to be registered runs first
        return process
    return None


def compile_all() -> None:
    for name in MODULES:
        module = importlib.import_module(name, __package__)
        for function in jit.KERNELS:
            if function.__module__ == module.__name__:
                jit.compile_kernel(function)
