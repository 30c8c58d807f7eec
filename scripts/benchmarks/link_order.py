#!/usr/bin/env python3
"""Rewrites cli/link/check.ld from the functions that `reflex check` runs on this repository.

Run it when `scripts/bench check` shows that memory has crept up. It needs valgrind and LLD.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from check import copy_head, write_rules
from support import ROOT, run, scratch_folder

HEADER = """\
/* Written by scripts/benchmarks/link_order.py. It puts the code of `reflex check` side by side:
   the kernel maps 64 KiB or more around each page that runs, so scattered code takes several times
   its size in memory. A pattern that no longer matches costs only memory. */
"""
# A line of LLD's map: a function's size, its library or the binary's own object, and its section.
SECTION = re.compile(r"(\w+) +\d+ +\S*/([\w-]+)-[0-9a-f]{16}[.(]\S*:\(\.text\.(\S+)\)")
# Short patterns outlast edits, so each may take in this many bytes that never run.
SLACK = 1024
TAKEN_WHOLE = ("liballoc", "libcore", "libstd", "libtree_sitter")


class Function(NamedTuple):
    name: str
    size: int
    runs: bool


def without_suffix(symbol: str) -> str:
    return re.sub(r"\.llvm\.\d+|'\d+", "", symbol)


def functions_run(reflex: str, scratch: Path) -> set[str]:
    copy, rules, profile = scratch / "copy", scratch / "rules.yml", scratch / "profile"
    files = copy_head(ROOT, copy)
    documents = []
    for suffix in (".rs", ".py", ".ts"):
        write_rules([file for file in files if file.suffix == suffix], 40, rules)
        documents.append(rules.read_text().replace('"id": "', f'"id": "{suffix[1:]}-'))
    rules.write_text("\n---\n".join(documents))
    run([reflex, "rules", "import", str(rules)], copy)
    valgrind = ["valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
    names: set[str] = set()
    for options in (["--all", "--no-cache"], ["--all"], ["--all"], []):
        check = [reflex, "check", "--format=json", *options]
        run([*valgrind, f"--callgrind-out-file={profile}", *check], copy, (0, 1))
        names.update(re.findall(r"^fn=(.+)", profile.read_text(), re.MULTILINE))
    return set(map(without_suffix, names))


def starts(functions: list[Function], length: int = 0) -> list[str]:
    """The shortest starts of names that pick out those that run. All agree up to `length`."""
    if not any(function.runs for function in functions):
        return []
    idle = sum(function.size for function in functions if not function.runs)
    if idle <= SLACK or all(len(function.name) <= length for function in functions):
        return [functions[0].name[:length]]
    groups = defaultdict(list)
    for function in functions:
        groups[function.name[: length + 1]].append(function)
    return [start for _, group in sorted(groups.items()) for start in starts(group, length + 1)]


def script(link_map: str, used: set[str]) -> str:
    libraries = defaultdict(list)
    for size, library, section in SECTION.findall(link_map):
        runs = without_suffix(section).removeprefix("unlikely.") in used
        name = re.sub(r"17h[0-9a-f]{16}E.*", "17h", without_suffix(section))
        # Other kinds of name hold a hash near their start, or are the same in each grammar.
        if library not in TAKEN_WHOLE and name.removeprefix("unlikely.")[:3] == "_ZN":
            libraries[library].append(Function(name, int(size, 16), runs))
    lines = [f"*/{library}-*:*(.text .text.*)" for library in TAKEN_WHOLE]
    for library, functions in sorted(libraries.items()):
        if names := starts(functions):
            lines.append(f"*/{library}-*:*(" if library.startswith("lib") else f"*/{library}-*.o(")
            lines += [f"  .text.{name}*" for name in names] + [")"]
    body = "\n".join(lines)
    return f"{HEADER}SECTIONS {{ .text.check : {{\n{body}\n}} }} INSERT AFTER .text;\n"


def main() -> None:
    with scratch_folder() as folder:
        link_map = folder / "map"
        build = ["cargo", "rustc", "--release", "--package", "reflex", "--bin", "reflex", "--"]
        run([*build, "-Cstrip=none", f"-Clink-arg=-Wl,-Map={link_map}"], ROOT)
        used = functions_run(str(ROOT / "target/release/reflex"), folder)
        (ROOT / "cli/link/check.ld").write_text(script(link_map.read_text(), used))


if __name__ == "__main__":
    main()
