"""What a tool call's payload and its records share."""

import re

from foreword.hosts.common.fields import Json, mapping
from foreword.hosts.common.jsonl import object_in

_FAILED_COMMAND = re.compile(r"^<[^<>\n]* with exit code [1-9]\d*>$", re.MULTILINE)


def arguments_of(value: object) -> Json:
    """They come as an object, as JSON in a string, or as the bare text of a patch."""
    if isinstance(value, str):
        return object_in(value) or {"input": value}
    return mapping(value)


def has_failed(output: str, has_error: bool) -> bool:
    """The host counts a command as a success whatever it exits with."""
    return has_error or bool(_FAILED_COMMAND.search(output))
