"""How numbers are written."""

import numpy as np
import pytest
from babel.numbers import parse_decimal
from hypothesis import given
from hypothesis import strategies as st

from treeviz._text import number_format
from treeviz._text.number_format import NumberFormat


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.0, "0"),
        (1234.5, "1,230"),
        (999.9, "1,000"),
        (999_999, "1M"),
        (-2.5e9, "−2.5B"),
        (1.2e-9, "1.2e−9"),
    ],
)
def test_numbers(value, text):
    assert number_format.ENGLISH.number(value) == text


def test_cells_labels_and_shares():
    assert [number_format.ENGLISH.cell(value) for value in (None, np.nan, True, 123456, "a")] == [
        "missing",
        "missing",
        "True",
        "123,456",
        "a",
    ]
    assert [number_format.ENGLISH.cell(1999, name) for name in ("YearBuilt", "area")] == ["1999", "1,999"]
    assert [number_format.ENGLISH.label(value) for value in (10001.0, 0.1, np.nan)] == ["10001", "0.1", "missing"]
    assert [number_format.percent(share) for share in (0, 1e-5, 0.5, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        "50%",
        ">99.9%",
        "100%",
    ]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["−12,300", "0.25", "4.5M", "1.5e−7", "12.3%", "<1%", "90.0%", "−5%"]),
        ("de", ["−12.300", "0,25", "4,5 Mio.", "1,5e−7", "12,3 %", "<1 %", "90,0 %", "−5 %"]),
        ("ru", ["−12 300", "0,25", "4,5 млн", "1,5e−7", "12,3 %", "<1 %", "90,0 %", "−5 %"]),
    ],
)
def test_a_language_has_its_own_separators(language, expected):
    numbers = NumberFormat(language)
    texts = [numbers.number(value) for value in (-12345, 0.25, 4.5e6, 1.5e-7)]
    texts += [numbers.percent(0.1234), numbers.percent(0.004, 0), numbers.percent(0.9, trim=False)]
    texts += [numbers.percent_tick(-0.05)]
    assert [text.replace("\xa0", " ") for text in texts] == expected


@given(st.floats(1e-4, 1e14), st.sampled_from(["en", "de", "ru", "hi"]))
def test_an_exact_number_reads_back(value, language):
    assert float(parse_decimal(NumberFormat(language).exact(value), language)) == value


@pytest.mark.parametrize(
    ("values", "name", "expected"),
    [
        ([-0.5, 1e-17, 0.5, 1], None, ["−0.5", "0", "0.5", "1.0"]),
        ([1990, 2000], "Year", ["1990", "2000"]),
        ([0, 5e5, 1e6, 1.5e6], None, ["0", "500k", "1M", "1.5M"]),
        ([1e6, 1e6 + 1000], None, ["1M", "1.001M"]),
        ([3.0], None, ["3"]),
    ],
)
def test_ticks_can_be_told_apart(values, name, expected):
    assert NumberFormat().ticks(values, name) == expected


def test_zero_has_no_sign():
    assert [NumberFormat().fixed(-0.001, 1), NumberFormat().percent(-1e-9)] == ["0.0", "0%"]


@pytest.mark.parametrize("language", ["sw", "de", "ru", "fr", "pt"])
@pytest.mark.parametrize("exponent", [6, 9, 12])
def test_a_large_number_keeps_its_size_in_every_language(language, exponent):
    text = NumberFormat(language).number(2.5 * 10**exponent)
    assert text == f"{25 * 10 ** (exponent - 1):,}" or text[:3] in ("2.5", "2,5")


def test_ticks_are_compact_only_where_that_is_shorter():
    ticks = NumberFormat().ticks
    assert ticks([-2e5, 0, 2e5, 4e5], compact=True) == ["−200k", "0", "200k", "400k"]
    assert ticks([2000, 4000], compact=True) == ["2,000", "4,000"]
    assert ticks([20100, 20200], compact=True) == ["20,100", "20,200"]
