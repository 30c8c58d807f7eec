// Requests that are generated from the OpenAPI document get the answers that it describes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { HOSTS } from "../../support/hosts.mjs";
import { launch } from "../../support/process.mjs";

// Only loopback, since a generated request can hold any address.
const NO_NETWORK = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];

for (const kind of HOSTS) {
  test(`Schemathesis finds no fault on ${kind}`, async (t) => {
    const script = [process.execPath, join(import.meta.dirname, "schemathesis.mjs"), kind];
    const run = launch("bwrap", [...NO_NETWORK, ...script], { ...process.env, no_proxy: "*", NO_PROXY: "*" });
    assert.equal(await run.exited, 0, run.output());
    const counts = [...run.output().matchAll(/(\d+) generated/g)].map(([, count]) => Number(count));
    assert.ok(counts.length === 2 && counts.every((count) => count > 100), run.output());
    t.diagnostic(`${counts.join(" + ")} requests`);
  });
}
