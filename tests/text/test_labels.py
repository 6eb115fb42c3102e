"""The user's labels and formats."""

import re

from hypothesis import given
from hypothesis import strategies as st

from treeviz._text.labels import Labels


@given(st.lists(st.floats(-1e10, 1e10), min_size=1, max_size=5), st.sampled_from([None, "${x:,.0f}", "{:.2f}"]))
def test_no_amount_reads_as_a_signed_zero(numbers, value_format):
    for text in Labels(value_format=value_format).amounts(numbers):
        assert text[0] not in "+−" or re.search("[1-9]", text)
