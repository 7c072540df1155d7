"""Picking what lasts out of a conversation, with no model.

Only the user's own sentences qualify. An assistant repeats web pages, tool output and injected
memories, so its prose is recalled as a dated excerpt but is never made a rule.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foreword.memory.language import cues, english, prose
from foreword.memory.language.vocabulary import topic_terms, weight

MAX_STATEMENT_CHARS = 500
MIN_TOPIC_TERMS = 2
# A longer message is mostly pasted, so only what says outright that it is to last is taken.
MAX_TYPED_CHARS = 1200
MAX_PER_MESSAGE = 20

_RULES_HEADING = re.compile(
    r"\b(?:rules|conventions|decisions|guidelines|preferences|remember|regeln|règles|reglas)\b"
)
_USE_OF = re.compile(r"\b(?:use|using|prefer) \w+\W*$")
_QUOTATION = re.compile(r'"[^"]{25,}(?:"|$)|“[^”]{25,}(?:”|$)')


class Statement(NamedTuple):
    text: str
    position: int  # of the message that it comes from


def statements(conversation: Sequence[tuple[str, str]]) -> list[Statement]:
    """What is worth keeping from (role, text) messages, oldest first."""
    return [
        Statement(statement, position)
        for position, (role, text) in enumerate(conversation)
        if role == "user" and not english.PERSONA.match(text)
        for statement in list(dict.fromkeys(_of_message(text)))[:MAX_PER_MESSAGE]
    ]


def possible_amendments(message: str) -> list[str]:
    """Sentences that are no rules in themselves, but are worth keeping if they overrule one."""
    if len(message) > MAX_STATEMENT_CHARS:
        return []
    sentences = [s for line in own_lines(message) for s in prose.sentences_of_line(line)]
    return [s for s in sentences if _may_amend(s, len(sentences) == 1) and _stands_alone(s)]


def _may_amend(sentence: str, is_whole_message: bool) -> bool:
    text = cues.plain(sentence)
    if cues.COMPLAINING.search(english.OBJECTION.sub("", text)):
        return False
    if cues.CORRECTING.search(text):
        return True
    is_remark = not (english.ORDER.match(text) or english.NEWS.search(text))
    return is_remark and (is_whole_message or bool(cues.AMENDING.search(text)))


def _of_message(text: str) -> Iterator[str]:
    lines = own_lines(text)
    is_typed = sum(map(len, lines)) <= MAX_TYPED_CHARS
    is_list_of_rules = False
    for line in filter(None, lines):
        if is_list_of_rules and prose.is_list_item(line):
            item = " ".join(prose.sentences_of_line(line))
            if _stands_alone(item):
                yield item
        elif line.endswith((":", "：")):
            heading = cues.plain(line)
            is_list_of_rules = bool(_RULES_HEADING.search(heading) or cues.STANDING.search(heading))
        else:
            yield from _of_line(prose.sentences_of_line(line), is_typed, is_list_of_rules)
            is_list_of_rules = False


def own_lines(text: str) -> list[str]:
    """The lines up to where the user starts to paste."""
    own: list[str] = []
    for line in prose.lines(text):
        paste = english.PASTE_INTRODUCTION.search(line)
        if paste and not (_announces(line[: paste.end()]) or _is_fenced_off(text, line)):
            return [*own, line[: paste.start()]]
        own.append(line)
    return own


def _announces(words: str) -> bool:
    text = cues.plain(words)
    return any(cue.search(text) for cue in (cues.STANDING, cues.AMENDING, _RULES_HEADING))


def _is_fenced_off(text: str, line: str) -> bool:
    """What the line introduces is code or a log, whose end can be seen."""
    following = text.partition(line)[2].strip("\r\n")[:300].partition("\n")[0]
    return line.endswith(":") and not any(prose.lines(following))


def _of_line(sentences: list[str], is_typed: bool, is_announced: bool) -> Iterator[str]:
    taken = -1
    for at, sentence in enumerate(sentences):
        text = cues.plain(sentence)
        if at <= taken or not ((is_announced and at == 0) or _is_rule(text, is_typed)):
            continue
        following = sentences[at + 1] if at + 1 < len(sentences) else ""
        # "Change of plan." is completed by the next sentence, and a rule by its reason.
        is_bare = not _has_topic(cues.AMENDING.sub("", text))
        if following and (is_bare or _continues(text, following)):
            if _stands_alone(whole := f"{sentence} {following}"):
                sentence, taken = whole, at + 1
            elif is_bare or cues.PASSING.search(cues.plain(following)):
                continue
        if _stands_alone(sentence):
            yield sentence


def _is_rule(text: str, is_typed: bool) -> bool:
    text = _QUOTATION.sub("", text)
    if cues.STANDING.search(text):
        return True
    if not is_typed or cues.COMPLAINING.search(
        english.OBJECTION.sub("", cues.REASON.split(text)[0])
    ):
        return False
    if english.RULE.search(text) or cues.PRACTICE.search(text):
        return True
    if english.CHOICE.search(text):
        return bool(cues.REASON.search(text) or english.ALTERNATIVE.search(text))
    cue = cues.ABSOLUTE.search(text) or cues.ABANDONING.search(text)
    return bool(cue) and not english.OWN_WORDS.search(text)


def _has_topic(text: str) -> bool:
    """One word is enough where it is the name of what to use."""
    terms = set(topic_terms(text))
    return len(terms) >= MIN_TOPIC_TERMS or (1 in map(weight, terms) and bool(_USE_OF.search(text)))


def _continues(rule: str, sentence: str) -> bool:
    text = cues.plain(sentence)
    if cues.ABANDONING.search(rule) and english.REPLACING.match(text):
        return not english.ORDER.match(text)
    return bool(english.CONTINUING.match(text) or cues.REASON.match(text))


def _stands_alone(statement: str) -> bool:
    text = cues.plain(statement)
    rule = cues.REASON.split(text)[0] or text
    return (
        len(statement) <= MAX_STATEMENT_CHARS
        and _has_topic(text)
        and not (
            prose.is_question(statement)
            or english.ASKING.match(text)
            or english.LEANING.search(english.OBJECTION.sub("", rule))
        )
        and not any(cue.search(rule) for cue in (cues.PASSING, cues.UNSURE, english.CHAT))
    )
