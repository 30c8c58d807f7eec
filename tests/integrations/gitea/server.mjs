// A real Gitea on loopback, with data of its own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { freePort, launch, until } from "../../support/process.mjs";

export async function startGitea() {
  const folder = mkdtempSync(join(tmpdir(), "reflex-gitea-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, "app.ini");
  writeFileSync(
    config,
    `RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[repository]
ROOT = ${folder}/repositories
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`,
  );
  const env = { PATH: process.env.PATH, HOME: folder, USER: userInfo().username };
  const gitea = (...args) => execFileSync("gitea", ["--config", config, ...args], { env, encoding: "utf8" });
  gitea("migrate");

  /** Makes an account, and gives its token and a client of the API. */
  function addUser(name) {
    const account = ["--username", name, "--email", `${name}@example.com`, "--password", randomUUID()];
    const made = gitea("admin", "user", "create", ...account, "--must-change-password=false", "--access-token");
    const [token] = /\b[0-9a-f]{40}\b/.exec(made);
    async function call(method, path, body) {
      const headers = { authorization: `token ${token}`, "content-type": "application/json" };
      const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
      const text = await response.text();
      assert.ok(response.ok, `${method} ${path}: ${text}`);
      return text && JSON.parse(text);
    }
    return { token, call };
  }
  const users = Object.fromEntries(["maintainer", "reflex", "stranger"].map((name) => [name, addUser(name)]));

  const server = launch("gitea", ["--config", config, "web"], env);
  await until(() => fetch(`${url}/api/healthz`).catch(() => false), "Gitea to start");
  return {
    url,
    folder,
    ...users,
    async stop() {
      await server.stop("SIGKILL");
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
