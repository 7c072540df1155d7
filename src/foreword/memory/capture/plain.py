"""The sentences of a message that are plainly rules, found by their form and with no model.

A rule becomes an instruction in every later session, so a doubtful sentence is left to `learn`.
"""

import re
from collections.abc import Iterator

from foreword.memory.capture.pasted import GAP, own_text

MAX_RULE_CHARS = 500
MAX_PER_MESSAGE = 20
# A longer message, like a slash command, specifies one task: only what it declares is taken.
MAX_REMARK_CHARS = 1000
MIN_WORDS = 3


def _words(alternatives: str) -> re.Pattern[str]:
    """Each line holds alternatives, in lower case."""
    return re.compile("|".join(map(str.strip, alternatives.strip().splitlines())))


_FILLER = re.compile(r"(?:(?:and|also|but|so|please|ok|okay|oh|btw|yes|no(?=,))\b\W*)*")
_DECLARED = _words(r"""
    ^(?:always|never|remember|keep in mind|going forward|as a rule|for future reference)\b
    ^in (?:the )?future\b(?!,? (?:we|i|it)\b)|from now on\W*$
    (?:^|[,;] |\band )from (?:now|here|today) on\b
    ^(?:new |house |team )?(?:rule|convention|policy|decision):
    ^(?:our|the team's) (?:rule|convention|policy) is\b|^we(?:'ve| have)? (?:decided|agreed)\b
    ^(?:ab (?:jetzt|sofort)|von nun an|merke? dir|niemals|désormais|dorénavant|ne jamais|toujours)\b
    ^(?:a partir de (?:ahora|agora)|de ahora en adelante|recuerda|lembre-se|s[i]?empre|nunca)\b
    ^(?:d'ora in poi|ricorda|voortaan|od teraz|zapamiętaj|отныне|впредь|запомни|всегда|никогда)\b
    ^(?:从现在[开起]|今后|以后|记住|永远|今後は|これからは|앞으로)
""")
# "Never mind", "Never seen that", "Always fails", "Remember when ..."
_IDIOM = _words(r"""
    ^never ?mind|^remember (?:when|how|what|me)\b(?!.*: )|^always (?:the|an?|so|good|nice|happy)\b
    ^(?:always|never) (?:\w+[^e]ed(?<!embed)|\w+[^suai]s|been|seen|saw|heard|had|got|said|knew)\b
""")
_IMPLIED = _words(r"""
    \b(?:we|you|should|must) (?:always|never)\b(?! \w+ed\b)|\b(?:is|are) (?:always|never) \w+ed in\b
    \b(?:we|you) must\b(?! have\b| be\b)|\b(?:should|must) ?(?:not|n'?t)\b (?!it\b|we\b)\w
    ^(?:all|every|any|each)\b.*\b(?:should|must|has to|have to)\b
    (?:^|[,;] |- )(?:always|never|don'?t|do not|avoid) \w+ (?!the \w+(?: \w+)?\W*$)\w
    ^stop \w+ing \w|\b(?:i|we) (?:don'?t|do not) want\b(?! the\b)|^(?:i|we) prefer\b
    ^(?:whenever|every time|each time) (?:you|we) (?!are\b|can\b)|\bbefore (?:every|each)\b
    ^(?:make sure|ensure)\b.*\b(?:always|never|before|after)\b
    ^we (?:only )?use\b.*\b(?:for|not)\b|^only use\b|\bshould be\b.*\bby default\b
    每次.*都|(?<!要)不要|必须|必ず|항상
""")
_SHOUTED = re.compile(r"\b(?:MUST|ALWAYS|NEVER)\b")
_FOR_THE_MOMENT = _words(r"""
    (?<!even )(?<!["'`])\b(?:for now|right now|for the (?:moment|time being)|temporarily)\b
    (?<!even )(?<!not just )(?<!not only )\bthis (?:once|time|session|task|pr|run|chat)\b
    暂时|这次|今回
""")
# It points at something in the conversation, reports a fault, or is not sure of itself.
_OF_THIS_TASK = _words(r"""
    \b(?:this(?! (?:repo|project|codebase))|these|those|here|above|now|yet|today|still|anything)\b
    ^(?:\S+ ){0,3}(?:it|that|they|them)\b|\b(?:it|that)\W*$|, just\b|#?\b\d+\W*$
    \b(?:don'?t|do not) (?:need|know|care|worry|think|see|understand|have|forget|like|just)\b
    \b(?:make|change|edit|modify|write) any\b
    \b(?:maybe|perhaps|probably|might|why|seems?|fails?|crash(?:es)?|wrong|bug)\b
    [这那先吗]|为什么
""")
_FUNCTION_WORDS = _words(r"""
    \b(?:do|use|it|that|this|these|those|them|like|so|way|again|ever|please|ok)\b|\W
""")

_QUOTATION = re.compile(r"""(?<!\w)(?:"[^"]{25,}"|“[^“”]{25,}”|«[^«»]{25,}»|'[^']{25,}'(?!\w))""")
_CODE = re.compile(r"`[^`\n]+`")
# A rule may end in a command that is set off in a fence.
_FENCED_ENDING = re.compile(
    r"((?:^|(?<=[.!?] ))(?:always|never|from now on|remember)\b[^\n]{0,200}:)"
    r"\s*```\w*\r?\n([^\r\n`]{1,200})\r?\n```",
    re.IGNORECASE | re.MULTILINE,
)
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)(?<!\betc\.)\s+|(?<=[。！？।؟])\s*"
)
_QUESTION = re.compile(
    r"[?？؟][\W_]*$|^¿|^(?:can|could|should|shall|do|does|is|are) (?:we|you|i)\b"
)
# These ask nothing, although they end in a question mark.
_POLITE_ORDER = _words(r"""
    ^from now on,? (?:can|could|would|will) (?:you|we)\b|, (?:ok|okay|understood|got it|please)\?$
""")
_PROGRAMS_PROMPT = re.compile(r"you are (?:an?|the) (?!bit\b|little\b)", re.IGNORECASE)
_RULES_HEADING = re.compile(
    r"(?:^\W*|\b(?:our|my|some|few|ground|house|team) (?:\w+ )?)(?:rules|conventions|preferences)\b"
)
_OWN_HEADING = _words(r"""
    \b(?:things?|notes?|points?|also|important|btw|ps)\W*$|\bmy (?:feedback|comments|review)\b
""")
# At the end of a line: "Is this spam?", "Have a look at this."
_ABOUT_WHAT_FOLLOWS = _words(r"""
    ^(?:is|are|does|what|how|should)\b.*\b(?:this|these)\b.*\?$
    \b(?:read|look at|check|explain|handle|deal with|help with|thoughts on) (?:this|these)\W*$
    ^(?:(?:can|could|would) you |please |help me )*(?:answer|reply|respond|translate|proofread)\b
    \b(?:the following|below|wrote to (?:me|us))\b|^(?:\w+ ){0,2}(?:e-?mail|letter|thoughts)\W*$
    \bthis (?:\w+ )?(?:paragraph|description|text|message)\W*$|^(?:implement|add|put) this\b
""")


def plain_rules(message: str, declared_only: bool = False) -> list[str]:
    """The rules that a message of the user's states, in its own words."""
    text = own_text(_FENCED_ENDING.sub(r"\1 `\2`", message))
    if _PROGRAMS_PROMPT.match(text):
        return []
    for unbroken in (_CODE, _QUOTATION):  # no sentence starts or ends inside these
        text = unbroken.sub(lambda span: re.sub(r"\s", "\0", span[0]), text)
    is_task = len(message) > MAX_REMARK_CHARS or message.startswith("/")
    found = _rules(text.split("\n"), is_remark=not (is_task or declared_only))
    rules = (rule.replace("\0", " ") for rule in found if len(rule) <= MAX_RULE_CHARS)
    return list(dict.fromkeys(rules))[:MAX_PER_MESSAGE]


def _rules(lines: list[str], is_remark: bool) -> Iterator[str]:
    list_prefix: str | None = None  # while in a list of rules
    for line, following in zip(lines, [*lines[1:], GAP], strict=True):
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        if bullet and list_prefix is not None:
            yield list_prefix + line
            continue
        list_prefix = None
        sentences = _SENTENCE_END.split(line)
        is_heading = line.startswith("#") or line.rstrip("*").endswith((":", "："))
        heading = sentences.pop() if is_heading else ""
        rules = [sentence for sentence in sentences if _is_rule(sentence, is_remark)]
        yield from rules
        if _DECLARED.search(plain := _plain(heading)):
            list_prefix = f"{heading} "  # "Never:" must stay with its items
            if following != GAP and not _BULLET.match(following):
                yield list_prefix + _SENTENCE_END.split(following)[0]
        elif _RULES_HEADING.search(plain):
            list_prefix = ""
        elif heading.endswith(":") and _BULLET.match(following):
            is_remark = False  # the steps of a task
        elif heading and following != GAP and not _OWN_HEADING.search(plain):
            return  # it may introduce someone else's text
        elif sentences and sentences[-1] not in rules and _introduces(sentences[-1], following):
            return


def _introduces(sentence: str, following: str) -> bool:
    goes_on = following == GAP or following.lower().startswith(("and ", "also", "btw"))
    return not goes_on and bool(_ABOUT_WHAT_FOLLOWS.search(_plain(sentence)))


def _is_rule(sentence: str, is_remark: bool) -> bool:
    text = _plain(sentence)
    is_question = _QUESTION.search(text) and not _POLITE_ORDER.search(text)
    if is_question or _FOR_THE_MOMENT.search(text) or _IDIOM.search(text):
        return False
    if _DECLARED.search(text):
        return bool(_FUNCTION_WORDS.sub("", _DECLARED.sub("", text)))
    return (
        is_remark
        and bool(_IMPLIED.search(text) or _SHOUTED.search(_QUOTATION.sub("", sentence)))
        and (len(text.split()) >= MIN_WORDS or not text.isascii())
        and not _OF_THIS_TASK.search(text)
    )


def _plain(sentence: str) -> str:
    text = _QUOTATION.sub("quotation", sentence)[:MAX_RULE_CHARS]
    text = text.lower().replace("’", "'").replace("*", "").strip()
    return _FILLER.sub("", text, count=1)
