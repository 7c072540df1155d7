"""What was injected, what it cost and how much was used, from the record of injections."""

import time
from collections import defaultdict
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, case, func, select

from foreword.core.request import Request
from foreword.history import projects
from foreword.service.operations import operation
from foreword.storage.database import Database
from foreword.storage.tables.context import injected_items, injections
from foreword.storage.tables.history import sessions

_ITEMS = injected_items.join(injections).join(sessions)


@operation
def summary(request: Request, days: int = 30, all_projects: bool = False) -> dict[str, Any]:
    wanted: list[ColumnElement[bool]] = [injections.c.time >= time.time() - days * 86400]
    if not all_projects:
        wanted.append(sessions.c.project_id.in_(projects.scope(request)))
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
    with request.runtime.get(Database).read() as connection:
        rows = connection.execute(each_injection).all()
        tiers = [row._asdict() for row in connection.execute(each_tier)]
    by_day = defaultdict(list)
    for row in rows:
        by_day[date.fromtimestamp(row.time).isoformat()].append(row)
    return {
        "days": days,
        **_totals(rows),
        "tiers": [
            tier | {"used": None} if tier["tier"] in ("rule", "memory") else tier for tier in tiers
        ],
        "by_day": [{"day": day, **_totals(by_day[day])} for day in sorted(by_day)],
    }


@operation
def of_session(request: Request, session: str, host: str) -> list[dict[str, Any]]:
    """Each injection into a session, oldest first, with its items."""
    ours = (sessions.c.name == session, sessions.c.host == host)
    with request.runtime.get(Database).read() as connection:
        found = select(injections).join(sessions).where(*ours).order_by(injections.c.id)
        by_id: dict[int, dict[str, Any]] = {
            row.id: row._asdict() | {"items": []} for row in connection.execute(found)
        }
        items = select(injected_items).select_from(_ITEMS).where(*ours)
        for item in connection.execute(items.order_by(injected_items.c.position)):
            if item.injection_id in by_id:
                by_id[item.injection_id]["items"].append(item._asdict())
    return list(by_id.values())


def _totals(rows: Any) -> dict[str, Any]:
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
