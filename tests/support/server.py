"""A real `foreword serve` on loopback, under a scratch user."""

import re
import subprocess
import uuid

import httpx2

from support.user import BIN, wait_for

KEY = "test-" + "admin-key"
MEMORIES = "/api/v1/memories"


class Api(httpx2.Client):
    """One key's view of a server. These helpers expect success."""

    def __init__(self, url, key):
        super().__init__(
            base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False
        )
        self.key = key

    def ok(self, method, path="", **options):
        response = self.request(method, MEMORIES + path, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def add(self, content, **fields):
        (added,) = self.ok("POST", json={"content": content, **fields})["results"]
        return added["id"]

    def hits(self, query, **fields):
        return self.ok("POST", "/search", json={"query": query, **fields})["results"]

    def found(self, query, **fields):
        return [hit["memory"] for hit in self.hits(query, **fields)]

    def listed(self, **query):
        return sorted(item["memory"] for item in self.ok("GET", params=query)["results"])


class Server:
    def __init__(self, user, *arguments, database=None, **env):
        self.user = user
        self.env = {"MEM0_API_KEY": KEY, "FOREWORD_DATABASE_URL": database or "", **env}
        self._arguments = arguments
        self._log = user.folder / f"server-{uuid.uuid4().hex}.log"
        self._clients = []
        self.process = None

    def launch(self, port=0):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [BIN / "foreword", "serve", "--port", str(port), *self._arguments],
                env=self.user.env | self.env,
                cwd=self.user.home,
                stdout=log,
                stderr=log,
            )
        return self

    def ready(self, seconds=120):
        def address():
            assert self.process.poll() is None, self.log()
            return re.search(r"at (http://\S+)\n", self.log())

        self.url = wait_for(address, seconds)[1]
        self.admin = self.client(KEY)
        assert self.admin.get("/healthz").status_code == 200
        return self

    def client(self, key):
        self._clients.append(Api(self.url, key))
        return self._clients[-1]

    def log(self):
        return self._log.read_text()

    def close(self):
        for client in self._clients:
            client.close()
        self.process.kill()
        self.process.wait()
