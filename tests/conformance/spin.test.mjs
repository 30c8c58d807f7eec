// No test runs Spin. This checks only that `edge_build_spin` made something that Spin could load.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { ROOT } from "../support/hosts.mjs";

test("the Spin build is an HTTP component that needs no JavaScript", () => {
  const [, source] = /^source = "target\/(.*)"$/m.exec(
    readFileSync(resolve(ROOT, "spin.toml"), "utf8"),
  );
  const wasm = readFileSync(resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", source));
  assert.equal(
    wasm.readUInt16LE(6),
    1,
    "the header's layer is 1 for a component and 0 for a module",
  );
  assert.ok(wasm.includes("wasi:http/handler@"));
  assert.ok(!wasm.includes("__wbindgen"));
});
