"""CatBoost's categories: it knows a label by the hash of its text, and stores only hashes."""

import json
import tempfile
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

# Labels may be bytes that are not UTF-8. This setting takes them to text and back unchanged.
_ANY_BYTES = "surrogateescape"
# A table of statistics is keyed on a label's signed hash, multiplied twice by this number in 64 bits.
_KEY_TO_HASH = pow(0x4906BA494954CB65, -2, 2**64)
_EMPTY_KEY = 2**64 - 1
_MAX_CODES = 256


def export(model: Any, pool: Any = None) -> dict[str, Any]:
    """The model's JSON export, which CatBoost writes only to a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return dict(json.loads(path.read_text("utf-8", _ANY_BYTES)))


def label_texts(column: pd.Series, name: Hashable) -> tuple[np.ndarray, list[bytes]]:
    """Each row's place among the column's distinct labels, and the text that CatBoost hashes for each of those."""
    places, labels = pd.factorize(column)
    if (places < 0).any():
        raise ValueError(
            f"column {name!r} has missing values, which CatBoost does not take in a category column; "
            "fill them with the label that stood for them in fitting"
        )
    return places, [_as_text(label) for label in labels]


def _as_text(label: Any) -> bytes:
    if isinstance(label, bytes):
        return bytes(label)
    is_whole_float = isinstance(label, float | np.floating) and float(label).is_integer()
    if is_whole_float or isinstance(label, bool | np.bool_):
        label = int(label)
    return str(label).encode()


@dataclass(frozen=True)
class Hashed:
    """A label's code is the position of its hash among those that the model splits on. All others share a code."""

    hashes: Sequence[int]
    labels: None = None
    _hash_of: dict[bytes, int] = field(default_factory=dict)  # a cache, as hashing takes a fit

    def codes(self, column: pd.Series, name: Hashable) -> np.ndarray:
        places, texts = label_texts(column, name)
        new_texts = [text for text in texts if text not in self._hash_of]
        if new_texts:
            self._hash_of.update(_hash_labels(new_texts))
        code_of = {value: code for code, value in enumerate(self.hashes)}
        codes = [code_of.get(self._hash_of[text], len(code_of)) for text in texts]
        return np.array(codes, float)[places]


def counted_hashes(document: dict[str, Any]) -> dict[int, list[int]]:
    """The hashes of all the labels seen in fitting, for each column that the export has statistics of."""
    columns = {
        each["feature_index"]: each["flat_feature_index"]
        for each in document["features_info"].get("categorical_features", [])
    }
    hashes = {}
    for description, table in document.get("ctr_data", {}).items():
        first, *others = json.loads(description)["identifier"]
        if not others and first["combination_element"] == "cat_feature_value":
            keys = map(int, table["hash_map"][:: table["hash_stride"]])
            hashes[columns[first["cat_feature_index"]]] = [
                key * _KEY_TO_HASH % 2**32 for key in keys if key != _EMPTY_KEY
            ]
    return hashes


def refuse_codes(column: pd.Series, known_hashes: set[int], name: Hashable) -> None:
    """Refuse the numbers 0, 1, 2... or 1, 2, 3... if the model's labels are no such numbers."""
    found = set(label_texts(column, name)[1])
    codes = [str(code).encode() for code in range(max(len(found) + 1, _MAX_CODES))]
    are_codes = len(found) > 1 and found in (set(codes[: len(found)]), set(codes[1 : len(found) + 1]))
    if are_codes and known_hashes.isdisjoint(_code_hashes(len(codes))):
        raise ValueError(
            f"column {name!r} holds codes, and none of them is a label that the model was fitted on; "
            "pass the labels themselves, as in fitting"
        )


@cache
def _code_hashes(n_codes: int) -> frozenset[int]:
    return frozenset(_hash_labels([str(code).encode() for code in range(n_codes)]).values())


def _hash_labels(texts: Sequence[bytes]) -> dict[bytes, int]:
    """CatBoost reveals hashes only in the export of a model with a pool, so a tiny model is fitted for that."""
    tiny = catboost.CatBoostRegressor(iterations=1, depth=1, verbose=False, allow_writing_files=False, thread_count=1)
    tiny.fit(catboost.Pool([["a"], ["b"]], [0, 1], cat_features=[0]))
    pool = catboost.Pool([[text] for text in texts], cat_features=[0])
    entries = export(tiny, pool)["features_info"]["cat_features_hash"]
    return {entry["value"].encode("utf-8", _ANY_BYTES): entry["hash"] for entry in entries}
