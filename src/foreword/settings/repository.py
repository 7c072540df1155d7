"""A repository's `.foreword.json`. Anyone may have written it, so it can only narrow."""

from pathlib import Path
from typing import Any

import msgspec

from foreword.settings.schema import Settings
from foreword.settings.values import Problems, S, apply, fields_by_key

FILE_NAME = ".foreword.json"

_LOWERED = {"topK", "maxBytes", "ruleBytes", "maxTargets", "maxQueryChars"}
_EXTENDED = {"excludePatterns", "redactPatterns"}
# One daemon serves every repository with one model.
_NOT_PER_REPOSITORY = {"embedding"}


def narrow(settings: Settings, values: dict[str, Any], root: Path, problems: Problems) -> Settings:
    origin = f"{root / FILE_NAME}: "
    wanted = apply(settings, values, origin, problems)
    return _allowed(settings, wanted, root, origin, problems)


def stricter(settings: Settings, other: Settings) -> Settings:
    """`settings`, with all that `other` switches off or narrows."""
    other = msgspec.structs.replace(other, search_paths=settings.search_paths)
    return _allowed(settings, other, Path(), "", Problems())


def _allowed(ours: S, wanted: S, root: Path, origin: str, problems: Problems) -> S:
    changes = {}
    for key, field in fields_by_key(type(ours)).items():
        old, new = getattr(ours, field.name), getattr(wanted, field.name)
        if old == new:
            continue
        if isinstance(old, msgspec.Struct) and key not in _NOT_PER_REPOSITORY:
            changes[field.name] = _allowed(old, new, root, f"{origin}{key}.", problems)
        elif new is False or (key, new) == ("provider", "none") or (key in _LOWERED and new < old):
            changes[field.name] = new
        elif key in _EXTENDED:
            # The last match wins, so `!` undoes nothing of ours.
            changes[field.name] = tuple(item for item in new if item not in old) + old
        elif key == "searchPaths" and not old and all(_is_inside(path, root) for path in new):
            changes[field.name] = tuple(str((root / path).resolve()) for path in new)
        else:
            problems.append(
                f"{origin}{key} was ignored: a repository may only switch things off or narrow"
                " them. Set it in your own config.json"
            )
    return msgspec.structs.replace(ours, **changes)


def _is_inside(path: str, root: Path) -> bool:
    is_plain = ":" not in path and "\0" not in path and not path.startswith("~")
    return is_plain and (root / path).resolve().is_relative_to(root)
