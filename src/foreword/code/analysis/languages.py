"""What a file's name says about its content."""

import re
from posixpath import basename
from typing import Literal


def _by_ending(table: str) -> dict[str, str]:
    rows = (row.split(":") for row in table.split(";"))
    return {ending: name.strip() for name, endings in rows for ending in endings.split()}


_CODE = _by_ending("""
    ada: adb ads; asm: asm s; astro: astro; awk: awk; bash: sh bash zsh ksh bats; batch: bat cmd;
    c: c; clojure: clj cljs cljc; cmake: cmake; cobol: cob cbl;
    coffeescript: coffee; cpp: h cc cpp cxx hh hpp hxx inl ipp cu cuh ino; crystal: cr;
    csharp: cs csx; css: css; cython: pyx pxd; d: d; dart: dart;
    dockerfile: dockerfile; elixir: ex exs; elm: elm; erb: erb ejs eex heex;
    erlang: erl hrl; fish: fish; fortran: f f90 f95 f03; fsharp: fs fsi fsx; gdscript: gd;
    gleam: gleam; glsl: glsl vert frag hlsl wgsl metal; go: go; graphql: graphql graphqls gql;
    groovy: groovy gradle; haskell: hs lhs hsc; haxe: hx; hcl: tf hcl; html: html htm;
    java: java; javascript: js mjs cjs jsx; jinja: jinja jinja2 j2 twig hbs liquid njk tmpl mako;
    jsonnet: jsonnet libsonnet; julia: jl; jupyter: ipynb; just: just; kotlin: kt kts;
    lean: lean; less: less;
    lisp: lisp el scm rkt; lua: lua luau; make: mk; nim: nim; nix: nix;
    objc: m mm; ocaml: ml mli; odin: odin; pascal: pas; perl: pl pm; php: php phtml;
    powershell: ps1 psm1; prisma: prisma; proto: proto; purescript: purs; python: py pyi pyw;
    r: r; razor: razor cshtml; rescript: res; rmarkdown: rmd qmd; ruby: rb rake gemspec ru;
    rust: rs; scala: scala sc sbt; scss: scss sass; solidity: sol; sql: sql;
    starlark: bzl bazel star; svelte: svelte; swift: swift; tcl: tcl; thrift: thrift; tsx: tsx;
    typescript: ts mts cts; vb: vb; verilog: v sv; vhdl: vhd vhdl; vim: vim; vue: vue; zig: zig
""")
_PROSE = _by_ending("""
    asciidoc: adoc asciidoc; latex: tex; markdown: md mdx mdc markdown; org: org; rst: rst;
    text: txt rdoc
""")
_CONFIGURATION = _by_ending("""
    config: cabal nvmrc node-version python-version ruby-version tool-versions;
    ini: ini cfg conf properties env editorconfig flake8 coveragerc pylintrc service timer socket;
    json: json jsonc json5 webmanifest babelrc eslintrc prettierrc swcrc; toml: toml;
    xml: xml csproj fsproj vbproj props targets plist; yaml: yaml yml cff clang-format clang-tidy
""")
_BY_ENDING = _CODE | _PROSE | _CONFIGURATION
_TEXT_LANGUAGES = {*_PROSE.values(), *_CONFIGURATION.values()}
_BY_NAME = _by_ending("""
    cmake: cmakelists.txt; groovy: jenkinsfile; just: justfile; make: gnumakefile;
    ruby: rakefile gemfile podfile brewfile vagrantfile fastfile; toml: pipfile;
    config: go.mod go.work procfile caddyfile codeowners manifest.in requirements.in meson.build;
    markdown: .cursorrules; text: readme changelog contributing
""")
# These take any suffix, as in `Dockerfile.prod`.
_BY_STEM = _by_ending("dockerfile: dockerfile containerfile; ini: .env; make: makefile")
_SUFFIX = re.compile(r"(?<=.)[._-].*")
_TEMPLATE = re.compile(r"(?<=.)\.(?:example|sample|template|dist|in)$")
_BY_INTERPRETER = {
    "python": "python",
    "node": "javascript",
    "ruby": "ruby",
    "perl": "perl",
    "php": "php",
    "lua": "lua",
}
_TEST = re.compile(
    r"(?i:(^|/)(\w*[_-])?(tests?|specs?|__tests__|testdata|test_?suite|fixtures?|e2e)/"
    r"|(^|/)(test_|conftest\.|tests?\.)|[._-](tests?|spec|unittest)\.)|[a-z](Tests?|Spec|Suite)\."
    r"|^testing/"
)


def language_of(path: str) -> str:
    """Its name in a Markdown fence, and its grammar's; "" if unknown."""
    name = basename(path).lower()
    name = name if name in _BY_NAME else _TEMPLATE.sub("", name)
    ending = name.rpartition(".")[2] if "." in name else ""
    if language := _BY_NAME.get(name) or _BY_ENDING.get(ending):
        return language
    return _BY_STEM.get(_SUFFIX.sub("", name), "")


def kind_of(path: str) -> Literal["code", "text"] | None:
    """Text is prose or configuration.

    A name with no extension may be a script's, which only its first line can tell.
    """
    if language := language_of(path):
        return "text" if language in _TEXT_LANGUAGES else "code"
    return None if "." in basename(path) else "code"


def is_prose(path: str) -> bool:
    return language_of(path) in _PROSE.values()


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def script_language(text: str) -> str:
    if not text.startswith("#!"):
        return ""
    command = text[:100].partition("\n")[0]
    return next((name for word, name in _BY_INTERPRETER.items() if word in command), "bash")
