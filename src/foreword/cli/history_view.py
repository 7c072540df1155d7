"""Sessions, hits and conversations, laid out for a person at a terminal."""

import re
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from foreword.cli.common import printable, printable_line
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.history.commands import Found, Shown, Summary

SPEAKERS = {"user": "You", "assistant": "Agent", "rewound": "Undone"}
COLOURS = {"user": "bold cyan", "guest": "bold magenta", "assistant": "bold green", "plan": "bold"}
EVENTS = {
    "compaction": "The conversation was compacted.",
    "clear": "The conversation was cleared.",
    "interrupt": "You interrupted the agent.",
}
MATCH = "bold yellow"

# Only a random id is told apart by its start. Codex's, for one, start with the time.
_RANDOM_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}")
_JSON_SYNTAX = {r'\\[nrt]|\{"|"\}': " ", r'\\"': '"', r'"?,"(\w+)":"?': r", \1: ", r'":"?': ": "}


def print_sessions(console: Console, sessions: list["Summary"], all_projects: bool) -> None:
    rows = []
    for session in sessions:
        place = [session["project"]] * all_projects
        facts = [_days(session), _short(session["session"]), *place, session["host"]]
        fork = f"(fork of {_short(parent)}) " if (parent := session["forked_from"]) else ""
        rows.append([*map(printable_line, facts), printable_line(fork + session["title"])])
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for when, id, *rest, title in (map(str.ljust, row, widths) for row in rows):
        line = Text.assemble((when, "dim"), "  ", (id, "yellow"), "  ", "  ".join([*rest, title]))
        _print_line(console, line)


def print_hits(console: Console, hits: list["Found"], all_projects: bool) -> None:
    for hit in hits:
        facts = [f"{_local(hit['time']):%Y-%m-%d %H:%M}", *[hit["project"]] * all_projects]
        who = f"Tool: {hit['line']}" if "line" in hit else _speaker(hit["role"])
        heading = Text.assemble(
            (printable_line(" · ".join(facts)), "dim"),
            "  ",
            (_short(hit["session"]), "yellow"),
            "  ",
            (printable_line(who), _colour(hit["role"])),
            ("" if hit["matches"] else "  (close in meaning)", "dim"),
        )
        _print_line(console, heading)
        for line in _marked(hit).wrap(console, console.width - 2):
            console.print(" ", line, soft_wrap=True)
        console.print()
    if hits:
        example = f"`foreword history show {_short(hits[0]['session'])}`"
        console.print(Text(f"{example} prints the first one's session.", "dim"))


def print_conversation(console: Console, session: "Summary", messages: list["Shown"]) -> None:
    name = f"Session {session['session']} in {session['project']}"
    console.print(Text(printable_line(name), "bold"))
    facts = [session["host"], _days(session), counted(session["prompts"], "prompt")]
    console.print(Text(printable_line(" · ".join(facts)), "dim"))
    if parent := session["forked_from"]:
        console.print(Text(f"It is a fork of {_short(parent)}, and starts with its messages."))
    day, was_speech = None, True
    for message in filter(_is_in_conversation, messages):
        time, role = _local(message["time"]), message["role"]
        if time.date() != day:
            day, was_speech = time.date(), True
            console.print(Text(f"\n── {time:%A, %Y-%m-%d} ──", "dim"))
        is_speech = role not in ("tool", "event")
        if is_speech or was_speech:
            console.print()
        was_speech = is_speech
        if is_speech:
            console.print(
                Text.assemble((_speaker(role), _colour(role)), (f"  {time:%H:%M}", "dim"))
            )
            if question := message.get("question"):
                console.print(Text(f"Asked: {printable_line(question)}", "dim"))
            console.out(printable(message["text"]), highlight=False)  # unwrapped, for copying
        elif message.get("failed"):
            _print_line(console, Text(f"  ✗ Failed: {printable_line(message['line'])}", "red"))
        else:
            line = message.get("line") or EVENTS[message["text"]]
            _print_line(console, Text(f"  · {printable_line(line)}", "dim"))
    if any(message["role"] not in ("user", "assistant", "event") for message in messages):
        console.print(Text("\n--full also prints tool output, subagents and summaries.", "dim"))


def _is_in_conversation(message: "Shown") -> bool:
    if message["role"] == "event":
        return message["text"] in EVENTS
    is_aside = "subagent" in message or "todos" in message
    return not is_aside and message["role"] in (*COLOURS, "tool")


def _marked(hit: "Found") -> Text:
    edges = [0, *(edge for match in hit["matches"] for edge in match), len(hit["excerpt"])]
    text = Text()
    for number, (start, end) in enumerate(pairwise(edges)):
        piece = printable(hit["excerpt"][start:end])
        if hit["role"] == "tool":
            for syntax, words in _JSON_SYNTAX.items():
                piece = re.sub(syntax, words, piece)
        text.append(piece, MATCH if number % 2 else None)
    return text


def _print_line(console: Console, line: Text) -> None:
    line.rstrip()
    console.print(line, no_wrap=True, overflow="ellipsis")


def _days(session: "Summary") -> str:
    first, last = _local(session["started"]), _local(session["last"])
    if first.date() == last.date():
        return f"{last:%Y-%m-%d %H:%M}"
    return f"{first:%Y-%m-%d} to {last:{'%m-%d' if first.year == last.year else '%Y-%m-%d'}}"


def _local(iso: str) -> datetime:
    return datetime.fromisoformat(iso).astimezone()


def _short(id: str) -> str:
    return id[:8] if _RANDOM_ID.fullmatch(id) else printable_line(id)


def _speaker(role: str) -> str:
    return SPEAKERS.get(role) or role.capitalize()


def _colour(role: str) -> str:
    return COLOURS.get(role, "bold")
