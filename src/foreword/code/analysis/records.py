"""What the index holds about one file."""

import re
from array import array
from bisect import bisect_right
from functools import cache
from itertools import pairwise
from posixpath import basename, dirname
from typing import NamedTuple
from zlib import crc32

import msgspec
import tantivy

from foreword.code.analysis import chunks, definitions, prose, sketch
from foreword.code.analysis.definitions import Definition, Sort
from foreword.code.analysis.languages import kind_of, language_of, script_language
from foreword.code.analysis.sketch import Role
from foreword.text.tokens import words

# Raise it when records change, so that indexes are rebuilt.
FORMAT = "1"

_QUALIFIER = re.compile(r"\.|::?|\\")
# These names say nothing themselves; the file stands for its folder.
_FOLDER_STEMS = frozenset({"__init__", "index", "mod", "init", "main", "lib", "package"})


class Outline(msgspec.Struct, array_like=True):
    chunk_starts: list[int]  # with the line after the last at the end
    chunk_sizes: bytes  # in terms, as 32-bit numbers
    definition_count: int
    definitions: msgspec.Raw  # a list of `Definition`, decoded only for the files that are shown


class Record(NamedTuple):
    path: str
    version: int  # stands for the path and the text
    # Searched, as terms with spaces between:
    body: str
    title: str
    defined: str
    imports: str
    symbols: str
    filename: str
    # Stored:
    postings: bytes
    outline: bytes


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("path", stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("version", fast=True)
    for name in ("body", "title", "defined"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in ("imports", "symbols", "filename"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    builder.add_bytes_field("postings", stored=True)
    builder.add_bytes_field("outline", stored=True)
    return builder.build()


def document(record: Record) -> tantivy.Document:
    made = tantivy.Document()
    for name, value in record._asdict().items():
        if isinstance(value, str):
            made.add_text(name, value)
        elif isinstance(value, bytes):
            made.add_bytes(name, value)
        else:
            made.add_unsigned(name, value)
    return made


def analyse(path: str, text: str) -> Record | None:
    """None for a file that is neither of a known language nor a script."""
    if not (language := language_of(path) or script_language(text)):
        return None
    lines = [line.encode(errors="replace") for line in split_lines(text)]
    source = b"\n".join(lines) + b"\n"
    found = definitions.find(source, lines, language) if kind_of(path) == "code" else []
    starts = [*chunks.starts(lines, found), len(lines) + 1]

    builder = sketch.Builder()
    chunk_words = [words(b" ".join(lines[a - 1 : b - 1])) for a, b in pairwise(starts)]
    sizes = [builder.add_words(run, Role.BODY, chunk) for chunk, run in enumerate(chunk_words)]
    builder.add_words(words(b" ".join(prose.comments(source, language))), Role.COMMENT)
    imported = words(b" ".join(prose.imports(source)))
    builder.add_words(imported, Role.IMPORT)
    name, folder = _words(stem_of(path)), _words(dirname(path))
    builder.add_words(name, Role.NAME)
    builder.add_words(folder, Role.FOLDER)
    symbols = _add_definitions(builder, found, starts)

    outline = Outline(
        starts,
        array("I", sizes).tobytes(),
        len(found),
        msgspec.Raw(msgspec.msgpack.encode(found)),
    )
    return Record(
        path=path,
        version=crc32(path.encode(errors="replace")) << 31 ^ crc32(source),
        body=" ".join(map(_spelled, [*chunk_words, name, folder])),
        title=_spelled([*name, *name, *folder]),
        defined=_spelled(_words(" ".join(symbols))),
        imports=_spelled(imported),
        symbols=" ".join(symbols),
        filename=f"{basename(path)} {stem_of(path)}".lower(),
        postings=builder.postings(),
        outline=msgspec.msgpack.encode(outline),
    )


def split_lines(text: str) -> list[str]:
    """As editors and git count them: a form feed or a Unicode separator ends no line."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def stem_of(path: str) -> str:
    """What other code calls this file: `auth/login.py` is `login`, `auth/index.js` is `auth`."""
    stem = basename(path).rpartition(".")[0] or basename(path)
    return basename(dirname(path)) or stem if stem in _FOLDER_STEMS else stem


def short_name(name: str) -> str:
    return _QUALIFIER.split(name)[-1]


def _add_definitions(
    builder: sketch.Builder, found: list[Definition], starts: list[int]
) -> list[str]:
    symbols = []
    for definition in found:
        chunk = bisect_right(starts, definition.head) - 1
        name = short_name(definition.name)
        role = Role.TYPE if definition.sort is Sort.TYPE else Role.DEFINITION
        builder.add_words(_words(name), role, chunk)
        if definition.sort is not Sort.SCOPE:
            builder.add_exact(symbol_term(name), Role.SYMBOL, chunk)
            symbols.append(name)
    return symbols


def symbol_term(name: str) -> str:
    """Marked, to keep it apart from the plain term of the same spelling."""
    return f"={name}"


def _words(text: str) -> list[bytes]:
    return words(text.encode(errors="replace"))


def _spelled(run: list[bytes]) -> str:
    return " ".join(map(sketch.SPELLINGS.__getitem__, run))
