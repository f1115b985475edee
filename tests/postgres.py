"""Starts and stops a PostgreSQL server with pgvector, for the tests and the benchmarks.

    python tests/postgres.py start|stop

It takes Debian's packages if they are installed, and else conda-forge's through micromamba. The
server listens on a free loopback port, and `start` prints its URL. It needs nothing from .venv.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

RECORD = Path(__file__).resolve().parents[1] / ".postgres.json"
USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root


@dataclass
class Cluster:
    programs: str
    folder: str
    port: int
    password: str

    @classmethod
    def create(cls, programs=None):
        folder = tempfile.mkdtemp(prefix="rag-dialog-postgres-")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        cluster = cls(programs or find_programs(folder), folder, port, secrets.token_hex(12))
        Path(folder, "password").write_text(cluster.password)
        if USER:
            shutil.chown(folder, USER)
        options = "-U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        cluster.run("initdb", *options.split())
        with Path(folder, "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\nmax_connections = 300\n")
        return cluster

    @classmethod
    def recorded(cls):
        cluster = cls(**json.loads(RECORD.read_text())) if RECORD.exists() else None
        return cluster if cluster and Path(cluster.folder, "data").exists() else None

    @property
    def url(self):
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/postgres"

    def running(self):
        return self.run("pg_ctl", "status", check=False)

    def start(self):
        if not self.running():
            self.run("pg_ctl", "start", "-l", "log")

    def crash(self):
        """With no checkpoint, so that the next start recovers from the log."""
        self.run("pg_ctl", "stop", "-m", "immediate", check=False)

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def run(self, program, *arguments, check=True):
        command = [Path(self.programs, program), "-D", "data", *arguments]
        done = subprocess.run(command, cwd=self.folder, user=USER, capture_output=True, text=True)
        if check and done.returncode:
            sys.exit(f"{program} failed in {self.folder}: {done.stderr}")
        return not done.returncode


def find_programs(folder):
    for control in sorted(Path("/usr/share/postgresql").glob("*/extension/vector.control"))[-1:]:
        return f"/usr/lib/postgresql/{control.parents[1].name}/bin"
    if not shutil.which("micromamba"):
        sys.exit("This needs micromamba, or Debian's postgresql and postgresql-NN-pgvector (0.8).")
    packages = "-c", "conda-forge", "postgresql", "pgvector>=0.8"
    subprocess.run(["micromamba", "create", "-qy", "-p", f"{folder}/env", *packages], check=True)
    return f"{folder}/env/bin"


def main(action):
    cluster = Cluster.recorded()
    if action == "start":
        cluster = cluster or Cluster.create()
        RECORD.touch(0o600)
        RECORD.write_text(json.dumps(asdict(cluster)))
        cluster.start()
        print(cluster.url)
    elif cluster:
        cluster.remove()
        RECORD.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
