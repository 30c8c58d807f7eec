// What `scripts/deploy` runs. Each step looks before it acts, so a run that was cut off is mended by
// the next.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { configuration, OWN_IMAGE } from "./config.mjs";
import { keepSecrets, obtainSecrets, readSecrets, secretsFile } from "./secrets.mjs";
import { checkDatabase, survey } from "./survey.mjs";
import { Refusal, ROOT, wranglerIn } from "./wrangler.mjs";

const USAGE = `usage: scripts/deploy [OPTION...]

Deploys Reflex to Cloudflare, or upgrades it. A secret that is set is never replaced.

  --name NAME    of the Worker and its database; default: reflex, or with --demo reflex-demo
  --domain HOST  serve on this host of a zone in the account; default: workers.dev
  --demo         make it a public demo
  --runner       add a runner on Cloudflare Containers that starts on demand; needs Docker
  --image REF    as --runner, from an image in the account's registry, named by its digest
  --no-build     deploy the Worker as it was last built
  --dry-run      build and check the upload, with no account
  --sign-in      deploy nothing, and print a link that signs the first admin in`;

const DEMO_TOKEN = "REFLEX_DEMO_RUNNER_TOKEN";
const PUBLIC_URL = "REFLEX_PUBLIC_URL";

function readOptions() {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }];
  const options = {
    ...{ name: text, domain: text, image: text, demo: flag, runner: flag },
    ...{ "no-build": flag, "dry-run": flag, "sign-in": flag, help: { ...flag, short: "h" } },
  };
  let values;
  try {
    ({ values } = parseArgs({ options }));
  } catch (error) {
    throw new Refusal(`${error.message}\n${USAGE}`);
  }
  const name = values.name ?? (values.demo ? "reflex-demo" : "reflex");
  if (!/^[a-z]([a-z0-9-]{0,48}[a-z0-9])?$/.test(name)) {
    throw new Refusal("--name takes up to 50 lower-case letters, digits and inner hyphens.");
  }
  const domain = values.domain?.toLowerCase();
  if (domain !== undefined && !/^[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)+$/.test(domain)) {
    throw new Refusal("--domain takes a host name alone, such as reflex.example.com.");
  }
  return { ...values, name, domain, runner: values.runner || Boolean(values.image) };
}

function build(options) {
  if (options["no-build"]) return;
  const script = ['. "$0" && edge_build', join(ROOT, "scripts/lib/edge.sh")];
  const { status } = spawnSync("bash", ["-euo", "pipefail", "-c", ...script], { stdio: "inherit" });
  if (status !== 0) throw new Refusal("the Worker does not build.");
}

async function dryRun({ wrangler, write }, options) {
  build(options);
  const { name, runner } = options;
  write(
    "wrangler.json",
    configuration({ ...options, database: { name }, bucket: `${name}-blobs` }),
  );
  await wrangler.run(["deploy", "--dry-run", ...(runner ? ["--containers-rollout=none"] : [])]);
}

async function deploy({ wrangler, write, folder }, options) {
  const { name, domain } = options;
  if (process.stdin.isTTY && !(await wrangler.ask(["whoami", "--json"], /"loggedIn": ?false/))) {
    await wrangler.run(["login"]);
  }
  const found = await survey(wrangler, name);
  const has = (binding) => Boolean(found.worker?.bindings.has(binding));
  if (options.demo && found.worker && !has(DEMO_TOKEN)) {
    throw new Refusal(`${name} is a live server, not a demo. Choose another --name.`);
  }
  if (!options.runner && found.worker?.bindings.get(OWN_IMAGE)?.text) {
    throw new Refusal(`${name} has an image of yours. Give this release's --image, or --runner.`);
  }
  if (found.database) await checkDatabase(wrangler, found.database);
  build(options);

  const database = found.database ?? (await createDatabase(wrangler, name));
  if (!(await wrangler.ask(["r2", "bucket", "info", found.bucket, "--json"], /code: 10006/))) {
    await wrangler.run(["r2", "bucket", "create", found.bucket, "--update-config=false"]);
  }
  const [demo, runner] = [options.demo || has(DEMO_TOKEN), options.runner || has("RUNNER")];
  write("wrangler.json", configuration({ ...options, database, bucket: found.bucket, runner }));
  // With CI set, wrangler does not ask. A "no" would end it with success, and the deploy would go on.
  await wrangler.run(["d1", "migrations", "apply", "DB", "--remote"], { CI: "1" });

  const file = secretsFile(database);
  const needed = demo ? [DEMO_TOKEN] : ["REFLEX_ADMIN_TOKEN", "REFLEX_SECRET_KEY"];
  const secrets = obtainSecrets(
    file,
    needed.filter((it) => !has(it)),
  );
  const report = join(folder, "report.jsonl");
  await wrangler.run(["deploy", "--secrets-file", write("secrets.json", secrets)], {
    WRANGLER_OUTPUT_FILE_PATH: report,
  });
  const entries = readFileSync(report, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const targets = entries.find((it) => it.type === "deploy")?.targets;
  if (!targets) throw new Refusal("wrangler deployed nothing.");

  // Only now is the address known to lead here, so a domain that was refused cuts nobody off.
  if (domain || !has(PUBLIC_URL)) {
    const url = domain ? `https://${domain}` : targets.find((it) => it.startsWith("https://"));
    if (!url) throw new Refusal("the Worker has no address. Give it one with --domain.");
    await wrangler.run(["secret", "bulk", write("address.json", { [PUBLIC_URL]: url })]);
    keepSecrets(file, { [PUBLIC_URL]: url });
  }

  const url = readSecrets(file)[PUBLIC_URL];
  console.log(`\n${name} is ${found.worker ? "upgraded" : "deployed"}${url ? ` at ${url}` : ""}.`);
  if (Object.keys(secrets).length === 0) return;
  console.log(`Its secrets are in ${file}. Back that file up: Cloudflare cannot show them.`);
  if (!demo) console.log(`To sign in, run: scripts/deploy --name ${name} --sign-in`);
  if (!(demo && runner)) console.log("Sessions wait for a runner: see docs/cloudflare.md#runners.");
}

async function createDatabase(wrangler, name) {
  await wrangler.run(["d1", "create", name, "--update-config=false"]);
  return (await wrangler.ask(["d1", "list", "--json"])).find((it) => it.name === name);
}

async function signIn({ wrangler }, { name }) {
  const { worker, database } = await survey(wrangler, name);
  if (!worker) throw new Refusal(`there is no Worker ${name}. Deploy it, or give its --name.`);
  const file = secretsFile(database);
  const { REFLEX_ADMIN_TOKEN: token, [PUBLIC_URL]: url } = readSecrets(file);
  if (!token || !url) throw new Refusal(`${file} must hold REFLEX_ADMIN_TOKEN and ${PUBLIC_URL}.`);
  const response = await fetch(new URL("/api/v1/members/owner/sign-in-link", url), {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
  }).catch(() => {
    throw new Refusal(`cannot reach ${url}. A new address can take some minutes.`);
  });
  if (!response.ok) throw new Refusal(`${url} answered ${response.status}. Is ${file} current?`);
  console.log((await response.json()).url);
}

// It holds secrets for a moment, and only its owner can enter it.
const folder = mkdtempSync(join(tmpdir(), "reflex-deploy-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

function write(name, value) {
  writeFileSync(join(folder, name), JSON.stringify(value));
  return join(folder, name);
}

try {
  const options = readOptions();
  const work = options["dry-run"] ? dryRun : options["sign-in"] ? signIn : deploy;
  // Without one, wrangler would look for a configuration in the folders above.
  write("wrangler.json", { name: options.name });
  if (options.help) console.log(USAGE);
  else await work({ wrangler: wranglerIn(folder), write, folder }, options);
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
}
