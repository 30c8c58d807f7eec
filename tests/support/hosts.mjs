// Starts the real application on any host, on loopback, with data of its own.
//
// Build first: the binary (REFLEX_BIN, or target/debug/reflex), the Worker (`edge_build`) and, for
// Spin, `spin_prepare`.

import { randomBytes } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { client } from "./client.mjs";
import { copyMigrated } from "./d1.mjs";
import { launch, until } from "./process.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const REFLEX = resolve(process.env.REFLEX_BIN ?? join(ROOT, "target/debug/reflex"));

/** REFLEX_TEST_HOSTS=native narrows a run to one host. Spin runs only where it is named. */
export const HOSTS = (process.env.REFLEX_TEST_HOSTS ?? "native,cloudflare").split(",");

const SERVERS = {
  native: {
    command: (data, port, flags) => [
      REFLEX,
      ["up", "--listen", `127.0.0.1:${port}`, "--data", data, ...flags],
    ],
    ready: /listening on (http:\S+)\s[^]*(#\w+|no sign-in\.)\s/,
  },
  cloudflare: {
    command: (data, port) => [
      "bash",
      ["-c", '. "$0" && edge_serve "$@"', join(ROOT, "scripts/lib/edge.sh"), data, String(port)],
    ],
    ready: /Ready on (http:\S+)\s/,
  },
  spin: {
    command: (data, port) => [
      "bash",
      ["-c", '. "$0" && spin_serve "$@"', join(ROOT, "scripts/lib/spin.sh"), data, String(port)],
    ],
    ready: /Serving (http:\S+)\s/,
  },
};

/** The tests' environment, without the developer's own Reflex settings, models and keys. */
export function environment(variables) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(REFLEX_|SPIN_VARIABLE_|OPENAI_|ANTHROPIC_|FORCE_COLOR)/.test(name),
  );
  const neutral = {
    NO_COLOR: "1",
    REFLEX_MODEL_SETTINGS: "/dev/null",
    REFLEX_SOURCE_SETTINGS: "/dev/null",
    REFLEX_SANDBOX_SETTINGS: join(import.meta.dirname, "sandbox.toml"),
    SPIN_VARIABLE_FORGE_ORIGIN: "http://127.0.0.1:*",
  };
  return { ...Object.fromEntries(inherited), ...neutral, ...variables };
}

/**
 * @param kind one of HOSTS
 * @param options.env further variables for the server, such as REFLEX_LEASE_SECONDS
 * @param options.flags the flags of `reflex up`, for the native host
 * @param options.prepare is given the data folder's path before the server first starts
 * @param options.demo whether it is a public demo, which has visitors in place of an admin
 */
export async function startHost(
  kind,
  { env = {}, flags = ["--no-runner"], demo = false, prepare } = {},
) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "reflex-host-")));
  const data = join(scratch, "server");
  const adminToken = randomBytes(32).toString("hex");
  const demoToken = demo ? randomBytes(32).toString("hex") : "";
  const runners = [];
  let server;
  let earlierOutput = "";

  async function start(port) {
    const variables = environment({
      REFLEX_ADMIN_TOKEN: adminToken,
      REFLEX_DEMO_RUNNER_TOKEN: demoToken,
      ...env,
    });
    earlierOutput += server?.output() ?? "";
    server = launch(...SERVERS[kind].command(data, port, flags), variables);
    const [, url] = await server.waitFor(SERVERS[kind].ready);
    const healthy = () =>
      client(url)
        .get("/healthz")
        .catch(() => false);
    await until(healthy, `${kind} to be healthy`);
    return url;
  }

  if (prepare) prepare(data);
  else if (kind === "cloudflare") copyMigrated(ROOT, data);
  const url = await start(0);
  const admin = client(url, adminToken);
  return {
    kind,
    url,
    /** A folder for the test's own files. It is removed by `stop`. */
    scratch,
    data,
    adminToken,
    demoToken,
    admin,
    client: (token) => client(url, token),
    process: () => server,

    async signInLink(member = "owner") {
      return (await admin.post(`members/${member}/sign-in-link`)).url;
    },

    /** A client that is a new visitor of the demo, with the answer to its first request. */
    async visitor(headers = {}) {
      const response = await client(url).request("POST", "visit", undefined, headers);
      const cookie = response.headers.get("set-cookie").split(";")[0];
      return { ...client(url, undefined, { cookie }), ...response.body };
    },

    /** Starts the demo's one runner, and waits until it has made its first check. */
    async startDemoRunner() {
      const args = ["runner", "--demo", "--server", url, "--data", join(scratch, "demo-runner")];
      const child = launch(REFLEX, args, environment({ REFLEX_RUNNER_TOKEN: demoToken }));
      runners.push(child);
      await child.waitFor(/serving the public demo/);
      return child;
    },

    /** Kills the server with no warning, and starts it on the same port and data. */
    async restart() {
      await server.stop("SIGKILL");
      await start(new URL(url).port);
    },

    /** Starts `reflex runner` with a token of its own, and waits until it asks for work. */
    async startRunner({ roots = [], env = {}, flags = [] } = {}) {
      const name = `runner-${runners.length + 1}`;
      const { runner, token } = await admin.post("runners", { name });
      const args = ["runner", "--server", url, "--data", join(scratch, name)];
      const variables = environment({ REFLEX_RUNNER_TOKEN: token, ...env });
      const child = launch(
        REFLEX,
        [...args, ...flags, ...roots.flatMap((root) => ["--root", root])],
        variables,
      );
      runners.push(child);
      const online = async () =>
        (await admin.get("runners")).some((it) => it.id === runner.id && it.online);
      await until(online, "the runner to come online").catch((error) => {
        throw new Error(`${error.message}:\n${child.output()}`);
      });
      return { ...child, id: runner.id };
    },

    async stop() {
      await Promise.all([...runners, server].map((child) => child.stop("SIGKILL")));
      rmSync(scratch, { recursive: true, force: true });
      // Every host counts a request's queries, so any test shows work that a Worker would cut off.
      const overruns = (earlierOutput + server.output()).match(/^.*past a Worker's limit.*$/gm);
      if (overruns) throw new Error(overruns.join("\n"));
    },
  };
}
