"""The embedding model of this process. It arrives in the background, and no hook waits for it."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from foreword.core.log import Log, describe
from foreword.core.request import Request
from foreword.core.scheduler import FIRST_HOOK_SECONDS, Scheduler
from foreword.errors import ForewordError
from foreword.search import download
from foreword.settings.schema import Embedding
from foreword.text.embeddings import STATIC_FILE, Embedder, Vector, weights_in

JOB = "embedding model"
# The cost of an embedding grows with its tokens, and a prompt can spare about 2 ms.
PROMPT_TOKENS = 32
COMMAND_TOKENS = 128
RETRY_SECONDS = 600
NO_RUNTIME = (
    "onnxruntime, which runs the model, is not installed"
    " (on an Intel Mac or macOS 13, install Foreword with Python 3.13 to get it)"
)

_EMBEDDING_THREADS = ThreadPoolExecutor(2)


class Model:
    def __init__(self, log: Log, scheduler: Scheduler) -> None:
        self._state = ""  # what the last attempt to load it is doing, or why it failed
        self._log = log
        self._scheduler = scheduler
        self._loading = threading.Lock()
        self._loaded: tuple[Embedding, Embedder] | None = None
        self._failed: tuple[object, float] = (None, 0.0)
        self._listeners: dict[str, Callable[[Request], object]] = {}

    def get(self, request: Request, wait: bool = False) -> Embedder | None:
        """None until it is loaded. `wait` loads a model that is on disk, but awaits no download."""
        settings = request.settings.embedding
        if not settings.enabled:
            return None
        # The daemon's own requests cannot tell where or whether to download.
        if not self._current(settings) and request.is_from_user and self._is_worth_trying(request):
            if wait and download.find(settings, request.env):
                with self._log.guard(JOB):
                    self._load(request)
            else:
                self._scheduler.soon(JOB, lambda: self._load(request))
        return self._current(settings)

    def loaded(self, request: Request) -> Embedder | None:
        """Like `get`, but starts nothing."""
        return self._current(request.settings.embedding)

    def obstacle(self, request: Request) -> str:
        """Why a search would be by words only; empty if it would be by meaning too."""
        settings = request.settings.embedding
        if not settings.enabled:
            return "the `embedding.enabled` setting is off"
        if self._current(settings):
            return ""
        if lacks_runtime(settings, request.env):
            return NO_RUNTIME
        if self._state or download.find(settings, request.env):
            return self._state
        return f"{settings.model} will be downloaded when it is first needed"

    def when_loaded(self, name: str, listener: Callable[[Request], object]) -> None:
        self._listeners[name] = listener

    def _current(self, settings: Embedding) -> Embedder | None:
        loaded = self._loaded
        return loaded[1] if loaded and loaded[0] == settings else None

    def _is_worth_trying(self, request: Request) -> bool:
        attempt, when = self._failed
        return attempt != _attempt(request) or time.monotonic() - when > RETRY_SECONDS

    def _load(self, request: Request) -> None:
        settings = request.settings.embedding
        if not self._is_worth_trying(request):
            if fault := self._log.standing(JOB):
                raise ForewordError(fault.cause)
            return
        try:
            folder = download.find(settings, request.env) or self._download(request)
            _require_runtime(request)
            with self._loading:
                if self._current(settings):
                    return
                self._state = "the model is loading"
                self._scheduler.checkpoint(FIRST_HOOK_SECONDS)
                self._loaded = settings, Embedder(folder, settings.file)
                self._state = ""
        except download.Unavailable as error:
            self._give_up(request, str(error))
            self._log.write("model", message=self._state)
        except Exception as error:
            self._give_up(request, f"{settings.model} did not load ({describe(error)})")
            cure = "delete its files to have it downloaded again, or correct `embedding.model`"
            raise ForewordError(f"{self._state}; {cure}") from None
        else:
            for listener in list(self._listeners.values()):
                listener(request)

    def _download(self, request: Request) -> Path:
        settings = request.settings.embedding
        _require_runtime(request)
        if download.is_offline(request.env):
            raise download.Unavailable(f"{settings.model} is not on disk and HF_HUB_OFFLINE is set")
        self._state = f"downloading {settings.model} from Hugging Face"
        self._log.write("model", message=self._state)
        return download.obtain(settings, request.env)

    def _give_up(self, request: Request, reason: str) -> None:
        self._state = reason
        self._failed = _attempt(request), time.monotonic()

    def embed_query(self, request: Request, text: str, wait: bool = False) -> Vector | None:
        """The unit vector of a query's start, or None at once while there is no model.

        Asking again costs nothing. A command passes `wait`, and has more of its query read.
        """
        embedding = self.begin_embedding(request, text, wait)
        return embedding.result()[0] if embedding else None

    def begin_embedding(
        self, request: Request, text: str, wait: bool = False
    ) -> Future[Vector] | None:
        """The model runs without the GIL, so the caller can search by words meanwhile."""
        embedder = self.get(request, wait)
        return (
            _begin(embedder, text, COMMAND_TOKENS if wait else PROMPT_TOKENS) if embedder else None
        )


def lacks_runtime(settings: Embedding, env: Mapping[str, str]) -> bool:
    """A static model needs none, and only a download tells whether the user's own is one."""
    if find_spec("onnxruntime"):
        return False
    folder = download.find(settings, env)
    weights = weights_in(folder, settings.file) if folder else None
    return weights.name != STATIC_FILE if weights else settings.model == Embedding().model


def _require_runtime(request: Request) -> None:
    if lacks_runtime(request.settings.embedding, request.env):
        raise download.Unavailable(NO_RUNTIME)


@lru_cache(maxsize=16)
def _begin(embedder: Embedder, text: str, max_tokens: int) -> Future[Vector]:
    return _EMBEDDING_THREADS.submit(embedder.encode, [text], max_tokens)


def _attempt(request: Request) -> int:
    """Differs for a caller whose settings or environment might succeed where another's failed."""
    env = request.env
    network = [
        item for item in env.items() if item[0].startswith("HF_") or "proxy" in item[0].lower()
    ]
    return hash((request.settings.embedding, *sorted(network)))
