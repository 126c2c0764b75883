import string
from pathlib import Path

import pandas as pd
from babel.messages import extract, pofile

from railfault import language, settings
from railfault.worklist import Worklist

CATALOGUE = {each.id: each.string for each in pofile.read_po(language.CATALOGUE.read_bytes().splitlines()) if each.id}


def messages():
    keywords = {"tr": None, "N_": None}
    for path in Path(settings.__file__).parent.rglob("*.py"):
        yield from (found[1] for found in extract.extract_from_file("python", path, keywords))
    notebook = (settings.ROOT / "notebooks/apply.ipynb").read_text(encoding="utf-8")
    yield from (piece.partition('\\"')[0] for piece in notebook.split('tr(\\"')[1:])


def fields(text):
    return {field for _, field, _, _ in string.Formatter().parse(text) if field is not None}


def test_nothing_is_untranslated_and_nothing_is_left_over():
    used = set(messages())
    assert [message for message in used if not CATALOGUE.get(message)] == []
    assert CATALOGUE.keys() - used == set()


def test_a_translation_has_the_fields_of_its_message():
    assert [message for message, chinese in CATALOGUE.items() if fields(message) != fields(chinese)] == []


def test_auto_follows_the_headers_and_a_choice_does_not():
    for chosen, headers, expected in [
        ("auto", ["date", "部件"], "zh"),
        ("auto", ["date"], "en"),
        ("en", ["部件"], "en"),
    ]:
        language.choose(chosen)
        language.follow(headers)
        assert language.current() == expected


def test_our_words_in_a_list_are_translated_and_the_users_are_not():
    frame = pd.DataFrame({"part": ["sheet"], "flag": ["sheet: P1; row"], "band": ["1.5 to 3"]})
    with language.using("zh"):
        translated = Worklist("", "", frame, "", phrases={"band": "{low} to {high}"}).translated(frame)
    assert translated.iloc[0].tolist() == ["sheet", "工作表: P1; 行", "1.5 至 3"]
