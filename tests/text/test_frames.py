import re

from hypothesis import given
from hypothesis import strategies as st

from foreword.text import frames
from foreword.text.cutting import byte_size, cut, repaired

PIECES = ["<", "/", " ", "\n", ">", "&lt;", "&#60;", "&amp;", "lt;", "```", "````", "x"]
PIECES += ["relevant-code", "RELEVANT-MEMORIES", "restored-context", "system-reminder"]
hostile = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(hostile)
def test_no_text_can_open_or_close_a_frame(text):
    block = frames.framed(frames.CODE, text)
    tags = re.findall(r"(?i)(?:<|&lt;|&#60;)[\s/]*(?:relevant|restored|system)", block)
    assert tags == ["<relevant", "</relevant"]
    assert frames.strip_injected(f"before {block} after") == "before  after"


@given(hostile)
def test_no_code_can_end_its_fence(code):
    opening, *inside, closing = frames.fenced(code).split("\n")
    assert opening == closing
    assert not any(closing in line for line in inside)


def test_ordinary_markup_is_left_alone():
    code = "if a < b and <div>&lt;</div>: relevant-code"
    assert frames.defuse(code) == code


def test_a_tag_that_is_only_mentioned_stays():
    text = "why is <relevant-code> empty?"
    assert frames.strip_injected(text) == text


def test_blocks_that_a_host_escaped_are_stripped():
    assert frames.strip_injected("fix it\n&lt;relevant-code&gt;x&lt;/relevant-code&gt;") == "fix it"


@given(st.text(), st.integers(0, 40))
def test_a_cut_fits_and_falls_between_characters(text, size):
    short = cut(text, size)
    assert byte_size(short) <= size
    assert short == text or text.startswith(short.removesuffix("…"))


def test_lone_surrogates_are_repaired_at_any_depth():
    assert repaired({"a": ["x\ud83d", 1]}) == {"a": ["x\ufffd", 1]}
