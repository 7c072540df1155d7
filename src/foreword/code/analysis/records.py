"""What the index holds about one file."""

import re
from array import array
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from posixpath import basename, dirname
from typing import NamedTuple
from zlib import crc32

import msgspec
import tantivy

from foreword.code.analysis import chunks, definitions, forward_index, prose
from foreword.code.analysis.definitions import Sort
from foreword.code.analysis.forward_index import Role, hashed, spelled
from foreword.code.analysis.languages import is_test, kind_of, language_of, script_language
from foreword.text.tokens import words

# Raise it when records change, so that indexes are rebuilt.
FORMAT = "12"

_NAME_ROLES = {Sort.FUNCTION: Role.FUNCTION, Sort.TYPE: Role.TYPE, Sort.SECTION: Role.TYPE}
_QUALIFIER = re.compile(r"\.|::?|\\")
# These names say nothing themselves; the file stands for its folder.
_FOLDER_STEMS = frozenset({"__init__", "index", "mod", "init", "main", "lib", "package"})


class Outline(msgspec.Struct, array_like=True):
    chunk_starts: list[int]  # with the line after the last at the end
    chunk_sizes: bytes  # in terms, as 32-bit numbers
    # For each definition and then a blank one, as 32-bit numbers: its lines, and its name's parts.
    definition_sizes: bytes
    name_sizes: bytes
    definitions: msgspec.Raw  # a list of `Definition`, decoded only for the files that are shown


class Record(NamedTuple):
    path: str
    version: int  # stands for the path and the text
    # Searched, as the hashes of terms:
    body: str
    title: str
    defined: str
    imports: str
    symbols: str
    filename: str
    purpose: str  # "test", "text" or "main"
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
    for name in ("imports", "symbols", "filename", "purpose"):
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


def prepare(texts: Mapping[str, str]) -> None:
    """Start parsing these files, by their paths, which will be analysed in this order."""
    definitions.prepare((_source(text), _language(path, text)) for path, text in texts.items())


def analyse(path: str, text: str) -> Record | None:
    """None for a file that is neither of a known language nor a script."""
    if not (language := _language(path, text)):
        return None
    source = _source(text)
    lines = source.split(b"\n")[:-1]
    found = definitions.find(source, lines, language)
    imports = prose.imports(source) if kind_of(path) == "code" else []
    starts = [*chunks.starts(lines, found), len(lines) + 1]

    body = [hashed(words(b" ".join(lines[a - 1 : b - 1]))) for a, b in pairwise(starts)]
    name, folder = _hashed_text(stem_of(path)), _hashed_text(dirname(path))
    symbols = [d.name if d.sort is Sort.SECTION else short_name(d.name) for d in found]
    defined = list(map(_hashed_text, symbols))

    builder = forward_index.Builder()
    for number, chunk in enumerate(body):
        builder.add(chunk, Role.BODY, number)
    builder.add_pairs()
    builder.add(name, Role.NAME)
    builder.add(folder, Role.FOLDER)
    exact = []
    for number, definition in enumerate(found):
        if definition.sort in _NAME_ROLES:
            builder.add(defined[number], _NAME_ROLES[definition.sort], number)
        if definition.sort not in (Sort.SCOPE, Sort.SECTION):
            exact.append(forward_index.hash_of(symbol_term(symbols[number])))
            builder.add(exact[-1], Role.SYMBOL, number)

    outline = Outline(
        starts,
        _packed([len(chunk) // 4 for chunk in body]),
        _packed([*(d.last - d.first + 1 for d in found), 0]),
        _packed([*(max(1, len(terms) // 4 - 1) for terms in defined), 0]),  # less the whole name
        msgspec.Raw(msgspec.msgpack.encode(found)),
    )
    return Record(
        path=path,
        version=crc32(path.encode(errors="replace")) << 31 ^ crc32(source),
        body=spelled(b"".join([*body, name, folder])),
        title=spelled(name + name + folder),
        defined=spelled(b"".join(defined)),
        imports=spelled(hashed(words(b" ".join(imports)))),
        symbols=spelled(b"".join(exact)),
        filename=spelled(
            b"".join(forward_index.hash_of(n.lower()) for n in (basename(path), stem_of(path)))
        ),
        purpose=spelled(forward_index.hash_of(_purpose(path))),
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


def symbol_term(name: str) -> str:
    """With a prefix, to keep it apart from the plain term of the same spelling."""
    return f"={name}"


def _language(path: str, text: str) -> str:
    return language_of(path) or script_language(text)


def _source(text: str) -> bytes:
    return text.encode(errors="replace").replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"


def _purpose(path: str) -> str:
    if is_test(path):
        return "test"
    return "text" if kind_of(path) == "text" else "main"


def _hashed_text(text: str) -> bytes:
    return hashed(words(text.encode(errors="replace")))


def _packed(numbers: list[int]) -> bytes:
    return array("I", numbers).tobytes()
