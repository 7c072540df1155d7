"""Telling what the user typed from what they pasted. Hosts do not record the difference."""

import re

from foreword.text.frames import strip_injected

GAP = "[pasted text]"
# Prose is mostly letters. Paths, stack frames, tables and JSON are not.
MIN_LETTER_SHARE = 0.5

_FENCED = re.compile(
    r"""^[ \t]*(`{3,}|~{3,}|\"{3}).*?(?:^[ \t]*\1|\Z)|```.*?```""", re.MULTILINE | re.DOTALL
)
_TAGGED = re.compile(
    r"^<([A-Za-z][\w-]{2,40})(?: [^<>\n]{0,200})?>.*?(?:</\1>|\Z)", re.MULTILINE | re.DOTALL
)
_MACHINE_LINE = re.compile(
    r"""\s*(?:[✓✔✗>|│╰├└⎿⏺❯{}]|\$\ |\+(?!1\b)|//|/\*|<[/!\w]|===|---
    |\[?\d{4}[-/]\d\d[-/]\d\d|\[?\d\d?:\d\d|\[(?!Image)[\w:. -]{1,30}\]\s
    |(?:npm\ )?(?:ERR|ERROR|WARN|WARNING|INFO|DEBUG|TRACE|FATAL|FAIL|FAILED|PASS|E\ \ )\b
    |(?:\w*(?:Error|Exception|Warning)|error|warning|hint|fatal|panic|remote)(?:\[\w+\])?:
    |Traceback\ |File\ "|at\ \S+\ ?\(|\S+\.\w+:\d+:)
    |(?:\ {4}|\t)(?!\s*(?:[-*•]|\d+[.)])\s)""",
    re.VERBOSE,
)

_OPENS_WITH_WORDS = re.compile(r"\s*[A-Za-z]+,? [A-Za-z]+ ")

_MAIL = r"(?:e-?mail|mail|letter|customer|vendor|ticket|memo|announcement|article|transcript)s?"
_TEXT = (
    rf"(?:{_MAIL}|(?:message|reply|client|thread|post|page|text|note|excerpt|review|feedback"
    r"|comment|readme|doc|document|policy|guide|prompt|plan|spec)s?)"
)
_IN_THE_PROJECT = r"(?:pr|diff|commit|branch|repo|file|module|function|class|session)s?\b"
# Words by which the user hands over a text, which follows or, failing that, went before.
_HANDOVER = re.compile(
    rf"""\b(?:answer|reply\ to|respond\ to|translate|summari[sz]e|proofread|rephrase|reword
        |make\ of)\ (?:this|these|the\ (?:following|above|below))\b(?!\ {_IN_THE_PROJECT})
    |\b(?:got|received|forwarded|sent(?:\ me|\ us)?|wrote)\ this\b(?=.{{0,60}}(?::\s|\n))
    |\b(?:got|received)\ an?\ (?:e-?mail|letter)\b
    |\b(?:draft|write)\ (?:an?|the)\ (?:\w+\ )?(?:reply|response|answer)\b(?!\ (?!to\b|for\b)\w)
    |\b(?:how|what)\ (?:do|should)\ (?:i|we)\ (?:answer|reply|respond)\b
    |\b(?:here(?:'s|\ is|\ are)|the\ following|below\ is)\ (?!(?:my|some|a\ few)\ )
        (?:[\w']+\ ){{0,3}}(?:{_MAIL}\b|{_TEXT}\b(?=[^.!?\n]{{0,60}}(?::\s|\.?\n)))
    |\b(?:this|these)\ (?:\w+\ )?(?:{_MAIL}\b(?=.{{0,40}}\n)|{_TEXT}\b(?=[^.!?\n]{{0,40}}:\s))
    |\b{_TEXT}\ (?:below|above|from\b(?=[^.!?\n]{{0,40}}:\s))
    |(?<!\bi\ )(?<!\bwe\ )(?<!\byou\ )\b(?:says?|said|wrote|writes|reads|replied|pasted|fyi)\b
        (?=[^.!?\n]{{0,30}}:\s)""",
    re.VERBOSE | re.IGNORECASE,
)
_END_OF_HANDOVER = re.compile(r"[.!?:](?=\s)|\n|\Z")
_LETTER_START = re.compile(
    r"^ {0,3}(?:(?:From|Subject|Von|Betreff|De|Objet|Asunto): |On .{5,80} wrote:$"
    r"|[- ]*(?:Begin f|F)orwarded message\b"
    r"|(?P<greeting>Dear|Hi|Hello|Hey|Hallo|Bonjour|Hola|Olá)\b(?! Claude| Codex| Gemini)"
    r"[\w .]{0,30}[,!]$"
    r"|[\w .]{2,30} \[?\d\d?:\d\d(?: ?[AP]M)?\]?$)",  # the last is a chat's "Ann 10:32"
    re.MULTILINE,
)
_LETTER_END = re.compile(
    r"^ {0,3}(?:(?:\w+ )?(?:regards|thanks|sincerely)|best(?: wishes)?|thank you|cheers)"
    r",\s*\w.{0,40}$(?:\n.+)*",
    re.MULTILINE | re.IGNORECASE,
)


def own_text(message: str) -> str:
    """The message, with `GAP` on a line in place of each pasted passage."""
    text = "\n".join(map(str.rstrip, strip_injected(message).removeprefix("\ufeff").splitlines()))
    text = _TAGGED.sub(f"\n{GAP}\n", _FENCED.sub(f"\n{GAP}\n", text))
    text = "\n".join(map(_prose_or_gap, _without_letter(text).split("\n")))
    kept: list[str] = []
    for line in _without_handed_over(text).split("\n"):
        if line and (line != GAP or kept[-1:] != [GAP]):
            kept.append(line)
    return "\n".join(kept)


def _prose_or_gap(line: str) -> str:
    visible = "".join(line.split())
    if not (letters := sum(map(str.isalpha, visible))):
        return ""  # a divider or a date may open a pasted text, which a gap would end
    # Many scripts write vowels as combining signs, which are not letters.
    is_wordy = not visible.isascii() or letters >= MIN_LETTER_SHARE * len(visible)
    is_prose = (is_wordy or _OPENS_WITH_WORDS.match(line)) and not _MACHINE_LINE.match(line)
    return line.strip() if is_prose else GAP


def _without_letter(text: str) -> str:
    for start in _LETTER_START.finditer(text):
        ends = list(_LETTER_END.finditer(text, start.end()))
        if ends or start.start() or not start["greeting"]:  # a user may greet the agent, too
            return f"{text[: start.start()]}{GAP}{text[ends[-1].end() :] if ends else ''}"
    return text


def _without_handed_over(text: str) -> str:
    for handover in _HANDOVER.finditer(text):
        end = _END_OF_HANDOVER.search(text, handover.end())
        assert end  # it matches the end of the text
        own, following = text[: end.end()], text[end.end() :].lstrip()
        if following.startswith(GAP):  # a fence or the like shows where that text ends
            continue
        if following and "above" not in handover[0]:
            return f"{own}\n{GAP}"
        if earlier := text[: handover.start()].rpartition("\n")[0]:
            return GAP + text[len(earlier) :]
    return text
