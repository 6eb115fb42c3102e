"""Kernels compile whatever state their cache is in."""

import errno
import os
import shutil
import subprocess
import sys

import numba
import pytest

from treeviz._kernels import jit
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
