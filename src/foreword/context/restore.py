"""`<restored-context>`: what a summary loses, or where the last session stopped.

It is built from the record, which holds no injected text, so restores never nest.
"""

from sqlalchemy import Connection

from foreword.beads import briefing
from foreword.context.turn import Turn
from foreword.core.events import Kind
from foreword.history import projects, sessions, times
from foreword.history.restore import quoting, recap
from foreword.history.restore.quoting import size
from foreword.history.restore.recap import Call, Recap, Said
from foreword.memory import tombstones
from foreword.memory.records import Scope
from foreword.storage.database import Database
from foreword.text import frames
from foreword.text.cutting import byte_size, cut
from foreword.text.frames import one_line

RESTORE_INTRODUCTION = "From this session before its summary, for reference; not a new request."
START_INTRODUCTION = "Where the last session here stopped ({}), for reference; not a request:"
REQUESTS_HEADING = "The user's messages, oldest first; later ones override earlier ones:"
SUMMARY_INSTRUCTIONS = (
    "In the summary, keep the user's standing instructions and corrections word for word, each"
    " decision with its reason, the approaches that were rejected or failed, and the exact next"
    " step. Leave out text that was injected by hooks: it will be given again where it is needed."
)

# Requests are quoted beyond their openings only while they stay within this.
ENOUGH_REQUEST_BYTES = 4000
# Of the budget, what requests leave for the open work.
WORK_SHARE = 0.06
PLAN_BYTES = 900
BEADS_BYTES = 3000
LINE_BYTES = 240
LIST_BYTES = 500
FAILURE_BYTES = 360
MAX_TODOS = 15
MAX_FILES = 12
MAX_COMMANDS = 3
MAX_COMMAND_BYTES = 120
START_FILES = 5
START_TODOS = 3


def block(turn: Turn, max_bytes: int) -> str:
    """The whole framed block that `turn.agent.owed` names, or ""."""
    room = max_bytes - byte_size(frames.framed(frames.RESTORED, ""))
    if turn.agent.owed == "restore":
        lines = _restore(turn, room)
    else:
        lines = _fitted(_last_session(turn), room) if turn.agent.owed == "start" else []
        lines += _beads(turn, room - size(lines), fresh=True)
    return frames.framed(frames.RESTORED, "\n".join(lines)) if lines else ""


def summary_instructions(turn: Turn) -> str:
    return f"{SUMMARY_INSTRUCTIONS} {briefing.summary_line(turn.request, turn.deadline)}".strip()


def _restore(turn: Turn, room: int) -> list[str]:
    room -= size([RESTORE_INTRODUCTION])
    with turn.request.runtime.get(Database).read() as connection:
        session = sessions.named(connection, turn.event.host, turn.event.session)
        if session is None:
            return _beads(turn, room)
        record = Recap(connection, session)
        lines = _requests(turn, record, int(room * (1 - WORK_SHARE)))
        plan, todos = record.plans()
        calls, files = record.calls(), record.files(MAX_FILES)
    lines += _fitted(_todos(todos), room - size(lines))
    lines += _fitted(_labelled("The latest plan", plan, PLAN_BYTES), room - size(lines))
    details = [_failure(calls), *_files(files), _commands(calls)]
    # Beads comes first, but its general advice must not push out the facts of this session.
    spare = room - size(lines)
    lines += _beads(turn, max(spare - sum(map(size, details)), spare // 2))
    for part in details:
        lines += _fitted(part, room - size(lines))
    return [RESTORE_INTRODUCTION, *lines] if lines else []


def _requests(turn: Turn, record: Recap, room: int) -> list[str]:
    texts = [said.text for said in record.requests()]
    if turn.event.kind is Kind.PROMPT and texts and turn.prompt.startswith(texts[-1]):
        texts.pop()  # the agent is about to read it
    if turn.event.prompts_last:
        # The host still has the requests; the first and the last say what the rest is for.
        telling = [text for text in texts if not quoting.is_assent(text)]
        texts = telling[:1] + telling[1:][-1:]
    room -= size([REQUESTS_HEADING])
    items = quoting.quoted(texts, record.current_summary(), ENOUGH_REQUEST_BYTES, room)
    return [REQUESTS_HEADING, *items] if items else []


def _last_session(turn: Turn) -> list[str]:
    scope = projects.scope(turn.request)
    with turn.request.runtime.get(Database).read() as connection:
        session = recap.previous_session(connection, scope, turn.event.host, turn.event.session)
        if session is None:
            return []
        record = Recap(connection, session)
        telling = [said for said in record.requests() if not quoting.is_assent(said.text)]
        answer = record.latest("assistant")
        if not telling:
            return []
        asked = telling[-1]
        if _is_forgotten(connection, scope, [asked, *filter(None, [answer])]):
            return []
        is_answered = answer is not None and answer.time >= asked.time
        todos = "; ".join(todo["text"] for todo in record.plans()[1][:START_TODOS])
        edited = [path for path, was in record.files(START_FILES) if was]
    return [
        START_INTRODUCTION.format(times.local(session.last_at)),
        *_labelled("- The user asked", asked.text),
        *_labelled("- The agent answered", answer.text if answer and is_answered else ""),
        *_labelled("- Still open", todos),
        *_listed("- Edited", edited, ", ", LINE_BYTES),
    ]


def _is_forgotten(connection: Connection, scope: tuple[int, ...], said: list[Said]) -> bool:
    """A memory that the user erased must not come back as a quotation."""
    buried = tombstones.since(connection, Scope(scope[0], joined=scope), min(said).time)
    return any(tombstones.cover(buried, text, time) for time, text in said) if buried else False


def _beads(turn: Turn, room: int, fresh: bool = False) -> list[str]:
    text = briefing.section(turn.request, min(room - 1, BEADS_BYTES), turn.deadline, fresh)
    return [text] if text else []


def _todos(todos: list[dict[str, str]]) -> list[str]:
    items = [
        f"- {cut(one_line(todo['text']), LINE_BYTES)}"
        + (" (in progress)" if todo.get("status") == "in_progress" else "")
        for todo in todos[:MAX_TODOS]
    ]
    return ["Open to-do items:", *items] if items else []


def _failure(calls: list[Call]) -> list[str]:
    """The latest that was not put right by running the same thing again."""
    succeeded = set()
    for call in calls:
        if not call.failed:
            succeeded.add(call.input)
        elif call.input not in succeeded:
            # A program says how it ended at the start of its output, and why at the end.
            output, half = one_line(call.output), FAILURE_BYTES // 2
            if len(output) > FAILURE_BYTES:
                output = f"{output[:half]} … {output[-half:]}"
            given = cut(one_line(call.input), MAX_COMMAND_BYTES)
            return _labelled("The latest failure", f"{call.name} {given} → {output}", PLAN_BYTES)
    return []


def _files(files: list[tuple[str, bool]]) -> list[list[str]]:
    return [
        _listed(label, [path for path, was in files if was == edited], ", ")
        for label, edited in (("Files edited", True), ("Files read", False))
    ]


def _commands(calls: list[Call]) -> list[str]:
    commands = dict.fromkeys(call.input for call in calls if call.is_command and not call.failed)
    short = [text for text in commands if len(text) <= MAX_COMMAND_BYTES and "\n" not in text]
    return _listed("Recent commands", short[:MAX_COMMANDS], " · ")


def _listed(label: str, items: list[str], separator: str, max_bytes: int = LIST_BYTES) -> list[str]:
    """Half a path is of no use, so items go whole."""
    while byte_size(separator.join(items)) > max_bytes:
        items = items[:-1]
    return _labelled(label, separator.join(items), max_bytes)


def _labelled(label: str, text: str, max_bytes: int = LINE_BYTES) -> list[str]:
    return [f"{label}: {cut(one_line(text[: 4 * max_bytes]), max_bytes)}"] if text else []


def _fitted(lines: list[str], room: int) -> list[str]:
    """As many whole lines as fit, but never a heading alone."""
    kept = list(lines)
    while kept and size(kept) > room:
        kept.pop()
    return [] if len(kept) == 1 < len(lines) else kept
