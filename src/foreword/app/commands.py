"""The operations that touch both the history and the memories."""

from foreword.app import upkeep
from foreword.app.wiring import App
from foreword.core.request import Request
from foreword.memory import splitting


class Commands:
    def __init__(self, app: App) -> None:
        self._app = app

    def follow_import(self, request: Request) -> None:
        """Start indexing what another process has stored so far."""
        self._app.history_index.keep_up_words()

    def finish_import(self, request: Request) -> None:
        """Return when all that is searchable by words. Vectors and capture follow later."""
        app = self._app
        app.projects.clear_cache()
        app.history_index.settle()
        app.history_index.keep_up(request, delay=0)
        app.memory_index.settle()
        upkeep.after_messages(app, request)

    def split_project(self, request: Request, labels: tuple[str, ...]) -> splitting.Outcome:
        app = self._app
        return splitting.split(app.projects, [app.history_index, app.memory_index], request, labels)
