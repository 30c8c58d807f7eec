// A real Vite and React application as a repository, and a gateway for the hosts that embed none.
//
// Install the application first: `npm ci --prefix tests/studio/app`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { after, before, describe } from "node:test";
import { environment, HOSTS, REFLEX } from "../support/hosts.mjs";
import { freePort, launch } from "../support/process.mjs";
import { createStack } from "../web/support/stack.mjs";

const APP = join(import.meta.dirname, "app");
const GIT = environment({ GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" });
const AUTHOR = ["-c", "user.name=Developer", "-c", "user.email=developer@example.com"];

/** A checkout of the application with its packages installed, and `files` laid over it. */
export function createApp(path, files = {}) {
  assert.ok(existsSync(join(APP, "node_modules")), "run `npm ci --prefix tests/studio/app`");
  cpSync(APP, path, { recursive: true, verbatimSymlinks: true });
  const git = (...args) => execFileSync("git", [...AUTHOR, ...args], { cwd: path, env: GIT, encoding: "utf8" }).trimEnd();
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, file)), { recursive: true });
    writeFileSync(join(path, file), text);
  }
  git("init", "--quiet", "--initial-branch", "main");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Open the bakery");
  return {
    name: basename(path),
    path,
    git,
    read: (file) => readFileSync(join(path, file), "utf8"),
    reflexBranches: () =>
      git("for-each-ref", "--format=%(refname:short)", "refs/heads/reflex").split("\n").filter(Boolean),
  };
}

export async function registerApp(stack, name, files) {
  const app = createApp(join(stack.host.scratch, "repositories", name), files);
  const { id } = await stack.host.admin.post("repositories", { name, source: app.path });
  return { ...app, id };
}

/** The application's page inside the workspace's. */
export const previewOf = (page) => page.frameLocator('iframe[title="Preview"]');

/**
 * A server and Chromium, with no runner. The native host embeds its gateway, unless it is to be
 * `apart`; the others get `reflex gateway`, which `stack.restartGateway()` kills and starts again.
 */
export async function startWithPreviews(stack, kind, { apart = kind !== "native", env, ...options } = {}) {
  if (!apart) return stack.start(kind, { ...options, env });
  const port = await freePort();
  const secret = { REFLEX_GATEWAY_SECRET: randomBytes(32).toString("hex") };
  await stack.start(kind, { ...options, env: { ...env, ...secret, REFLEX_PREVIEW_URL: `http://localhost:${port}` } });
  let gateway;
  stack.restartGateway = async () => {
    await gateway?.stop("SIGKILL");
    const args = ["gateway", "--server", stack.host.url, "--listen", `127.0.0.1:${port}`];
    gateway = launch(REFLEX, args, environment(secret));
    await gateway.waitFor(/listening on/);
  };
  const { stop } = stack;
  stack.stop = () => Promise.all([gateway?.stop("SIGKILL"), stop()]);
  await stack.restartGateway();
}

/** As `onEachHost`, with previews. The tests start their own runner. */
export function withPreviews(title, { hosts = HOSTS, ...options }, body) {
  for (const kind of hosts) {
    describe(`${title} (${kind})`, () => {
      const stack = createStack();
      before(() => startWithPreviews(stack, kind, options));
      after(() => stack.stop());
      body(stack);
    });
  }
}
