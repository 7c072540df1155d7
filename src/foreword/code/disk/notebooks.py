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
MAX_LINES = 500_000
MAX_CELLS = 10_000
MAX_SOURCE_BYTES = 1_000_000

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SOURCE_KEY = re.compile(r'"source"\s*:\s*')
_ID = re.compile(r"[\w-]{1,64}")


class _Cell(msgspec.Struct, gc=False):
    cell_type: str
    source: msgspec.Raw
    id: str | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def script(text: str) -> str:
    """Empty unless the text is a notebook of format 4, within the limits."""
    if text.count("\n") > MAX_LINES or text.count('"cell_type"') > MAX_CELLS:
        return ""
    try:
        cells = msgspec.json.decode(text, type=_Notebook).cells
        lines = _lines(text, cells) if sum(len(c.source) for c in cells) <= MAX_SOURCE_BYTES else {}
    except (msgspec.DecodeError, RecursionError):
        return ""
    numbers = range(max(lines, default=-1) + 1)
    return "".join(LINE_BREAK.join(lines.get(number, ())) + "\n" for number in numbers)


def _lines(text: str, cells: list[_Cell]) -> dict[int, list[str]]:
    lines = defaultdict(list)
    position = line = 0
    starts = (key.end() for key in _SOURCE_KEY.finditer(text))
    for number, cell in enumerate(cells, 1):
        source = str(cell.source, "utf-8")
        start = next((start for start in starts if text.startswith(source, start)), position)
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
