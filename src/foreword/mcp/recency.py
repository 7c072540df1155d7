"""memserv's `recency_weight`, which reorders the hits of a search and picks no others."""

import time
from typing import Any

from foreword.text.dates import parse_time

DAY_SECONDS = 86_400


def by_recency(
    hits: list[dict[str, Any]], weight: float, half_life_days: float = 30
) -> list[dict[str, Any]]:
    if not weight or len(hits) < 2:
        return hits
    low, high = min(hit["score"] for hit in hits), max(hit["score"] for hit in hits)

    def rescored(hit: dict[str, Any]) -> dict[str, Any]:
        match = (hit["score"] - low) / (high - low) if high > low else 1.0
        days = max(0.0, time.time() - (parse_time(hit["updated_at"]) or 0)) / DAY_SECONDS
        freshness = 0.5 ** (days / half_life_days)
        return hit | {"rerank_score": (1 - weight) * match + weight * freshness}

    return sorted(map(rescored, hits), key=lambda hit: hit["rerank_score"], reverse=True)
