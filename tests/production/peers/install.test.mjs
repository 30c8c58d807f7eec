// Each way to install, followed by the main job in a folder that knows nothing of this checkout.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { environment, ROOT } from "../../support/hosts.mjs";
import { launch } from "../../support/process.mjs";
import { launchChromium } from "../../web/support/stack.mjs";

const run = (program, args, cwd) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();

function scratchFor(t) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "reflex-install-")));
  t.after(() => rmSync(scratch, { recursive: true, force: true }));
  return scratch;
}

async function doesTheMainJob(t, binary, scratch) {
  const shop = join(scratch, "shop");
  run(join(ROOT, "demo/create"), [shop]);
  const reflex = (...args) =>
    spawnSync(binary, args, { cwd: shop, env: environment(), encoding: "utf8" });

  const learned = reflex("learn", "--before", "agent", "--after", "accepted", "--yes");
  assert.equal(learned.status, 0, learned.stderr);
  assert.match(learned.stdout + learned.stderr, /24 tests passed before/);
  assert.equal(reflex("check").status, 0);
  appendFileSync(join(shop, "later.py"), 'print(f"Shipped {order}")\n');
  const found = JSON.parse(reflex("check", "--format", "json").stdout);
  assert.deepEqual(
    found.map((it) => it.path),
    ["later.py"],
  );
  assert.doesNotMatch(reflex("doctor").stdout, /axe-core/);

  const args = ["up", "--listen", "127.0.0.1:0", "--data", join(scratch, "data")];
  const server = launch(binary, args, environment());
  t.after(() => server.stop("SIGKILL"));
  const [link] = await server.waitFor(/http:\S+#\w+(?=\s)/);
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(link);
  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("button", { name: "Register" }).waitFor();
}

test("the release archive", async (t) => {
  const scratch = scratchFor(t);
  const archive = run(join(ROOT, "scripts/release"), [scratch]);
  assert.match(run("shasum", ["--check", `${archive}.sha256`], scratch), /: OK$/);
  run("tar", ["-xzf", archive], scratch);
  const unpacked = join(scratch, basename(archive, ".tar.gz"));
  const notices = readFileSync(join(unpacked, "THIRD-PARTY-NOTICES"), "utf8");
  for (const held of ["axe-core", "react", "tree-sitter"]) {
    assert.match(notices, new RegExp(`^${held} \\d`, "m"));
  }
  await doesTheMainJob(t, join(unpacked, "reflex"), scratch);
});

test("cargo install --git, of the last commit", async (t) => {
  const scratch = scratchFor(t);
  // Given this checkout's target folder, cargo would install what is there and build nothing.
  const built = join(scratch, "target");
  const source = ["--locked", "--git", pathToFileURL(ROOT).href, "reflex"];
  run("cargo", ["install", "--debug", ...source, "--root", scratch, "--target-dir", built], scratch);
  await doesTheMainJob(t, join(scratch, "bin/reflex"), scratch);
});
