"""MySQL dressed up as a Dolt server, so that the real `bd` 0.62 has somewhere to keep issues.

It proves bd's flags and JSON. It says nothing about Dolt's history, locking or speed.
"""

import os
import re
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

from support.user import wait_for

SYSTEM_TABLES = """
    CREATE DATABASE dolt_system; USE dolt_system;
    CREATE TABLE dolt_status (table_name text, staged bool, status text);
    CREATE TABLE dolt_ignore (pattern text, ignored bool);
    CREATE TABLE dolt_remotes (name text, url text);
"""
STATEMENT_COMMANDS = (0x03, 0x16)  # COM_QUERY and COM_STMT_PREPARE


def for_mysql(sql):
    """Version control becomes a statement that does nothing, with as many parameters."""
    if re.match(rb"(?is)\s*(CALL\s+DOLT_|(INSERT|REPLACE)\b[^(]*\bdolt_ignore\b)", sql):
        return b"DO 0" + b", ?" * sql.count(b"?")
    sql = re.sub(rb"(?i)(?<=FROM )(?=dolt_(status|ignore|remotes)\b)", b"dolt_system.", sql)
    sql = re.sub(rb"(?i)DOLT_HASHOF\([^)]*\)|active_branch\(\)", b"'main'", sql)
    sql = re.sub(rb"(?i)(\bTEXT (NOT NULL )?DEFAULT )''", rb"\1('')", sql)
    return sql.replace(b"INDEX IF NOT EXISTS", b"INDEX")


class _Relay(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.mysql_port)) as mysql:
            threading.Thread(target=self._pass_answers, args=[mysql], daemon=True).start()
            with suppress(OSError):
                while header := self.rfile.read(4):
                    packet = self.rfile.read(int.from_bytes(header[:3], "little"))
                    if header[3] == 0 and packet[0] in STATEMENT_COMMANDS:
                        packet = packet[:1] + for_mysql(packet[1:])
                    mysql.sendall(len(packet).to_bytes(3, "little") + header[3:] + packet)
                mysql.shutdown(socket.SHUT_RDWR)

    def _pass_answers(self, mysql):
        with suppress(OSError):
            while answer := mysql.recv(1 << 16):
                self.request.sendall(answer)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def dolt_server(folder):
    """Yields the port that `bd` connects to."""
    port = _free_port()
    mysqld = ["mysqld", "--no-defaults", f"--datadir={folder}/data"]
    mysqld += ["--user=root"] if os.getuid() == 0 else []
    subprocess.run([*mysqld, "--initialize-insecure"], check=True, capture_output=True)
    options = [f"--port={port}", "--bind-address=127.0.0.1", "--socket=mysql.sock", "--mysqlx=OFF"]
    options += ["--skip-log-bin", "--sql-mode=", "--performance-schema=OFF"]
    server = subprocess.Popen([*mysqld, *options], stderr=subprocess.DEVNULL)
    try:
        client = ["mysql", "--no-defaults", "-uroot", "-h127.0.0.1", f"-P{port}", "-e"]
        wait_for(lambda: not subprocess.run([*client, "DO 0"], capture_output=True).returncode)
        subprocess.run([*client, SYSTEM_TABLES], check=True)
        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as relay:
            relay.mysql_port, relay.daemon_threads = port, True
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            yield relay.server_address[1]
            relay.shutdown()
    finally:
        server.kill()
        server.wait()
