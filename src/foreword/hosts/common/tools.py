"""A finished tool call as an event. The hosts' tools differ in little but their names."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from foreword.core.events import NO_LINES, Event, FileUse, Kind, Todo, ToolCall
from foreword.hosts.common import shell
from foreword.hosts.common.fields import Json, absolute, integer, mappings, string

# Every host's reading tool stops here unless it is given a limit.
DEFAULT_READ_LINES = 2000

_SHELLS = {"bash", "shell", "shell_command", "exec", "exec_command", "run_shell_command"}
_READERS = {"read", "read_file", "view"}
_WRITERS = {"write", "write_file", "create"}
_EDITORS = {"edit", "multiedit", "notebookedit", "replace", *_WRITERS}
_NEW_TEXT = ("new_string", "newString", "newText", "new_source", "new_str", "file_text", "content")
_PATCHERS = {"apply_patch", "patch"}
_TODO_LISTS = {"todowrite", "write_todos", "update_plan"}
_STATUSES: dict[str, Any] = {
    "in_progress": "in_progress",
    "completed": "completed",
    "deleted": "deleted",
    "cancelled": "deleted",
}
_TASK_NUMBER = re.compile(r'Task #(\w+)|"id": ?"?(\w+)')


def tool_event(
    base: Event, name: str, arguments: Json, output: str, failed: bool = False, cwd: str = ""
) -> Event:
    """`base` has the call's id and time. Relative paths start at `cwd`, else at its folder."""
    tool = name.lower()
    if not failed:
        if tool == "exitplanmode" and (plan := string(arguments.get("plan"))):
            return replace(base, kind=Kind.PLAN, text=plan, accepts_context=False)
        if (todos := _todos(tool, arguments, output)) is not None:
            return replace(base, kind=Kind.PLAN, todos=todos, accepts_context=False)
    folder, new_text = cwd or base.folder, ""
    if tool in _SHELLS:
        text = _command_line(arguments.get("command") or arguments.get("cmd"))
        folder = absolute(_first(arguments, "workdir", "dir_path"), folder)
        files, new_text = shell.command_files(text, folder), shell.added_lines(text)
    elif tool in _PATCHERS:
        text = _first(arguments, "command", "input", "patchText", "patch")
        files, new_text = shell.patch_files(text, folder), shell.added_lines(text)
    else:
        text, files = "", _named_file(tool, arguments, folder)
        if tool in _EDITORS:
            edits = mappings(arguments.get("edits")) or [arguments]
            new_text = "\n".join(_first(edit, *_NEW_TEXT) for edit in edits)
    command = text if tool in _SHELLS else ""
    call = ToolCall(name, text or as_text(arguments), output, failed, files, command, new_text)
    return replace(base, kind=Kind.TOOL, tool=call)


def as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value).decode()


def todo_status(status: object) -> Any:
    return _STATUSES.get(string(status), "pending")


def _first(arguments: Json, *names: str) -> str:
    return next(filter(None, (string(arguments.get(name)) for name in names)), "")


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return string(command)
    is_script = len(command) == 3 and command[1] in ("-c", "-lc")
    return string(command[2]) if is_script else " ".join(map(string, command))


def _named_file(tool: str, arguments: Json, folder: str) -> list[FileUse]:
    if tool not in _READERS and tool not in _EDITORS:
        return []
    path = _first(arguments, "file_path", "filePath", "path", "absolute_path", "notebook_path")
    if not path:
        return []
    if tool in _EDITORS:
        return [FileUse(absolute(path, folder), True, None if tool in _WRITERS else NO_LINES)]
    match arguments.get("view_range"):
        case [int(first), int(last)]:  # -1 is the file's end
            lines = first, last if last >= first else first + DEFAULT_READ_LINES - 1
            return [FileUse(absolute(path, folder), lines=lines)]
    first = integer(arguments.get("offset") or arguments.get("start_line")) or 1
    count = integer(arguments.get("limit")) or DEFAULT_READ_LINES
    last = integer(arguments.get("end_line")) or first + count - 1
    is_whole = (first, last) == (1, DEFAULT_READ_LINES)
    return [FileUse(absolute(path, folder), lines=None if is_whole else (first, last))]


def _todos(tool: str, arguments: Json, output: str) -> list[Todo] | None:
    if tool in _TODO_LISTS:
        items = mappings(arguments.get("todos") or arguments.get("plan"))
        return [
            Todo(_first(item, "content", "step", "description"), todo_status(item.get("status")))
            for item in items
        ]
    if tool == "taskcreate" and (number := _TASK_NUMBER.search(output)):
        return [Todo(_first(arguments, "subject"), id=number[1] or number[2])]
    if tool == "taskupdate" and arguments.get("taskId") and arguments.get("status"):
        status = todo_status(arguments["status"])
        return [Todo(_first(arguments, "subject"), status, str(arguments["taskId"]))]
    return None
