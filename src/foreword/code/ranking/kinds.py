"""Kinds of file that a prompt asks for by what they are, in words that they seldom hold."""

import re
from typing import NamedTuple


class FileKind(NamedTuple):
    asked: re.Pattern[str]  # in a prompt
    path: re.Pattern[str]
    words: str  # of such paths, by which the index finds them
    grows_at_top: bool = False


KINDS = (
    FileKind(
        re.compile(
            r"(?i)\b(?:ci|github (?:actions?|workflows?)|(?:release|test) workflows?"
            r"|(?:build|test) matrix)\b"
        ),
        re.compile(
            r"(?i)^\.\w+/workflows/|^\.(?:circle)?ci/|-(?:ci|pipelines)\.ya?ml$|jenkinsfile"
        ),
        "workflows ci circleci pipelines jenkinsfile",
    ),
    FileKind(
        re.compile(
            r"(?i)\bbump\b|\b(?:add|drop|pin|remove|up\w+)\b.*\bdependenc(?:y|ies)\b(?! inj)"
        ),
        re.compile(
            r"(?:^|/)(?:pyproject\.toml|(?:package|composer)\.json|Cargo\.toml|go\.mod|pom\.xml"
            r"|Gemfile|mix\.exs|build\.gradle\S*|requirements[^/]*\.txt|[^/]*\.csproj)$"
        ),
        "pyproject package composer cargo go pom gemfile mix build requirements",
    ),
    FileKind(
        re.compile(r"(?i)\b(?:change ?log|release notes)\b"),
        re.compile(r"(?:^|/)(?:CHANGES|(?i:changelog)|NEWS|HISTORY)(?:\.(?:md|rst|txt))?$"),
        "changes changelog news history",
        grows_at_top=True,
    ),
    FileKind(
        re.compile(r"(?i)\b(?:docker|(?:base|container) image)\b"),
        re.compile(r"(?i)(?:docker|container)file|compose[^/]*\.ya?ml$"),
        "dockerfile containerfile compose",
    ),
)
