"""The sentences that figures show, by language and key."""

import difflib
import functools
import tomllib
import warnings
from collections.abc import Mapping
from importlib import resources
from string import Formatter
from typing import Any

from treeviz._text.locales import rules_of

# A template, or one template for each plural form.
Phrase = str | Mapping[str, str]

_PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")


class Wording(str):
    """A text that has a short form, for a small Axes."""

    short: str


def with_short(text: str, short: str) -> str:
    if short == text:
        return text
    wording = Wording(text)
    wording.short = str(short)
    return wording


def short_form(text: str) -> str:
    return text.short if isinstance(text, Wording) else text


@functools.cache
def read_catalogue(language: str) -> dict[str, Phrase]:
    """A language's phrases by their keys, "subject.name". It is empty if none ship for the language."""
    catalogue: dict[str, Phrase] = {}
    for file in sorted((resources.files("treeviz._text") / "catalogues").iterdir(), key=lambda file: file.name):
        subject = file.name.removesuffix(".toml")
        phrases = tomllib.loads(file.read_text(encoding="utf-8")).get(language, {})
        catalogue |= {f"{subject}.{name}": phrase for name, phrase in phrases.items()}
    return catalogue


def find_template(key: str, language: str, replacements: Mapping[str, Phrase], count: float | None) -> str:
    """The user's phrase, else the language's, else the English one, in the plural form that `count` needs."""
    base_language = language.partition("_")[0]
    phrase = replacements.get(key, read_catalogue(base_language).get(key))
    if phrase is None:
        phrase = read_catalogue("en")[key]
        warnings.warn(
            f"treeviz has no catalogue for language={language!r}, so the words that phrases= lacks are in English; "
            "pass your own to treeviz.set_config(phrases=...)",
            stacklevel=1,  # one place, so that Python shows it once and not for each phrase
        )
        language = "en"
    if isinstance(phrase, str):
        return phrase
    form = "other" if count is None else rules_of(language).plural_form(count)
    return phrase.get(form, phrase["other"])


def fill_template(template: str, values: Mapping[str, str]) -> str:
    """The template with its placeholders filled. "{Name}" stands for the value of "name" with a capital letter."""
    capitalised = {capital(name): capital(value) for name, value in values.items()}
    return template.format_map({**capitalised, **values})


def capital(text: str) -> str:
    return with_short(*(form[:1].upper() + form[1:] for form in (text, short_form(text))))


def templates_of(phrase: Phrase) -> list[str]:
    return [phrase] if isinstance(phrase, str) else list(phrase.values())


def placeholders_of(phrase: Phrase) -> set[str]:
    """The names of the values that a phrase takes."""
    names = set()
    for template in templates_of(phrase):
        for _, name, format_spec, conversion in Formatter().parse(template):
            if format_spec or conversion:
                raise ValueError(f"the placeholder {{{name}}} takes no format")
            if name is not None:
                names.add(name[:1].lower() + name[1:])
    return names


def checked_phrases(phrases: Any) -> dict[str, Phrase]:
    """A copy of the user's replacements, each of which can be filled in as the entry that it replaces is."""
    if not isinstance(phrases, Mapping):
        raise TypeError(f"phrases must be a dict such as {{'common.missing': 'n/a'}}, got {phrases!r}")
    checked = {}
    for key, phrase in phrases.items():
        _check_key(key)
        allowed = placeholders_of(read_catalogue("en")[key])
        checked[key] = _checked_forms(key, phrase, has_count="count" in allowed)
        _check_placeholders(key, checked[key], allowed)
    return checked


def _check_key(key: Any) -> None:
    english = read_catalogue("en")
    if key not in english:
        nearest = difflib.get_close_matches(str(key), english, n=1, cutoff=0)[0]
        raise ValueError(f"phrases has the unknown key {key!r}; the nearest is {nearest!r}, and the manual lists all")


def _checked_forms(key: str, phrase: Any, has_count: bool) -> Phrase:
    if isinstance(phrase, str):
        return phrase
    if not has_count or not isinstance(phrase, Mapping):
        raise TypeError(f"phrases[{key!r}] must be a string, got {phrase!r}")
    are_forms = all(form in _PLURAL_FORMS and isinstance(text, str) for form, text in phrase.items())
    if not are_forms or "other" not in phrase:
        raise ValueError(
            f"phrases[{key!r}] must give a string for the plural form 'other', and for any of "
            f"{', '.join(map(repr, _PLURAL_FORMS[:-1]))}; got {phrase!r}"
        )
    return dict(phrase)


def _check_placeholders(key: str, phrase: Phrase, allowed: set[str]) -> None:
    try:
        unknown = placeholders_of(phrase) - allowed
    except ValueError as error:
        raise ValueError(f"phrases[{key!r}] cannot be read: {error}; for a brace itself, write two") from None
    if unknown:
        choices = ", ".join(f"{{{name}}}" for name in sorted(allowed)) or "none"
        raise ValueError(
            f"phrases[{key!r}] has the unknown placeholder {{{min(unknown)}}}; it can use {choices}. "
            "For a brace itself, write two"
        )
