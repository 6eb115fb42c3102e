"""Any table comes back from a file as it was."""

import datetime as dt
import enum
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dateutil import tz
from hypothesis import given, settings
from hypothesis import strategies as st

from treeviz.results import storage
from treeviz.results.derived_names import BinName, Derivation, DerivedName

ZONES = ["UTC", "Europe/Berlin", dt.timezone(dt.timedelta(hours=5, minutes=30))]
TIMES = st.datetimes(dt.datetime(1950, 1, 1), dt.datetime(2200, 1, 1)).map(lambda time: time.replace(fold=0))
STAMPS = st.builds(lambda time, zone: pd.Timestamp(time, tz="UTC").tz_convert(zone), TIMES, st.sampled_from(ZONES))
DURATIONS = st.timedeltas(dt.timedelta(-9999), dt.timedelta(9999))
SIMPLE = st.one_of(
    st.integers(),
    st.text(),
    st.booleans(),
    st.floats(allow_nan=False),
    st.dates(),
    st.times().map(lambda time: time.replace(fold=0)),
    TIMES,
    STAMPS,
    DURATIONS,
    DURATIONS.map(pd.Timedelta),
    st.decimals(allow_nan=False),
    st.builds(pd.Period, TIMES, st.sampled_from(["D", "M", "Q", "W", "h"])),
    st.builds(pd.Interval, st.integers(-5, 0), st.floats(0, 9), st.sampled_from(["left", "right", "both"])),
)
LABELS = SIMPLE | st.tuples(SIMPLE, SIMPLE)
DAYS = pd.Series(pd.date_range("2024-03-30", periods=4, freq="17h")).where([True, True, False, True])
COLUMNS = {
    "floats": pd.Series([0.1, np.nan, np.inf, -0.0]),
    "float32": pd.Series([0.1, 2, 3, 4], dtype="float32"),
    "uint8": pd.Series([0, 1, 2, 255], dtype="uint8"),
    "bool": pd.Series([True, False, True, True]),
    "Int64": pd.Series([2**62 + 1, None, 3, 4], dtype="Int64"),
    "Float32": pd.Series([0.1, None, 3, 4], dtype="Float32"),
    "boolean": pd.Series([True, None, False, True], dtype="boolean"),
    "text": pd.Series(["a", None, "nan", "\x00\n$"]),
    "string": pd.Series(["a", None, "", "b"], dtype="string"),
    "arrow": pd.Series([1, None, 3, 4], dtype=pd.ArrowDtype(pa.int32())),
    "dates": DAYS,
    "seconds": DAYS.dt.as_unit("s"),
    **{f"in {zone}": DAYS.dt.tz_localize("UTC").dt.tz_convert(zone) for zone in ZONES},
    "durations": DAYS - DAYS[0],
    "periods": DAYS.dt.to_period("D"),
    "intervals": pd.Series(pd.interval_range(0, 4)),
    "cut": pd.cut(pd.Series([1, 5, np.nan, 9]), 3),
    "cut dates": pd.cut(DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"), 2),
    "categories": pd.Series(pd.Categorical(["b", 1, None, "b"], categories=["b", "unused", 1])),
    "missing": pd.Series([None, np.nan, pd.NA, pd.NaT], dtype=object),
}


@pytest.fixture(scope="module")
def again(tmp_path_factory):
    path = tmp_path_factory.mktemp("storage") / "file"

    def write_and_read(value):
        storage.write(value, path)
        return storage.read(path, [], 2**30, lambda document: document)

    return write_and_read


@settings(max_examples=200)
@given(LABELS)
def test_a_label_keeps_its_type_and_its_text(again, label):
    loaded = again(label)
    assert (loaded, type(loaded), str(loaded)) == (label, type(label), str(label))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_keeps_its_dtype_also_as_an_index(again, name):
    column = COLUMNS[name]
    frame = pd.DataFrame({name: column, "other": 1.5})
    for table in (frame, frame.iloc[:0], frame.set_index(name), frame.set_index([name, "other"])):
        pd.testing.assert_frame_equal(again(table), table, check_exact=True)


@given(st.lists(st.tuples(LABELS, LABELS), min_size=1, max_size=4))
def test_mixed_labels_serve_as_values_rows_and_columns(again, pairs):
    rows, columns = (pd.Index(labels, dtype=object, tupleize_cols=False) for labels in zip(*pairs, strict=True))
    frame = pd.DataFrame(np.eye(len(pairs)), rows.rename(("a", 1)), columns)
    for table in (frame, pd.DataFrame({0: pd.Series(columns, dtype=object)}).set_axis(rows)):
        pd.testing.assert_frame_equal(again(table), table)


def test_the_names_of_derived_columns_keep_their_parts(again):
    spline, bin_name = again([DerivedName(Derivation.SPLINE, ("a", 1), 3), BinName("age", -np.inf, 4.5)])
    assert (spline.derivation, spline.source, spline.number) == (Derivation.SPLINE, ("a", 1), 3)
    assert (bin_name, bin_name.low) == ("age < 4.5", -np.inf)


def test_other_labels_come_back_as_what_a_figure_shows(again):
    labels = [uuid.UUID(int=1), enum.Enum("Colour", "red").red, np.str_("a"), np.float32(0.1), Decimal("1.50")]
    assert [str(label) for label in again(labels)] == [str(label) for label in labels]


@pytest.mark.parametrize("zone", [tz.gettz("Europe/Berlin"), ZoneInfo("Europe/Berlin")])
def test_times_keep_their_clock_in_any_kind_of_zone(again, zone):
    times = pd.DataFrame({"time": pd.date_range("2024-03-30", periods=3, freq="D", tz="UTC").tz_convert(zone)})
    assert list(map(str, again(times)["time"])) == list(map(str, times["time"]))


def test_a_failed_save_leaves_the_older_file_whole(tmp_path):
    class Unprintable:
        def __str__(self):
            raise KeyboardInterrupt

    storage.write([1], tmp_path / "file")
    before = (tmp_path / "file").read_bytes()
    with pytest.raises(KeyboardInterrupt):
        storage.write([np.zeros(9), Unprintable()], tmp_path / "file")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
