// The quick part of deploying to Cloudflare. peers/cloudflare.test.mjs deploys to a fake account.

import assert from "node:assert/strict";
import { test } from "node:test";
import { useAccount } from "./cloudflare/support.mjs";

const world = useAccount();

test("wrangler accepts the upload, with the runner, and needs no account for that", async () => {
  const { code, output, calls } = await world.deploy("--dry-run", "--demo", "--runner");
  assert.equal(code, 0, output);
  for (const binding of ["DB", "BLOBS", "TOPICS", "ASSETS", "RUNNER"]) {
    assert.match(output, new RegExp(`env\\.${binding}\\b`));
  }
  assert.deepEqual(calls, []);
});

test("a bad option is refused before any call", async () => {
  for (const [args, message] of [
    [["--name", "My Reflex"], /--name takes/],
    [["--domain", "https://reflex.example.com/"], /host name alone/],
    [["--dmeo"], /usage: scripts\/deploy/],
  ]) {
    const { code, output, calls } = await world.deploy(...args);
    assert.deepEqual([code, calls], [2, []]);
    assert.match(output, message);
  }
});
