"""A made-up repository and its server, at any scale, for commands.py."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from api import EVENTS_PER_SESSION, TOKEN, add_history, serving
from support import Command, run

FILES, RULES, COMMITS, CHANGED_FILES, SESSIONS = 2000, 50, 200, 5, 1000
OTHER_FILES = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "index.html": "<!doctype html><title>Shop</title><h1>Shop</h1>\n",
    "pytest.ini": "[pytest]\ntestpaths = tests\n",
    "tests/test_total.py": "def test_total():\n    assert sum([1, 2]) == 3\n",
}


def source_path(number: int) -> str:
    return f"shop/part{number // 50}/orders{number}.py"


def source(number: int, log: str = "log.info") -> str:
    totals = (f"def total_{at}(order):\n    return order.total({number + at})\n" for at in range(8))
    return "\n\n".join([*totals, f"def ship(order):\n    {log}(order)\n    {log}(order.id)\n"])


def memory(number: int) -> dict[str, str]:
    name = f"rule-{number}"
    bad, good = ({"path": "a.py", "code": f"{it}_{number}(order)"} for it in ("old", "new"))
    check = {
        "kind": "forbidden_syntax",
        "language": "python",
        "rule": {"pattern": f"old_{number}($A)"},
        "fix": f"$A.new_{number}()",
    }
    rule = {"id": name, "statement": f"Do not call `old_{number}`.", "checks": [check]}
    cases = [
        {"name": "the mistake", "expect": "violation", "example": bad},
        {"name": "the correction", "expect": "clean", "example": good},
    ]
    examples = {"bad": [bad], "good": [good]}
    return {
        f".reflex/rules/{name}.yml": json.dumps({"version": 1, **rule, "examples": examples}),
        f".reflex/evals/{name}.yml": json.dumps({"version": 1, "rule": name, "cases": cases}),
    }


def commit(message: str, files: dict[str, str]) -> str:
    """As `git fast-import` reads one. All text is ASCII, so its length is its size."""
    head = "commit refs/heads/main\ncommitter Developer <developer@example.com> now\n"
    parts = [f"{head}data {len(message)}\n{message}"]
    parts += [f"M 644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()]
    return "\n".join(parts) + "\n"


def history(scale: int) -> Iterator[str]:
    """Every tenth commit is an agent's, and the next one corrects it."""
    files = {source_path(number): source(number) for number in range(FILES * scale)}
    for number in range(RULES * scale):
        files |= memory(number)
    yield commit("Start", files | OTHER_FILES)
    for number in range(COMMITS * scale // 10):
        credit = "Ship orders\n\nCo-authored-by: Claude <noreply@anthropic.com>"
        yield commit(credit, {source_path(number): source(number, "print")})
        yield commit("Use the logger", {source_path(number): source(number)})
        for release in range(8):
            yield commit("Release", {"shop/version.py": f"VERSION = {number}, {release}\n"})


class Workplace:
    """Commands run here with a home folder of their own, so `reflex login` changes nobody's."""

    def __init__(self, reflex: str, folder: Path, scale: int) -> None:
        self.reflex, self.scale = reflex, scale
        self.root, self.data, self.home = folder / "shop", folder / "data", folder / "home"
        self.root.mkdir(parents=True)
        self.home.mkdir()
        identity = "[user]\nname = Developer\nemail = developer@example.com\n"
        (self.home / ".gitconfig").write_text(f"{identity}[gc]\nauto = 0\n")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self.run(["git", "init", "--initial-branch", "main"])
        self.run(["git", "fast-import", "--date-format=now"], "".join(history(scale)))
        self.run(["git", "reset", "--hard"])
        self.run([reflex, "rules", "sync"])
        self.commit()
        self.start = self.run(["git", "rev-parse", "HEAD"]).strip()
        (self.home / "rules.yml").write_text(
            self.run([reflex, "rules", "export"]).replace("rule-", "imported-")
        )

    def run(self, command: Command, given: str = "", allowed: tuple[int, ...] = (0,)) -> str:
        return run(command, self.root, allowed, env=self.env, given=given)

    def edit(self, log: str = "old_0") -> None:
        """Changes some files to call `log`. By default that breaks a rule."""
        for number in range(CHANGED_FILES * self.scale):
            (self.root / source_path(number)).write_text(source(number, log))

    def commit(self) -> None:
        self.run(["git", "add", "--all"])
        self.run(["git", "commit", "--message", "Work"])

    def reset(self) -> None:
        """Takes back what a command did. Reflex's caches stay, as they do in daily use."""
        self.run(["git", "checkout", "--force", "-B", "main", self.start])
        self.run(["git", "clean", "--force", "-d"])
        for name in ("backup", "restored"):
            shutil.rmtree(self.home / name, ignore_errors=True)

    @contextmanager
    def served(self) -> Iterator[None]:
        with serving(self.reflex, self.data) as api:
            api.call("repositories", {"name": "shop", "source": str(self.root)})
        with closing(sqlite3.connect(self.data / "reflex.db")) as database:
            add_history(database, range(SESSIONS * self.scale))
            # Its one long log is the same at any scale, and would hide growth.
            database.execute("DELETE FROM events WHERE seq > ?", [EVENTS_PER_SESSION])
            database.commit()
            database.execute("VACUUM")
        with serving(self.reflex, self.data) as api:
            server = f"http://127.0.0.1:{api.connection.port}"
            self.env |= {"REFLEX_SERVER": server, "REFLEX_TOKEN": TOKEN}
            yield
