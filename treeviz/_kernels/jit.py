"""Compiles a kernel on first use, for the one signature that its annotations give."""

import functools
import gc
import hashlib
import pickle
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numba.extending
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def array(dtype: Any, ndim: int = 1, *, written: bool = False, strided: bool = False) -> Any:
    """The numba type of an argument. Inputs are read-only, as workers may receive them so."""
    element = numba.from_dtype(np.dtype(dtype))
    return numba.types.Array(element, ndim, "A" if strided else "C", readonly=not written)


Integer = int | np.int64  # one and the same inside a kernel
Int = Annotated[int, numba.int64]
Real = Annotated[float, numba.float64]
Ints = Annotated[np.ndarray, array(np.int64)]
Indices = Annotated[np.ndarray, array(np.uint32)]
Floats = Annotated[np.ndarray, array(np.float64)]
Matrix = Annotated[np.ndarray, array(np.float64, 2)]
Cube = Annotated[np.ndarray, array(np.float64, 3)]
Mask = Annotated[np.ndarray, array(np.bool_, 2)]
OutIndices = Annotated[np.ndarray, array(np.uint32, written=True)]
OutInts = Annotated[np.ndarray, array(np.int64, written=True)]
OutIntMatrix = Annotated[np.ndarray, array(np.int64, 2, written=True)]
OutWords = Annotated[np.ndarray, array(np.uint64, 2, written=True)]
OutFloats = Annotated[np.ndarray, array(np.float64, written=True)]
OutMatrix = Annotated[np.ndarray, array(np.float64, 2, written=True)]
OutCube = Annotated[np.ndarray, array(np.float64, 3, written=True)]
OutHypercube = Annotated[np.ndarray, array(np.float64, 4, written=True)]

# Sums may be reordered into vector lanes, but NaN must keep its meaning: it marks a missing value.
_OPTIONS: dict[str, Any] = {
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # they serve array expressions, which no kernel has, and take time to compile
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
}
# Without its runtime, as `register_jitable` documents it, a helper does not count references to its arrays.
_HELPER_OPTIONS: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
# Read on import, so that an upgrade during a session cannot file the old code under the new digest.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]
KERNELS: list[Callable[..., Any]] = []  # as they were written, in the order of their definition


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that emits LLVM code. Kernels call it without its first argument."""
    return numba.extending.intrinsic(function)


def helper(function: Function) -> Function:
    """Mark a function that only kernels call. It may neither make nor return an array."""
    # Unlike `njit`, this does not compile it again for an argument that is, or starts as, a constant.
    return cast(Function, numba.extending.register_jitable(**_HELPER_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Mark a function that Python calls. It releases the GIL and is cached on disk."""
    # numba watches only the kernel's own file, but helpers from the others are compiled into it. It names the
    # cache's files after the function, so a change anywhere in this folder must change that name.
    function.__qualname__ = f"{function.__name__}_{_DIGEST}"
    KERNELS.append(function)
    lock = threading.Lock()
    compiled: Callable[..., Any] | None = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        with lock:  # threads that arrive together wait for one compilation
            if compiled is None:
                compiled = compile_kernel(function)
        return compiled(*arguments)

    return cast(Function, call)


def awaits_caching(function: Callable[..., Any]) -> bool:
    """Whether the kernel is missing from a cache that could hold it."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return False
    try:
        folder = Path(str(numba.njit(cache=True)(function).stats.cache_path))
    except RuntimeError:  # numba found no folder that it may write to
        return False
    return not any(folder.glob(f"*{function.__qualname__}*"))


def compile_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise RuntimeError(
            "treeviz cannot run with NUMBA_DISABLE_JIT set, as its kernels exist only as compiled code; "
            "unset that environment variable and start Python again"
        )
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(hint.__metadata__[0] for name, hint in hints.items() if name != "return")
    was_collecting = gc.isenabled()
    gc.disable()  # numba makes so many objects that the collector would take a tenth of the time
    try:
        dispatcher = _compile_with_cache(function, signature)
    except (RuntimeError, OSError):  # numba found no folder that it may write to, or the disk is full
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
        dispatcher.compile(signature)
    finally:
        if was_collecting:
            gc.enable()
    dispatcher.disable_compile()
    return cast(Callable[..., Any], dispatcher)


def _compile_with_cache(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    dispatcher = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    try:
        dispatcher.compile(signature)
    except (EOFError, pickle.UnpicklingError):  # a file of the cache is cut short or overwritten
        dispatcher.recompile()  # empties the cache's index
        dispatcher.compile(signature)
    return dispatcher
