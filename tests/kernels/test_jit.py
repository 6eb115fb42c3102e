"""Kernels compile whatever state their cache is in."""

import errno
import gc
import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
import time

import numba
import pytest
from sklearn.tree import DecisionTreeRegressor

from treeviz import _kernels, compute
from treeviz._kernels import ahead, jit
from treeviz._kernels.jit import Int, kernel


def doubled(number: Int) -> int:
    return 2 * number


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def test_a_kernel_compiles_with_no_folder_to_cache_in(monkeypatch):
    def refuse(self):
        raise PermissionError("read-only")

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(doubled)
    assert kernel(doubled)(21) == 42


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("share_kept", [0, 0.5])
def test_a_truncated_cache_is_compiled_and_written_again(cache_folder, pattern, share_kept):
    kernel(doubled)(1)
    (file,) = cache_folder.rglob(pattern)
    size_kept = int(share_kept * file.stat().st_size)
    os.truncate(file, size_kept)
    assert kernel(doubled)(21) == 42
    assert file.stat().st_size > size_kept


def test_a_kernel_compiles_on_a_full_disk(cache_folder, monkeypatch):
    def refuse(self, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "_open_for_write", refuse)
    assert kernel(doubled)(21) == 42
    assert not list(cache_folder.rglob("*.nb?"))


def test_disabling_the_jit_is_named(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(RuntimeError, match="NUMBA_DISABLE_JIT"):
        kernel(doubled)(21)


@pytest.mark.slow
def test_a_change_to_a_helper_in_another_file_is_compiled(tmp_path):
    shutil.copy(jit.__file__, tmp_path)
    (tmp_path / "main.py").write_text(
        "from jit import Int, kernel\nfrom other import answer\n"
        "@kernel\ndef ask(unused: Int) -> int:\n    return answer()\nprint(ask(0))"
    )
    for answer in (1, 22):
        (tmp_path / "other.py").write_text(f"from jit import helper\n@helper\ndef answer():\n    return {answer}")
        assert int(subprocess.check_output([sys.executable, "main.py"], cwd=tmp_path)) == answer


@pytest.mark.parametrize("is_on", [True, False])
def test_compiling_leaves_the_collector_as_it_was(cache_folder, is_on):
    (gc.enable if is_on else gc.disable)()
    try:
        kernel(doubled)(1)
        assert gc.isenabled() is is_on
    finally:
        gc.enable()


def test_the_second_process_knows_every_kernel_but_the_first():
    for module in pkgutil.walk_packages(_kernels.__path__, "treeviz._kernels."):
        importlib.import_module(module.name)
    modules = {each.__module__ for each in jit.KERNELS if each.__module__.startswith("treeviz.")}
    assert modules == {f"treeviz._kernels{name}" for name in (*ahead.MODULES, ".packing")}


@pytest.mark.slow
def test_the_second_process_compiles_what_this_one_can_load(cache_folder):
    function = next(each for each in jit.KERNELS if each.__module__.endswith(ahead.MODULES[0]))
    process = ahead.compile_ahead.__wrapped__()
    while not list(cache_folder.rglob(f"*{function.__qualname__}*.nbc")):
        assert process.poll() is None
        time.sleep(0.05)
    process.stdin.close()  # as when this process is killed
    process.wait(5)
    assert not list(cache_folder.rglob("*_credit_paths*"))
    process.stdin = None
    assert sum(jit.compile_kernel(function).stats.cache_hits.values()) == 1


@pytest.mark.parametrize("case", ["compiled", "embedded", "worker", "no folder", "cannot start"])
def test_no_second_process_where_it_cannot_help(cache_folder, monkeypatch, case):
    def refuse(self):
        raise PermissionError("read-only")

    if case == "compiled":
        monkeypatch.setattr(ahead.packing, "pack_tree", kernel(doubled))
        ahead.packing.pack_tree(1)
    elif case == "worker":
        monkeypatch.setattr(ahead.multiprocessing, "parent_process", object)
    elif case == "no folder":
        monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    else:
        monkeypatch.setattr(sys, "executable", shutil.which("true") if case == "embedded" else "/nowhere/python")
    assert ahead.compile_ahead.__wrapped__() is None


def test_one_job_starts_no_second_process(monkeypatch):
    starts, model = [], DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    monkeypatch.setattr(_kernels.ensemble, "compile_ahead", lambda: starts.append(1))
    for n_jobs in (1, 2):
        compute.prepare(model, n_jobs=n_jobs)
        assert len(starts) == n_jobs - 1
