"""The gate's rules, on given chances, so that they hold whatever the weights are."""

import math

from foreword.code.ranking import gate


def tiers(chances, words=8, on_topic=0.8, seen=(), **features):
    usual = dict.fromkeys(("issue", "follow-up", "has symbol", "has path"), 0.0)
    features = usual | {"words": math.log1p(words)} | features
    return list(gate.choose(chances, features, on_topic, 8, seen=seen).values())


def test_a_direct_question_gets_code_at_a_chance_where_a_vague_prompt_gets_pointers():
    assert tiers([0.25, 0.02]) == ["pointer", "pointer"]
    assert tiers([0.25, 0.02], on_topic=0.99) == ["code", "pointer"]
    assert tiers([0.25, 0.02], **{"has symbol": 1.0}) == ["code", "pointer"]
    assert tiers([0.25, 0.02], words=30, on_topic=0.99) == ["pointer", "pointer"]


def test_seen_lines_are_no_reason_to_show_other_files():
    assert tiers([0.6, 0.1]) == ["code", "glimpse"]
    assert tiers([0.6, 0.1], seen=[0]) == ["pointer", "pointer"]


def test_an_issue_gets_five_files_however_unlikely_unless_it_is_off_topic():
    assert tiers([0.01] * 9, words=80) == []
    assert tiers([0.01] * 9, words=80, issue=1.0) == ["pointer"] * 5
    assert tiers([0.01] * 9, words=80, issue=1.0, on_topic=0.1) == []
