#!/usr/bin/env python3
"""Times `reflex sandbox run` against bare bubblewrap, `codex sandbox` and no sandbox at all.

The commands of a comparison take turns, and a figure is the median of its runs. Codex is compared
if it is on PATH. The test suite is that of the checkout that you name, or else the demo's.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from support import create_demo, scratch_folder, status_kib

LARGE_FILES = 50_000
OUTPUT_GIB = 4


def run(command: list[str], folder: Path) -> float:
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    done = subprocess.run(
        command, cwd=folder, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} exited with {done.returncode}:\n{done.stderr.decode()}")
    return time.perf_counter() - started


def compare(
    title: str, commands: dict[str, list[str]], folder: Path, runs: int, *, adds: bool = False
) -> None:
    """The first command is the one that the others are measured against."""
    rounds = []
    for number in range(runs + 1):
        if adds:
            (folder / f"new{number}.py").touch()
        rounds.append([run(command, folder) for command in commands.values()])
    medians = [statistics.median(times) for times in zip(*rounds[1:], strict=True)]
    print(f"{title}, {runs} runs")
    for name, seconds in zip(commands, medians, strict=True):
        print(f"  {name:<16}{seconds * 1000:10.1f} ms {seconds / medians[0]:7.2f}x")


def compare_starts(title: str, folder: Path, reflex: str, runs: int, *, adds: bool = False) -> None:
    bare = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --overlay-src . --tmp-overlay"
    commands = {
        "bare bubblewrap": [*bare.split(), str(folder), "true"],
        "reflex": [reflex, "sandbox", "run", "--", "true"],
    }
    if shutil.which("codex"):
        commands["codex"] = ["codex", "sandbox", "--", "true"]
    compare(title, commands, folder, runs, adds=adds)


def make_large(folder: Path) -> None:
    for number in range(LARGE_FILES):
        file = folder / f"package{number // 1000}/module{number // 20}/file{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"NUMBER = {number}\n")
    run(["git", "init"], folder)
    run(["git", "add", "--all"], folder)


def measure_disk(folder: Path, reflex: str, scratch: Path) -> None:
    """What a running sandbox has put on the disk."""
    scratch.mkdir()
    command = [reflex, "sandbox", "run", "--", "sh", "-c", "echo started; cat"]
    pipe, variables = subprocess.PIPE, os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, env=variables) as task:
        assert task.stdout and task.stdout.readline()
        copied = sum(1 for _ in scratch.rglob("*.py"))
    print(f"  files copied    {copied:10}")


def measure_output(folder: Path, reflex: str) -> None:
    """A service's readiness check is a command whose output Reflex captures and redacts."""
    config = folder / ".reflex/config.toml"
    config.parent.mkdir(exist_ok=True)
    flood = f"yes a line of ordinary test output | head -c {OUTPUT_GIB}G"
    config.write_text(f"[[service]]\nname = 'log'\ncommand = 'sleep 600'\nready = '{flood}'")
    variables = os.environ | {"EXAMPLE_TOKEN": "a-secret-to-look-for"}
    command = [reflex, "sandbox", "run", "--", "sh", "-c", "echo done; cat"]
    started, pipe, quiet = time.perf_counter(), subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=quiet, env=variables
    ) as task:
        assert task.stdout and task.stdout.readline()
        seconds = time.perf_counter() - started
        peak_kib = status_kib(task.pid, "VmHWM")
    print(f"{OUTPUT_GIB} GiB of captured output: {seconds:.1f} s, peak {peak_kib / 1024:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="a checkout with passing tests")
    parser.add_argument("--reflex", required=True)
    parser.add_argument("--test", default="python3 -B -m pytest -p no:cacheprovider")
    parser.add_argument("--runs", type=int, default=5, help="of the test suite")
    options = parser.parse_args()
    with scratch_folder() as scratch:
        demo, large = create_demo(scratch / "demo"), scratch / "large"
        compare_starts("`true` on the demo", demo, options.reflex, 101)
        make_large(large)
        compare_starts(f"`true` on {LARGE_FILES} files", large, options.reflex, 21)
        compare_starts("the same, after a new file", large, options.reflex, 21, adds=True)
        measure_disk(large, options.reflex, scratch / "tmp")
        test = shlex.split(options.test)
        commands = {"outside": test, "reflex": [options.reflex, "sandbox", "run", "--", *test]}
        compare(options.test, commands, options.repository or demo, options.runs)
        measure_output(demo, options.reflex)


if __name__ == "__main__":
    main()
