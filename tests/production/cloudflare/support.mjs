import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { environment, ROOT } from "../../support/hosts.mjs";
import { launch } from "../../support/process.mjs";
import { startAccount } from "./account.mjs";

/** An empty account and a home folder for the tests of one file. Build the Worker first. */
export function useAccount() {
  const world = {};
  before(async () => {
    world.home = mkdtempSync(join(tmpdir(), "reflex-cloudflare-"));
    world.account = await startAccount(world.home);
  });
  after(async () => {
    await world.account?.stop();
    rmSync(world.home, { recursive: true, force: true });
  });
  world.deploy = (...args) => deployTo(world.account, world.home, args);
  world.secrets = (name) => secretsOf(world.account, name);
  return world;
}

/** Runs `scripts/deploy`, and gives its exit code, output and calls. A fault of the fake throws. */
export async function deployTo(account, home, args) {
  const own = Object.entries(environment({})).filter(([name]) => !/^(CLOUDFLARE|CF)_/.test(name));
  const variables = { ...Object.fromEntries(own), ...account.variables };
  Object.assign(variables, { XDG_CONFIG_HOME: home, WRANGLER_SEND_ERROR_REPORTS: "false" });
  account.calls = [];
  const child = launch(join(ROOT, "scripts/deploy"), ["--no-build", ...args], variables);
  const code = await child.exited;
  assert.deepEqual(account.faults.splice(0), []);
  return { code, output: child.output(), calls: account.calls };
}

export function secretsOf(account, name) {
  const secrets = account.workers.get(name).bindings.filter((it) => it.type === "secret_text");
  return Object.fromEntries(secrets.map((it) => [it.name, it.text]));
}
