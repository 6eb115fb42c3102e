"""Settings that apply to every plot: its language, its phrases and mathtext."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from treeviz._docstrings import fill_parameters
from treeviz._text.catalogue import Phrase, checked_phrases
from treeviz._text.locales import checked_language


@dataclass(frozen=True)
class Config:
    """The settings at one moment."""

    language: str = "en"
    phrases: Mapping[str, Phrase] = field(default_factory=dict)
    mathtext: bool = False


class _ThreadState(threading.local):
    config = Config()


_state = _ThreadState()


def current_config() -> Config:
    return _state.config


def set_config(
    language: str | None = None, phrases: Mapping[str, Phrase] | None = None, mathtext: bool | None = None
) -> None:
    """Choose the language and wording of the plots that this thread makes from now on.

    A plot keeps the settings of its call, whenever it is drawn. As in scikit-learn, a setting that is
    left at None stays as it is.

    Parameters
    ----------
    language : str, optional
        The locale of words and numbers, at first ``"en"``. Catalogues of words ship for ``"en"``,
        ``"ru"`` and ``"de"``, and serve their regions too, such as ``"de_CH"``. Any other locale gets its
        number formats, and its words from `phrases`, else English with a warning. Frames and errors
        stay English.
    phrases : dict, optional
        Replacements for catalogue entries, by key. They may use the entry's placeholders. An entry with
        a ``{count}`` also takes a dict of plural forms, such as ``{"one": ..., "other": ...}``. The dict
        takes the place of any earlier one, so ``{}`` restores the catalogue.
    mathtext : bool, optional
        Whether ``$…$`` is read as mathtext in the labels, formats and phrases that you pass; at first
        False. Names taken from the data are always literal.

    See Also
    --------
    config_context : The same, for one block of code.

    Notes
    -----
    A format string in ``value_format`` or ``feature_formats`` takes the language's separators; a function or a
    Formatter is used as it is. Names from your data are not translated, and a control character in one is spelt
    out. Text needs a font that has its letters: set ``rcParams["font.family"]``.

    A phrase may use the placeholders of its entry, and ``{Measure}`` is ``{measure}`` with a capital. An entry with
    ``{count}`` also takes a dict of plural forms, which must have ``"other"``. An unknown key or placeholder is an
    error.

    A key that ends in ``_short`` is the form for a small Axes, where an empty one drops a note. If you replace only
    the long phrase, yours is used at every size.

    A lone ``$`` stays a dollar sign, and bad mathtext is refused in the call. ``text.usetex`` is not supported.

    Examples
    --------
    >>> import treeviz
    >>> treeviz.set_config(language="de", phrases={"common.missing": "k. A."})
    >>> treeviz.set_config(language="en", phrases={})
    """
    config = current_config()
    if language is not None:
        config = replace(config, language=checked_language(language))
    if phrases is not None:
        config = replace(config, phrases=checked_phrases(phrases))
    if mathtext is not None:
        if mathtext not in (True, False):
            raise TypeError(f"mathtext must be True or False, got {mathtext!r}")
        config = replace(config, mathtext=bool(mathtext))
    _state.config = config


@contextmanager
@fill_parameters(set_config)
def config_context(
    *, language: str | None = None, phrases: Mapping[str, Phrase] | None = None, mathtext: bool | None = None
) -> Iterator[None]:
    """Change the settings of `set_config` for one block of code, and restore them afterwards.

    Yields
    ------
    None

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import treeviz
    >>> model = DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    >>> with treeviz.config_context(language="ru"):
    ...     ax = treeviz.plot_tree_graph(model, ax=Figure().subplots())
    """
    before = current_config()
    set_config(language=language, phrases=phrases, mathtext=mathtext)
    try:
        yield
    finally:
        _state.config = before
