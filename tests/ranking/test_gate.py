"""The gate's rules, on given chances, so that they hold whatever the weights are."""

from foreword.code.ranking import calibration, gate, prompt
from foreword.code.ranking.gate import Candidate

REQUEST = prompt.parse("fix the total")
ISSUE = prompt.parse("The total is wrong\n" + "It adds the coupon twice. " * 10)


def tiers(candidates, asked=REQUEST, seen=()):
    candidates = [c if isinstance(c, Candidate) else Candidate(c, c) for c in candidates]
    return gate.choose(candidates, asked, 8, seen)


def test_likely_files_get_code_plausible_ones_a_pointer_and_long_shots_nothing():
    assert tiers([0.8, 0.2, 0.05]) == {0: "code", 1: "pointer"}
    assert tiers([0.3, 0.3]) == {0: "pointer", 1: "pointer"}
    assert tiers([0.2, 0.05]) == {}
    assert tiers([Candidate(0.9, read_chance=0.1)]) == {0: "pointer"}


def test_what_is_named_comes_however_unlikely():
    assert tiers([0.05, Candidate(0.01, 0.01, is_named=True)]) == {1: "pointer"}
    assert tiers([0.05, Candidate(0.2, 0.2, is_named=True)]) == {1: "code"}


def test_what_the_agent_knows_is_no_reason_to_speak_of_other_files():
    assert tiers([0.8, 0.2], seen=[0]) == {}
    assert tiers([Candidate(0.3, 0.3, is_touched=True), 0.2]) == {}


def test_an_issue_gets_its_five_best_files_in_order_unless_none_is_plausible():
    assert tiers([0.2] + [0.01] * 8, ISSUE) == dict.fromkeys(range(5), "pointer")
    assert list(tiers([0.1, 0.8, 0.01], ISSUE).values()) == ["code", "code", "pointer"]
    assert tiers([0.01] * 9, ISSUE) == {}


def test_the_record_moves_the_gate_by_its_weight_and_the_latest_turns_count_most():
    miss, hit = ({"a.py": 0.6}, ["b.py"]), ({"a.py": 0.6}, ["a.py"])
    assert calibration.shift([]) == calibration.shift([({}, ["a.py"])]) == 0
    assert calibration.shift([miss] * 20) < calibration.shift([miss] * 2) < 0
    assert calibration.shift([hit] * 20 + [miss] * 20) > calibration.shift([miss] * 20 + [hit] * 20)
