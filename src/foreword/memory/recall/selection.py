"""The notes for one prompt: from this store, from the remote one, and from earlier sessions."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from sqlalchemy import Connection

from foreword.core.request import Request
from foreword.history import sessions
from foreword.history.index import SPOKEN, HistoryIndex
from foreword.memory import change, local, tombstones
from foreword.memory.capture.statements import statements
from foreword.memory.index import NEIGHBOURS, MemoryIndex, within
from foreword.memory.language.relations import relation, restates
from foreword.memory.recall import excerpts
from foreword.memory.recall.instructions import Instructions
from foreword.memory.recall.leads import find_leads
from foreword.memory.recall.shares import Shares
from foreword.memory.records import Memory
from foreword.memory.relevance import Question, Verdict, memory_gate
from foreword.memory.remote import Recalled
from foreword.search.index import Hit
from foreword.search.model import Model, embed_query
from foreword.search.source import Filter
from foreword.storage.database import Database
from foreword.text.cutting import ELLIPSIS
from foreword.text.tokens import terms

MAX_MEMORIES = 4
EXCERPT_HITS = 10
# What is this far behind the best memory is about something else.
MAX_LAG = 0.25
# Of a longer memory, only the passage that matched is told.
MAX_WHOLE_CHARS = 1200
NAMED_IN_CODE = Verdict(0.5, True, {"code": 1})
MAX_REMOTE_EMBEDDED = 5
BELOW_GATE = "not close enough to the prompt"

_UUID_REST = re.compile(r"(?<=^[0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")


class CodeName(NamedTuple):
    word: str  # a symbol, or a file's name
    folder: str = ""  # of a file

    def is_in(self, text: str) -> bool:
        """A text that gives another folder for the name is about another file."""
        if self.word not in text:  # compiling the pattern is slow
            return False
        mentions = re.finditer(rf"(?<![\w./-])([\w./-]*[./])?{re.escape(self.word)}\b", text)
        folders = ((found[1] or "").removeprefix("./") for found in mentions)
        return any(not (self.folder and f) or f"{self.folder}/".endswith(f) for f in folders)


class Asking(NamedTuple):
    prompt: str
    session: tuple[str, str] | None  # its host and name
    compacted_at: float
    explain: bool


class Note(NamedTuple):
    label: str
    time: float
    text: str
    verdict: Verdict
    speaker: str = ""  # of an excerpt
    objection: str = ""  # why it is not told
    memory: Memory | None = None


class Selection:
    """It can be made while the prompt is still being embedded."""

    def __init__(self, request: Request, asking: Asking) -> None:
        self._request = request
        self._asking = asking
        self._scope = local.scope_of(request)
        self._index = request.runtime.get(MemoryIndex)
        with request.runtime.get(Database).read() as connection:
            own = sessions.named(connection, *asking.session) if asking.session else None
        self._own_session: int | None = own.id if own else None
        self._words = self._index.latest_words()  # every later search sees what this takes in
        self._question = Question(asking.prompt, request.runtime.get(Shares).current())
        self._hits: list[Hit] = []
        self._told: dict[str, Note] = {}  # memories past the gate, whether or not they are needed

    def notes(self, names: list[CodeName], from_remote: Callable[[], list[Recalled]]) -> list[Note]:
        """`names` are of the files and symbols that the prompt led to."""
        if not self._question.has_topic:
            return []
        with self._request.runtime.get(Database).read() as connection:
            passed_over = list(self._match_memories(connection))
            self._follow_code(connection, names)
            passed_over += self._match_remote(connection, from_remote())
            quoted = list(self._excerpt(connection)) if self._scope.project_ids else []
        ranked = sorted(self._told.values(), key=lambda note: (-note.verdict.score, -note.time))
        least = min(ranked[0].verdict.score - MAX_LAG, NAMED_IN_CODE.score) if ranked else 0
        for at, note in enumerate(ranked):
            if at >= MAX_MEMORIES or note.verdict.score < least:
                ranked[at] = note._replace(objection="other memories are closer")
        return [*ranked, *quoted, *passed_over]

    def _match_memories(self, connection: Connection) -> Iterator[Note]:
        if not self._words.size:
            return
        request, prompt = self._request, self._asking.prompt
        hits = self._index.for_prompt(request, prompt, within(self._scope), NEIGHBOURS)
        self._hits = hits
        crowd = hits[0].crowd if hits else 0
        judge = partial(self._question.judge, crowd=crowd)
        gate = memory_gate(self._words.size, crowd)
        # Most prompts end here, before any memory is read.
        if not self._asking.explain:
            hits = [hit for hit in hits if judge(hit.passage.text, hit.cosine).score >= gate]
        talk = self._index.shop_talk(request, prompt, hits)
        for memory, passage, cosine in self._index.found(connection, hits):
            verdict = judge(passage.text, cosine, talk=talk.get(passage.key, 0))
            note = Note(memory.label, memory.said_at, passage.text, verdict)
            if verdict.score < gate:
                yield note._replace(objection=BELOW_GATE)
            elif holder := change.current_form(connection, memory):
                self._tell(holder, verdict, passage.text if holder is memory else "")
            else:
                yield note._replace(text="", objection=f"it is {memory.state}")

    def _follow_code(self, connection: Connection, names: list[CodeName]) -> None:
        where = within(self._scope)
        keys = [k for n in names for k in self._words.with_all(terms(n.word), where, NEIGHBOURS)]
        passages = self._index.passages(keys).values()
        hits = [Hit(found) for found in passages if any(n.is_in(found.text) for n in names)]
        for memory, passage, _ in self._index.found(connection, hits):
            if holder := change.current_form(connection, memory):
                self._tell(holder, NAMED_IN_CODE, passage.text if holder is memory else "")

    def _tell(self, memory: Memory, verdict: Verdict, passage: str = "") -> None:
        if memory.label in self._told and self._told[memory.label].verdict.score >= verdict.score:
            return
        text = memory.text
        if len(text) > MAX_WHOLE_CHARS:
            text = f"{ELLIPSIS}{(passage or text)[:MAX_WHOLE_CHARS].strip()}{ELLIPSIS}"
        is_own = memory.session_id is not None and memory.session_id == self._own_session
        if is_own and memory.said_at > self._asking.compacted_at:
            objection = "it was said in this session"
        else:
            objection = self._objection(text)
        self._told[memory.label] = Note(
            memory.label, memory.said_at, text, verdict, "", objection, memory
        )

    def _objection(self, text: str) -> str:
        if self._instructions.say(text):
            return "the project's instructions say it"
        if any(relation(text, stated) != "unrelated" for stated in self._stated):
            return "the prompt itself repeats or amends it"
        return ""

    def _match_remote(self, connection: Connection, recalled: list[Recalled]) -> Iterator[Note]:
        """The server's scores have no fixed scale, so its memories face the same gate as ours."""
        embedder = self._request.runtime.get(Model).get(self._request) if recalled else None
        vector = embed_query(self._request, self._asking.prompt) if embedder else None
        for at, found in enumerate(recalled):
            cosine = None
            if embedder and vector is not None and at < MAX_REMOTE_EMBEDDED:
                cosine = float(embedder.encode([found.text])[0] @ vector)
            note = Note(
                found.label, found.time, found.text, self._question.judge(found.text, cosine)
            )
            if not note.verdict.passes:
                yield note._replace(objection=BELOW_GATE)
            elif self._is_known_better(connection, found):
                yield note._replace(objection="this machine has it, or has something newer")
            else:
                self._told[note.label] = note._replace(objection=self._objection(found.text))

    def _is_known_better(self, connection: Connection, found: Recalled) -> bool:
        buried = tombstones.since(connection, self._scope, found.time)
        if tombstones.cover(buried, found.text, found.time):
            return True
        near = self._index.found(connection, self._hits)
        own = [(memory.text, memory.said_at) for memory, _, _ in near]
        for text, time in own + [(note.text, note.time) for note in self._told.values()]:
            related = relation(found.text, text)
            if related == "repeats" or (related == "supersedes" and time > found.time):
                return True
        for note in list(self._told.values()):
            if note.time < found.time and relation(note.text, found.text) == "supersedes":
                self._told[note.label] = note._replace(objection=f"{found.label} supersedes it")
        return False

    def _excerpt(self, connection: Connection) -> Iterator[Note]:
        history = self._request.runtime.get(HistoryIndex)
        own = () if self._own_session is None else (self._own_session,)
        where = Filter(self._scope.project_ids, kinds=SPOKEN, not_groups=own)
        hits = history.for_prompt(self._request, self._asking.prompt, where, EXCERPT_HITS)
        leads = find_leads(self._question, hits, history.words(fresh=False).prose.size)
        source = excerpts.Excerpts(self._request, connection, self._scope, self._question)
        if not (found := source.best(leads, self._own_session)):
            for hit, verdict, _ in leads[:1]:
                objection = "it settles nothing that still holds" if verdict.passes else BELOW_GATE
                yield Note("the nearest session", hit.passage.row.time, "", verdict, "", objection)
        for excerpt in found:
            yield from self._quote(excerpt)

    def _quote(self, excerpt: excerpts.Excerpt) -> Iterator[Note]:
        for memory in excerpt.replacements:
            self._tell(memory, excerpt.verdict)
        label = f"session {_UUID_REST.sub('', excerpt.session)[:60]}"
        known = [note.text for note in self._told.values()]
        prompt = self._asking.prompt
        for quote in excerpt.quotes:
            news = [
                sentence
                for sentence in quote.sentences
                if not any(sentence in text or _is_echo(sentence, text) for text in known)
                and not (sentence in prompt or self._objection(sentence))
            ]
            if news:
                yield Note(label, quote.time, " ".join(news), excerpt.verdict, quote.role)

    @cached_property
    def _instructions(self) -> Instructions:
        return Instructions(self._request.workspace.root, self._request.folder)

    @cached_property
    def _stated(self) -> list[str]:
        return [statement.text for statement in statements([("user", self._question.text)])]


def _is_echo(sentence: str, memory: str) -> bool:
    return restates(sentence, memory) and len(sentence) < len(memory) + 80
