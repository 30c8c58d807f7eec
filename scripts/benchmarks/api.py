#!/usr/bin/env python3
"""Times the API of `reflex up` as its history grows, against the floor of each kind of request.

A read's floor is /healthz. A write's is /healthz plus one synced SQLite commit on the same disk.
A long log's is Python reading the same rows straight from the database.
"""

import argparse
import json
import os
import secrets
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

ROUNDS = 100
EVENTS_PER_SESSION = 30
SESSIONS_PER_DAY = 100
LONG_LOG = 50_000
BATCH = 500
DAY_MS = 86_400_000
TOKEN = secrets.token_hex(32)
VERSIONS = {"from": "revisions", "before": "agent", "after": "accepted"}
TASK = {"kind": "learn", "correction": {"versions": VERSIONS}}
EVENT = {"type": "phase_progress", "phase": "capture", "message": "Reading both versions"}


class Api:
    def __init__(self, address: str) -> None:
        self.connection = HTTPConnection(address)

    def call(self, path: str, body: object = None, token: str = TOKEN) -> bytes:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(
            method, path if path[0] == "/" else f"/api/v1/{path}", data, headers
        )
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{path}: {content.decode()}")
        return content


def add_history(database: sqlite3.Connection, numbers: range) -> None:
    with database:
        database.executemany(
            "INSERT INTO sessions (id, workspace_id, repository_id, kind, title, status, task,"
            " created_by, created_at, updated_at)"
            " SELECT ?, 'default', id, 'learn', 'Past', 'completed', ?, 'owner', 0, 0"
            " FROM repositories",
            ((f"past_{number}", json.dumps(TASK)) for number in numbers),
        )
        database.executemany(
            "INSERT INTO jobs (id, workspace_id, session_id, state, created_by, created_at)"
            " VALUES (?1, 'default', ?1, 'done', 'owner', 0)",
            ((f"past_{number}",) for number in numbers),
        )
        body, seqs = json.dumps(EVENT), range(1, EVENTS_PER_SESSION + 1)
        database.executemany(
            "INSERT INTO events VALUES (?, ?, 'default', 0, ?)",
            ((f"past_{number}", seq, body) for number in numbers for seq in seqs),
        )
        database.executemany(
            "INSERT OR IGNORE INTO events VALUES (?, ?, 'default', 0, ?)",
            ((f"past_{ROUNDS}", seq, body) for seq in range(1, LONG_LOG + 1)),
        )
        today = int(time.time() * 1000) // DAY_MS
        day = f"({today} - ({len(numbers)} - number) / {SESSIONS_PER_DAY}) * {DAY_MS}"
        for table, columns in [
            ("session_repositories", "repository_id, number, workspace_id, 0"),
            ("session_texts", "number, workspace_id, 'add gift cards to the checkout', 'done'"),
            (
                "spending",
                (
                    f"NULL, workspace_id, {day}, id, 'implement', 'model', 'owner', repository_id,"
                    " 9, 900, 90, 9, 9, 0, 9000, 9000, 0"
                ),
            ),
            ("branches", f"NULL, workspace_id, {day}, 0, number, id, repository_id, id, id, 0, id"),
            (
                "catches",
                (
                    f"NULL, workspace_id, {day}, 0, repository_id, 'rule-' || (number % 20), id,"
                    " 'session', 'owner', id, 'a.py', 1"
                ),
            ),
        ]:
            database.execute(f"INSERT INTO {table} SELECT {columns} FROM sessions")
        database.execute(
            "INSERT INTO spending_sums SELECT workspace_id, day, repository_id, person_id, model,"
            " sum(turns), sum(input_tokens), 0, 0, 0, 0, 0, sum(nano_usd), 0"
            " FROM spending GROUP BY day"
        )


def measure(
    api: Api, runner: str, probe: sqlite3.Connection, stored: sqlite3.Connection
) -> dict[str, float]:
    """The median milliseconds of each operation. They take turns, so noise hits all alike."""
    samples = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        samples[name].append((time.perf_counter() - start) * 1000)

    for number in range(ROUNDS):
        with timed("read floor"):
            api.call("/healthz")
        for name, path in [
            ("read a session", f"sessions/past_{number}"),
            ("read its log", f"sessions/past_{number}/events"),
            ("read 50 sessions", "sessions?repository=shop&status=completed"),
            ("read the waiting sessions", "sessions?repository=shop&status=waiting"),
            ("read metrics", "metrics"),
            ("read 30 days' trends", "metrics/trends"),
            ("read 50 catches", "catches?rule=rule-3"),
            ("read a search that hits", "sessions?text=gift"),
            ("read a search that misses", "sessions?text=absent"),
        ]:
            with timed(name):
                api.call(path)
        if number % 10 == 0:
            with timed("log floor"):
                query = "SELECT seq, at, body FROM events WHERE session_id = ? ORDER BY seq"
                stored.execute(query, [f"past_{ROUNDS}"]).fetchall()
            with timed(f"log of {LONG_LOG:,} events"):
                log = api.call(f"sessions/past_{ROUNDS}/events")
            assert log.count(b"\ndata: ") == LONG_LOG
        with timed("write floor"), probe:
            api.call("/healthz")
            probe.execute("INSERT INTO probe VALUES (1)")
        with timed("write a session"):
            api.call("sessions", {"repository": "shop", "task": TASK})
        with timed("write a claim"):
            job = json.loads(api.call("runner/claim", {"wait_seconds": 0}, runner))
        path, lease = f"runner/jobs/{job['id']}", {"lease": job["lease"]}
        with timed("write an event"):
            api.call(f"{path}/events", {**lease, "offset": 0, "events": [EVENT]}, runner)
        with timed(f"write {BATCH} events"):
            api.call(f"{path}/events", {**lease, "offset": 1, "events": [EVENT] * BATCH}, runner)
        with timed("write an ending"):
            ending = {"status": "completed", "summary": "Done"}
            api.call(f"{path}/finish", {**lease, "ending": ending}, runner)
    return {name: statistics.median(times) for name, times in samples.items()}


@contextmanager
def serving(reflex: str, folder: Path) -> Iterator[Api]:
    up = [reflex, "up", "--listen", "127.0.0.1:0", "--data", str(folder), "--no-runner"]
    environment = {
        **os.environ,
        "REFLEX_ADMIN_TOKEN": TOKEN,
        "REFLEX_REQUESTS_PER_MINUTE": "1000000",
    }
    with subprocess.Popen(up, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield Api(server.stdout.readline().strip().rpartition("/")[2])
        finally:
            server.terminate()


def index_texts(api: Api, runner: str, stored: sqlite3.Connection) -> None:
    """A runner's request gives the server a tick, which indexes one block of sessions."""
    stale = "SELECT 1 FROM search_blocks WHERE is_full AND indexed_version != version"
    while stored.execute(stale).fetchall():
        with stored:
            stored.execute("UPDATE last_tick SET at = 0")
        api.call("runner/claim", {"wait_seconds": 0}, runner)


def run(reflex: str, folder: Path, sessions: int) -> None:
    with serving(reflex, folder) as api:
        api.call("repositories", {"name": "shop", "source": "/srv/shop"})
        runner = json.loads(api.call("runners", {"name": "bench"}))["token"]
    with closing(sqlite3.connect(folder / "reflex.db")) as database:
        add_history(database, range(sessions))
    with serving(reflex, folder) as api, closing(sqlite3.connect(folder / "probe.db")) as probe:
        probe.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE probe (value)"
        )
        with closing(sqlite3.connect(folder / "reflex.db")) as stored:
            index_texts(api, runner, stored)
            medians = measure(api, runner, probe, stored)
    print(f"{sessions:,} sessions")
    for name, median in medians.items():
        floor = medians[f"{name.split()[0]} floor"]
        print(f"  {name:<26}{median:7.2f} ms {median / floor:6.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", required=True)
    parser.add_argument("--sessions", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    arguments = parser.parse_args()
    if min(arguments.sessions) <= ROUNDS:
        parser.error(f"--sessions takes numbers above {ROUNDS}")
    for sessions in arguments.sessions:
        with tempfile.TemporaryDirectory(prefix="reflex-bench-") as folder:
            run(arguments.reflex, Path(folder), sessions)


if __name__ == "__main__":
    main()
