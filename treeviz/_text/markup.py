"""Keeps text as text: dollar signs are no mathtext unless the user asks for that, and control characters show."""

import re

# All but the line break. No font has them, and XML forbids most, which would spoil a whole SVG file.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters are spelt as in Python, so that labels which differ in one still look different."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escape(text: str) -> str:
    return text.replace("$", r"\$")


def has_math(text: str) -> bool:
    """Whether the dollar signs pair up, which is how matplotlib tells mathtext from a price."""
    n_dollars = text.count("$") - text.count(r"\$")
    return n_dollars > 0 and n_dollars % 2 == 0


def escape_unpaired(text: str) -> str:
    """Text that may hold mathtext. A lone dollar sign is escaped, lest it pair up with one in a longer sentence."""
    if has_math(text):
        return text
    return escape(text.replace(r"\$", "$"))
