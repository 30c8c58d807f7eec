#!/usr/bin/env python3
"""Times `reflex run` on the demo with an instant model, and measures a long session's memory.

The floor is a shell script that makes the same commit in a new worktree and runs the same checks
on it, side by side and in no sandbox. A first session also runs the base's tests, so the script is
timed with and without those; later sessions find that result cached. All take turns, and a time is
the median of its runs.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from proof import ROOT, run

KEY = "sk-scripted-0123456789"
PLAN = {"say": {"question": None, "size": "small", "plan": "Add it."}}
ENDING = [{"say": "Add a discount"}, {"say": {"findings": []}}]
FLOOR = """
git worktree add --quiet -b "floor-$1" "../floor-$1"
cd "../floor-$1"
printf '%s' "$2" > shop/discount.py
git add --all
git -c user.name=Developer -c user.email=demo@example.com commit --quiet --message Discount
mypy & types=$!
if [ "$3" = base ]; then
  git worktree add --quiet --detach ../base main
  (cd ../base && python3 -m pytest && git worktree remove --force .) & base=$!
fi
python3 -m pytest
wait $types
[ "$3" != base ] || wait $base
git worktree remove --force .
"""


def code(number: int) -> str:
    """No two runs make the same change, so none finds its result cached."""
    return f"def discount(cents: int) -> int:\n    return cents - {number}\n"


def call(name: str, **arguments: str) -> dict[str, object]:
    return {"calls": [{"name": name, "input": arguments}]}


def session(reflex: str, demo: Path, server: str, steps: list[object]) -> tuple[float, int]:
    """The seconds from request to branch, and the peak memory of Reflex itself in KiB."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    path = direct.open(server, json.dumps([PLAN, *steps, *ENDING]).encode()).read().decode()
    settings = demo.parent / "models.toml"
    settings.write_text(
        f"use.default = 'openai'\nproviders.openai.url = '{server}{path}/v1'\nbudget.turns = 9999\n"
    )
    env = {**os.environ, "REFLEX_MODEL": "", "OPENAI_API_KEY": KEY}
    env["REFLEX_MODEL_SETTINGS"] = str(settings)
    started, peak, output = time.perf_counter(), 0, ""
    command = [reflex, "run", "Add a discount"]
    with subprocess.Popen(command, cwd=demo, env=env, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or []:
            output += line
            status = Path(f"/proc/{child.pid}/status").read_text().split()
            peak = int(status[status.index("VmHWM:") + 1]) if "VmHWM:" in status else peak
    seconds = time.perf_counter() - started
    if child.returncode != 0 or "Passed: mypy" not in output:
        sys.exit(f"the session was not verified:\n{output}")
    return seconds, peak


def measure(options: argparse.Namespace, demo: Path, server: str) -> None:
    times: dict[str, list[float]] = {"plain": [], "base": [], "first": [], "later": []}
    for lap in range(options.runs):
        for name in ("plain", "base"):
            started = time.perf_counter()
            run(["sh", "-ec", FLOOR, "sh", f"{name}{lap}", code(lap), name], demo)
            times[name].append(time.perf_counter() - started)
        shutil.rmtree(demo / ".git/reflex", ignore_errors=True)
        for name, number in (("first", 1000 + lap), ("later", 2000 + lap)):
            write = call("write_file", path="shop/discount.py", content=code(number))
            times[name].append(session(options.reflex, demo, server, [write])[0])
    plain, base, first, later = (statistics.median(each) for each in times.values())
    print(f"Shell script {plain:.3f} s, and {base:.3f} s with the base's tests")
    print(f"First session {first:.3f} s: {first / base:.2f}x that, {first / plain:.2f}x without")
    print(f"Later session {later:.3f} s: {later / plain:.2f}x")

    printing = [call("shell", command=f"seq {n}000 {n}000000 | head -c 8192") for n in range(1, 10)]
    steps: list[object] = [call("write_file", path="shop/discount.py", content=code(0))]
    steps += [printing[turn % len(printing)] for turn in range(options.turns)]
    seconds, peak = session(options.reflex, demo, server, steps)
    print(f"{options.turns} turns of 8 KiB each: {peak * 1024 / 1e6:.0f} MB, {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", required=True)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--turns", type=int, default=200)
    options = parser.parse_args()
    model, pipe = ["node", str(ROOT / "tests/models/server.mjs")], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory(prefix="reflex-bench-") as folder,
        subprocess.Popen(model, stdin=pipe, stdout=pipe, text=True) as server,
    ):
        demo = Path(folder) / "shop"
        run([str(ROOT / "demo/create"), str(demo)], Path(folder))
        measure(options, demo, next(iter(server.stdout or [])).strip())


if __name__ == "__main__":
    main()
