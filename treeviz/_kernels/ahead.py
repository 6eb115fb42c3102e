"""Fills the compile cache from a second process, so that a first figure waits for only some of its kernels.

numba compiles one function at a time in a process. The two processes share nothing but numba's cache, whose files
appear whole. Neither waits for the other: a kernel that is not there yet is compiled where it is needed.
"""

import atexit
import functools
import importlib
import inspect
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE

import numba

from treeviz._kernels import jit, packing

# First those of a report's second half, as the caller's process will have compiled the first by then. Then the rest.
MODULES = (
    *(".permutation", ".effects.pair_terms", ".effects.grid_walk", ".effects.pair_values", ".quantiles"),
    *(".shap.shapley", ".shap.edges", ".shap.pattern_tables", ".shap.background_walk", ".counts"),
    *(".shap.shap_pairs", ".isotonic", ".walk"),
)
# A bare package stands in for treeviz, whose import would load matplotlib and take longer than a kernel does.
# The input closes when the caller's process ends, however that happens.
_PROGRAM = """
import os, sys, threading, types
threading.Thread(target=lambda: os._exit(len(os.read(0, 1))), daemon=True).start()
sys.modules["treeviz"] = package = types.ModuleType("treeviz")
package.__path__, sys.path = sys.argv[1:2], sys.argv[2:]
from treeviz._kernels.ahead import compile_all
compile_all()
"""


@functools.cache
def compile_ahead() -> subprocess.Popen[bytes] | None:
    """Start the second process if the first kernel is still to be compiled. It ends when done, or with this one."""
    is_embedded = not Path(sys.executable or "").name.lower().startswith("python")  # it would start that application
    is_worker = multiprocessing.parent_process() is not None  # every worker of a pool would start one
    if is_embedded or is_worker or not jit.awaits_caching(inspect.unwrap(packing.pack_tree)):
        return None
    command = [sys.executable, "-P", "-c", _PROGRAM, str(Path(__file__).parents[1]), *map(str, sys.path)]
    settings = os.environ | {"NUMBA_CACHE_DIR": numba.config.CACHE_DIR}  # type: ignore[attr-defined]
    try:
        process = subprocess.Popen(command, env=settings, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
    except OSError:
        return None
    atexit.register(process.communicate)  # Python warns of a process that nobody has waited for
    atexit.register(process.kill)  # the last to be registered runs first
    return process


def compile_all() -> None:
    for name in MODULES:
        module = importlib.import_module(name, __package__)
        for function in jit.KERNELS:
            if function.__module__ == module.__name__:
                jit.compile_kernel(function)
