"""The comments and imports of a file, found by pattern: a walk of its tree would cost far more."""

import re

_SLASHES = rb"//[^\n]*|/\*\s(?s:.*?)(?:\*/|\Z)|/\*[*!](?s:.*?)(?:\*/|\Z)"
_HASH = rb'#[^\n]*|"""(?s:.*?)(?:"""|\Z)'
_DASHES = rb"--[^\n]*|\{-(?s:.*?)(?:-\}|\Z)"
_STYLES = {
    _HASH: "bash cmake crystal cython dockerfile elixir fish gdscript hcl julia just make nim nix"
    " perl powershell python r ruby starlark toml yaml",
    _DASHES: "ada elm haskell lean lua purescript sql vhdl",
    rb";[^\n]*": "asm clojure lisp",
}
_COMMENTS = {name: re.compile(style) for style, names in _STYLES.items() for name in names.split()}
_USUAL_COMMENT = re.compile(_SLASHES)
_IMPORT = re.compile(
    rb"\n[ \t]{0,16}+"
    rb"(?:(?:import|from|use|using|alias|require\w*|source|autoload|#include|\} from)"
    rb"\b[^\n]*|(?:local|const|var|pub const) [^\n=]{1,80}= *(?:require|@import)[^\n]*)"
)


def comments(source: bytes, language: str) -> list[bytes]:
    return _COMMENTS.get(language, _USUAL_COMMENT).findall(source)


def imports(source: bytes) -> list[bytes]:
    return _IMPORT.findall(b"\n" + source)
