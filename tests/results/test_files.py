"""Files of every released format open, and no other file does harm."""

import io
import json
import pickle
import random
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import treeviz
from treeviz import compute

# These files are what users have stored. Add to them, but never write them again after a release.
FILES = sorted(Path(__file__).with_name("files").glob("*/*.treeviz"))
PLOTS = {
    "PartialDependence": treeviz.plot_pdp,
    "TreeGraph": treeviz.plot_tree_graph,
    "Comparison": treeviz.plot_importances,
}


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_every_kind_of_result_has_a_file():
    exported = {name: getattr(compute, name) for name in compute.__all__}
    assert {path.stem for path in FILES} == {name for name, each in exported.items() if hasattr(each, "save")}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_file_opens_with_its_numbers_and_draws(path):
    result = treeviz.load(path)
    assert type(result).__name__ == path.stem
    numbers = result.to_frame().select_dtypes("number").to_numpy(float)
    np.testing.assert_array_equal(numbers, np.loadtxt(path.with_suffix(".txt"), ndmin=2))
    figure = Figure()
    plot = PLOTS.get(path.stem) or getattr(treeviz, f"plot_{path.stem.lower()}")
    plot(result, **({"fig": figure} if path.stem in ("Effects", "Report") else {"ax": figure.subplots()}))
    assert any(ax.has_data() or ax.artists for ax in figure.axes)


@pytest.mark.parametrize("path", FILES[:3], ids=lambda path: path.stem)
def test_a_file_with_wrong_or_missing_bytes_is_refused_or_whole(path, tmp_path):
    generator, content, whole = random.Random(0), path.read_bytes(), treeviz.load(path)
    n_refused = 0
    for trial in range(60):
        damaged = bytearray(content[: generator.randrange(len(content))] if trial % 6 == 0 else content)
        damaged[generator.randrange(len(damaged))] ^= generator.randrange(1, 256)
        (tmp_path / "file").write_bytes(damaged)
        try:
            loaded = treeviz.load(tmp_path / "file")
        except ValueError as error:
            assert str(tmp_path) in str(error)
            n_refused += 1
        else:  # the byte was one that zip does not read, such as a date
            for name, table in whole.tables.items():
                pd.testing.assert_frame_equal(loaded.tables[name], table)
    assert n_refused > 40


def places_in(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places_in(child)


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_an_edited_document_gives_a_result_or_a_refusal(path, tmp_path):
    generator, members = random.Random(0), members_of(path)
    odd = [None, -1, 2**70, "", "os.system", [], {}, {"eval": ["1"]}, {"array": ["../x"]}, {"tuple": []}, [[[]]]]
    for _ in range(20):
        document = json.loads(members["result.json"])
        node, key = generator.choice(list(places_in(document)))
        node[key] = generator.choice(odd)
        try:
            loaded = treeviz.load(write(tmp_path / "file", members | {"result.json": json.dumps(document)}))
        except ValueError as error:
            assert "is damaged" in str(error)
        else:
            assert type(loaded).__name__ == path.stem


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_pickle_is_opened(tmp_path):
    array = io.BytesIO()
    np.save(array, np.array([Payload(tmp_path / "ran")]))
    members = members_of(FILES[0])
    write(tmp_path / "inside", members | {name: array.getvalue() for name in members if name.endswith(".npy")})
    (tmp_path / "whole").write_bytes(pickle.dumps(Payload(tmp_path / "ran")))
    for name in ("inside", "whole"):
        with pytest.raises(ValueError, match="was not written by"):
            treeviz.load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_newer_or_oversized_file_is_refused_before_it_is_read(tmp_path):
    members = members_of(FILES[0]) | {"result.json": " " * 10**6}
    with pytest.raises(ValueError, match="above max_memory=1,000,000; raise"):
        treeviz.load(write(tmp_path / "file", members), max_memory=10**6)
    with pytest.raises(ValueError, match=r"format 2, from treeviz 9\.0.*upgrade treeviz"):
        treeviz.load(write(tmp_path / "file", members | {"treeviz.json": '{"format": 2, "version": "9.0"}'}))
    with pytest.raises(FileNotFoundError):
        treeviz.load(tmp_path / "nothing")
