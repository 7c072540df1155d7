"""Telling whether a file, or the code that made an index, has changed."""

import ast
import zlib
from functools import cache
from pathlib import Path
from types import ModuleType

BLOCK_BYTES = 1 << 18
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def file_checksum(*paths: str | Path) -> int:
    checksum = 0
    for path in paths:
        with open(path, "rb") as file:
            while block := file.read(BLOCK_BYTES):
                checksum = zlib.crc32(block, checksum)
    return checksum


@cache
def code_checksum(module: ModuleType) -> str:
    """Of what the module does: its comments, docstrings and layout do not count."""
    tree = ast.parse(Path(str(module.__file__)).read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node):
            del node.body[0]
    return f"{zlib.crc32(ast.dump(tree).encode()):08x}"
