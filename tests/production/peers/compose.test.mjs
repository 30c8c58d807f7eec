// deploy/compose with the real Compose, on Podman's Docker API, and its Caddyfile in the real Caddy.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { get } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { client } from "../../support/client.mjs";
import { ROOT } from "../../support/hosts.mjs";
import { freePort, launch, until } from "../../support/process.mjs";
import { createShop, IMAGE, learn, SHOP, ULIMITS } from "../containers/support.mjs";

const folder = mkdtempSync(join(tmpdir(), "reflex-compose-"));
const inside = (name) => join(folder, name);
const secret = () => randomBytes(32).toString("hex");
const [port, tlsPort, token] = [await freePort(), await freePort(), secret()];
const [domain, previews] = [`reflex.localhost:${tlsPort}`, `previews.localhost:${tlsPort}`];
const admin = client(`http://127.0.0.1:${port}`, token);
const env = {
  PATH: process.env.PATH,
  HOME: folder,
  DOCKER_HOST: `unix://${inside("podman.sock")}`,
  COMPOSE_PROJECT_NAME: `reflex-test-${secret().slice(0, 8)}`,
};
const compose = (...args) =>
  execFileSync("docker-compose", args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
const children = [];

async function up() {
  compose("up", "--detach", "--no-build", "reflex");
  await until(() => admin.get("/healthz").catch(() => false), "the server").catch(() =>
    assert.fail(compose("logs", "reflex")),
  );
}

before(async () => {
  // Not what this checkout's owner may keep there for a deployment of their own.
  const files = execFileSync("git", ["ls-files"], {
    cwd: join(ROOT, "deploy/compose"),
    encoding: "utf8",
  });
  for (const file of files.trim().split("\n"))
    cpSync(join(ROOT, "deploy/compose", file), inside(file));
  const engine = ["--runtime=runc", "system", "service", "--time=0", env.DOCKER_HOST];
  children.push(launch("podman", engine));
  await until(() => existsSync(inside("podman.sock")), "Podman");
});

after(async () => {
  spawnSync("docker-compose", ["down", "--volumes", "--timeout=0"], { cwd: folder, env });
  await Promise.all(children.map((child) => child.stop()));
  rmSync(folder, { recursive: true, force: true });
});

test("a missing setting is named", () => {
  writeFileSync(inside(".env"), "REFLEX_DOMAIN=reflex.example.com\n");
  assert.throws(() => compose("config"), /REFLEX_SECRET_KEY.*openssl rand/);
});

test("the server proves a correction, and its data outlasts its container", async () => {
  const settings = {
    COMPOSE_FILE: "compose.yaml:previews.yaml",
    REFLEX_IMAGE: IMAGE,
    REFLEX_DOMAIN: domain,
    REFLEX_PREVIEW_DOMAIN: previews,
    REFLEX_SECRET_KEY: secret(),
    REFLEX_ADMIN_TOKEN: token,
  };
  const write = () =>
    writeFileSync(
      inside(".env"),
      Object.entries(settings)
        .map((pair) => `${pair.join("=")}\r\n`)
        .join(""),
    );
  write();
  const { services } = JSON.parse(compose("config", "--format=json"));
  assert.equal(services.reflex.ports, undefined);

  const command = services.reflex.command.map((it) =>
    it.replace("0.0.0.0:7411", `127.0.0.1:${port}`),
  );
  const reflex = {
    command: [...command, "--root", SHOP],
    // Listening beyond loopback is what chooses gVisor.
    environment: { REFLEX_SANDBOX: "gvisor" },
    network_mode: "host",
    ulimits: ULIMITS,
    volumes: [`${createShop(folder)}:${SHOP}`],
  };
  writeFileSync(inside("test.json"), JSON.stringify({ services: { reflex } }));
  settings.COMPOSE_FILE += ":test.json";
  write();
  await up();
  assert.ok(compose("logs", "reflex").includes(`https://${domain}/`));
  await learn(admin);

  compose("exec", "-T", "reflex", "reflex", "backup", "/tmp/backup");
  compose("cp", "reflex:/tmp/backup", ".");
  assert.ok(existsSync(inside("backup/reflex.db")));

  compose("down");
  await up();
  assert.deepEqual(
    (await admin.get("repositories")).map((it) => it.name),
    ["shop"],
  );
});

test("Caddy ends TLS for the workspace and for previews", async () => {
  mkdirSync(inside("certificates"));
  const [chain, key] = ["fullchain", "privkey"].map((it) => inside(`certificates/${it}.pem`));
  const names = "subjectAltName=DNS:*.previews.localhost";
  const request = [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-subj",
    "/CN=test",
    "-addext",
    names,
  ];
  execFileSync("openssl", [...request, "-out", chain, "-keyout", key], { stdio: "pipe" });
  const local =
    "admin off\nskip_install_trust\ndefault_bind 127.0.0.1\nauto_https disable_redirects";
  for (const file of ["Caddyfile", "previews.caddy"].map(inside)) {
    const original = readFileSync(file, "utf8").replace("admin off", local);
    writeFileSync(
      file,
      original.replace("reflex:7411", `127.0.0.1:${port}`).replaceAll("/etc/caddy", folder),
    );
  }
  const variables = { ...env, REFLEX_DOMAIN: domain, REFLEX_PREVIEW_DOMAIN: previews };
  children.push(launch("caddy", ["run", "--config", inside("Caddyfile")], variables));
  await children.at(-1).waitFor(/certificate obtained successfully/);

  const ca = [inside(".local/share/caddy/pki/authorities/local/root.crt"), chain].map((it) =>
    readFileSync(it),
  );
  async function visit(host, path) {
    const headers = { host, authorization: `Bearer ${token}` };
    const options = {
      host: "127.0.0.1",
      port: tlsPort,
      servername: host.split(":")[0],
      path,
      headers,
      ca,
    };
    const [response] = await once(get(options), "response");
    return [response.statusCode, await text(response)];
  }
  const [status, body] = await until(() => visit(domain, "/api/v1/me").catch(() => false), "Caddy");
  assert.deepEqual([status, JSON.parse(body).id], [200, "owner"]);
  // The gateway answers there, and never the API.
  const [refusal, page] = await visit(`p-${"0".repeat(24)}.${previews}`, "/api/v1/me");
  assert.ok(refusal >= 400 && refusal < 500, String(refusal));
  assert.match(page, /preview/i);
});
