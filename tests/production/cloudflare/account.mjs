// A Cloudflare account on loopback: the calls that wrangler makes, over a real D1 and workerd.
// Its answers are held to answers.ts, which needs `npm ci --prefix tests/production/cloudflare`.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_splitSqlQuery } from "wrangler";
import { ROOT } from "../../support/hosts.mjs";
import { conformer } from "../../support/schemas.mjs";

export const ACCOUNT = "a".repeat(32);
const TOKEN = "token-of-the-test";
const conform = conformer(new URL("node_modules/.schemas.json", import.meta.url));
const now = () => new Date().toISOString();

class Fault extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

/** `folder` holds the databases and the uploaded code. */
export async function startAccount(folder) {
  const account = {
    databases: [],
    buckets: [],
    /** By name: `{ metadata, bindings, modules, migration_tag, schedules, domains }`. */
    workers: new Map(),
    applications: [],
    /** "METHOD path" of each call. */
    calls: [],
    /** Each answer that broke its type, and each call that the fake could not serve. */
    faults: [],
    /** Calls that match are refused. */
    refuse: undefined,
  };

  // One runtime holds every database, so that an upload can later be run on one of them.
  const slots = ["D0", "D1", "D2", "D3", "D4", "D5"];
  const storage = { d1Databases: Object.fromEntries(slots.map((it) => [it, it])) };
  const keeper = { name: "keeper", modules: true, script: "export default {}", ...storage };
  const runtime = new Miniflare(convertV4MiniflareOptions({ cf: false, workers: [keeper] }));
  const slotOf = (uuid) => slots[account.databases.findIndex((it) => it.uuid === uuid)];

  account.query = async (uuid, sql) => {
    const database = await runtime.getD1Database(slotOf(uuid), "keeper");
    const results = await database.batch(unstable_splitSqlQuery(sql).map((it) => database.prepare(it)));
    // The local D1 adds two fields that the SDK lacks.
    const unlisted = { served_by: undefined, total_attempts: undefined };
    return results.map((it) => ({ ...it, meta: { ...it.meta, ...unlisted } }));
  };
  account.createDatabase = (name) => {
    account.databases.push({ uuid: randomUUID(), name, version: "production" });
    return account.databases.at(-1);
  };

  /** Serves a Worker as it was uploaded. `entry` is the text of a module to start from instead. */
  account.run = async (name, { entry, variables } = {}) => {
    const { metadata, bindings, modules } = account.workers.get(name);
    const root = join(folder, randomUUID());
    mkdirSync(root);
    const files = [...(entry ? [["entry.js", entry]] : []), ...modules];
    for (const [file, content] of files) writeFileSync(join(root, file), content);
    const of = (type, value) =>
      Object.fromEntries(
        bindings.filter((it) => it.type === type).map((it) => [it.name, value(it)]),
      );
    const worker = {
      name,
      compatibilityDate: metadata.compatibility_date,
      modulesRoot: root,
      modules: files.map(([file]) => ({
        type: file.endsWith(".wasm") ? "CompiledWasm" : "ESModule",
        path: join(root, file),
      })),
      bindings: { ...of("secret_text", (it) => it.text), ...variables },
      d1Databases: of("d1", (it) => slotOf(it.database_id)),
      r2Buckets: of("r2_bucket", (it) => it.bucket_name),
      durableObjects: of("durable_object_namespace", (it) => ({
        className: it.class_name,
        useSQLite: true,
      })),
      assets: {
        directory: join(ROOT, "frontend/dist"),
        binding: "ASSETS",
        routerConfig: { has_user_worker: true, invoke_user_worker_ahead_of_assets: true },
      },
    };
    await runtime.setOptions(convertV4MiniflareOptions({ cf: false, workers: [worker, keeper] }));
    return (await runtime.ready).origin;
  };

  const worker = (name) => {
    if (account.workers.has(name)) return account.workers.get(name);
    throw new Fault(404, 10007, "This Worker does not exist on your account.");
  };
  const hidden = ({ text, ...binding }) =>
    binding.type === "secret_text" ? binding : { ...binding, text };
  const namespace = (name, { class_name }) => `${name}-${class_name}`;
  const bindingsOf = (name) =>
    worker(name)
      .bindings.map(hidden)
      .map((it) => (it.class_name ? { ...it, namespace_id: namespace(name, it) } : it));
  const secretsOf = (name) => bindingsOf(name).filter((it) => it.type === "secret_text");
  const bucket = (name) => ({ name, creation_date: now() });
  const version = randomUUID();
  const versionOf = (name) => ({
    id: version,
    metadata: {},
    resources: { bindings: bindingsOf(name), script: { etag: "etag" }, script_runtime: {} },
  });
  const deployment = {
    id: randomUUID(),
    created_on: now(),
    source: "wrangler",
    strategy: "percentage",
    versions: [{ version_id: version, percentage: 100 }],
  };

  async function upload(request, name) {
    const form = await request.formData();
    const metadata = JSON.parse(await new Response(form.get("metadata")).text());
    const before = account.workers.get(name);
    if (metadata.migrations && metadata.migrations.old_tag !== before?.migration_tag) {
      throw new Fault(412, 10079, "Actor migration tag precondition failed.");
    }
    const isKept = (old) =>
      metadata.keep_bindings?.includes(old.type) &&
      !metadata.bindings.some((it) => it.name === old.name);
    const modules = [];
    for (const [file, content] of form) {
      if (/\.(js|wasm)$/.test(file)) modules.push([file, Buffer.from(await content.arrayBuffer())]);
    }
    account.workers.set(name, {
      ...before,
      metadata,
      modules,
      bindings: [...metadata.bindings, ...(before?.bindings.filter(isKept) ?? [])],
      migration_tag: metadata.migrations?.new_tag ?? before?.migration_tag,
    });
  }

  const script = "workers/scripts/*";
  const routes = {
    "GET d1/database": (request) => (/page=1\b/.test(request.url) ? account.databases : []),
    "POST d1/database": async (request) => account.createDatabase((await request.json()).name),
    "GET d1/database/*": (_, id) =>
      account.databases.find((it) => [it.uuid, it.name].includes(id)),
    "POST d1/database/*/query": async (request, uuid) =>
      account.query(uuid, (await request.json()).sql).catch((error) => {
        throw new Fault(400, 7500, error.message);
      }),
    "GET r2/buckets/*": (_, name) => {
      if (account.buckets.includes(name)) return bucket(name);
      throw new Fault(404, 10006, "The specified bucket does not exist.");
    },
    "POST r2/buckets": async (request) => {
      account.buckets.push((await request.json()).name);
      return bucket(account.buckets.at(-1));
    },
    "GET workers/subdomain": () => ({ subdomain: "team" }),
    "GET workers/scripts": () =>
      [...account.workers].map(([id, { migration_tag }]) => ({ id, migration_tag })),
    "GET workers/services/*": (_, name) => ({
      default_environment: {
        environment: "production",
        script: {
          tag: name,
          last_deployed_from: "wrangler",
          migration_tag: worker(name).migration_tag,
        },
      },
    }),
    [`PUT ${script}`]: async (request, name) => {
      await upload(request, name);
      return { id: name, etag: "etag", startup_time_ms: 1, deployment_id: version };
    },
    [`POST ${script}/versions`]: async (request, name) => {
      await upload(request, name);
      return versionOf(name);
    },
    [`POST ${script}/deployments`]: () => deployment,
    [`PATCH ${script}/script-settings`]: (request) => request.json(),
    [`POST ${script}/assets-upload-session`]: () => ({ jwt: "assets", buckets: [] }),
    [`GET ${script}/settings`]: (_, name) => ({ bindings: bindingsOf(name) }),
    [`GET ${script}/secrets`]: (_, name) => secretsOf(name),
    [`PATCH ${script}/secrets-bulk`]: async (request, name) => {
      const { secrets } = await request.json();
      const others = worker(name).bindings.filter((it) => !(it.name in secrets));
      worker(name).bindings = [...others, ...Object.values(secrets)];
      return Object.fromEntries(secretsOf(name).map((it) => [it.name, it]));
    },
    [`GET ${script}/deployments`]: (_, name) => worker(name) && { deployments: [deployment] },
    [`GET ${script}/versions/*`]: (_, name) => versionOf(name),
    "GET workers/workers/*": (_, name) => ({
      ...{ id: name, name, created_on: now(), updated_on: now() },
      ...{ logpush: false, observability: {}, tags: [], tail_consumers: [] },
      references: {
        dispatch_namespace_outbounds: [],
        domains: [],
        durable_objects: [],
        queues: [],
        workers: [],
      },
      subdomain: {
        enabled: false,
        previews_enabled: false,
        url: `https://${name}.team.workers.dev`,
      },
    }),
    [`POST ${script}/subdomain`]: (request) => request.json(),
    [`PUT ${script}/schedules`]: async (request, name) => {
      worker(name).schedules = await request.json();
      return { schedules: worker(name).schedules };
    },
    [`POST ${script}/domains/changeset`]: () => ({
      added: [],
      removed: [],
      updated: [],
      conflicting: [],
    }),
    [`PUT ${script}/domains/records`]: async (request, name) =>
      void (worker(name).domains = (await request.json()).origins),
    "POST containers/image-preparations": async (request) => ({
      image: (await request.json()).image,
      status: "ready",
    }),
    "GET containers/applications/*": () => {
      throw new Fault(404, 1604, "Application not found");
    },
    "POST containers/applications": async (request) => {
      const given = { id: randomUUID(), account_id: ACCOUNT, created_at: now(), updated_at: now() };
      account.applications.push({ ...(await request.json()), ...given });
      return account.applications.at(-1);
    },
  };

  async function answer(incoming) {
    const path = new URL(incoming.url, "http://api").pathname.replace(`/accounts/${ACCOUNT}/`, "");
    const call = `${incoming.method} ${path}`;
    const body = await buffer(incoming);
    account.calls.push(call);
    if (incoming.headers.authorization !== `Bearer ${TOKEN}`) {
      throw new Fault(403, 10000, "Authentication error");
    }
    if (account.refuse?.test(call)) throw new Fault(400, 10013, "An unknown error has occurred.");
    for (const [route, handle] of Object.entries(routes)) {
      const match = new RegExp(`^${route.replaceAll("*", "([^/]+)")}$`).exec(call);
      if (!match) continue;
      const options = {
        method: incoming.method,
        headers: incoming.headers,
        body: body.length ? body : null,
      };
      const request = new Request(`http://api${incoming.url}`, options);
      const result = (await handle(request, ...match.slice(1))) ?? {};
      conform("Answers", { [route]: result });
      return result;
    }
    throw new Error("the fake has no such route");
  }

  const server = createServer(async (incoming, response) => {
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (incoming.url === "/graphql") return send(200, { data: { viewer: { accounts: [] } } });
    await answer(incoming).then(
      (result) => send(200, { success: true, errors: [], messages: [], result }),
      (error) => {
        const { status = 400, code = 0, message } = error;
        // Wrangler passes over some errors, so an answer alone would fail no test.
        if (!(error instanceof Fault)) account.faults.push(`${incoming.method} ${incoming.url}: ${message}`);
        send(status, { success: false, errors: [{ code, message }], messages: [], result: null });
      },
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  /** What points wrangler here. */
  account.variables = {
    CLOUDFLARE_API_BASE_URL: `http://127.0.0.1:${server.address().port}`,
    CLOUDFLARE_ACCOUNT_ID: ACCOUNT,
    CLOUDFLARE_API_TOKEN: TOKEN,
  };
  account.stop = async () => {
    server.close();
    server.closeAllConnections();
    await runtime.dispose();
  };
  return account;
}
