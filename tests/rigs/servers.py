"""Real PostgreSQL and gemmamem servers on loopback, for tests and benchmarks."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import PROGRAM, eventually

SECRET = "a-secret-for-the-tests"
AUTHORISED = {"Authorization": f"Bearer {SECRET}"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class Postgres:
    def __init__(self, folder):
        found = shutil.which("initdb") or max(
            glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=""
        )
        assert found, "PostgreSQL is not installed"
        self._programs, self._folder, self._port = Path(found).parent, folder, free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # It will not run as root.
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-A", "trust", "-U", "test", "-E", "UTF8", "--no-locale", "--no-sync")
        self._databases = 0

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", f"{self._folder}/log")

    def crash(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    @contextmanager
    def frozen(self):
        """Its sockets stay open, and nothing answers on them."""
        first = int(Path(self._folder, "data/postmaster.pid").read_text().split()[0])
        os.kill(first, signal.SIGSTOP)
        listed = subprocess.run(["pgrep", "-P", str(first)], capture_output=True, check=False)
        children = [int(pid) for pid in listed.stdout.split()]
        try:
            assert children
            for pid in children:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            for pid in (*children, first):
                os.kill(pid, signal.SIGCONT)

    @contextmanager
    def behind_pgbouncer(self, url):
        """Yield the URL of the same database, with two sessions shared by all transactions."""
        program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
        assert program, "PgBouncer is not installed"
        port, settings = free_port(), Path(self._folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self._port} user=test\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        )
        with subprocess.Popen([program, "-q", settings], user=self._user, cwd="/") as process:
            try:
                eventually(lambda: listens(port), 30)
                yield url.replace(f":{self._port}/", f":{port}/")
            finally:
                process.kill()

    def new_database(self):
        import psycopg

        self._databases += 1
        base = f"postgresql://test@127.0.0.1:{self._port}"
        with psycopg.connect(f"{base}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE d{self._databases}")
        return f"{base}/d{self._databases}"

    def restored(self, dump):
        """Return the URL of a new database that holds what `pg_dump` printed."""
        import psycopg

        url, lines = self.new_database(), dump.splitlines(keepends=True)
        with psycopg.connect(url) as connection:
            # A line that starts with a backslash is for psql, and is no SQL.
            connection.execute("".join(line for line in lines if not line.startswith("\\")))
        return url


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.crash()


class Server:
    """`gemmamem serve`, with the present environment."""

    def __init__(self, log):
        self.port, self._log = free_port(), log
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        with open(self._log, "a") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "serve", "--port", str(self.port)],
                env=os.environ | {"GEMMAMEM_SECRET": SECRET},
                stdout=log,
                stderr=log,
            )
        eventually(self._listens, 60)

    def _listens(self):
        assert self.process.poll() is None, Path(self._log).read_text()
        return listens(self.port)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
