"""Measures, wraps and shortens text, in points and without a renderer."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from matplotlib.font_manager import FontProperties, findfont
from matplotlib.textpath import text_to_path

SMALLEST = 7.0
LEADING = 1.22
_HINTING = 1.05  # on screen, hinted letters run a little wider than their outlines
_PIECES = re.compile(r"[^ _/\-]*[ _/\-]+|[^ _/\-]+")
_WORDS = re.compile(r"[^ ]* +|[^ ]+")


@functools.lru_cache(maxsize=20_000)
def _width_per_point(line: str, family: tuple[str, ...], bold: bool, file: str) -> float:
    """`file` is part of the key because rcParams decide what a family means."""
    font = FontProperties(family=list(family), weight="bold" if bold else "normal", size=100)
    return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]) / 100


@dataclass(frozen=True)
class Font:
    family: tuple[str, ...]
    size: float
    bold: bool = False

    def sized(self, size: float) -> "Font":
        return replace(self, size=max(SMALLEST, size))

    @property
    def strong(self) -> "Font":
        return replace(self, bold=True)

    @property
    def line(self) -> float:
        return self.size * LEADING

    @property
    def properties(self) -> FontProperties:
        return FontProperties(family=list(self.family), size=self.size, weight="bold" if self.bold else "normal")

    @property
    def literal(self) -> dict[str, Any]:
        """Keywords for a Text that prints its string as typed."""
        return {"fontproperties": self.properties, "parse_math": False, "usetex": False}

    @functools.cached_property
    def _file(self) -> str:
        return str(findfont(self.properties))

    def width(self, text: str) -> float:
        widest = max(
            _width_per_point(line, self.family, self.bold, self._file) if line else 0 for line in text.split("\n")
        )
        return widest * self.size * _HINTING

    def height(self, text: str) -> float:
        return (text.count("\n") + 1) * self.line if text else 0.0

    def wrap(self, text: str, width: float) -> str:
        """Breaks at spaces, else after underscores and the like, else anywhere."""
        return "\n".join(line for paragraph in text.split("\n") for line in self._lines(paragraph, width))

    def _lines(self, text: str, width: float) -> list[str]:
        if self.width(text) <= width:
            return [text]
        lines = [""]
        for word in _WORDS.findall(text):
            for piece in [word] if self.width(word.rstrip()) <= width else _PIECES.findall(word):
                for part in [piece] if self.width(piece.rstrip()) <= width else piece:
                    if lines[-1] and self.width((lines[-1] + part).rstrip()) > width:
                        lines.append("")
                    lines[-1] += part
        return [line.rstrip() for line in lines]

    def fit(self, text: str, width: float, n_lines: int = 1, keep: int | None = None) -> str:
        """Wrapped, and if need be cut in the middle. The part around position `keep` survives the cut."""

        def attempt(length: int) -> str | None:
            wrapped = self.wrap(_cut(text, length, keep), width)
            return wrapped if wrapped.count("\n") < n_lines else None

        best = attempt(len(text)) if len(text) * self.size / 8 <= width * n_lines else None
        low, high = 1, 0 if best is not None else min(len(text) - 1, int(width * n_lines * 8 / self.size))
        while low <= high:
            middle = (low + high) // 2
            if (found := attempt(middle)) is None:
                high = middle - 1
            else:
                best, low = found, middle + 1
        return "…" if best is None else best

    def fit_all(self, texts: Sequence[str], width: float, n_lines: int = 1) -> list[str]:
        """As `fit`, but texts that differ still differ afterwards."""
        fitted = {text: self.fit(text, width, n_lines) for text in texts}
        alike = defaultdict(list)
        for text, short in fitted.items():
            alike[short].append(text)
        for group in (group for group in alike.values() if len(group) > 1):
            keep = len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False))))
            fitted.update({text: self.fit(text, width, n_lines, keep) for text in group})
        counts = Counter(fitted.values())
        for number, text in enumerate([text for text, short in fitted.items() if counts[short] > 1], 1):
            mark = f" #{number}"
            fitted[text] = self.fit(text, width - self.width(mark), n_lines) + mark
        return [fitted[text] for text in texts]


def _cut(text: str, length: int, keep: int | None) -> str:
    if length >= len(text):
        return text
    tail = length * 2 // 5
    if keep is None:
        return f"{text[: length - tail].rstrip()}…{text[len(text) - tail :].lstrip()}"
    start = min(max(keep - length // 5, length // 2), len(text) - (length + 1) // 2)
    end = start + (length + 1) // 2
    return f"{text[: length // 2].rstrip()}…{text[start:end]}{'…' * (end < len(text))}"
