"""A private PostgreSQL and a private Redis on loopback, which a test may stop and start.

    with PostgreSQL() as server:
        url = server.new_database()

`python -m tests.servers COMMAND...` runs a command with TEST_DATABASE_URL naming such a server.
"""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120):
    """The condition's first true value. A refused connection counts as not yet."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except OSError:
            pass
        time.sleep(0.2)
    raise TimeoutError(f"still waiting after {seconds} seconds")


@contextmanager
def running(command, **options):
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


def self_signed(pem):
    """Writes a key and a certificate for 127.0.0.1 to one file."""
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", pem, "-out", pem], check=True)
    return pem


class _Server:
    """Runs for the length of a `with` block, and keeps its port when started again."""

    def __enter__(self):
        # Not under pytest's own folder, which the postgres user may not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="clustervet-server-"))
        self.port, self.process = free_port(), None
        try:
            self._prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = self._launch(stdout=output, stderr=output, cwd=self.folder)
        wait_for(lambda: self.process.poll() is not None or self._answers())
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        """Drops every connection, without waiting for the clients."""
        if self.process:
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(signal.SIGINT)
            self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()

    def _prepare(self):
        pass


class Redis(_Server):
    """Saves nothing, so a restart also empties it."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        return redis.Redis.from_url(self.url)

    def _launch(self, **options):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return subprocess.Popen(["redis-server", *address, "--save", ""], **options)

    def _answers(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        return True


class TLSRedis(Redis):
    """Its certificate, for 127.0.0.1, is signed by nobody else."""

    @property
    def url(self):
        return f"rediss://127.0.0.1:{self.port}/0"

    def _prepare(self):
        self.certificate = self_signed(self.folder / "server.pem")

    def _launch(self, **options):
        address = ["--bind", "127.0.0.1", "--port", "0", "--tls-port", str(self.port)]
        tls = ["--tls-cert-file", self.certificate, "--tls-key-file", self.certificate]
        tls += ["--tls-auth-clients", "no"]
        return subprocess.Popen(["redis-server", *address, *tls, "--save", ""], **options)


class PostgreSQL(_Server):
    """Keeps its data across a restart."""

    @property
    def url(self):
        return self._url("postgres")

    def new_database(self):
        """The URL of a new, empty database, which like most real ones knows that É is é."""
        name = f"clustervet_{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 LC_CTYPE 'C.UTF-8'")
        return self._url(name)

    def _url(self, database):
        return f"postgres://clustervet:{self._password}@127.0.0.1:{self.port}/{database}"

    def _prepare(self):
        self._password, self._account = secrets.token_hex(16), {}
        (self.folder / "password").write_text(self._password)
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("postgres")
            self._account = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        options = "-D data -U clustervet --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N"
        done = subprocess.run(
            [_postgresql_program("initdb"), *options.split()],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **self._account,
        )
        assert done.returncode == 0, done.stderr

    def _launch(self, **options):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [_postgresql_program("postgres"), "-D", "data", *address, "-c", "fsync=off"]
        return subprocess.Popen(command, **options, **self._account)

    def _answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True


def _postgresql_program(name):
    # Debian keeps the server's programs off the PATH.
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default="")
    assert found, f"PostgreSQL's {name} is not on the PATH."
    return found


if __name__ == "__main__":
    with PostgreSQL() as server:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": server.url}))
