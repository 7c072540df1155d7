"""Which files of a snapshot answer a question, and which of their lines."""

from foreword.code.ranking.hits import Hit
from foreword.code.ranking.ranker import on_indexed, related, search

__all__ = ["Hit", "on_indexed", "related", "search"]
