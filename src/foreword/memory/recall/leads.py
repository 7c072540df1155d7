"""Which earlier sessions are near enough to a prompt to be worth reading."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from foreword.memory.capture.statements import own_lines
from foreword.memory.language import cues, english, prose
from foreword.memory.language.vocabulary import topic_terms
from foreword.memory.recall import quotes
from foreword.memory.relevance import BREADTH_WEIGHT, Question, Verdict, memory_gate
from foreword.search.index import Hit

# A short statement by the user is what a memory would have been, and faces nearly the same gate.
MAX_REMARK_CHARS = 500
MIN_REMARK_TERMS = 3
REMARK_MARGIN = 0.06
MIN_REMARK_WEIGHT = 0.95
MIN_NEWS_WEIGHT = 0.1  # of its words that the prompt lacks
WHOLE_SHARE = 0.9
PART_REMARK_GATE = 0.6  # by words alone, for one sentence of a message
# What is quoted from a conversation must itself share this weight of words with the prompt.
MIN_QUOTED_WEIGHT = 1.5
MIN_BREADTH = MIN_QUOTED_WEIGHT * BREADTH_WEIGHT  # less is not worth reading the thread

_DOUBTS = (
    english.LEANING,
    english.CHAT,
    english.NEWS,
    english.FRAGMENT,
    cues.PASSING,
)


class Lead(NamedTuple):
    """The passage of a session that is nearest to the prompt."""

    hit: Hit
    verdict: Verdict
    is_remark: bool


def find_leads(question: Question, hits: list[Hit], stored: int) -> list[Lead]:
    """One for each session, best first. `stored` is the size of the history, in passages."""
    found = []
    for group in by_session(hits):
        passages = [(hit.passage.text, hit.cosine) for hit in group]
        at, alone, together = question.judge_session(passages, group[0].crowd)
        gate = memory_gate(stored, group[at].crowd) + REMARK_MARGIN
        is_remark = alone.score >= gate and _has_remark(question, group[at], alone)
        passes = is_remark or (together.passes and together.why["breadth"] >= MIN_BREADTH)
        found.append(Lead(group[at], together._replace(passes=passes), is_remark))
    return sorted(found, key=lambda lead: (-lead.verdict.score, -lead.hit.passage.row.time))


def by_session(hits: list[Hit]) -> list[list[Hit]]:
    groups = defaultdict(list)
    for hit in hits:
        groups[hit.passage.row.group].append(hit)
    return list(groups.values())


def _has_remark(question: Question, hit: Hit, verdict: Verdict) -> bool:
    """Whether the user stated something near the prompt, as a whole message or in passing."""
    is_near = verdict.why["shared"] >= MIN_REMARK_WEIGHT or verdict.score >= PART_REMARK_GATE
    if not is_near or not (remarks := remarks_in(hit)):
        return False
    if (
        question.mass(set(topic_terms(" ".join(remarks))) - question.weights.keys())
        < MIN_NEWS_WEIGHT
    ):
        return False
    if sum(map(len, remarks)) >= WHOLE_SHARE * len(hit.passage.text):
        return True
    return any(question.judge(remark, None).score >= PART_REMARK_GATE for remark in remarks)


def remarks_in(hit: Hit) -> tuple[str, ...]:
    row = hit.passage.row
    is_short_prompt = row.kind == "user" and len(row.text) <= MAX_REMARK_CHARS
    return _how_things_are(row.text) if is_short_prompt else ()


@lru_cache(maxsize=1024)
def _how_things_are(message: str) -> tuple[str, ...]:
    """Its sentences that state a fact. A report of a fault is out of date once that is fixed."""
    sentences = [s for line in own_lines(message) for s in prose.sentences_of_line(line)]
    text = cues.plain(message)
    is_typed = sum(map(len, sentences)) >= WHOLE_SHARE * len(text) - len(sentences)
    if not is_typed or english.WISH_OR_FAULT.search(text) or cues.UNSURE.search(text):
        return ()
    return tuple(
        sentence
        for sentence in sentences
        if (len(sentences) == 1 or sentence.endswith((".", "。")))
        and quotes.is_statement(sentence)
        and len(topic_terms(sentence)) >= MIN_REMARK_TERMS
        and not any(doubt.search(cues.plain(sentence)) for doubt in _DOUBTS)
    )
