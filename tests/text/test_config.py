"""`set_config` and `config_context`."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from treeviz import config_context, set_config
from treeviz._config import Config, current_config
from treeviz._text.labels import Labels


def rows(count):
    return Labels().say("common.rows", count=count)


def test_contexts_nest_and_restore_even_after_an_error():
    with config_context(language="de"):
        with pytest.raises(ZeroDivisionError), config_context(phrases={"common.rows": "n = {count}"}):
            assert rows(1200) == "n = 1.200"
            set_config(language="ru")
            raise ZeroDivisionError
        assert rows(1200) == "1.200 Zeilen"
    assert rows(1200) == "1,200 rows"


def test_settings_belong_to_their_thread():
    with config_context(language="de"), ThreadPoolExecutor(1) as pool:
        assert pool.submit(rows, 2).result() == "2 rows"
        pool.submit(set_config, language="ru").result()
        assert rows(2) == "2 Zeilen"


def test_labels_keep_the_settings_of_their_call():
    phrases = {"common.missing": "?"}
    with config_context(language="de", phrases=phrases):
        labels = Labels(value_format="{x:,.1f} €")
    phrases["common.missing"] = "changed"
    for each in (labels, pickle.loads(pickle.dumps(labels))):
        assert (each.missing, each.value(1234.5), each.say("common.rows", count=1)) == ("?", "1.234,5 €", "1 Zeile")


def test_russian_plurals():
    with config_context(language="ru"):
        assert [rows(n) for n in (1, 3, 11, 21)] == ["1 строка", "3 строки", "11 строк", "21 строка"]


def test_a_region_uses_its_languages_words():
    with config_context(language="de-AT"):
        assert rows(2) == "2 Zeilen"


def test_another_locale_gets_its_numbers_and_the_users_words_else_english():
    with config_context(language="fr"), pytest.warns(UserWarning, match="no catalogue for language='fr'"):
        assert [rows(0), rows(1200)] == ["0 rows", "1\u202f200 rows"]
    with config_context(language="fr", phrases={"common.rows": {"one": "{count} ligne", "other": "{count} lignes"}}):
        assert [rows(0), rows(2)] == ["0 ligne", "2 lignes"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"language": "klingon"}, "not a known locale"),
        ({"language": ""}, "not a known locale"),
        ({"language": 5}, "locale's name"),
        ({"mathtext": "yes"}, "True or False"),
        ({"phrases": ["a"]}, "must be a dict"),
        ({"phrases": {"common.mising": "x"}}, "nearest is 'common.missing'"),
        ({"phrases": {"common.missing": 5}}, "must be a string"),
        ({"phrases": {"common.missing": {"other": "x"}}}, "must be a string"),
        ({"phrases": {"common.rows": {"one": "x"}}}, "'other'"),
        ({"phrases": {"common.rows": "{n} rows"}}, "it can use {count}"),
        ({"phrases": {"common.rows": "{count.real}"}}, "unknown placeholder"),
        ({"phrases": {"common.rows": "{count:d}"}}, "takes no format"),
        ({"language": "de", "phrases": {"common.rows": "{count"}}, "cannot be read"),
    ],
)
def test_bad_settings_are_refused_and_change_nothing(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        set_config(**settings)
    assert current_config() == Config()


@pytest.mark.slow
def test_english_needs_no_babel():
    code = (
        "import sys, treeviz; from treeviz._text.labels import Labels;"
        "print(Labels().say('common.rows', count=1200), 'babel' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "1,200 rows False"
