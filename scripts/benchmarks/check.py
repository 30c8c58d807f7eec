#!/usr/bin/env python3
"""Times `reflex check --all` against `ast-grep scan` on the same rules and files.

Each repository's HEAD is copied to a scratch folder. The 20 rules are those of check_rules.toml
for its main language. The 500 add bans on calls drawn at random from the repository itself, so
nearly all of them fire. The two tools take turns, and a figure is the median of its runs.
It exits with 1 if their findings differ. It needs Python 3.11 and GNU time.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import run, scratch_folder

LANGUAGES = {
    ".py": "python",
    ".js": "javascript",
    ".ts": "typescript",
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
}
CALL = re.compile(r"(?<![\w.:$])([A-Za-z]\w+(?:\.|::)[A-Za-z]\w+)\(")
HEADING = "| Repository | Files | Rules | Findings | ast-grep | Cold | Warm | Its memory | Ours |"
MEMORY_RUNS = 3

Finding = tuple[str, str, int]


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def name_of(repository: Path) -> str:
    """Its folder's name, or the one above where that says nothing."""
    return repository.parent.name if repository.name in ("repo", ".git") else repository.name


def copy_head(repository: Path, copy: Path) -> list[Path]:
    """A new repository that tracks the unignored files of HEAD, so both tools see the same."""
    copy.mkdir()
    archive = copy.with_suffix(".tar")
    run(["git", "archive", "--output", str(archive), "HEAD"], repository)
    run(["tar", "-xf", str(archive)], copy)
    for attributes in copy.rglob(".gitattributes"):
        attributes.unlink()
    run(["git", "init", "--quiet"], copy)
    run(["git", "add", "--all"], copy)
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    run(["git", *identity, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Copy"], copy)
    return [copy / path for path in run(["git", "ls-files", "-z"], copy).split("\0") if path]


def main_suffix(files: list[Path]) -> str:
    return Counter(file.suffix for file in files if file.suffix in LANGUAGES).most_common(1)[0][0]


def write_rules(files: list[Path], count: int, target: Path) -> int:
    suffix = main_suffix(files)
    language = LANGUAGES[suffix]
    everyday = tomllib.loads(Path(__file__).with_name("check_rules.toml").read_text())
    written = everyday["javascript" if language == "typescript" else language]
    rules: list[Any] = [{"pattern": rule} if isinstance(rule, str) else rule for rule in written]

    sources = (file for file in files if file.suffix == suffix and file.is_file())
    calls = sorted({c for file in sources for c in CALL.findall(file.read_text(errors="replace"))})
    for call in random.Random(1).sample(calls, min(len(calls), count - len(rules))):
        # Alone, Go's grammar reads such a call as a type conversion.
        in_context = {"context": f"func f() {{ {call}($$$A) }}", "selector": "call_expression"}
        rules.append({"pattern": in_context if language == "go" else f"{call}($$$A)"})

    shared: dict[str, Any] = {"language": language, "severity": "error", "message": "Avoid this."}
    if language == "typescript":
        # Reflex would apply these rules to TSX too.
        shared["ignores"] = ["**/*.tsx"]
    documents = (
        {"id": f"rule-{number}", "rule": rule, **shared} for number, rule in enumerate(rules)
    )
    target.write_text("\n---\n".join(map(json.dumps, documents)))
    return len(rules)


def seconds(command: list[str], folder: Path) -> float:
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    subprocess.run(command, cwd=folder, stdout=quiet, stderr=quiet, check=False)
    return time.perf_counter() - started


def mebibytes(command: list[str], folder: Path) -> float:
    """In a run of its own, since starting GNU time is a good part of a short command's time."""
    report = folder.with_suffix(".time")
    seconds(["time", "--quiet", "--format=%M", f"--output={report}", *command], folder)
    return int(report.read_text()) / 1024


def measure(commands: list[list[str]], folder: Path, runs: int) -> list[Cost]:
    peaks = [[mebibytes(command, folder) for command in commands] for _ in range(MEMORY_RUNS)]
    times = [[seconds(command, folder) for command in commands] for _ in range(runs)]
    medians = [map(statistics.median, zip(*rows, strict=True)) for rows in (times, peaks)]
    return [Cost(*cost) for cost in zip(*medians, strict=True)]


def evict(program: str) -> None:
    """Drops it from the page cache, where its origin decides how much is mapped at once."""
    with Path(program).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def compare(scan: list[str], checks: list[list[str]], folder: Path) -> tuple[int, set[Finding]]:
    """The number of ast-grep's findings, and those on which a run of Reflex disagrees."""
    rows = map(json.loads, run([*scan, "--json=stream"], folder, (0, 1)).split("\n")[:-1])
    theirs = Counter(
        (row["ruleId"], row["file"], row["range"]["start"]["line"] + 1) for row in rows
    )
    disputed: set[Finding] = set()
    for check in checks:
        # 2 reports a file that cannot be read, which ast-grep passes over.
        found = json.loads(run(check, folder, (0, 1, 2)))
        ours = Counter((row["rule"], row["path"], row["start_line"]) for row in found)
        disputed.update(ours - theirs, theirs - ours)
    return theirs.total(), disputed


def benchmark(repository: Path, scratch: Path, options: argparse.Namespace) -> bool:
    copy, rules = scratch / "copy", scratch / "rules.yml"
    files = copy_head(repository, copy)
    scan = [options.ast_grep, "scan", "--rule", str(rules), "--no-ignore=hidden", "--no-ignore=dot"]
    warm = [options.reflex, "check", "--all", "--format=json"]
    cold = [*warm, "--no-cache"]
    identical = True
    for wanted in options.rules:
        count = write_rules(files, wanted, rules)
        shutil.rmtree(copy / ".reflex", ignore_errors=True)
        run([options.reflex, "rules", "import", str(rules)], copy)
        findings, disputed = compare(scan, [cold, warm, warm], copy)
        # The short report is ast-grep's fastest.
        commands = [[*scan, "--report-style=short"], cold, warm]
        peer, uncached, cached = measure(commands, copy, options.runs)
        cells = [name_of(repository), len(files), count, findings, f"{peer.seconds * 1000:.0f} ms"]
        for cost in (uncached, cached):
            cells.append(f"{cost.seconds * 1000:.0f} ms ({peer.seconds / cost.seconds:.1f}x)")
        cells += [f"{cost.mebibytes:.1f} MiB" for cost in (peer, uncached)]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        for rule, path, line in sorted(disputed)[:20]:
            print(f"The tools disagree on {rule} at {path}:{line}", file=sys.stderr)
        identical &= not disputed
    return identical


def program(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise argparse.ArgumentTypeError(f"there is no program at {name}")
    return str(Path(found).absolute())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="git repositories")
    parser.add_argument("--reflex", type=program, default="target/release/reflex")
    parser.add_argument("--ast-grep", type=program, default="ast-grep", help="the native binary")
    parser.add_argument("--rules", type=int, nargs="+", default=[20, 500])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if min(options.rules) < 20 or not shutil.which("time"):
        parser.error("it needs GNU time on PATH, and at least 20 rules")
    evict(options.reflex)
    evict(options.ast_grep)
    print(HEADING, re.sub(r"[^|]+", "---", HEADING), sep="\n")
    identical = True
    for repository in options.repositories:
        with scratch_folder() as scratch:
            identical &= benchmark(repository.resolve(), scratch, options)
    return 0 if identical else 1


if __name__ == "__main__":
    sys.exit(main())
