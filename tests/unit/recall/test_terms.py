import pytest
from hypothesis import given
from hypothesis import strategies as st

from troth._recall.queries import is_tag
from troth._text.terms import key_terms, names, terms


@pytest.mark.parametrize(
    "forms",
    [
        "live lives lived living",
        "allergy allergies allergic",
        "plan plans planned planning",
        "address addresses",
        "grow grew grown",
        "citizen citizens citizenship",
        "locate located location",
        "1,500 1500",
        "study studies studied studying",
        "São sao SÃO",
        "Москва Москве",
        "مُحَمَّد محمد",
        "ＰＲＯ pro",
    ],
)
def test_forms_of_a_word_give_one_term(forms):
    assert len(set(terms(forms))) == 1


@pytest.mark.parametrize("pair", ["ring red", "bus bed", "need nee", "दिल्ली दाल"])
def test_short_words_stay_apart(pair):
    assert len(set(terms(pair))) == len(terms(pair)) == 2


def test_a_dose_matches_however_it_is_spaced():
    assert terms("7.5mg") == terms("7.5 mg") == ["7.5", "mg"]


def test_a_script_without_spaces_gives_characters_and_pairs():
    assert terms("住成都, ok") == ["住", "成", "都", "住成", "成都", "ok"]


def test_a_stop_word_is_searched_only_when_written_as_a_name():
    assert key_terms("Who hit us?") == ["hit"]
    assert key_terms("Who hit the US?") == ["hit", "us"]


def test_a_capital_that_only_opens_a_sentence_is_no_name():
    assert names("Lunch is with Noor. Ada Holt pays.") == set(terms("Noor Ada Holt"))


@given(st.text())
def test_no_text_gives_a_tag(text):
    assert not any(map(is_tag, terms(text)))
