from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.code import analysis
from foreword.code.analysis.chunks import MAX_LINES
from foreword.code.analysis.forward_index import hashes_of, pairs_of
from foreword.code.analysis.records import split_lines
from foreword.code.ranking.reader import IndexedFile
from foreword.code.syntax.process import PARSED
from foreword.text.tokens import STOP_TERMS

SAMPLES = {
    "a.py": "class Box:\n    def open(self):\n        x = 1\n",
    "a.js": "class Box {\n  open() {\n    const x = 1;\n  }\n}\n",
    "a.ts": "export interface Box {}\nexport const open = () => {\n  const x = 1;\n};\n",
    "a.tsx": "type Box = {};\nfunction open() {\n  return <p />;\n}\n",
    "a.go": "package a\ntype Box struct{}\nfunc (b Box) open() {\n}\n",
    "a.rs": "pub struct Box;\npub fn open() {\n    let x = 1;\n}\n",
    "a.java": "class Box {\n  void open() {\n    int x = 1;\n  }\n}\n",
    "a.kt": "class Box {\n  fun open() {\n    val x = 1\n  }\n}\n",
    "a.scala": "class Box {\n  def open(): Unit = {\n    val x = 1\n  }\n}\n",
    "a.swift": "struct Box {\n  func open() {\n    let x = 1\n  }\n}\n",
    "a.cs": "class Box {\n  void open() {\n    int x = 1;\n  }\n}\n",
    "a.c": "struct Box { int x; };\nstatic int *open(struct Box *b) {\n  return 0;\n}\n",
    "a.h": "class EXPORTED Box {\n};\nvoid open() {\n}\n",
    "a.rb": "class Box\n  def open\n    x = 1\n  end\nend\n",
    "a.php": "<?php\nclass Box {\n  function open() {\n  }\n}\n",
    "a.ex": "defmodule Box do\n  def open(x) do\n    x\n  end\nend\n",
    "a.hs": "data Box = Full\nopen x = x\n",
    "a.lua": "Box = {}\nfunction open()\n  local x = 1\nend\n",
    "a.zig": "const Box = struct {\n    fn open() void {\n    }\n};\n",
    "a.dart": "class Box {\n  void open() {\n  }\n}\n",
    "a.jl": "struct Box\nend\nfunction open(x)\n  x\nend\n",
    "a.sol": "contract Box {\n  function open() public {\n  }\n}\n",
    "a.pl": "sub Box {\n}\nsub open {\n}\n",
    "a.sh": "Box() {\n  :\n}\nopen() {\n  :\n}\n",
    "a.bzl": "Box = 1\ndef open():\n    pass\n",
    "a.proto": "message Box {\n}\nrpc open(A) returns (B);\n",
    "bin/run": "#!/usr/bin/env python3\nclass Box:\n    def open(self):\n        pass\n",
}


def entry_of(path, text):
    return IndexedFile(analysis.document(analysis.analyse(path, text)))


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_are_found_and_locals_are_not(path):
    assert [d.name for d in entry_of(path, SAMPLES[path]).definitions] == ["Box", "open"]


def test_each_grammar_has_a_sample():
    assert set(map(analysis.language_of, SAMPLES)) >= PARSED


def test_a_chunk_starts_at_the_comment_above_a_definition():
    text = "import os\n" * 8 + "# Why.\n@cached\ndef slow():\n" + "    pass\n" * 8
    assert entry_of("a.py", text).outline.chunk_starts == [1, 9, 20]


def test_a_file_with_no_extension_must_be_a_script():
    assert analysis.kind_of("LICENSE") == "code"
    assert analysis.analyse("LICENSE", "Permission is granted") is None
    assert analysis.analyse("Makefile", "all:\n\ttrue\n")
    assert (analysis.kind_of("a.md"), analysis.kind_of("a.png")) == ("text", None)


def test_windows_line_ends_change_nothing():
    text = SAMPLES["a.py"]
    assert analysis.analyse("a.py", text.replace("\n", "\r\n")) == analysis.analyse("a.py", text)


def test_the_index_holds_no_word_of_a_file_but_its_definitions():
    assert "hunter" not in repr(analysis.analyse("a.py", 'connect("hunter")\n'))


def test_deep_nesting_is_no_trouble():
    assert analysis.analyse("a.js", "[\n" * 20_000 + "]\n" * 20_000)


@given(
    st.sampled_from(sorted(SAMPLES)),
    st.lists(
        st.sampled_from([*SAMPLES.values(), "\n" * 50, "\f", "é\u2028"]) | st.text(), max_size=12
    ),
)
def test_chunks_cover_any_text_once_and_are_short(path, pieces):
    text = SAMPLES[path] + "".join(pieces)
    entry = entry_of(path, text)
    starts, end = entry.outline.chunk_starts, len(split_lines(text)) + 1
    assert (starts[0], starts[-1]) == (1, end)
    assert all(0 < stop - first <= MAX_LINES for first, stop in pairwise(starts))
    assert all(1 <= d.first <= d.head <= d.last < end for d in entry.definitions)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('def a():\n    s = """\ndef b():\n"""\n    return s\nc = 1\n', "a 1-5, c 6-6"),
        ("a = '\"\"\"'  # '''\ndef b():\n    pass\n", "a 1-1, b 2-3"),
        ("async def a(\n    x=1,\n):\n    pass\n# note\n    pass\n\n# b\n", "a 1-6"),
        ("class A(\n    B,\n    meta=C,\n):  # why\n    x: int\n", "A 1-5, x 5-5"),
        ("call(\n    x=1,\n)\nA = [\n1,\n2]\nB = 1,\nC = 2\n", "A 4-6, B 7-7, C 8-8"),
        ("try:\n\tdef a():\n\t\tx = 1\nexcept E:\n\ta = None\n", "a 2-3, a 5-5"),
        ("def a():\n    def b():\n        pass\n" + "    x = 1\n" * 100, "a 1-103, b 2-3"),
        ("def a(:\n    x = (1\n\ndef größe():\n    '''\n", "a 1-2, größe 4-5"),
        ("class A:\n  x = 1\n\f\n  y = 2\n\fdef b():\n  pass\n", "A 1-4, x 2-2, y 4-4, b 5-6"),
        ("a = 1,\nasync def b():\n  pass  # so,\nif a:\n  c = 1\n", "a 1-1, b 2-3, c 5-5"),
        ("class A:\n  x = ('a'\n'b')\n  def c():\n    pass\n", "A 1-5, x 2-3, c 4-5"),
    ],
)
def test_the_outline_of_python(text, expected):
    found = entry_of("a.py", text).definitions
    assert ", ".join(f"{d.name} {d.head}-{d.last}" for d in found) == expected


def test_no_pair_of_terms_holds_a_stop_word():
    for stop in STOP_TERMS:
        assert len(pairs_of(hashes_of(["refund", stop, "order", "total"]))) == 1


@pytest.mark.parametrize("start", ["a,", "class a:", "a = '''", "def a():\n#"])
def test_a_huge_python_line_is_no_trouble(start):
    assert analysis.analyse("a.py", start + " " * 1_000_000 + "x\n")
