#!/usr/bin/env python3
"""Times what grants add to a read, against the same read by an admin.

All of the history is in one repository. One guest has a grant there, and 199 more. The other has a
grant only where nothing has happened, so that every row is one that a list must leave out.
"""

import argparse
import json
import sqlite3
import statistics
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from api import TOKEN, Api, add_history, serving
from support import scratch_folder

ROUNDS = 30
REPOSITORIES = 200
PATHS = ["me", "sessions", "sessions?waits_for_me=true", "catches", "metrics", "metrics/trends"]


def add_guests(api: Api) -> dict[str, str]:
    def guest(name: str, repositories: list[str]) -> str:
        grants = dict.fromkeys(repositories, "viewer")
        return str(json.loads(api.call("members", {"name": name, "grants": grants}))["token"])

    others = [f"other-{number}" for number in range(REPOSITORIES - 1)]
    for name in others:
        api.call("repositories", {"name": name, "source": f"/srv/{name}"})
    return {"sees all": guest("Wide", ["shop", *others]), "sees none": guest("Narrow", others[:1])}


def run(reflex: str, folder: Path, sessions: int) -> None:
    with serving(reflex, folder) as api:
        api.call("repositories", {"name": "shop", "source": "/srv/shop"})
    with closing(sqlite3.connect(folder / "reflex.db")) as database:
        add_history(database, range(sessions))
        with database:
            database.execute(
                "INSERT INTO repository_counts SELECT workspace_id, id, 'completed', ?"
                " FROM repositories",
                [sessions],
            )
    samples = defaultdict(list)
    with serving(reflex, folder) as api:
        guests = add_guests(api)
        for _ in range(ROUNDS):
            for path in PATHS:
                for name, token in {"admin": TOKEN, **guests}.items():
                    start = time.perf_counter()
                    api.call(path, token=token)
                    samples[path, name].append((time.perf_counter() - start) * 1000)
    print(f"{sessions:,} sessions")
    for path in PATHS:
        admin = statistics.median(samples[path, "admin"])
        ratios = (f"{it} {statistics.median(samples[path, it]) / admin:6.1f}x" for it in guests)
        print(f"  {path:<28}admin {admin:7.2f} ms   {'   '.join(ratios)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", required=True)
    parser.add_argument("--sessions", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    for sessions in arguments.sessions:
        with scratch_folder() as folder:
            run(arguments.reflex, folder, sessions)


if __name__ == "__main__":
    main()
