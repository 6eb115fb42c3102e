"""How numbers are written."""

import numpy as np
import pytest

from treeviz._text import number_format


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
    assert number_format.number(value) == text


def test_cells_labels_and_shares():
    assert [number_format.cell(value) for value in (None, np.nan, True, 123456, "a")] == [
        "missing",
        "missing",
        "True",
        "123,456",
        "a",
    ]
    assert [number_format.cell(1999, name) for name in ("YearBuilt", "area")] == ["1999", "1,999"]
    assert [number_format.label(value) for value in (10001.0, 0.1, np.nan)] == ["10001", "0.1", "missing"]
    assert [number_format.percent(share) for share in (0, 1e-5, 0.5, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        "50%",
        ">99.9%",
        "100%",
    ]
