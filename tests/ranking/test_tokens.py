import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.text.tokens import query_terms, terms


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("parseHTTPHeaders", "http header"),
        ("rate_limit", "RateLimit"),
        ("retries", "retry"),
        ("allURLs", "url"),
        ("Größe café", "GRÖSSE cafe"),
        ("Проверка пароля", "проверка"),
        ("修复getUserName的缓存问题", "缓存"),
        ("修复getUserName的缓存问题", "getUserName"),
        ("ユーザー名を検証する", "検証"),
        ("사용자를 확인합니다", "사용자"),
        ("ｆｕｌｌ width", "full"),
    ],
)
def test_a_text_has_all_the_terms_of_its_query(text, query):
    assert query_terms(query)
    assert set(query_terms(query)) <= set(terms(text))


def test_words_that_say_nothing_make_no_query():
    assert query_terms("What is it, and why don't we?") == []


@given(st.text(st.characters()))
def test_terms_of_any_text_hold_no_space_or_punctuation(text):
    assert all(unicodedata.category(c)[0] in "LMN" for term in terms(text) for c in term)
    assert all(terms(text))


@given(st.text())
def test_composed_and_decomposed_accents_are_the_same(text):
    assert terms(unicodedata.normalize("NFD", text)) == terms(unicodedata.normalize("NFC", text))
