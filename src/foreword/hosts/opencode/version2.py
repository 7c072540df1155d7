"""OpenCode 2's messages, put in version 1's form so that one parser reads both."""

from foreword.hosts.common.fields import Json, mapping, mappings, string

# What the host writes by itself, and Foreword does not keep.
_SKIPPED = frozenset(
    "agent-switched idle location-switched model-switched shell skill synthetic system".split()  # noqa: SIM905
)


def records(message: Json) -> list[Json] | None:
    """Each as `{info, parts}`. None for a message of an unknown type."""
    info = {"id": message.get("id"), "time": message.get("time")}
    match string(message.get("type")):
        case "user":
            part = _text(string(message.get("text"))) | {"metadata": message.get("metadata")}
            return [{"info": info | {"role": "user"}, "parts": [part]}]
        case "assistant":
            return [_answer(info, message)]
        case "compaction" if message.get("status") == "completed":
            summary = _text(string(message.get("summary")))
            return [
                {"info": info | {"role": "user"}, "parts": [{"type": "compaction"}]},
                {"info": info | {"role": "assistant", "summary": True}, "parts": [summary]},
            ]
        case kind if kind == "compaction" or kind in _SKIPPED:
            return []
    return None


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _answer(info: Json, message: Json) -> Json:
    is_aborted = mapping(message.get("error")).get("type") == "aborted"
    error = {"name": "MessageAbortedError"} if is_aborted else None
    parts = [
        _call(part) if part.get("type") == "tool" else part
        for part in mappings(message.get("content"))
    ]
    return {"info": info | {"role": "assistant", "error": error}, "parts": parts}


def _call(part: Json) -> Json:
    state = mapping(part.get("state"))
    state = state | {"error": mapping(state.get("error")).get("message")}
    return {"type": "tool", "tool": part.get("name"), "callID": part.get("id"), "state": state}
