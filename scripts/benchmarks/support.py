"""What the benchmarks in Python share."""

import json
import shlex
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

Command = Sequence[str | Path]


def run(
    command: Command,
    folder: Path,
    allowed: tuple[int, ...] = (0,),
    *,
    env: Mapping[str, str] | None = None,
    given: str = "",
) -> str:
    """Gives the command's output, or ends the benchmark if its exit code is not `allowed`."""
    done = subprocess.run(
        command, cwd=folder, env=env, input=given, capture_output=True, text=True, check=False
    )
    if done.returncode not in allowed:
        line = shlex.join(map(str, command))
        sys.exit(f"{line} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="reflex-bench-") as folder:
        yield Path(folder).resolve()


def create_demo(folder: Path) -> Path:
    run([ROOT / "demo/create", folder], ROOT)
    return folder


def status_kib(pid: int, field: str) -> int:
    """A figure from /proc, such as VmRSS. A process that has ended has none, and gives 0."""
    words = Path(f"/proc/{pid}/status").read_text().split()
    return int(words[words.index(f"{field}:") + 1]) if f"{field}:" in words else 0


PLAN = {"say": {"question": None, "size": "small", "plan": "Add it."}}
ENDING = [{"say": "Add a discount"}, {"say": {"findings": []}}]


def call(name: str, **arguments: object) -> dict[str, object]:
    return {"calls": [{"name": name, "input": arguments}]}


class ScriptedModels:
    """Instant models, served by tests/models/server.mjs."""

    def __init__(self, url: str, settings: Path) -> None:
        self.url, self.settings = url, settings

    def play(self, steps: Sequence[object]) -> dict[str, str]:
        """The variables with which Reflex uses a new model that takes these steps."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url, json.dumps(steps).encode()) as answer:
            url = f"{self.url}{answer.read().decode()}/v1"
        self.settings.write_text(f"providers.openai.url = '{url}'\nbudget.turns = 9999\n")
        return {
            "REFLEX_MODEL": "openai",
            "REFLEX_MODEL_SETTINGS": str(self.settings),
            "OPENAI_API_KEY": "sk-scripted-0123456789",
        }


@contextmanager
def scripted_models(scratch: Path) -> Iterator[ScriptedModels]:
    command, pipe = ["node", str(ROOT / "tests/models/server.mjs")], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout
        yield ScriptedModels(server.stdout.readline().strip(), scratch / "models.toml")
