"""What differs between locales: separators, percents, compact numbers and plural rules.

English is written here, so that Babel is imported only for the other languages.
"""

import functools
from decimal import Decimal
from typing import Any

_ENGLISH_SUFFIXES = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k"))


class EnglishRules:
    decimal_mark = "."
    group_mark = ","

    def grouped(self, whole_number: int) -> str:
        return f"{whole_number:,}"

    def percent(self, digits: str) -> str:
        return f"{digits}%"

    def compact(self, size: Decimal) -> str:
        """A number of a thousand or more, with every digit that it has."""
        unit, suffix = next((pair for pair in _ENGLISH_SUFFIXES if size >= pair[0]), (1, ""))
        return f"{(size / unit).normalize():f}{suffix}"

    def plural_form(self, count: float) -> str:
        return "one" if count == 1 else "other"


class BabelRules:
    def __init__(self, language: str) -> None:
        from babel import Locale, numbers

        self._numbers = numbers
        self._locale = Locale.parse(language)
        self._zero_percent = numbers.format_percent(0, locale=self._locale)
        self.decimal_mark = numbers.get_decimal_symbol(self._locale)
        self.group_mark = numbers.get_group_symbol(self._locale)

    def grouped(self, whole_number: int) -> str:
        return self._numbers.format_decimal(whole_number, locale=self._locale)

    def percent(self, digits: str) -> str:
        return self._zero_percent.replace("0", digits)

    def compact(self, size: Decimal) -> str:
        # Babel counts the zeros of both halves of a pattern such as "0B;-0B", and would misplace the point.
        patterns = self._locale.compact_decimal_formats["short"]["other"]
        if size < 10**6 or ";" in patterns[str(10 ** min(size.adjusted(), 14))].pattern:
            return self._numbers.format_decimal(size, locale=self._locale, decimal_quantization=False)
        return self._numbers.format_compact_decimal(size, locale=self._locale, fraction_digits=17)

    def plural_form(self, count: float) -> str:
        return str(self._locale.plural_form(count))


@functools.cache
def rules_of(language: str) -> EnglishRules | BabelRules:
    return EnglishRules() if language == "en" else BabelRules(language)


def checked_language(language: Any) -> str:
    """The locale's standard name: "de_CH" for "de-ch"."""
    if not isinstance(language, str):
        raise TypeError(f"language must be a locale's name, such as 'en', 'ru' or 'de_CH', got {language!r}")
    if language == "en":
        return language

    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse(language.replace("-", "_")))
    except (UnknownLocaleError, ValueError):
        raise ValueError(
            f"language={language!r} is not a known locale; pass a code such as 'en', 'ru', 'de' or 'pt_BR'"
        ) from None
