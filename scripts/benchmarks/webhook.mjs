// Webhooks a second on workerd, against a bare Worker that does one HMAC and one D1 insert.

import { createHmac, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runnerClient } from "../../tests/conformance/fixtures.mjs";
import { EXAMPLES } from "../../tests/integrations/github/repository.mjs";
import { readDatabase } from "../../tests/support/database.mjs";
import { environment, ROOT, startHost } from "../../tests/support/hosts.mjs";
import { launch, until } from "../../tests/support/process.mjs";
import { median, readOptions } from "./support.mjs";

const CONNECTIONS = 16;
const SECRET = randomBytes(32).toString("hex");
const BARE = `export default {
  async fetch(request, { DB }) {
    if (request.method === "PUT") {
      await DB.exec("CREATE TABLE deliveries (id TEXT PRIMARY KEY, body TEXT)");
      return new Response();
    }
    const body = await request.arrayBuffer();
    const secret = new TextEncoder().encode("${SECRET}");
    const key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
    const signature = request.headers.get("x-hub-signature-256").slice(7).match(/../g);
    const bytes = Uint8Array.from(signature, (pair) => parseInt(pair, 16));
    if (!(await crypto.subtle.verify("HMAC", key, bytes, body))) return new Response(null, { status: 401 });
    const id = request.headers.get("x-github-delivery");
    await DB.prepare("INSERT INTO deliveries VALUES (?, ?)").bind(id, new TextDecoder().decode(body)).run();
    return new Response(null, { status: 202 });
  },
};`;

const options = readOptions({ rounds: 5, requests: 500 });

const example = (event, action) =>
  EXAMPLES.find((it) => it.name === event).examples.find((it) => it.action === action);
let sent = 0;

/** A mention is stored, then worked on as far as finding no forge. The check matches no pull request. */
const KINDS = {
  "a new mention": () => {
    const payload = example("issue_comment", "created");
    const comment = { ...payload.comment, id: ++sent, body: "@reflex go", created_at: new Date() };
    return ["issue_comment", { ...payload, comment, issue: { ...payload.issue, number: sent } }];
  },
  "a check of another's commit": () => ["check_run", example("check_run", "completed")],
};

async function rate(url, make) {
  const requests = Array.from({ length: options.requests }, () => {
    const [event, payload] = make();
    const body = JSON.stringify(payload);
    const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
    const headers = { "x-github-event": event, "x-github-delivery": ++sent, "x-hub-signature-256": signature };
    return { method: "POST", headers, body };
  });
  const started = performance.now();
  const connection = async () => {
    for (let request; (request = requests.pop());) {
      const response = await fetch(`${url}/webhooks/github`, request);
      const answer = await response.text();
      if (response.status !== 202) throw new Error(`${url} answered ${response.status}: ${answer}`);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  return (options.requests * 1000) / (performance.now() - started);
}

async function startBare(folder) {
  const config = join(folder, "wrangler.json");
  const d1_databases = [{ binding: "DB", database_name: "bare", database_id: "bare" }];
  writeFileSync(join(folder, "bare.js"), BARE);
  writeFileSync(config, JSON.stringify({ name: "bare", main: "bare.js", compatibility_date: "2026-06-01", d1_databases }));
  const local = ["--local", "--ip", "127.0.0.1", "--port", "0", "--inspector-port", "0"];
  const worker = launch(
    join(ROOT, "tests/node_modules/.bin/wrangler"),
    ["--config", config, "dev", ...local],
    environment({
      WRANGLER_SEND_METRICS: "false",
      WRANGLER_REGISTRY_PATH: join(folder, "registry"),
      CLOUDFLARE_CF_FETCH_ENABLED: "false",
    }),
  );
  const [, url] = await worker.waitFor(/Ready on (http:\S+)\s/);
  await fetch(url, { method: "PUT" });
  return { ...worker, url };
}

/** Gives the share of the webhooks that were still to be worked on, and waits until none is. */
async function backlog({ data }, runner) {
  const due = () => readDatabase(data, "SELECT count(*) AS due FROM outbox WHERE due_at IS NOT NULL")[0].due;
  const share = due() / options.requests;
  // A runner's poll gives the server its ticks. Work that went on would slow the bare Worker.
  await until(async () => due() === 0 || void (await runner.claim(1)), "the outbox to clear", 600);
  return share;
}

const reflex = await startHost("cloudflare", { env: { REFLEX_GITHUB_WEBHOOK_SECRET: SECRET } });
const bare = await startBare(reflex.scratch);
try {
  const runner = runnerClient(reflex.client((await reflex.admin.post("runners", { name: "Ticks" })).token));
  console.log("| Webhook | Reflex | Bare Worker | Ratio | Left to work on |\n|---|--:|--:|--:|--:|");
  for (const [name, make] of Object.entries(KINDS)) {
    const rounds = [];
    for (let round = 0; round <= options.rounds; round++) {
      const [ours, left] = [await rate(reflex.url, make), await backlog(reflex, runner)];
      rounds.push([ours, await rate(bare.url, make), left]);
    }
    // The first round warms both up.
    const [ours, floor, ratio, left] = [([a]) => a, ([, b]) => b, ([a, b]) => a / b, ([, , c]) => c].map((pick) =>
      median(rounds.slice(1).map(pick)),
    );
    console.log(`| ${name} | ${ours.toFixed()}/s | ${floor.toFixed()}/s | ${ratio.toFixed(2)} | ${(left * 100).toFixed()}% |`);
  }
} finally {
  await bare.stop("SIGKILL");
  await reflex.stop();
}
