"""A short reply, such as "A" or "yes", together with the question that gives it a meaning."""

import re

from foreword.text.cutting import cut
from foreword.text.frames import one_line

MAX_REPLY_CHARS = 60
QUESTION_BYTES = 240
OPTION_BYTES = 160
# A question further from the end of the agent's message than this was not left for the user.
ASKED_CHARS = 600

_QUESTION = re.compile(r"(?:[^.!?。！？\n]|\.(?=\S))+[?？]")
_LABEL = re.compile(r"(?<![\w'])(?:[A-H]|[1-9]|^[a-h](?=\W*$))(?![\w'])")


def asked_in(answer: str, reply: str) -> str:
    """What the agent's `answer` asked, and the options in it that `reply` picks."""
    options = [_option(answer, label) for label in dict.fromkeys(_LABEL.findall(reply))]
    questions = _QUESTION.findall(answer[-ASKED_CHARS:])
    return " ".join(filter(None, [*questions[-1:], *options])).strip()


def with_question(reply: str, question: str) -> str:
    if not question:
        return reply
    return f'{reply} [to the agent\'s "{cut(one_line(question), QUESTION_BYTES + OPTION_BYTES)}"]'


def _option(answer: str, label: str) -> str:
    start = rf"(?:^[\W_]*|(?<=[\s(*]))(?i:option )?{label.upper()}[*_]*(?:[).:]| [-–—])"
    found = re.findall(rf"{start}.*", answer, re.MULTILINE | (re.I if label.islower() else 0))
    return cut(found[-1].strip(), OPTION_BYTES) if found else ""
