#!/usr/bin/env python3
"""Times the commands of `reflex` on a usual repository, and on one of ten times its size.

The usual one has 2,000 files, 50 rules, 200 commits, a change of 5 files, and a server with 1,000
sessions. Models are scripted and instant. The sizes take turns, and a figure is the median of its
runs. Memory is the peak of the largest process, which may be git, a test runner or Chromium.
It fails if `reflex` has a command that is neither timed nor accounted for. It needs GNU time.
"""

import argparse
import itertools
import json
import re
import shlex
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from api import TOKEN
from support import ENDING, PLAN, ROOT, ScriptedModels, call, run, scratch_folder, scripted_models
from workplace import Workplace, source_path

SCALE = 10
# A slow command gets no further run once it has taken this long.
ENOUGH_SECONDS = 3
SERIAL = itertools.count()
NOT_TIMED_HERE = {
    "hook": "scripts/bench hook",
    "review": "scripts/bench review",
    "sandbox run": "scripts/bench sandbox",
    "up": "scripts/bench api, routes and idle",
    "runner": "scripts/bench pull and rollouts",
    "gateway": "scripts/bench preview",
    "sandbox image": "nothing: a container engine does its work",
    "setup github": "nothing: it waits on a forge, and reads no repository or history",
    "setup gitea": "nothing, likewise",
    "setup slack": "nothing, likewise",
}


@dataclass
class Case:
    line: str
    prepare: Callable[[Workplace], object] = lambda _: None
    exits: int = 0
    given: str = ""
    # What its output must hold, where the exit code does not show that it did its work.
    says: str = ""
    model: Callable[[], Sequence[object]] | None = None
    only_if_named: bool = False


def with_correction(place: Workplace) -> None:
    """A new one each time, whose tests have no cached result."""
    place.edit("print")
    place.run([place.reflex, "snapshot"])
    place.edit(f"log.info{next(SERIAL)}")


def with_staged_mistake(place: Workplace) -> None:
    place.edit()
    place.run(["git", "add", "--all"])


def with_committed_mistake(place: Workplace) -> None:
    place.edit()
    place.commit()


def with_repairs(place: Workplace) -> None:
    place.edit()
    place.run([place.reflex, "check"], allowed=(1,))
    place.edit("log.info")
    place.run([place.reflex, "check"])
    (place.root / ".git/reflex/catches-reported").unlink(missing_ok=True)


def with_backup(place: Workplace) -> None:
    place.run([place.reflex, "backup", "../home/backup", "--data", "../data"])


def writes(path: str, text: str) -> object:
    """No two runs make the same change, so none finds its result cached."""
    return call("write_file", path=path, content=f"{text}\n# {next(SERIAL)}\n")


DISCOUNT = "shop/discount.py", "RATE = 10"
NEW_TEST = "tests/test_rate.py", "def test_rate():\n    assert 10 < 100"
SEARCH = call("search", pattern="def refund")
CITATION = {"source": source_path(0), "quote": "def ship(order):", "line": None}
ASSESSMENT = {
    "headline": "Orders are logged twice",
    "evidence": [{"finding": "It logs twice.", "citations": [CITATION]}],
    "suspects": [{"code": CITATION, "reason": "It has two calls."}],
    "confidence": "high",
    "next_step": "Remove one.",
    "fix_in_code": True,
    "gaps": [],
}
PARAGRAPH = {"text": "In `ship`.", "citations": [CITATION]}
ANSWER = {
    "answer": "There.",
    "sections": [{"title": "Where", "paragraphs": [PARAGRAPH]}],
    "gaps": [],
}
CLIENT = {"name": "bench", "version": "1"}
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
MCP_CHECK = "".join(
    f"{json.dumps({'jsonrpc': '2.0', **message})}\n"
    for message in (
        {"id": 1, "method": "initialize", "params": GREETING},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "check", "arguments": {}}},
    )
)

CASES = [
    Case("snapshot", Workplace.edit),
    Case("learn --yes", with_correction, says="Baseline kept    1 test"),
    Case("learn --history --top 0", exits=1, says="print"),
    Case("check", Workplace.edit, exits=1),
    Case("check --staged", with_staged_mistake, exits=1),
    Case("check --since HEAD^", with_committed_mistake, exits=1),
    Case("check --fix", Workplace.edit),
    Case("eval"),
    Case("rules list"),
    Case("rules show rule-1"),
    Case("rules add Finish. --regex FIXME"),
    Case("rules retire rule-1"),
    Case("rules import ../home/rules.yml"),
    Case("rules export"),
    Case("rules sync"),
    Case("stats", with_repairs),
    Case("init --git-hooks"),
    Case("init --undo", lambda place: place.run([place.reflex, "init", "--git-hooks"])),
    Case("mcp", Workplace.edit, given=MCP_CHECK, says="rule-0"),
    Case("run Discount", model=lambda: [PLAN, writes(*DISCOUNT), *ENDING]),
    # Of the session that `run` has left.
    Case("checkout"),
    # It is `run` and ten more sandboxes, which take as long as all the other cases together.
    Case("coverage", model=lambda: [PLAN, writes(*NEW_TEST), *ENDING], only_if_named=True),
    Case("fresh Discount", model=lambda: [writes(*DISCOUNT), {"say": "Done"}] * 2),
    Case("triage Logs", model=lambda: [SEARCH, {"say": ASSESSMENT}]),
    Case("ask Where", model=lambda: [SEARCH, {"say": ANSWER}]),
    Case(
        "qa --no-file",
        model=lambda: [call("browser_open", path="/"), {"say": {"explored": "All.", "bugs": []}}],
    ),
    Case("doctor"),
    Case("backup ../home/backup --data ../data"),
    Case("restore ../home/backup --data ../home/restored", with_backup),
    Case("report", with_repairs, says="Reported"),
    Case("report --since HEAD^ --change 1", with_committed_mistake),
    Case("login", given=TOKEN),
    Case("logout", lambda place: place.run([place.reflex, "login"], TOKEN)),
    Case("completions bash"),
]


def commands(reflex: str, *parents: str) -> Iterator[str]:
    """Those that have no further subcommand, as `--help` lists them."""
    listing = run([reflex, *parents, "--help"], ROOT).partition("\nCommands:\n")[2]
    names = re.findall(r"^  (?!help )([\w-]+)", listing.partition("\n\n")[0], re.MULTILINE)
    for name in names:
        yield from commands(reflex, *parents, name)
    if not names:
        yield " ".join(parents)


def unaccounted(reflex: str) -> list[str]:
    known = [*NOT_TIMED_HERE, *(case.line for case in CASES)]
    return [it for it in commands(reflex) if not any(f"{k} ".startswith(f"{it} ") for k in known)]


def measure(case: Case, place: Workplace, models: ScriptedModels) -> tuple[float, float]:
    """Seconds and MiB."""
    case.prepare(place)
    env = place.env | (models.play(case.model()) if case.model else {})
    peak = place.home / "peak"
    command = ["time", "--quiet", "--format=%M", f"--output={peak}", place.reflex]
    command += shlex.split(case.line)
    started = time.perf_counter()
    output = run(command, place.root, (case.exits,), env=env, given=case.given)
    seconds = time.perf_counter() - started
    if case.says not in output:
        sys.exit(f"`reflex {case.line}` did not say {case.says!r}:\n{output}")
    place.reset()
    return seconds, int(peak.read_text()) / 1024


def row(case: Case, places: list[Workplace], models: ScriptedModels, runs: int) -> str:
    rounds: list[list[tuple[float, float]]] = []
    while len(rounds) < runs and sum(it[0] for lap in rounds for it in lap) < ENOUGH_SECONDS:
        rounds.append([measure(case, place, models) for place in places])
    (usual, usual_mib), (large, large_mib) = (
        map(statistics.median, zip(*samples, strict=True)) for samples in zip(*rounds, strict=True)
    )
    times = f"{usual * 1000:,.0f} ms | {large * 1000:,.0f} ms | {growth(usual, large)}"
    memory = f"{usual_mib:.0f} MiB | {large_mib:.0f} MiB | {growth(usual_mib, large_mib)}"
    return f"| `{case.line}` | {len(rounds)} | {times} | {memory} |"


def growth(usual: float, large: float) -> str:
    """In bold if it is more than the job's."""
    mark = "**" if large / usual > SCALE else ""
    return f"{mark}{large / usual:.1f}x{mark}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reflex", type=lambda path: str(Path(path).resolve()), required=True)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", metavar="REGEX", help="the commands to time")
    options = parser.parse_args()
    if missing := unaccounted(options.reflex):
        sys.exit(f"add these to CASES or NOT_TIMED_HERE in {__file__}: {', '.join(missing)}")
    with scratch_folder() as scratch, scripted_models(scratch) as models:
        usual, large = (Workplace(options.reflex, scratch / f"x{it}", it) for it in (1, SCALE))
        with usual.served(), large.served():
            print("| Command | Runs | Usual | Large | Growth | Usual | Large | Growth |")
            print("|---" * 8 + "|")
            for case in CASES:
                if case.only_if_named and not options.only:
                    print(f"| `{case.line}` | Only with --only |")
                elif re.search(options.only, case.line):
                    print(row(case, [usual, large], models, options.runs), flush=True)
    print()
    for command, benchmark in NOT_TIMED_HERE.items():
        print(f"`{command}` is timed by {benchmark}.")


if __name__ == "__main__":
    main()
