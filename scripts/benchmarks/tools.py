#!/usr/bin/env python3
"""Times an agent's tools in a Build, against the plain commands that do the same.

An instant model on loopback makes one call a turn. A figure is the median time from its reply to
the next request, so it includes the loop. The plain commands run in a clone, outside any sandbox,
between the turns. With no repository it uses the demo.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from support import create_demo, scratch_folder

ABSENT = r"no_such_\w+_name"


@dataclass
class Call:
    tool: str
    arguments: dict[str, str]
    plain: str


@dataclass
class Script:
    calls: list[Call]
    clone: Path
    ours: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    plain: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    last: tuple[Call, float] | None = None

    def next_reply(self, arrived: float) -> dict[str, object]:
        if self.last:
            call, sent = self.last
            self.ours[call.tool].append(arrived - sent)
            started = time.perf_counter()
            subprocess.run(call.plain, shell=True, cwd=self.clone, capture_output=True, check=False)
            self.plain[call.tool].append(time.perf_counter() - started)
        if not self.calls:
            self.last = None
            return {"content": "Change nothing"}
        call = self.calls.pop(0)
        self.last = call, time.perf_counter()
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        return {"tool_calls": [{"index": 0, "id": f"c{len(self.calls)}", "function": function}]}


def round_of_calls(number: int) -> list[Call]:
    file = {"path": f"scratch{number}.txt"}
    search, grep = {"pattern": f"{ABSENT}{number}"}, f"git grep -nIE --untracked '{ABSENT}'"
    return [
        Call("write_file", {**file, "content": "a\n"}, "echo a > scratch.txt"),
        Call("search", search, grep),
        Call("read_file", file, "cat scratch.txt"),
        Call("edit_file", {**file, "old": "a", "new": "b"}, "sed -i s/a/b/ scratch.txt"),
        Call("list_files", {"glob": file["path"]}, "git ls-files -co"),
        Call("shell", {"command": f"rm {file['path']}"}, "rm scratch.txt"),
    ]


def serve(script: Script) -> HTTPServer:
    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            arrived = time.perf_counter()
            self.rfile.read(int(self.headers["content-length"]))
            choice = {"delta": script.next_reply(arrived), "finish_reason": "stop"}
            head = "HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"
            self.wfile.write(f"{head}data: {json.dumps({'choices': [choice]})}\n\n".encode())

    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("repository", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()

    with scratch_folder() as scratch:
        clone, settings = scratch / "clone", scratch / "models.toml"
        if options.repository:
            subprocess.run(["git", "clone", "--quiet", options.repository, clone], check=True)
        else:
            create_demo(clone)
        script = Script(
            [call for run in range(options.runs) for call in round_of_calls(run)], clone
        )
        settings.write_text(
            'use.build.implement = "local/instant"\n'
            f'providers.local.url = "http://127.0.0.1:{serve(script).server_port}/v1"\n'
            f"budget.turns = {len(script.calls) + 1}\n"
        )
        env = {**os.environ, "REFLEX_MODEL": "", "REFLEX_MODEL_SETTINGS": str(settings)}
        command = [options.reflex, "run", "Measure"]
        done = subprocess.run(
            command, cwd=clone, env=env, capture_output=True, text=True, check=False
        )
        if "Nothing was changed" not in done.stdout:
            sys.exit(done.stdout + done.stderr)

    print(f"{'Tool':<12}{'Reflex':>10}{'Plain':>10}")
    for tool, times in script.ours.items():
        ours, plain = (statistics.median(it) * 1000 for it in (times, script.plain[tool]))
        print(f"{tool:<12}{ours:>7.1f} ms{plain:>7.1f} ms")


if __name__ == "__main__":
    main()
