#!/usr/bin/env python3
"""Times `reflex hook stop` on a three-file change against the git commands that it needs.

The floor is what any hook must ask of git to keep a snapshot and read the change: rev-parse, add
and write-tree on a copy of the index, diff-tree, cat-file, commit-tree and update-ref, one after
another. The rules are those of check.py, and are committed. Each run edits three other files of
the main language. Floor and hook take turns, and a figure is the median of its runs.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from check import copy_head, main_suffix, name_of, program, write_rules
from support import run, scratch_folder

COLUMNS = ["Repository", "Files", "Rules", "Git", "Target", "Stop hook", "Prompt hook"]


def edit(files: list[Path], mark: str) -> None:
    for file in files:
        with file.open("a") as source:
            source.write(f"\n{'#' if file.suffix == '.py' else '//'} {mark}\n")


def time_git(folder: Path) -> float:
    index = folder.with_suffix(".index")
    environment = {**os.environ, "GIT_INDEX_FILE": str(index)}

    def git(*arguments: str, given: bytes = b"") -> bytes:
        command = ["git", *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, input=given).strip()

    started = time.perf_counter()
    head = git("rev-parse", "--git-dir", "HEAD").split()[-1].decode()
    shutil.copy2(folder / ".git/index", index)
    git("add", "--all")
    tree = git("write-tree").decode()
    changes = git("diff-tree", "-r", "-M", head, tree).splitlines()
    git("cat-file", "--batch", given=b"\n".join(change.split()[3] for change in changes))
    git("update-ref", "refs/floor", git("commit-tree", tree, "-m", "Floor").decode())
    return time.perf_counter() - started


def time_hook(reflex: str, kind: str, folder: Path) -> float:
    event = json.dumps({"session_id": "benchmark", "cwd": str(folder), "prompt": "Edit"}).encode()
    started = time.perf_counter()
    answer = subprocess.check_output([reflex, "hook", kind], cwd=folder, input=event)
    seconds = time.perf_counter() - started
    if answer:
        sys.exit(f"the hook did not find the change clean: {answer.decode()}")
    return seconds


def benchmark(repository: Path, scratch: Path, options: argparse.Namespace) -> None:
    copy, rules = scratch / "copy", scratch / "rules.yml"
    files = copy_head(repository, copy)
    run(["git", "config", "user.name", "Benchmark"], copy)
    run(["git", "config", "user.email", "benchmark@example.com"], copy)
    run(["git", "config", "gc.auto", "0"], copy)
    suffix = main_suffix(files)
    sources = [file for file in files if file.suffix == suffix and not file.is_symlink()]
    for wanted in options.rules:
        count = write_rules(files, wanted, rules)
        shutil.rmtree(copy / ".reflex", ignore_errors=True)
        run([options.reflex, "rules", "import", str(rules)], copy)
        # Git reads a file again and again if it is no older than the index.
        time.sleep(1)
        run(["git", "add", "--all"], copy)
        run(["git", "commit", "--quiet", "--message", "Add rules"], copy)
        run(["git", "repack", "-adq"], copy)
        samples, chooser = [], random.Random(1)
        for number in range(options.runs):
            changed = chooser.sample(sources, 3)
            prompt = time_hook(options.reflex, "prompt", copy)
            edit(changed, f"floor {count} {number}")
            floor = time_git(copy)
            edit(changed, "hook")
            samples.append((floor, time_hook(options.reflex, "stop", copy), prompt))
            run(["git", "checkout", "--quiet", "."], copy)
        floor, stop, prompt = (statistics.median(row) * 1000 for row in zip(*samples, strict=True))
        times = [f"{figure:.0f} ms" for figure in (floor, 1.5 * floor + 20, stop, prompt)]
        cells = [name_of(repository), str(len(files)), str(count), *times]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="git repositories")
    parser.add_argument("--reflex", type=program, default="target/release/reflex")
    parser.add_argument("--rules", type=int, nargs="+", default=[20, 500])
    parser.add_argument("--runs", type=int, default=31)
    options = parser.parse_args()
    if min(options.rules) < 20:
        parser.error("it needs at least 20 rules")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for repository in options.repositories:
        with scratch_folder() as scratch:
            benchmark(repository.resolve(), scratch, options)


if __name__ == "__main__":
    main()
