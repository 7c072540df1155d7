"""What `status` and `doctor` say of the database, the index and the model."""

from foreword.core.health import Check, Status
from foreword.core.request import Request
from foreword.history.index import HistoryIndex
from foreword.search import download, upkeep
from foreword.search.model import Model
from foreword.storage import damage
from foreword.storage.database import Database
from foreword.text.plurals import counted


def status(index: HistoryIndex, model: Model, request: Request) -> Status:
    passages = index.words(fresh=False).size
    embedder = model.loaded(request)
    if passages and not embedder:
        model.get(request)  # an earlier daemon may have left vectors unmade
    vectors = index.vectors(embedder) if embedder else None
    obstacle = model.obstacle(request)
    unembedded = index.vector_store(embedder).waiting if embedder else 0
    waiting = f" ({counted(unembedded, 'message')} by words only for now)" if unembedded else ""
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


def checks(index: HistoryIndex, model: Model, request: Request) -> list[Check]:
    return [
        _check_database(index.store),
        _check_index(index, request),
        _check_model(model, request),
    ]


def _check_database(database: Database) -> Check:
    database.verify()
    if copies := damage.copies(database.path):
        detail = f"a damaged database was set aside as {copies[-1]}"
        return Check("database", "note", detail, "run `foreword import` to restore the sessions")
    return Check("database", "ok", str(database.path))


def _check_index(index: HistoryIndex, request: Request) -> Check:
    upkeep.verify(index)
    if index.is_damaged:
        index.keep_up(request, delay=0)
        return Check("history index", "note", "it was damaged, and is being rebuilt")
    return Check("history index", "ok", f"{counted(index.words().size, 'passage')} can be searched")


def _check_model(model: Model, request: Request) -> Check:
    settings = request.settings.embedding
    if settings.enabled and download.find(settings, request.env) and model.get(request, wait=True):
        return Check("embedding model", "ok", settings.model)
    return Check("embedding model", "note", f"search is by words only: {model.obstacle(request)}")
