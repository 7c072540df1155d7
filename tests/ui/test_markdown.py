import pytest

from foreword.ui.markdown import MAX_CHARS, tree


@pytest.mark.parametrize(
    "text",
    ["*" * 9000 + "a" + "*" * 9000, ">" * 200 + " a", "- " * 200 + "a", "a" * (MAX_CHARS + 1)],
    ids=["emphasis", "quotes", "lists", "length"],
)
def test_what_is_too_deep_or_long_is_shown_whole_as_plain_text(text):
    assert tree(text) == ["pre", {}, text]


def test_pasted_text_is_not_hidden():
    text = "[warn]: retry &amp; <b>stop</b> __init__"
    _, _, (_, _, *pieces) = tree(text)
    assert "".join(pieces) == text
