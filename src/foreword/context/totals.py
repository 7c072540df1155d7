"""Counting what was injected and used, and which rules were given or said again."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Connection, Row, case, exists, func, select, true

from foreword.storage.lists import among
from foreword.storage.tables.context import injected_items, injections
from foreword.storage.tables.history import messages, sessions
from foreword.storage.tables.memory import memories, memory_events, memory_sources

Condition = ColumnElement[bool]

_ITEMS = injected_items.join(injections).join(sessions)
_TIER, _USED = injected_items.c.tier, injected_items.c.used
_IS_ITS_REVISION = memory_events.c.id == injected_items.c.revision


class Totals(TypedDict):
    prompts: int
    prompts_missed: int  # their deadline
    prompts_with_context: int
    prompts_with_files: int
    prompts_with_a_file_used: int
    prompt_bytes: int
    other_bytes: int
    restores: int
    requests_restored: int
    median_ms: float | None
    p95_ms: float | None


class Day(Totals):
    day: str


class Tier(TypedDict):
    tier: str
    count: int
    bytes: int
    used: int | None  # None where use cannot be observed


class Rule(TypedDict):
    id: str
    text: str
    sessions: int  # that were given it
    repeated: int  # by the user
    repeated_after_given: int  # in a session that already had it


class Counts(Totals):
    days: int
    sessions_with_rules: int
    rules: list[Rule]
    tiers: list[Tier]
    by_day: list[Day]


def count(connection: Connection, days: int, project_ids: Collection[int] | None) -> Counts:
    since = time.time() - days * 86400
    in_scope = true() if project_ids is None else sessions.c.project_id.in_(project_ids)
    wanted = (injections.c.time >= since) & in_scope
    each_injection = (
        select(
            injections,
            func.count(_USED).label("files"),
            func.count(case((_USED, 1))).label("used"),
            func.count(case((_TIER == "rule", 1))).label("rules"),
        )
        .select_from(injections.join(sessions).outerjoin(injected_items))
        .where(wanted)
        .group_by(injections.c.id)
    )
    rows = connection.execute(each_injection).all()
    by_day = defaultdict(list)
    for row in rows:
        by_day[date.fromtimestamp(row.time).isoformat()].append(row)
    return {
        "days": days,
        **_totals(rows),
        "sessions_with_rules": len({row.session_id for row in rows if row.rules}),
        "rules": _rules(connection, wanted, (messages.c.time >= since) & in_scope),
        "tiers": _tiers(connection, wanted),
        "by_day": [{"day": day, **_totals(by_day[day])} for day in sorted(by_day)],
    }


def _totals(rows: Sequence[Row[Any]]) -> Totals:
    prompts = [row for row in rows if row.kind == "prompt"]
    times = sorted(row.milliseconds for row in prompts if not row.missed)
    return {
        "prompts": len(prompts),
        "prompts_missed": len(prompts) - len(times),
        "prompts_with_context": sum(row.bytes > 0 for row in prompts),
        "prompts_with_files": sum(row.files > 0 for row in prompts),
        "prompts_with_a_file_used": sum(row.used > 0 for row in prompts),
        "prompt_bytes": sum(row.bytes for row in prompts),
        "other_bytes": sum(row.bytes for row in rows if row.kind != "prompt"),
        "restores": sum(row.requests > 0 for row in rows),
        "requests_restored": sum(row.requests for row in rows),
        "median_ms": times[len(times) // 2] if times else None,
        "p95_ms": times[len(times) * 95 // 100] if times else None,
    }


def _tiers(connection: Connection, wanted: Condition) -> list[Tier]:
    query = (
        select(_TIER, func.count(), func.sum(injected_items.c.bytes), func.count(case((_USED, 1))))
        .select_from(_ITEMS)
        .where(wanted, _TIER.not_in(("restored", "start")))
        .group_by(_TIER)
    )
    return [
        Tier(tier=tier, count=count, bytes=size, used=None if tier in ("rule", "memory") else used)
        for tier, count, size, used in connection.execute(query)
    ]


def _rules(connection: Connection, injected: Condition, said: Condition) -> list[Rule]:
    """Those that the user had to repeat come first, then those given most."""
    giving = (
        select(memory_events.c.memory, func.count(injections.c.session_id.distinct()))
        .select_from(_ITEMS.join(memory_events, _IS_ITS_REVISION))
        .where(injected, _TIER == "rule")
        .group_by(memory_events.c.memory)
    )
    was_given = exists(
        select(injections.c.id)
        .select_from(injections.join(injected_items).join(memory_events, _IS_ITS_REVISION))
        .where(injections.c.session_id == messages.c.session_id, injections.c.subagent == "")
        .where(memory_events.c.memory == memories.c.uuid, injections.c.time < messages.c.time)
        .where(func.substr(messages.c.key, 3) != injections.c.event_id)
    )
    repeating = (
        select(memories.c.uuid, func.count(), func.count(case((was_given, 1))))
        .select_from(memory_sources.join(messages).join(sessions))
        .join(memories, memories.c.uuid == memory_sources.c.memory)
        .where(said, memories.c.standing == "rule")
        .where(messages.c.id.is_distinct_from(memories.c.message_id))
        .group_by(memories.c.uuid)
    )
    given = dict(connection.execute(giving).tuples().all())
    repeated = {uuid: counts for uuid, *counts in connection.execute(repeating)}
    named = select(*memories.c["uuid", "label", "text"]).order_by(memories.c.id)
    rules: list[Rule] = []
    for uuid, label, text in connection.execute(
        named.where(among(memories.c.uuid, given | repeated))
    ):
        again, after = repeated.get(uuid, (0, 0))
        sessions_given = given.get(uuid, 0)
        rules.append(
            Rule(
                id=label,
                text=text,
                sessions=sessions_given,
                repeated=again,
                repeated_after_given=after,
            )
        )
    return sorted(rules, key=lambda rule: (-rule["repeated"], -rule["sessions"]))
