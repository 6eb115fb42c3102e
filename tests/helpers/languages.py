"""Finds the words and numbers of a figure that do not come from the catalogue."""

import re

from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg

import treeviz
from treeviz._text.catalogue import read_catalogue

LANGUAGES = ("en", "ru", "de")

_PLACEHOLDER_OR_LETTER = re.compile(r"(\{\w+\})|[A-Za-z]")
_EXPONENT = re.compile(r"(?<=\d)e(?=−?\d)")
_ENGLISH_NUMBER = re.compile(r"\d\.\d|\d%")


class _RecordingRenderer(RendererAgg):
    """Keeps each line of text that is drawn, whichever artist draws it."""

    def __init__(self, figure):
        super().__init__(*figure.bbox.size, figure.dpi)
        self.lines = []

    def draw_text(self, gc, x, y, s, *args, **kwargs):
        self.lines.append(s)


def drawn_lines(figure_or_axes):
    """Every line of text that the figure shows."""
    figure = figure_or_axes.figure.figure
    if not isinstance(figure.canvas, FigureCanvasAgg):
        FigureCanvasAgg(figure)
    renderer = _RecordingRenderer(figure)
    figure.draw(renderer)
    return renderer.lines


def _without_latin(phrase):
    if isinstance(phrase, str):
        return _PLACEHOLDER_OR_LETTER.sub(lambda match: match[1] or "г", phrase).replace("%", " %")
    return {form: _without_latin(template) for form, template in phrase.items()}


def untranslated(draw, names=()):
    """The lines of text with an English number, or a Latin word that is no part of the user's `names`.

    `draw()` returns a Figure or an Axes. It runs in a made-up language that has Russian numbers and no Latin letter.
    """
    phrases = {key: _without_latin(phrase) for key, phrase in read_catalogue("en").items()}
    with treeviz.config_context(language="ru", phrases=phrases):
        drawn = draw()
    names = [str(name) for name in names]
    found = []
    for line in drawn_lines(drawn):  # outside the context, since a plot keeps the settings of its call
        rest = line
        for name in sorted(names, key=len, reverse=True):
            rest = re.sub(rf"(?<![A-Za-z]){re.escape(name)}(?![A-Za-z])", " ", rest)
        words = re.findall("[A-Za-z]+", _EXPONENT.sub("", rest))
        # A name may have been wrapped or shortened.
        has_own_word = any(all(word not in name for name in names) for word in words)
        if has_own_word or _ENGLISH_NUMBER.search(rest):
            found.append(line)
    return found
