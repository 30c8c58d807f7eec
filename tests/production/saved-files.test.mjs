// The files that people write give the same result however an editor has saved them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Project } from "../support/project.mjs";

/** With a byte order mark, CRLF, blank lines first, spaces at the ends of lines and no last line break. */
const roughly = (text) => `\ufeff${`\n\n${text.trimEnd()}`.replaceAll("\n", "  \r\n")}`;

const RULE = `version: 1
id: no-print
statement: The café logs.
checks:
  - kind: forbidden_text
    regex: print
`;

/** Each file's text, the command that reads it, and what that must print. */
const FILES = {
  ".reflex/rules/no-print.yml": [RULE, ["check", "--all"], /The café logs\./],
  ".reflex/config.toml": ['[[test]]\ncommand = "sh café.sh"\nreport = "junit.xml"\n', ["init"], /Tests: sh café\.sh/],
  "../home/models.toml": [
    '[use]\nlearn = "café/small"\n',
    ["learn", "--yes", "--skip-baseline"],
    /provider.*café|café.*provider/,
  ],
  "../home/sources.toml": [
    '[sources.notes]\ntype = "customer_insight"\npath = "~/café"\nkinds = ["insights"]\n',
    ["doctor"],
    /notes .*1 file in .*café/,
  ],
  "../home/sandbox.toml": [
    'isolation = "bubblewrap"\n[limits]\ndisk = "64 MiB"\n',
    ["sandbox", "run", "--", "bash", "-c", "ulimit -f"],
    /^\d{1,6}$/m,
  ],
};

for (const [path, [text, args, expected]] of Object.entries(FILES)) {
  test(path.split("/").at(-1), async (t) => {
    const project = await Project.create(t);
    await project.write("shop.py", "print(1)\n").write("../home/café/note.md", "A note.\n").commit("Add a shop");
    project.write("shop.py", "print(2)\n");
    const env = Object.fromEntries(
      Object.entries({ MODEL: "models", SOURCE: "sources", SANDBOX: "sandbox" })
        .filter(([, name]) => path.endsWith(`/${name}.toml`))
        .map(([variable, name]) => [`REFLEX_${variable}_SETTINGS`, `${project.home}/${name}.toml`]),
    );
    const { output } = await project.write(path, roughly(text)).run("reflex", args, { env });
    assert.match(output, expected);
  });
}
