// node schemathesis.mjs HOST [OPTION...]: starts a server that has some data, and runs Schemathesis
// on it as an admin and as a runner. Its test gives it a network of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runnerClient } from "../../conformance/fixtures.mjs";
import { startHost } from "../../support/hosts.mjs";

const RUNNERS = "^/api/v1/runner/";
const LEFT_OUT = [
  // The server calls the address that these name, or GitHub.
  ...["connectForge", "adoptApp", "connectSlack", "setGithubSignIn"],
  // Its answer stays open for two minutes.
  "streamEvents",
];

const [kind, ...options] = process.argv.slice(2);
const env = {
  REFLEX_SECRET_KEY: "5".repeat(64),
  REFLEX_REQUESTS_PER_MINUTE: "1000000",
  REFLEX_LEASE_SECONDS: "600",
  // With no gateway named, a Worker answers 503 to the routes for previews. It never calls one.
  REFLEX_PREVIEW_URL: "http://localhost:1",
  REFLEX_GATEWAY_SECRET: "s".repeat(32),
};
const host = await startHost(kind, { env });
const { admin, scratch, url } = host;

const repository = await admin.post("repositories", { name: "shop", source: "/srv/shop" });
const { member } = await admin.post("members", { name: "colleague", role: "contributor" });
const { token } = await admin.post("runners", { name: "Played" });
const ask = () => admin.post("sessions", { repository: "shop", task: { kind: "build", request: { text: "Add refunds" } } });
const session = await ask();

/** `real` has values that exist, so that generated requests get past the first look-up. */
async function run(bearer, real, ...filters) {
  const [[ids, leases], config] = [real, join(scratch, "schemathesis.toml")];
  writeFileSync(
    config,
    `[dictionaries.ids]\nvalues = ${JSON.stringify(ids)}\n[dictionaries.leases]\nvalues = ${JSON.stringify(leases)}\n` +
      `[dictionaries.shop]\nvalues = ["shop"]\n[parameters]\n"path.id" = { dictionary = "ids", probability = 0.8 }\n` +
      `"body.lease" = { dictionary = "leases", probability = 0.9 }\n"body.repository" = { dictionary = "shop", probability = 0.8 }\n` +
      `"body.wait_seconds" = 0\n`,
  );
  const args = [
    ...["--config-file", config, "run", `${url}/api/v1/openapi.json`, "--header", `Authorization: Bearer ${bearer}`],
    ...["--seed", "1", "--max-examples", "20", "--generation-database", "none", "--suppress-health-check", "all"],
    // A schema cannot say that a name must exist or a cron line parse, so valid data may get a 400.
    ...["--checks", "all", "--exclude-checks", "positive_data_acceptance", ...filters, ...options],
  ];
  const [status] = await once(spawn("schemathesis", args, { cwd: scratch, stdio: "inherit" }), "close");
  if (status !== 0) process.exitCode = 1;
}

try {
  const job = await runnerClient(host.client(token)).claim();
  await run(token, [[job.id], [job.lease]], "--include-path-regex", RUNNERS);
  const leftOut = LEFT_OUT.flatMap((id) => ["--exclude-operation-id", id]);
  await run(host.adminToken, [[repository.id, session.id, (await ask()).id, member.id], ["none"]], "--exclude-path-regex", RUNNERS, ...leftOut);
  await admin.get("/healthz");
  if (process.exitCode) console.log(host.process().output().slice(-5000));
} finally {
  await host.stop();
}
