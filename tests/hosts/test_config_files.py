"""Editing a settings file in place."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreword.install.config_files import Syntax, updated

TEXTS = st.text('aé"\\/*,{ ', max_size=3)
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("abé"), VALUES)
INDENTS = st.sampled_from([None, 2, 4, "\t"])


def edit(text, new, syntax=Syntax.JSON5):
    return updated(Path("settings"), text.encode(), syntax, new).decode()


@given(OBJECTS, OBJECTS, INDENTS)
def test_any_value_can_become_any_other(old, new, indent):
    assert json.loads(edit(json.dumps(old, indent=indent), new, Syntax.JSON)) == new


@given(OBJECTS, OBJECTS, INDENTS)
def test_comments_outlive_any_addition(old, more, indent):
    text = json.dumps(old, indent=indent).replace("\n", " // a, b\n") + "/* end */"
    assert edit(text, more | old, Syntax.COMMENTED).count("// a, b") == text.count("// a, b")


@pytest.mark.parametrize(
    "text",
    [
        '{"a":1}',
        '\ufeff{\r\n\t"a": 1\r\n}\r\n',
        "{\n  a: 1, // why\n}",
        "// top\n{\n    'a': 1 // why\n    // more\n}\n",
        '{ "\\u0061": 1 /* } */ }',
    ],
)
def test_removing_what_was_added_gives_the_same_bytes(text):
    assert edit(edit(text, {"a": 1, "b": {"c": [2]}}), {"a": 1}) == text


def test_an_addition_follows_the_files_style():
    text = edit('{\r\n\t"a": 1 // why\r\n}', {"a": 1, "b": [2]})
    assert text == '{\r\n\t"a": 1, // why\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}'


@pytest.mark.parametrize("text", ["servers = { a = 1 }\n", "servers.a = 1\n", "[servers]\na = 1"])
def test_each_way_to_write_a_toml_table(text):
    assert "b" in edit(text, {"servers": {"a": 1, "b": {"env": {"c": "d"}}}}, Syntax.TOML)


def test_a_toml_table_goes_after_everything_else():
    text = "servers.a = 1\nmodel = 2\n\n# About b\n[b]\n"
    new = {"servers": {"a": 1, "ours": {"c": 3}}, "model": 2, "b": {}}
    assert edit(text, new, Syntax.TOML) == f"{text}\n[servers.ours]\nc = 3\n"


def test_the_comment_after_a_removed_toml_table_stays():
    text = "a = 1\n\n[ours]\nc = 3\n\n# About b\n[b]\n"
    assert edit(text, {"a": 1, "b": {}}, Syntax.TOML) == "a = 1\n\n# About b\n[b]\n"


def test_a_comment_that_ends_at_a_lone_carriage_return():
    assert "// why" in edit("{a: 1\r// why\r}", {"a": 1, "b": 2})
