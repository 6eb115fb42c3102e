"""The catalogues agree with each other and with the source."""

import ast
import re
from pathlib import Path

import pytest
from babel import Locale
from languages import LANGUAGES, untranslated
from matplotlib.figure import Figure

import treeviz
from treeviz._text.catalogue import placeholders_of, read_catalogue, templates_of
from treeviz._text.labels import Labels

ENGLISH = read_catalogue("en")


@pytest.fixture(scope="module")
def strings_in_source():
    files = Path(treeviz.__file__).parent.rglob("*.py")
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_catalogue_has_every_key_placeholder_and_plural_form(language):
    catalogue = read_catalogue(language)
    assert set(catalogue) == set(ENGLISH)
    forms = Locale(language).plural_form.tags | {"other"}
    for key, phrase in catalogue.items():
        expected = placeholders_of(ENGLISH[key])
        assert expected <= placeholders_of(ENGLISH.get(key.removesuffix("_short"), phrase)), key
        assert all(placeholders_of(template) == expected for template in templates_of(phrase)), key
        if not isinstance(phrase, str):
            assert set(phrase) == forms and "count" in expected, key


def test_keys_are_tidy():
    assert [key for key in ENGLISH if not re.fullmatch(r"[a-z]+\.[a-z][a-z0-9_]*", key)] == []


@pytest.mark.slow
def test_every_key_is_used(strings_in_source):
    assert {key.removesuffix("_short") for key in set(ENGLISH) - strings_in_source} - strings_in_source == set()


def test_every_key_in_the_source_exists(strings_in_source):
    tables = "|".join({key.partition(".")[0] for key in ENGLISH})
    keys = {text for text in strings_in_source if re.fullmatch(rf"({tables})\.(?!png|pdf|svg)\w+", text)}
    assert keys - set(ENGLISH) == set()


def test_text_that_bypasses_the_catalogue_is_found():
    def draw():
        labels, figure = Labels(), Figure()
        texts = ["Average", "0.5", "12%", "Sale_", labels.feature_equals("Sale_Price", None), labels.value(1.5e-7)]
        for text in texts:
            figure.text(0.5, 0.5, text)
        return figure

    assert untranslated(draw, names=["Sale_Price"]) == ["Average", "0.5", "12%"]
