"""Measuring and shortening text."""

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
