"""A stand-in for memserv, with the habits of its API that a client must cope with.

It rewords what it is given, a fact for each sentence. It calls a text a repeat whatever its tags,
and it knows nothing of repositories.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "stand-in-" + "token-4471"
DATE = "2026-05-20T03:00:00.123456+00:00"


class Memserv:
    def __init__(self):
        self.items = {}
        self.requests = []
        self.max_offset = 10_000
        self.intercept = lambda method, path, body: None  # may return a status, or that and a body
        self.loses_next_reply = False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"MEM0_URL": self.url, "MEM0_API_KEY": KEY}
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def put(self, text, **fields):
        id = str(uuid.uuid4())
        item = {"id": id, "memory": text, "created_at": DATE, "updated_at": DATE, "metadata": None}
        self.items[id] = item | {"user_id": "default-user"} | fields
        return id

    def texts(self):
        return sorted(item["memory"] for item in list(self.items.values()))

    def searches(self):
        return [body for _, path, body in self.requests if path.endswith("/search")]

    def answer(self, method, path, body):
        self.requests.append((method, path, body))
        if status := self.intercept(method, path, body):
            return status if isinstance(status, tuple) else (status, {"detail": "failed"})
        parts = urlsplit(path)
        id = parts.path.removeprefix("/api/v1/memories").strip("/")
        if id == "search":
            return 200, {"results": [item | {"score": 0.5} for item in self.items.values()]}
        if not id:
            return self._add(body) if method == "POST" else self._list(dict(parse_qsl(parts.query)))
        if id not in self.items:
            return 404, {"detail": "not found"}
        if method == "DELETE":
            return 200, {"deleted": True, "memory_id": self.items.pop(id)["id"]}
        return 200, self.items[id]

    def _add(self, body):
        posted = body["content"].lower()
        for item in self.items.values() if body.get("dedup", True) else ():
            if (item["metadata"] or {}).get("content_fp") == posted:
                return 200, {"results": [], "deduplicated": True, "memory_id": item["id"]}
        tags = {name: body[name] for name in ("agent_id", "run_id")}
        tags["metadata"] = body["metadata"] | {"content_fp": posted}
        ids = [self.put(f"User: {fact}", **tags) for fact in body["content"].split(". ")]
        if self.loses_next_reply:
            self.loses_next_reply = False
            return 504, {}
        facts = [{"id": id, "memory": self.items[id]["memory"], "event": "ADD"} for id in ids]
        return 200, {"results": facts}

    def _list(self, query):
        limit, offset = int(query.pop("limit", 50)), int(query.pop("offset", 0))
        query.pop("repository", None)  # memserv has no such filter
        if offset > self.max_offset:
            return 422, {"detail": []}
        items = [item for _, item in sorted(self.items.items()) if _has(item, query)]
        pagination = {"limit": limit, "offset": offset, "has_more": len(items) > offset + limit}
        return 200, {"results": items[offset : offset + limit], "pagination": pagination}


def _has(item, filters):
    return all(item.get(name) == value for name, value in filters.items())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        status, reply = 401, {"detail": "no"}
        if self.headers["Authorization"] == f"Bearer {KEY}":
            status, reply = self.server.owner.answer(self.command, self.path, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass
