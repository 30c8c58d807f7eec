#!/usr/bin/env python3
"""Reads the resident memory of `reflex up`: newly started, and at rest after proving the demo."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from support import create_demo, scratch_folder, status_kib

SETTLING_SECONDS = 3
TOKEN = secrets.token_hex(32)


def megabytes_at_rest(pid: int) -> float:
    time.sleep(SETTLING_SECONDS)
    return status_kib(pid, "VmRSS") * 1024 / 1e6


def call(url: str, body: object = None) -> str:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, data, headers)) as response:
        return str(response.read().decode())


def prove_demo(api: str, repository: Path) -> None:
    call(f"{api}/repositories", {"name": "demo", "source": str(repository)})
    versions = {"from": "revisions", "before": "agent", "after": "accepted"}
    task = {"kind": "learn", "correction": {"versions": versions}}
    session = json.loads(call(f"{api}/sessions", {"repository": "demo", "task": task}))
    while session["status"] in ("queued", "running"):
        time.sleep(0.1)
        session = json.loads(call(f"{api}/sessions/{session['id']}"))
    if session["status"] != "waiting":
        sys.exit(f"the demo's proof did not hold: {session['summary']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", required=True)
    reflex = parser.parse_args().reflex
    with scratch_folder() as folder:
        repository = create_demo(folder / "shop")
        up = [reflex, "up", "--listen", "127.0.0.1:0", "--data", folder, "--root", repository]
        environment = {**os.environ, "REFLEX_ADMIN_TOKEN": TOKEN}
        with subprocess.Popen(up, env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().split()[-1]
                started = megabytes_at_rest(server.pid)
                prove_demo(f"{url}/api/v1", repository)
                used = megabytes_at_rest(server.pid)
            finally:
                server.terminate()
    print(f"`reflex up` idle: {started:.1f} MB when started, {used:.1f} MB after a proof")


if __name__ == "__main__":
    main()
