"""The kinds of entry that Foreword adds to a host's settings, and removes again."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from foreword import client
from foreword.hosts.common.fields import Json, mapping, mappings, string

MCP_ARGUMENTS = [*client.PYTHON_FLAGS, "-m", "foreword", "mcp"]


class WrongShape(Exception):
    """A key holds something that our entry cannot go into."""


class Entry(Protocol):
    def add(self, settings: Json) -> None: ...

    def remove(self, settings: Json) -> None: ...


@dataclass(frozen=True)
class Hooks:
    """One handler for each event, in the form that Claude Code, Codex and Gemini CLI share."""

    handlers: dict[str, Json]
    marker: str  # in the command of each of ours, whichever install wrote it
    matchers: dict[str, str] = field(default_factory=dict)  # for events wanted only in part

    def add(self, settings: Json) -> None:
        for event, handler in self.handlers.items():
            groups = _container(settings, ("hooks", event), list)
            ours = [each for each in handlers_in(groups) if self.is_ours(each)]
            # Codex ties trust to a hook's position, so ours is changed in place or goes last.
            if ours:
                ours[0].update(handler)
            else:
                matcher = {"matcher": self.matchers[event]} if event in self.matchers else {}
                groups.append(matcher | {"hooks": [dict(handler)]})
            drop_handlers(groups, ours[1:])
        self._remove(settings, but=set(self.handlers))

    def remove(self, settings: Json) -> None:
        self._remove(settings, but=set())

    def is_ours(self, handler: Json) -> bool:
        return self.marker in string(handler.get("command"))

    def _remove(self, settings: Json, but: set[str]) -> None:
        for event, groups in mapping(settings.get("hooks")).items():
            if event not in but:
                drop_handlers(groups, [each for each in handlers_in(groups) if self.is_ours(each)])


@dataclass(frozen=True)
class Value:
    """An object under our name. What the user has added to it stays."""

    keys: tuple[str, ...]
    value: Json

    def add(self, settings: Json) -> None:
        merge(_container(settings, self.keys, dict), self.value)

    def remove(self, settings: Json) -> None:
        mapping(find(settings, *self.keys[:-1])).pop(self.keys[-1], None)


class Server(Value):
    """Our MCP server. One of the same name that the user set up, as a team's, is left alone."""

    def add(self, settings: Json) -> None:
        if self._is_ours_or_absent(settings):
            super().add(settings)

    def remove(self, settings: Json) -> None:
        if self._is_ours_or_absent(settings):
            super().remove(settings)

    def _is_ours_or_absent(self, settings: Json) -> bool:
        server = mapping(find(settings, *self.keys))
        words = server.get("args", server.get("command"))
        return not server or (isinstance(words, list) and words[-3:] == MCP_ARGUMENTS[-3:])


def find(settings: object, *keys: str) -> Any:
    for key in keys:
        settings = mapping(settings).get(key)
    return settings


def handlers_in(groups: object) -> Iterator[Json]:
    for group in mappings(groups):
        yield from mappings(group.get("hooks"))


def drop_handlers(groups: Any, unwanted: list[Json]) -> None:
    """A group that loses its last handler goes too."""
    ids = set(map(id, unwanted))
    for group in mappings(groups):
        if any(id(handler) in ids for handler in mappings(group.get("hooks"))):
            group["hooks"] = [handler for handler in group["hooks"] if id(handler) not in ids]
            if not group["hooks"]:
                groups[:] = [other for other in groups if other is not group]


def prune(settings: Json, before: Json, original: Json) -> None:
    """Drop the containers that a removal emptied, unless they were there before the install."""
    for key, value in list(settings.items()):
        if value != before.get(key):
            if isinstance(value, dict):
                prune(value, mapping(before.get(key)), mapping(original.get(key)))
            if value in ({}, []) and original.get(key, True) not in ({}, [], None):
                del settings[key]


def _container(settings: Json, keys: tuple[str, ...], kind: type) -> Any:
    for depth, key in enumerate(keys, start=1):
        wanted = kind if depth == len(keys) else dict
        if settings.get(key) is None:
            settings[key] = wanted()
        if not isinstance(settings[key], wanted):
            shape = "a list" if wanted is list else "an object"
            raise WrongShape(f"{'.'.join(keys[:depth])} should be {shape}")
        settings = settings[key]
    return settings


def merge(into: Json, value: Json) -> None:
    """Like `dict.update`, at every depth."""
    for key, item in value.items():
        if isinstance(item, dict) and isinstance(into.get(key), dict):
            merge(into[key], item)
        else:
            into[key] = item
