"""A Jupyter notebook as a script: its cells without their outputs.

Each line of a cell keeps the number that it has in the file, so that `sed` and an editor find it
there. A comment above each cell names it for the tools that go by cells. All else is blank.
"""

import re
from collections import defaultdict

import msgspec

SUFFIX = ".ipynb"
# Stands between lines that the file has on one line.
LINE_BREAK = " ⏎ "

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SOURCE_KEY = re.compile(r'"source"\s*:\s*')
_ID = re.compile(r"[\w-]{1,64}")


class _Notebook(msgspec.Struct):
    cells: list[msgspec.Raw]


class _Cell(msgspec.Struct):
    cell_type: str
    source: msgspec.Raw
    id: str | None = None


def script(text: str) -> str:
    """Empty unless the text is a notebook of format 4."""
    try:
        lines = _lines(text)
    except (msgspec.DecodeError, RecursionError):
        return ""
    return "".join(LINE_BREAK.join(lines[n]) + "\n" for n in range(max(lines, default=-1) + 1))


def _lines(text: str) -> defaultdict[int, list[str]]:
    lines = defaultdict(list)
    position = line = 0
    for number, raw in enumerate(msgspec.json.decode(text, type=_Notebook).cells, 1):
        cell = msgspec.json.decode(raw, type=_Cell)
        source = str(cell.source, "utf-8")
        keys = _SOURCE_KEY.finditer(text, text.index(str(raw, "utf-8"), position))
        start = next((key.end() for key in keys if text.startswith(source, key.end())), position)
        line += text.count("\n", position, start)
        position = start
        if line:  # else the whole notebook is on one line, which is no single cell's
            label = f" (id {cell.id})" if _ID.fullmatch(cell.id or "") else ""
            lines[line].append(f"# %% cell {number}{label}")
        prefix = "" if cell.cell_type == "code" else "# "
        for offset, written in enumerate(source.split("\n")):
            for string in _STRING.findall(written):
                parts = msgspec.json.decode(string, type=str).splitlines()
                lines[line + offset] += [prefix + part for part in parts]
    return lines
