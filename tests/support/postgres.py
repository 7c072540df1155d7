"""A throwaway PostgreSQL on loopback, from the programs on PATH."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid

import psycopg

# PostgreSQL refuses to run as root.
ACCOUNT = "nobody" if os.getuid() == 0 else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, *settings):
        assert shutil.which("initdb"), "run .ci/install-postgres, and put its bin folder on PATH"
        self.folder = tempfile.mkdtemp(prefix="foreword-pg-")
        self.port = free_port()
        own = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        self._options = " ".join(f"-c {setting}" for setting in (*own, *settings))
        if ACCOUNT:
            shutil.chown(self.folder, ACCOUNT)
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "test", "-E", "UTF8", "--locale=C")
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", f"{self.folder}/log", "-o", self._options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        """The URL of an empty database."""
        name, server = f"t{uuid.uuid4().hex}", f"postgresql://test@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [shutil.which(program), "-D", self.folder, *arguments]
        subprocess.run(command, user=ACCOUNT, cwd="/", check=True, stdout=subprocess.DEVNULL)
