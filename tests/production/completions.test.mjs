import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { REFLEX } from "../support/hosts.mjs";

/** What bash offers for the last of `words`. */
function offers(...words) {
  const script = `
    source <("$0" completions bash)
    COMP_WORDS=(reflex "$@") COMP_CWORD=$#
    _reflex reflex "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"
    echo "\${COMPREPLY[@]}"`;
  return execFileSync("bash", ["-c", script, REFLEX, ...words], { encoding: "utf8" }).trim();
}

test("bash completes commands, options and their values", () => {
  assert.equal(offers("lea"), "learn");
  assert.equal(offers("rules", "imp"), "import");
  assert.equal(offers("check", "--no-"), "--no-cache");
  assert.equal(offers("check", "--format", "js"), "json");
});
