"""The user's answers to the agent's questions, which every host reports as a tool's result."""

import re

from msgspec.structs import replace

from foreword.core.events import Event, Kind, Question, ToolCall
from foreword.hosts.common.fields import Json, mapping, mappings, string, strings
from foreword.hosts.common.jsonl import object_in
from foreword.hosts.common.tools import as_text
from foreword.text.redaction import MARK

TOOLS = ("AskUserQuestion", "request_user_input", "ask_user", "question")

_NO_ANSWERS = ("", "Unanswered", "[No preference]", "(notes only)")
_CODEX_NOTE = "user_note: "
# In a result that is prose, an answer ends at the next question, a note or the closing sentence.
_IN_PROSE = r'"="(.*?)"(?:, "| user notes: | selected preview:|\. You can now |\.?\Z)'


def with_answers(events: list[Event]) -> list[Event]:
    """Before each call that asked something, a prompt for each answer."""
    result = []
    for event in events:
        call = event.tool
        if call and call.name in TOOLS and not call.failed:
            questions = mappings(object_in(call.input).get("questions"))
            if answers := _answers(event, call, questions):
                result += answers
                event.tool = ToolCall(call.name, as_text({"questions": questions}))
        result.append(event)
    return result


def _answers(event: Event, call: ToolCall, questions: list[Json]) -> list[Event]:
    response = object_in(call.output)
    if response.get("afkTimeoutMs"):  # the host answered, for a user who was away
        return []
    base = replace(event, kind=Kind.PROMPT, tool=None, accepts_context=False)
    answers = []
    for number, question in enumerate(questions):
        asked = string(question.get("question"))
        given = _given(response, question, number) if response else _in_prose(call.output, asked)
        if texts := [text for text in given if text.strip() not in _NO_ANSWERS]:
            text = MARK if question.get("isSecret") else "\n".join(texts)
            about = Question(asked, is_choice=_is_choice(texts, question))
            answers.append(replace(base, id=f"{event.id}-{number}", text=text, question=about))
    if typed := string(response.get("response")).strip():
        about = Question(" ".join(string(question.get("question")) for question in questions))
        answers.append(replace(base, id=f"{event.id}-response", text=typed, question=about))
    return answers


def _given(response: Json, question: Json, number: int) -> list[str]:
    """Claude Code files an answer by its question, Gemini CLI by number, and the others by id."""
    asked = string(question.get("question"))
    annotation = mapping(mapping(response.get("annotations")).get(asked))
    if annotation.get("unanswered"):
        return []
    answers = mapping(response.get("answers"))
    answers = mapping(answers.get("answers")) or answers
    keys = asked, string(question.get("id")), str(number)
    answer = next((answers[key] for key in keys if key in answers), None)
    texts = [string(answer), *strings(answer), *strings(mapping(answer).get("answers"))]
    return [*(text.removeprefix(_CODEX_NOTE) for text in texts), string(annotation.get("notes"))]


def _in_prose(output: str, asked: str) -> list[str]:
    match = re.search(f'"{re.escape(asked)}{_IN_PROSE}', output, re.DOTALL)
    return [match[1]] if match else []


def _is_choice(texts: list[str], question: Json) -> bool:
    rest = ",".join(texts)
    labels = (string(option.get("label")) for option in mappings(question.get("options")))
    for label in sorted(labels, key=len, reverse=True):
        rest = rest.replace(label, "", 1)
    return not rest.strip(", ")
