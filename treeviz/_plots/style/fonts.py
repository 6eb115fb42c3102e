"""Measures, wraps and shortens text, in points and without a renderer."""

import functools
import os
import re
import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any
from unicodedata import east_asian_width

from matplotlib import rcParams
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from treeviz._text.phrases import has_math

SMALLEST = 7.0
LEADING = 1.22
_HINTING = 1.05  # on screen, hinted letters run a little wider than their outlines
_NARROWEST_LETTER = 0.125  # ems
_ELLIPSIS = "…"
_TELLING_LETTERS = 3  # a shortened text needs more than so many that are its own
# An escaped dollar sign and a stretch of mathtext are never divided.
_LETTER = re.compile(r"\\\$|\$(?:\\\$|[^$])*\$|.", re.DOTALL)


@functools.lru_cache(maxsize=20_000)
def _width_per_point(line: str, family: tuple[str, ...], bold: bool, file: str) -> float:
    """`file` is part of the key because rcParams decide what a family means."""
    font = FontProperties(family=list(family), weight="bold" if bold else "normal", size=100)
    is_math = rcParams["text.parse_math"] and has_math(line)
    shown = line if is_math else line.replace(r"\$", "$")
    return float(text_to_path.get_text_width_height_descent(shown, font, ismath=is_math)[0]) / 100


@dataclass(frozen=True)
class Font:
    """A font family at one size."""

    family: tuple[str, ...]
    size: float
    bold: bool = False

    @classmethod
    def from_rc(cls, key: str) -> "Font":
        """The font whose size is the rcParam `key`, such as "axes.labelsize"."""
        settings: Any = rcParams
        return cls(tuple(rcParams["font.family"]), FontProperties(size=settings[key]).get_size_in_points())

    @classmethod
    def of(cls, text: Text) -> "Font":
        return cls(tuple(text.get_fontfamily()), float(text.get_fontsize()))

    @classmethod
    def of_ticks(cls, axis: Axis) -> "Font":
        """The font of an axis' tick labels, which the user may have changed from rcParams."""
        return cls.of(axis.majorTicks[0].label1)

    def sized(self, size: float) -> "Font":
        """At another size, but not below 7 points unless this font already is."""
        return replace(self, size=max(size, min(SMALLEST, self.size)))

    @property
    def bolded(self) -> "Font":
        return replace(self, bold=True)

    @property
    def line(self) -> float:
        return self.size * LEADING

    @property
    def properties(self) -> FontProperties:
        return FontProperties(family=list(self.family), size=self.size, weight="bold" if self.bold else "normal")

    @functools.cached_property
    def _file(self) -> str:
        return str(findfont(self.properties))

    def width(self, text: str) -> float:
        widths = [_width_per_point(line, self.family, self.bold, self._file) for line in text.split("\n") if line]
        return max(widths, default=0.0) * self.size * _HINTING

    def height(self, text: str) -> float:
        return count_lines(text) * self.line

    def widest_word(self, text: str) -> float:
        """The least width at which the text breaks only at spaces."""
        return max((self.width(word.rstrip(" ")) for word in _split(text, _ends_word)), default=0.0)

    def widest_word_part(self, text: str) -> float:
        """The least width at which the text breaks only at spaces, underscores and capitals."""
        return max((self.width(part.rstrip(" ")) for part in _split(text, _ends_word_part)), default=0.0)

    def wrap(self, text: str, width: float) -> str:
        """Breaks at spaces, else after underscores and before capitals. A word that is still too wide overhangs."""
        return "\n".join(line for paragraph in text.split("\n") for line in self._lines(paragraph, width))

    def wrap_evenly(self, text: str, width: float) -> str:
        """As `wrap`, in as many lines, but before a bracket or else into lines of like length."""
        wrapped = self.wrap(text, width)
        n_lines = count_lines(wrapped)
        if n_lines == count_lines(text):
            return wrapped
        at_bracket = self.wrap(text.replace(" (", "\n(", 1), width)
        if " (" in text and count_lines(at_bracket) == n_lines:
            return at_bracket
        for share in (0.6, 0.7, 0.8, 0.9):
            narrower = self.wrap(text, share * width)
            if count_lines(narrower) == n_lines and narrower.split() == wrapped.split():
                return narrower
        return wrapped

    def _lines(self, text: str, width: float) -> list[str]:
        if self.width(text) <= width:
            return [text]
        pieces, lines = self._pieces(text, width), []
        # Measuring is slow, so the search for a line's end starts where letters of the mean width would put it.
        ends, n_letters = [0, *accumulate(map(len, pieces))], len(text) * width / self.width(text)
        start = 0
        while start < len(pieces):
            stop = max(bisect_left(ends, ends[start] + n_letters) - 1, start + 1)
            while stop > start + 1 and self.width("".join(pieces[start:stop]).rstrip(" ")) > width:
                stop -= 1
            while stop < len(pieces) and self.width("".join(pieces[start : stop + 1]).rstrip(" ")) <= width:
                stop += 1
            lines.append("".join(pieces[start:stop]).rstrip(" "))
            start = stop
        return lines

    def _pieces(self, text: str, width: float) -> list[str]:
        """The text's words, with those that are too wide divided further."""
        pieces = []
        for word in _split(text, _ends_word):
            pieces += [word] if self.width(word.rstrip(" ")) <= width else _split(word, _ends_word_part)
        return pieces

    def fits(self, text: str, width: float, n_lines: int) -> bool:
        wrapped = self.wrap(text, width)
        return count_lines(wrapped) <= n_lines and self.width(wrapped) <= width

    def fit(self, text: str, width: float, n_lines: int = 1, tail: str = "") -> str:
        """Wrapped, and as a last resort shortened at the end. `tail` is an ending of the text that stays."""
        most_letters = int(width * n_lines / (_NARROWEST_LETTER * self.size))
        if len(_LETTER.findall(text)) <= most_letters and self.fits(text, width, n_lines):
            return self.wrap(text, width)

        # Search for the longest beginning that fits.
        letters = _LETTER.findall(text.removesuffix(tail))
        best = None
        low, high = 1, min(len(letters) - 1, most_letters)
        while low <= high:
            middle = (low + high) // 2
            shortened = "".join(letters[:middle]).rstrip() + _ELLIPSIS + tail
            if self.fits(shortened, width, n_lines):
                best, low = self.wrap(shortened, width), middle + 1
            else:
                high = middle - 1
        if best is None and tail:
            return self.fit(text, width, n_lines)
        return best or _ELLIPSIS

    def fit_all(
        self,
        texts: Sequence[str],
        width: float,
        n_lines: int = 1,
        tails: Sequence[str] = (),
        others: Sequence[str] = (),
    ) -> list[str]:
        """As `fit`, but texts that differ still differ afterwards, and so do their parts before the tails.

        A text also keeps the part that tells it from the `others`, which are not shown.
        """
        tail_of = dict.fromkeys(texts, "") | dict(zip(texts, tails, strict=False))
        heads = sorted({*others, *(text.removesuffix(tail) for text, tail in tail_of.items())}, key=_without_spaces)
        fitted = {}
        for text, tail in tail_of.items():
            fitted[text] = self.fit(text, width, n_lines, tail)
            kept, ellipsis, _ = fitted[text].partition(_ELLIPSIS)
            if ellipsis and _without_spaces(fitted[text]) != _without_spaces(text):
                shared = _shared_beginning(heads, kept[:-_TELLING_LETTERS])
                telling = self._fit_difference(text, shared, width, n_lines, tail)
                # "Year_R…" reads better than "Y…Re…", as long as no other text begins so.
                if telling.count(_ELLIPSIS) < 2 or _shared_beginning(heads, kept):
                    fitted[text] = telling

        alike = defaultdict(list)
        for text, short in fitted.items():
            alike[short].append(text)
        for group in alike.values():
            if len(group) > 1:
                shared = _common_prefix(group)
                fitted.update({text: self._fit_difference(text, shared, width, n_lines) for text in group})

        counts = Counter(fitted.values())
        still_alike = [text for text, short in fitted.items() if counts[short] > 1]
        for number, text in enumerate(still_alike, 1):
            mark = f" #{number}"
            fitted[text] = self.fit(text, width - self.width(mark), n_lines) + mark
        return [fitted[text] for text in texts]

    def _fit_difference(self, text: str, shared: str, width: float, n_lines: int, tail: str = "") -> str:
        """The text's beginning, then the part that follows what it has `shared` with others, then its tail."""
        parts = _split(text.removesuffix(tail), _ends_word_part)
        beginning = ""
        while len(parts) > 1 and len(beginning + parts[0]) <= len(shared):
            beginning += parts.pop(0)
        if not beginning:
            return self.fit(text, width, n_lines, tail)
        ending = self.fit("".join(parts), 0.6 * min(width, n_lines * width - self.width(tail))) + tail
        return self.fit(beginning + ending, width, n_lines, ending)


def _without_spaces(text: str) -> str:
    """The same however the text is wrapped."""
    return "".join(text.split())


def _common_prefix(texts: Sequence[str]) -> str:
    return os.path.commonprefix(list(texts))  # noqa: RUF071 (letter by letter is meant)


def _shared_beginning(texts: Sequence[str], start: str) -> str:
    """What the texts that begin with `start` have in common, if they are several. They are sorted without spaces."""
    start = _without_spaces(start)
    first = bisect_left(texts, start, key=_without_spaces)
    end = bisect_left(texts, start + chr(sys.maxunicode), key=_without_spaces)
    return _common_prefix([texts[first], texts[end - 1]]) if end - first > 1 else ""


def count_lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _ends_word(before: str, after: str) -> bool:
    return before == " " and after != " "


def _ends_word_part(before: str, after: str) -> bool:
    is_ideograph = len(after) == 1 and east_asian_width(after) == "W"  # Chinese and Japanese have no spaces.
    return (before in " _/-…" and after not in " _/-…") or (before.islower() and after.isupper()) or is_ideograph


def _split(text: str, breaks_between: Callable[[str, str], bool]) -> list[str]:
    letters = _LETTER.findall(text)
    pieces = letters[:1]
    for before, after in pairwise(letters):
        if breaks_between(before, after):
            pieces.append("")
        pieces[-1] += after
    return pieces
