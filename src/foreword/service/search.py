"""Keeping the history searchable, and reporting on the database, the index and the model."""

from foreword.core.events import Event
from foreword.core.health import Check
from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.search import download, upkeep
from foreword.search.model import Model
from foreword.service.operations import operation
from foreword.storage import damage
from foreword.storage.database import Database


def on_start(request: Request) -> None:
    on_messages(request)


def on_event(request: Request, event: Event) -> None:
    on_messages(request)


def on_messages(request: Request) -> None:
    request.runtime.get(HistoryIndex).keep_up(request)


@operation
def follow(request: Request) -> None:
    """Start on what another process has stored so far."""
    request.runtime.get(HistoryIndex).keep_up_words()


@operation
def catch_up(request: Request) -> None:
    """Return when all history is searchable by words. The vectors follow in the background."""
    index = request.runtime.get(HistoryIndex)
    index.settle()
    index.keep_up(request, delay=0)


def status(request: Request) -> dict[str, object]:
    index = request.runtime.get(HistoryIndex)
    model = request.runtime.get(Model)
    passages = index.words(fresh=False).size
    embedder = model.loaded(request)
    if passages and not embedder:
        model.get(request)  # an earlier daemon may have left vectors unmade
    vectors = index.vectors(embedder) if embedder else None
    obstacle = model.obstacle(request)
    waiting = f" ({index.unembedded:,} messages still to embed)" if index.unembedded else ""
    return {
        "summary": f"by words only: {obstacle}"
        if obstacle
        else f"by words and by meaning{waiting}",
        "mode": "words" if obstacle else "words and meaning",
        "model": request.settings.embedding.model,
        "passages": passages,
        "vectors": vectors.size if vectors else 0,
        "damaged_databases": list(map(str, damage.copies(index.store.path))),
    }


def checks(request: Request) -> list[Check]:
    return [_check_database(request), _check_index(request), _check_model(request)]


def _check_database(request: Request) -> Check:
    database = request.runtime.get(Database)
    database.verify()
    if copies := damage.copies(database.path):
        detail = f"a damaged database was set aside as {copies[-1]}"
        return Check("database", "note", detail, "run `foreword import` to restore the sessions")
    return Check("database", "ok", str(database.path))


def _check_index(request: Request) -> Check:
    index = request.runtime.get(HistoryIndex)
    upkeep.verify(index)
    if index.is_damaged:
        index.keep_up(request, delay=0)
        return Check("history index", "note", "it was damaged, and is rebuilt from the database")
    return Check("history index", "ok", f"{index.words().size:,} passages")


def _check_model(request: Request) -> Check:
    settings = request.settings.embedding
    model = request.runtime.get(Model)
    if settings.enabled and download.find(settings, request.env) and model.get(request, wait=True):
        return Check("embedding model", "ok", settings.model)
    return Check("embedding model", "note", f"search is by words only: {model.obstacle(request)}")
