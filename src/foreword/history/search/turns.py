"""What a candidate gains from the turns around it, and from its session."""

import heapq
from collections import defaultdict
from functools import cache

from sqlalchemy import Executable, bindparam, select, tuple_

from foreword.history.index import SPOKEN, HistoryIndex
from foreword.history.search.candidates import Candidate, Found
from foreword.search.passages import key_of
from foreword.search.source import Filter
from foreword.storage.lists import among
from foreword.storage.tables.history import messages

# Each weight is a share of another candidate's score.
NEIGHBOUR_WEIGHTS = (0.3, 0.2)  # of a message one or two turns away; only the best counts
ANSWER_WEIGHT = 0.5  # of the question that a message follows
SESSION_WEIGHT = 0.5  # of the session's best message

QUESTION_MARKS = ("?", "？")


class Turns:
    def __init__(self, index: HistoryIndex, found: Found) -> None:
        self._index, self._found = index, found
        spoken = [message for message, one in found.items() if one.passage.row.kind in SPOKEN]
        with index.store.read() as connection:
            rows = connection.execute(_later_turns(), {"ids": spoken}).all()
        self._later = {row[0]: row[1:] for row in rows}
        # By the message that follows each.
        self.questions: Found = {
            later[0]: found[message]
            for message, later in self._later.items()
            if later[0] and any(sign in found[message].passage.text for sign in QUESTION_MARKS)
        }

    def answers(self, where: Filter, limit: int) -> Found:
        """Those to the best questions, if not yet found. An answer need not repeat the subject."""
        best = heapq.nlargest(limit, self.questions, key=lambda one: self.questions[one].score)
        passages = self._index.passages(key_of(one) for one in best if one not in self._found)
        return {
            row.id: Candidate(passage, 0, 0, 0)
            for passage in passages.values()
            if where.allows(row := passage.row)
            and row.kind != self.questions[row.id].passage.row.kind
        }

    def scores(self, found: Found) -> dict[int, float]:
        own = {message: candidate.score for message, candidate in found.items()}
        sessions: dict[object, float] = defaultdict(float)
        for message, candidate in found.items():
            session = candidate.passage.row.group
            sessions[session] = max(sessions[session], own[message])
        support: dict[int, float] = defaultdict(float)
        for message, question in self.questions.items():
            support[message] = ANSWER_WEIGHT * question.score
        for message, later in self._later.items():
            for after, weight in zip(later, NEIGHBOUR_WEIGHTS, strict=True):
                if after in own:
                    support[message] = max(support[message], weight * own[after])
                    support[after] = max(support[after], weight * own[message])
        return {
            message: own[message]
            + support[message]
            + SESSION_WEIGHT * sessions[one.passage.row.group]
            for message, one in found.items()
        }


@cache
def _later_turns() -> Executable:
    """Each message with the turns after it, nearest first. Tool calls between do not count."""
    this, other = messages.c, messages.alias().c
    after = (
        select(other.id)
        .where(other.session_id == this.session_id, other.role.in_(SPOKEN))
        .where(tuple_(other.time, other.id) > tuple_(this.time, this.id))
        .order_by(other.time, other.id)
        .limit(1)
    )
    turns = (after.offset(steps).scalar_subquery() for steps in range(len(NEIGHBOUR_WEIGHTS)))
    return select(this.id, *turns).where(among(this.id, bindparam("ids")))
