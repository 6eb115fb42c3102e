"""Keeps matplotlib from reading dollar signs as mathtext, unless the user asks for it."""

from matplotlib.mathtext import MathTextParser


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


def check_math(text: str) -> None:
    """Refuse now the mathtext that matplotlib would refuse only when the figure is drawn."""
    for line in filter(has_math, text.split("\n")):
        try:
            MathTextParser("path").parse(line)
        except ValueError as error:
            raise ValueError(
                f"{text!r} is not valid mathtext; correct it, or write \\$ for a dollar sign.{error}"
            ) from None
