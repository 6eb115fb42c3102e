"""Measuring and shortening text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treeviz._plots.style.fonts import Font


@given(
    st.lists(st.text("ab_ W", min_size=1, max_size=70), min_size=1, max_size=8, unique=True),
    st.integers(50, 150),
    st.integers(1, 2),
)
def test_shortened_names_fit_and_stay_distinct(names, width, n_lines):
    font = Font(("DejaVu Sans",), 8)
    names = [f"Common stem of all {name} and a common end" for name in names]
    fitted_names = font.fit_all(names, width, n_lines)
    assert len(set(fitted_names)) == len(names)
    assert all(font.width(name) <= width and name.count("\n") < n_lines for name in fitted_names)


FONT = Font(("DejaVu Sans",), 10)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MonthsSincePurchase", "MonthsSince\nPurchase"),
        ("months_since_purchase", "months_since_\npurchase"),
        ("months since purchase", "months since\npurchase"),
    ],
)
def test_names_wrap_at_capitals_underscores_and_spaces(text, expected):
    assert FONT.wrap(text, 85) == expected


def test_a_name_is_shortened_at_its_end_but_keeps_its_tail():
    short = FONT.fit("Months since the last purchase = 12", 100, tail=" = 12")
    assert short.startswith("Months")
    assert short.endswith("… = 12")


def test_names_that_begin_alike_keep_the_part_that_differs():
    names = [f"number_of_late_payments_in_{period}" for period in ("2023", "2024")]
    assert [name[-5:] for name in FONT.fit_all(names, 90)] == ["…2023", "…2024"]


@pytest.mark.parametrize("width", [8, 20, 40])
def test_an_escaped_dollar_and_mathtext_are_never_divided(width):
    lines = FONT.wrap(r"\$\$\$\$ $a + b_1$", width).split("\n")
    assert not any(line.endswith("\\") for line in lines)
    assert any("$a + b_1$" in line for line in lines)


def test_even_wrapping_prefers_a_bracket():
    assert FONT.wrap_evenly("Share of the total (mean and range)", 150) == "Share of the total\n(mean and range)"


@given(st.lists(st.text("abW", min_size=1, max_size=20), min_size=1, max_size=5), st.integers(20, 120))
def test_a_word_is_shortened_but_never_broken(words, width):
    words = [word.capitalize() for word in words]
    assert FONT.wrap(" ".join(words), width).split() == words
    *whole, last = FONT.fit(" ".join(words), width, 3).split()
    assert whole == words[: len(whole)]
    assert last == words[-1] or last.endswith("…")


def test_a_shortened_name_differs_from_those_that_are_not_shown():
    shown, hidden = (f"number_of_late_payments_in_{period}" for period in ("2023", "2024"))
    assert FONT.fit_all([shown], 90, others=[hidden])[0].endswith("…2023")


@given(st.lists(st.text("ilmw", min_size=1, max_size=12), min_size=1, max_size=25), st.integers(20, 200))
def test_each_line_takes_as_many_words_as_fit(words, width):
    lines = words[:1]
    for word in words[1:]:
        longer = f"{lines[-1]} {word}"
        lines = [*lines[:-1], longer] if FONT.width(longer) <= width else [*lines, word]
    assert FONT.wrap(" ".join(words), width).split("\n") == lines
