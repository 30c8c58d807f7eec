// This needs no Spin, so every run holds the manifest to the application. tests/spin has the rest.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/hosts.mjs";

test("spin.toml names every variable that the application reads", () => {
  const script = ["-c", '. "$0" && spin_manifest', join(ROOT, "scripts/lib/spin.sh")];
  const generated = execFileSync("bash", script, { encoding: "utf8" });
  assert.match(generated, /^reflex_admin_token = "{{ reflex_admin_token }}"$/m);
  // One that is named by a constant in some other file would be missed. The log's level is the extra one.
  const config = readFileSync(join(ROOT, "functions/app/src/config.rs"), "utf8");
  const [, count] = /VARIABLES: \[&str; (\d+)\]/.exec(config);
  assert.equal(generated.match(/^reflex_\w+ = "/gm).length, Number(count) + 1);
  assert.equal(readFileSync(join(ROOT, "spin.toml"), "utf8"), generated, "run scripts/generate");
});
