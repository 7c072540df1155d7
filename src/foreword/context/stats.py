"""What was injected, what it cost and how much was used, from the record of injections."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, TypedDict

from sqlalchemy import ColumnElement, Row, case, func, select

from foreword.core.request import Request
from foreword.history.projects import Projects
from foreword.storage.tables.context import injected_items, injections
from foreword.storage.tables.history import sessions

_ITEMS = injected_items.join(injections).join(sessions)


class Totals(TypedDict):
    prompts: int
    prompts_with_context: int
    prompts_with_files: int
    prompts_with_a_file_used: int
    prompt_bytes: int
    other_bytes: int
    median_ms: float | None
    p95_ms: float | None


class Day(Totals):
    day: str


class Tier(TypedDict):
    tier: str
    count: int
    bytes: int
    used: int | None  # None where use cannot be observed


class Summary(Totals):
    days: int
    tiers: list[Tier]
    by_day: list[Day]


class Stats:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects

    def summary(self, request: Request, days: int = 30, all_projects: bool = False) -> Summary:
        wanted: list[ColumnElement[bool]] = [injections.c.time >= time.time() - days * 86400]
        if not all_projects:
            wanted.append(sessions.c.project_id.in_(self._projects.scope(request)))
        has_files = injected_items.c.used.is_not(None)
        each_injection = (
            select(
                injections,
                func.count(case((has_files, 1))).label("files"),
                func.count(case((injected_items.c.used, 1))).label("used"),
            )
            .select_from(injections.join(sessions).outerjoin(injected_items))
            .where(*wanted)
            .group_by(injections.c.id)
        )
        each_tier = (
            select(
                injected_items.c.tier,
                func.count().label("count"),
                func.sum(injected_items.c.bytes).label("bytes"),
                func.count(case((injected_items.c.used, 1))).label("used"),
            )
            .select_from(_ITEMS)
            .where(*wanted)
            .group_by(injected_items.c.tier)
        )
        with self._projects.database.read() as connection:
            rows = connection.execute(each_injection).all()
            tiers = [
                Tier(
                    tier=tier,
                    count=count,
                    bytes=size,
                    used=None if tier in ("rule", "memory") else used,
                )
                for tier, count, size, used in connection.execute(each_tier)
            ]
        by_day = defaultdict(list)
        for row in rows:
            by_day[date.fromtimestamp(row.time).isoformat()].append(row)
        return {
            "days": days,
            **_totals(rows),
            "tiers": tiers,
            "by_day": [{"day": day, **_totals(by_day[day])} for day in sorted(by_day)],
        }

    def of_session(self, request: Request, session: str, host: str) -> list[dict[str, object]]:
        """Each injection into a session, oldest first, with its items."""
        ours = (sessions.c.name == session, sessions.c.host == host)
        with self._projects.database.read() as connection:
            found = select(injections).join(sessions).where(*ours).order_by(injections.c.id)
            by_id: dict[int, dict[str, Any]] = {
                row.id: row._asdict() | {"items": []} for row in connection.execute(found)
            }
            items = select(injected_items).select_from(_ITEMS).where(*ours)
            for item in connection.execute(items.order_by(injected_items.c.position)):
                if item.injection_id in by_id:
                    by_id[item.injection_id]["items"].append(item._asdict())
        return list(by_id.values())


def _totals(rows: Sequence[Row[Any]]) -> Totals:
    prompts = [row for row in rows if row.kind == "prompt"]
    times = sorted(row.milliseconds for row in prompts)
    return {
        "prompts": len(prompts),
        "prompts_with_context": sum(row.bytes > 0 for row in prompts),
        "prompts_with_files": sum(row.files > 0 for row in prompts),
        "prompts_with_a_file_used": sum(row.used > 0 for row in prompts),
        "prompt_bytes": sum(row.bytes for row in prompts),
        "other_bytes": sum(row.bytes for row in rows if row.kind != "prompt"),
        "median_ms": times[len(times) // 2] if times else None,
        "p95_ms": times[len(times) * 95 // 100] if times else None,
    }
