#!/usr/bin/env python3
"""Times a whole `reflex learn` against the two test runs that it contains.

The floor is the bare test command on fresh copies of both versions, outside any sandbox, side by
side as the proof runs them. The proof starts with no cached result, and writes its memory. The
two take turns, and a figure is the median of its runs. With no repository it uses the demo.
"""

import argparse
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from support import create_demo, run, scratch_folder


def time_tests(repository: Path, scratch: Path, options: argparse.Namespace) -> float:
    copies = [scratch / "before", scratch / "after"]
    for copy, revision in zip(copies, [options.before, options.after], strict=True):
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        run(["git", "archive", "--output", f"{copy}.tar", revision], repository)
        run(["tar", "-xf", f"{copy}.tar"], copy)
        for name in (".venv", "node_modules"):
            if (repository / name).exists():
                (copy / name).symlink_to(repository / name)
    quiet = subprocess.DEVNULL
    started = time.perf_counter()
    command = shlex.split(options.test)
    for tests in [
        subprocess.Popen(command, cwd=copy, stdout=quiet, stderr=quiet) for copy in copies
    ]:
        tests.wait()
    return time.perf_counter() - started


def time_proof(repository: Path, options: argparse.Namespace) -> tuple[float, str]:
    learn = [options.reflex, "learn", "--before", options.before, "--after", options.after, "--yes"]
    shutil.rmtree(repository / ".git/reflex", ignore_errors=True)
    started = time.perf_counter()
    output = run(learn, repository)
    seconds = time.perf_counter() - started
    baseline = [line for line in output.splitlines() if line.startswith("✓ 7")]
    if not baseline:
        sys.exit(f"the proof ran no tests:\n{output}")
    run(["git", "clean", "--force", "-d"], repository)
    run(["git", "checkout", "."], repository)
    return seconds, baseline[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="a checkout; a copy of it is used")
    parser.add_argument("--reflex", required=True)
    parser.add_argument("--before", default="agent")
    parser.add_argument("--after", default="accepted")
    parser.add_argument("--test", default="python3 -m pytest", help="the bare test command")
    parser.add_argument("--runs", type=int, default=51)
    options = parser.parse_args()
    with scratch_folder() as scratch:
        repository = scratch / "repository"
        if options.repository:
            shutil.copytree(options.repository, repository, symlinks=True)
        else:
            create_demo(repository)
        floors, proofs, baseline = [], [], ""
        for _ in range(options.runs):
            floors.append(time_tests(repository, scratch, options))
            seconds, baseline = time_proof(repository, options)
            proofs.append(seconds)
    floor, proof = statistics.median(floors), statistics.median(proofs)
    print(baseline)
    print(f"Bare test runs {floor:.3f} s, whole proof {proof:.3f} s: {proof / floor:.2f}x")


if __name__ == "__main__":
    main()
