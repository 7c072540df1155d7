"""`<restored-context>`: what a summary loses, or where the last session stopped.

It is built from the record, which holds no injected text, so restores never nest.
"""

from itertools import takewhile

from foreword.beads import briefing
from foreword.context import last_session
from foreword.context.turn import Item, Quote, Turn
from foreword.core.events import Kind
from foreword.history import sessions
from foreword.history.restore import failures, quoting
from foreword.history.restore.lines import (
    LINE_BYTES,
    MAX_COMMAND_BYTES,
    failure,
    fitted,
    labelled,
    listed,
)
from foreword.history.restore.quoting import size
from foreword.history.restore.recap import MAX_REQUEST_CHARS, Call, Recap
from foreword.memory import withdrawn
from foreword.memory.records import Scope
from foreword.text import frames
from foreword.text.cutting import byte_size, cut
from foreword.text.frames import one_line

RESTORE_INTRODUCTION = "From this session before its summary, for reference; not a new request."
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
MAX_TODOS = 15
MAX_FILES = 12
MAX_COMMANDS = 3


def block(turn: Turn, max_bytes: int) -> Item | None:
    """The whole framed block that `turn.agent.block_due` names."""
    room = max_bytes - byte_size(frames.framed(frames.RESTORED, ""))
    due, source = turn.agent.block_due, None
    lines: list[str] = []
    if due == "restore":
        lines = _restore(turn, room)
    else:
        if due == "start":
            source, lines = last_session.describe(turn.sources.projects, turn.request, turn.event)
        lines = fitted(lines, room)
        lines += _beads(turn, room - size(lines), fresh=True)
    if not (body := "\n".join(lines)):
        return None
    text, quote = frames.framed(frames.RESTORED, body), Quote(body, session_id=source)
    return Item("restored" if due == "restore" else "start", "", text, 1, "", quote=quote)


def requests_in(item: Item) -> int:
    """How many of the user's messages it restores."""
    listed = item.text.partition(f"\n{REQUESTS_HEADING}\n")[2] if item.tier == "restored" else ""
    return len(list(takewhile(lambda line: line.startswith("- "), listed.split("\n"))))


def summary_instructions(turn: Turn) -> str:
    issues = briefing.summary_line(turn.sources.beads_cache, turn.request, turn.deadline)
    return f"{SUMMARY_INSTRUCTIONS} {issues}".strip()


def _restore(turn: Turn, room: int) -> list[str]:
    room -= size([RESTORE_INTRODUCTION])
    ids = turn.sources.projects.scope(turn.request)
    with turn.sources.database.read() as connection:
        session = sessions.named(connection, turn.event.host, turn.event.session)
        if session is None:
            return _beads(turn, room)
        gone = withdrawn.load(connection, Scope(session.project_id, joined=ids))
        record = Recap(connection, session, gone.strip)
        task = record.opening_plan()
        lines = fitted(labelled("The approved plan that began it", task, PLAN_BYTES), room // 2)
        lines += _requests(turn, record, int(room * (1 - WORK_SHARE)) - size(lines))
        plan, todos = record.plans()
        calls, files = record.calls(), record.files(MAX_FILES)
    lines += fitted(_todos(todos), room - size(lines))
    if plan != task:
        lines += fitted(labelled("The latest plan", plan, PLAN_BYTES), room - size(lines))
    details = [failure(failures.standing(calls)), *_files(files), _commands(calls)]
    # Beads comes first, but its general advice must not push out the facts of this session.
    spare = room - size(lines)
    lines += _beads(turn, max(spare - sum(map(size, details)), spare // 2))
    for detail in details:
        lines += fitted(detail, room - size(lines))
    return [RESTORE_INTRODUCTION, *lines] if lines else []


def _requests(turn: Turn, record: Recap, room: int) -> list[str]:
    texts = record.requests()
    if (
        turn.event.kind is Kind.PROMPT
        and texts
        and texts[-1].startswith(turn.prompt[:MAX_REQUEST_CHARS])
    ):
        texts.pop()  # the agent is about to read it
    if turn.event.prompts_last:
        # The host still has the requests; the first and the last say what the rest is for.
        telling = [text for text in texts if not quoting.is_filler(text)]
        texts = telling[:1] + telling[1:][-1:]
    room -= size([REQUESTS_HEADING])
    items = quoting.quoted(texts, record.current_summary(), ENOUGH_REQUEST_BYTES, room)
    return [REQUESTS_HEADING, *items] if items else []


def _beads(turn: Turn, room: int, fresh: bool = False) -> list[str]:
    text = briefing.section(
        turn.sources.beads_cache, turn.request, min(room - 1, BEADS_BYTES), turn.deadline, fresh
    )
    return [text] if text else []


def _todos(todos: list[dict[str, str]]) -> list[str]:
    items = [
        f"- {cut(one_line(todo['text']), LINE_BYTES)}"
        + (" (in progress)" if todo.get("status") == "in_progress" else "")
        for todo in todos[:MAX_TODOS]
    ]
    return ["Open to-do items:", *items] if items else []


def _files(files: list[tuple[str, bool]]) -> list[list[str]]:
    return [
        listed(label, [path for path, was in files if was == edited], ", ")
        for label, edited in (("Files edited", True), ("Files read", False))
    ]


def _commands(calls: list[Call]) -> list[str]:
    commands = dict.fromkeys(call.input for call in calls if call.is_command and not call.failed)
    short = [text for text in commands if len(text) <= MAX_COMMAND_BYTES and "\n" not in text]
    return listed("Recent commands", short[:MAX_COMMANDS], " · ")
