#!/usr/bin/env python3
"""Times `reflex run` on the demo with an instant model, and measures a long session's memory.

The floor is a shell script that makes the same commit in a new worktree and runs the same checks
on it, side by side and in no sandbox. A first session also runs the base's tests, so the script is
timed with and without those; later sessions find that result cached. All take turns, and a time is
the median of its runs.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from support import (
    ENDING,
    PLAN,
    ScriptedModels,
    call,
    create_demo,
    run,
    scratch_folder,
    scripted_models,
    status_kib,
)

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


def session(
    reflex: str, demo: Path, models: ScriptedModels, steps: list[object]
) -> tuple[float, int]:
    """The seconds from request to branch, and the peak memory of Reflex itself in KiB."""
    env = os.environ | models.play([PLAN, *steps, *ENDING])
    started, peak, output = time.perf_counter(), 0, ""
    command = [reflex, "run", "Add a discount"]
    with subprocess.Popen(command, cwd=demo, env=env, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or []:
            output += line
            peak = max(peak, status_kib(child.pid, "VmHWM"))
    seconds = time.perf_counter() - started
    if child.returncode != 0 or "Passed: mypy" not in output:
        sys.exit(f"the session was not verified:\n{output}")
    return seconds, peak


def measure(options: argparse.Namespace, demo: Path, models: ScriptedModels) -> None:
    times: dict[str, list[float]] = {"plain": [], "base": [], "first": [], "later": []}
    for lap in range(options.runs):
        for name in ("plain", "base"):
            started = time.perf_counter()
            run(["sh", "-ec", FLOOR, "sh", f"{name}{lap}", code(lap), name], demo)
            times[name].append(time.perf_counter() - started)
        shutil.rmtree(demo / ".git/reflex", ignore_errors=True)
        for name, number in (("first", 1000 + lap), ("later", 2000 + lap)):
            write = call("write_file", path="shop/discount.py", content=code(number))
            times[name].append(session(options.reflex, demo, models, [write])[0])
    plain, base, first, later = (statistics.median(each) for each in times.values())
    print(f"Shell script {plain:.3f} s, and {base:.3f} s with the base's tests")
    print(f"First session {first:.3f} s: {first / base:.2f}x that, {first / plain:.2f}x without")
    print(f"Later session {later:.3f} s: {later / plain:.2f}x")

    printing = [call("shell", command=f"seq {n}000 {n}000000 | head -c 8192") for n in range(1, 10)]
    steps: list[object] = [call("write_file", path="shop/discount.py", content=code(0))]
    steps += [printing[turn % len(printing)] for turn in range(options.turns)]
    seconds, peak = session(options.reflex, demo, models, steps)
    print(f"{options.turns} turns of 8 KiB each: {peak * 1024 / 1e6:.0f} MB, {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", required=True)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--turns", type=int, default=200)
    options = parser.parse_args()
    with scratch_folder() as scratch, scripted_models(scratch) as models:
        measure(options, create_demo(scratch / "shop"), models)


if __name__ == "__main__":
    main()
