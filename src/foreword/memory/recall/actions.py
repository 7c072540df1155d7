"""An edit or a command, as a query for the memories that bear on it."""

import os
import re

from foreword.core.events import ToolCall
from foreword.text.tokens import parts

MAX_ACTION_CHARS = 600

_WORD = re.compile(r"\w+")
_CHANGE_OF_FOLDER = re.compile(r"^\s*cd \S+ *(?:&&|;|\n)")


def query_for(call: ToolCall, root: str) -> str:
    """Plain words, which the embedding model reads better than code. Empty for other tools."""
    if call.command:
        text = _CHANGE_OF_FOLDER.sub("", call.command)
    elif edited := [use.path for use in call.files if use.edited]:
        text = f"{edited[0]} {call.new_text[:MAX_ACTION_CHARS]}"
    else:
        return ""
    text = text[: 2 * MAX_ACTION_CHARS].replace(root + os.sep, "")[:MAX_ACTION_CHARS]
    return " ".join(part for word in _WORD.findall(text) for part in parts(word))
