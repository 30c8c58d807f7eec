#!/usr/bin/env python3
"""Runs Build on the tasks in demo/tasks with your model, and counts those that pass hidden tests.

Each task gets a new demo repository that has learned the demo's rules. The agent sees only
task.md. Its code is then run in the sandbox against the hidden test and the repository's original
tests. This spends money: each task can use the whole [budget] of your model settings.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from support import ROOT, create_demo, run, scratch_folder

TASKS = ROOT / "demo/tasks"
ERROR = 2


@dataclass
class Result:
    passed: bool
    tokens: int
    seconds: float
    usd: float | None


def attempt(folder: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )


def create(reflex: Path, shop: Path) -> None:
    create_demo(shop)
    run(["git", "config", "user.name", "Developer"], shop)
    run(["git", "config", "user.email", "demo@example.com"], shop)
    versions = ["--before", "agent", "--after", "accepted"]
    run([reflex, "learn", *versions, "--no-model", "--skip-baseline", "--yes", "--commit"], shop)


def passes(reflex: Path, shop: Path, task: Path, revision: str) -> bool:
    """Of the agent's work only the package counts: tests and their settings are the original's."""
    run(["git", "restore", "--source", revision, "shop"], shop)
    shutil.copy(task / "hidden_test.py", shop / "tests/test_hidden.py")
    pytest = ["timeout", "120", "python3", "-m", "pytest", "--quiet"]
    done = attempt(shop, reflex, "sandbox", "run", "--", *pytest)
    return done.returncode == 0 and bool(
        re.search(r"^\d+ passed(, \d+ warn\w+)? in", done.stdout, re.MULTILINE)
    )


def build(reflex: Path, shop: Path, task: Path) -> tuple[Result, str]:
    started = time.perf_counter()
    done = attempt(shop, reflex, "run", "--yes", (task / "task.md").read_text())
    seconds = time.perf_counter() - started
    sessions = list((shop / ".git/reflex/sessions").glob("*.json"))
    if not sessions:
        sys.exit(done.stderr.strip())
    spent = json.loads(sessions[0].read_text())["checkpoint"]["agent"]["spent"]
    branch = run(["git", "branch", "--format=%(refname)", "--list", "reflex/*"], shop).strip()
    passed = bool(branch) and passes(reflex, shop, task, branch)
    usd = None if spent["unpriced_turns"] else spent["priced_usd"]
    if done.returncode == ERROR:
        remark = done.stderr.strip().splitlines()[-1]
    else:
        remark = "no branch" if not branch else "a draft" if done.returncode else ""
    return Result(passed, sum(spent["usage"].values()), seconds, usd), remark


def row(name: str, verdict: str, results: list[Result], remark: str = "") -> None:
    costs = [result.usd for result in results if result.usd is not None]
    cost = f"${sum(costs):.2f}" if len(costs) == len(results) else "unknown"
    tokens = sum(result.tokens for result in results)
    seconds = sum(result.seconds for result in results)
    line = f"{name:<20}{verdict:<16}{tokens:>12,}{seconds:>9.1f} s{cost:>10}  {remark}"
    print(line.rstrip(), flush=True)


def is_sound(reflex: Path, shop: Path, task: Path) -> bool:
    fails_before = not passes(reflex, shop, task, "HEAD")
    run(["git", "apply", "--index", task / "reference.patch"], shop)
    solved = run(["git", "write-tree"], shop).strip()
    sound = fails_before and passes(reflex, shop, task, solved)
    print(f"{task.name:<20}{'fails before, and passes after' if sound else 'is not sound'}")
    return sound


def main() -> int:
    names = sorted(task.name for task in TASKS.iterdir() if task.is_dir())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--task", action="append", choices=names, help="only this; may be repeated")
    parser.add_argument("--runs", type=int, default=1, help="attempts at each task")
    parser.add_argument(
        "--reference", action="store_true", help="use no model: prove the tasks' own tests"
    )
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be 1 or more")

    results, sound = [], True
    with scratch_folder() as scratch:
        if not options.reference:
            print(f"{'Task':<20}{'Hidden tests':<16}{'Tokens':>12}{'Time':>11}{'Cost':>10}")
        for number, name in enumerate((options.task or names) * options.runs):
            shop = Path(scratch, str(number), "shop")
            create(options.reflex, shop)
            if options.reference:
                sound &= is_sound(options.reflex, shop, TASKS / name)
                continue
            result, remark = build(options.reflex, shop, TASKS / name)
            results.append(result)
            row(name, "passed" if result.passed else "failed", [result], remark)
    if results:
        passed = sum(result.passed for result in results)
        row("All", f"{passed} of {len(results)} ({passed / len(results):.0%})", results)
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
