"""Which files of a snapshot answer a question, and which of their lines.

`question` reads the prompt. `evidence` finds candidates and takes their signals from `wording`,
`naming`, `traits`, `links`, `episodes`, `focus` and `vectors`. `model` weighs them, and `ranker`
makes hits of the best, with the `lines` that answer.
"""

from foreword.code.index.snapshot import Snapshot
from foreword.code.ranking.hits import Hit
from foreword.code.ranking.library import Library
from foreword.code.ranking.queries import related, search
from foreword.core.request import Request

__all__ = ["Hit", "on_indexed", "related", "search"]


def on_indexed(request: Request, snapshot: Snapshot) -> None:
    request.runtime.get(Library).keep_up(request, snapshot)
