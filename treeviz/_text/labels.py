"""What features, classes and amounts are called in a matplotlib figure."""

from dataclasses import dataclass, field
from typing import Any

from matplotlib import rcParams
from matplotlib.mathtext import MathTextParser

from treeviz._text.catalogue import capital
from treeviz._text.number_format import ValueFormat
from treeviz._text.phrases import escape, escape_unpaired, has_math, printable
from treeviz._text.plain_labels import PlainLabels

__all__ = ["Labels", "ValueFormat", "capital"]


@dataclass(frozen=True)
class Labels(PlainLabels):
    """The words and number formats of one plot, fixed when it is called.

    Every string that it returns is ready for matplotlib: dollar signs are escaped, unless they mark mathtext.
    """

    parses_math: bool = field(default_factory=lambda: rcParams["text.parse_math"])

    def __post_init__(self) -> None:
        super().__post_init__()
        # Bad mathtext is refused here, before anything is drawn.
        for text in (self.target_label, *(self.feature_labels or {}).values(), *(self.class_labels or {}).values()):
            self.user_text(text)
        for style in filter(None, (self.value_format, *(self.feature_formats or {}).values())):
            self._formatted(style, 1.0)

    def literal(self, text: Any) -> str:
        """Text from the data, which is never mathtext."""
        shown = printable(str(text))
        return escape(shown) if self.parses_math else shown

    def user_text(self, text: Any) -> str:
        """Text that the user passed, which is mathtext if they asked for that."""
        if not (self.config.mathtext and self.parses_math):
            return self.literal(text)
        shown = printable(str(text))
        _check_math(shown)
        return escape_unpaired(shown)

    def _template(self, template: str) -> str:
        is_math = self.config.mathtext and has_math(template)
        return template if is_math else self.literal(template)


def _check_math(text: str) -> None:
    """Refuse now the mathtext that matplotlib would refuse only when the figure is drawn."""
    for line in filter(has_math, text.split("\n")):
        try:
            MathTextParser("path").parse(line)
        except ValueError as error:
            raise ValueError(
                f"{text!r} is not valid mathtext; correct it, or write \\$ for a dollar sign.{error}"
            ) from None
