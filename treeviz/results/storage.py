"""The saved format, which docs/format.md describes: a zip of one JSON document and the arrays that it names.

In the JSON, every object has one key, a tag that says what to make of its value. Loading makes only the types that
have a tag here, so a file cannot run code.
"""

import dataclasses
import datetime
import json
import math
import os
import secrets
import zipfile
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from treeviz._version import __version__
from treeviz.results.derived_names import BinName, Derivation, DerivedName

FORMAT = 1
_DOCUMENT = "result.json"
_HEADER = "treeviz.json"
_MAX_HEADER_BYTES = 2**12
_MEMORY_PER_JSON_BYTE = 16  # Python's objects take far more room than their text


def write(result: Any, path: str | os.PathLike[str]) -> None:
    """Writes beside the file and then renames, so that the file is never half written."""
    path = Path(path).expanduser().resolve()
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"cannot save to {path}; pass the name of a file in a folder that exists")
    temporary = path.with_name(f".treeviz-{secrets.token_hex(8)}")
    try:
        with zipfile.ZipFile(temporary, "x") as archive:
            archive.writestr(_HEADER, json.dumps({"format": FORMAT, "version": __version__}))
            document = json.dumps(_Encoder(archive).encode(result), allow_nan=False)
            archive.writestr(_DOCUMENT, document, zipfile.ZIP_DEFLATED)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class _Encoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def encode(self, value: Any) -> Any:
        """What JSON can hold of a value. Arrays go into the archive."""
        if value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, np.generic) and value.dtype.kind in "biuf" and value.dtype != np.float32:
            return self.encode(value.item())
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufmM":
            name = f"{len(self.archive.filelist)}.npy"
            with self.archive.open(name, "w", force_zip64=True) as file:
                np.save(file, value, allow_pickle=False)
            return {"array": [name]}
        tag, *parts = _taken_apart(value)
        return {tag: self.encode(parts)}


def _taken_apart(value: Any) -> tuple[Any, ...]:
    """A tag, and the arguments from which its entry in `_MAKERS` makes the value again."""
    if value is pd.NA or value is pd.NaT:
        return (str(value).strip("<>"),)
    match value:
        case pd.DataFrame() if set(value.dtypes) == {np.dtype(float)}:
            return "matrix", value.to_numpy(), value.index, value.columns
        case pd.DataFrame():
            return "frame", [column for _, column in value.items()], value.index, value.columns
        case pd.MultiIndex():
            return "multi_index", list(value.levels), list(value.codes), list(value.names)
        case pd.Index():
            return "index", pd.Series(value, dtype=value.dtype), value.name
        case pd.Series(dtype=pd.CategoricalDtype()):
            return "categorical", value.cat.codes.to_numpy(), value.cat.categories, bool(value.cat.ordered)
        case pd.Series(dtype=pd.DatetimeTZDtype()) if zone := _zone_name(value.dt.tz):
            return "times", value.dt.tz_convert(None).to_numpy(), zone
        case pd.Series(dtype=pd.SparseDtype()):
            return "sparse", value.sparse.to_dense(), value.dtype.fill_value
        case pd.Series(dtype=np.dtype(kind=kind)) if kind in "biufmM":
            return "column", value.to_numpy(), None
        case pd.Series():
            return "column", value.astype(object).tolist(), _dtype_name(value.dtype)
        case DerivedName():
            return "derived_name", value.derivation.name.lower(), value.source, value.number
        case BinName():
            return "bin_name", value.source, value.low, value.high
        case tuple() | set() | frozenset() | range() | np.ndarray():
            return "tuple", *value
        case Mapping():
            return "dict", *([key, item] for key, item in value.items())
        case float() | np.floating():
            return "float" if isinstance(value, float) else "float32", str(value)
        case Decimal():
            return "decimal", str(value)
        case pd.Timestamp() | np.datetime64():
            time = pd.Timestamp(value)
            return "timestamp", time.isoformat(), _zone_name(time.tz)
        case datetime.datetime():
            return "datetime", value.isoformat(), _zone_name(value.tzinfo)
        case datetime.date() | datetime.time():
            return "date" if isinstance(value, datetime.date) else "time", value.isoformat()
        case pd.Timedelta() | np.timedelta64():
            return "duration", str(pd.Timedelta(value))
        case datetime.timedelta():
            return "timedelta", value.days, value.seconds, value.microseconds
        case pd.Period():
            return "period", value.ordinal, value.freqstr
        case pd.Interval():
            return "interval", value.left, value.right, value.closed
    if dataclasses.is_dataclass(value) and type(value).__module__.startswith("treeviz.results."):
        return type(value).__name__, {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    return "text", str(value)  # which is all that a figure shows of any other label


def _zone_name(zone: Any) -> str | None:
    """None for a zone that pandas could not find again by its name. Its times keep their offsets from UTC."""
    if isinstance(zone, datetime.timezone):
        return str(datetime.timezone(zone.utcoffset(None)))  # "UTC+05:30", whatever the user called it
    return getattr(zone, "key", None) or getattr(zone, "zone", None)  # as zoneinfo and pytz keep it


def _dtype_name(dtype: Any) -> str:
    try:
        return str(dtype) if pd.api.types.pandas_dtype(str(dtype)) == dtype else "object"
    except (TypeError, NotImplementedError):  # some dtypes, such as Arrow's with parameters, cannot be named
        return "object"


def _timestamp(text: str, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(text) if zone is None else pd.Timestamp(text).tz_convert(zone)


def _frame(columns: list[pd.Series], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(index)), copy=False)
    if any(len(column) != len(index) for column in columns):
        raise ValueError("a column has the wrong length")
    return frame.set_axis(index).set_axis(names, axis=1)


_MAKERS: dict[str, Callable[..., Any]] = {
    "matrix": lambda values, index, columns: pd.DataFrame(values, index, columns, copy=False),
    "frame": _frame,
    "multi_index": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "index": lambda column, name: pd.Index(column, dtype=column.dtype, name=name, tupleize_cols=False),
    "categorical": lambda codes, categories, ordered: pd.Series(pd.Categorical.from_codes(codes, categories, ordered)),
    "times": lambda values, zone: pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(zone),
    "sparse": lambda column, fill_value: column.astype(pd.SparseDtype(column.dtype, fill_value)),
    "column": lambda values, dtype: pd.Series(values, dtype=dtype, copy=False),
    "derived_name": lambda derivation, source, number: DerivedName(Derivation[derivation.upper()], source, number),
    "bin_name": BinName,
    "tuple": lambda *items: items,
    "dict": lambda *pairs: dict(pairs),
    "float": float,
    "float32": np.float32,
    "decimal": Decimal,
    "timestamp": _timestamp,
    "datetime": lambda text, zone: _timestamp(text, zone).to_pydatetime(),
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "duration": pd.Timedelta,
    "timedelta": datetime.timedelta,
    "period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    "interval": pd.Interval,
    "NA": lambda: pd.NA,
    "NaT": lambda: pd.NaT,
    "text": str,
}


class _Refusal(ValueError):
    """Its message is complete."""


def read(path: str | os.PathLike[str], classes: Iterable[type], max_memory: float, check: Callable[[Any], Any]) -> Any:
    """The document in a file, once `check` has passed it. `classes` are the dataclasses that it may hold."""
    with Path(path).expanduser().open("rb") as file:
        try:
            return check(_read_archive(zipfile.ZipFile(file), {each.__name__: each for each in classes}, max_memory))
        except _Refusal as refusal:
            raise ValueError(f"{path} {refusal}") from None
        except Exception as error:  # zipfile, zlib, json, NumPy and pandas each have their own classes
            raise ValueError(
                f"{path} is damaged, or was not written by a result's save(): {error!r:.200}; save the result again"
            ) from error


def _read_archive(archive: zipfile.ZipFile, classes: Mapping[str, type], max_memory: float) -> Any:
    header = json.loads(archive.open(_HEADER).read(_MAX_HEADER_BYTES))
    if header["format"] > FORMAT:
        raise _Refusal(
            f"has format {header['format']}, from treeviz {header['version']}, but this treeviz, {__version__}, "
            f"reads formats up to {FORMAT}; upgrade treeviz"
        )
    # zipfile never reads more of a member than its stated size.
    unread = {member.filename: member.file_size for member in archive.infolist()}
    size = sum(unread.values()) + _MEMORY_PER_JSON_BYTE * unread[_DOCUMENT]
    if size > max_memory:
        raise _Refusal(f"would take about {size:,} bytes, above max_memory={max_memory:,.0f}; raise max_memory")

    def make(tagged: dict[str, Any]) -> Any:
        ((tag, parts),) = tagged.items()
        if tag == "array":
            del unread[parts[0]]  # each is read once, or a small file could fill the memory
            with archive.open(parts[0]) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # zipfile verifies the checksum only at a member's end
                    raise ValueError("an array has the wrong length")
                return array
        return classes[tag](**parts[0]) if tag in classes else _MAKERS[tag](*parts)

    return json.loads(archive.read(_DOCUMENT), object_hook=make)
