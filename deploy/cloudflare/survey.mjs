// What the account already holds under a name. Nothing here changes it.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Refusal, ROOT } from "./wrangler.mjs";

export async function survey(wrangler, name) {
  const databases = await wrangler.ask(["d1", "list", "--json"]);
  const worker = await findWorker(wrangler, name);
  // The Worker keeps what it is bound to, whatever that is called: a restored copy, say.
  const bound = worker?.bindings.get("DB");
  const database = databases.find((it) =>
    bound ? it.uuid === (bound.database_id ?? bound.id) : it.name === name,
  );
  if (bound && !database) {
    throw new Refusal(`the database of the Worker ${name} is gone. Bind DB to another one first.`);
  }
  const bucket = worker?.bindings.get("BLOBS")?.bucket_name ?? `${name}-blobs`;
  return { worker, database, bucket };
}

async function findWorker(wrangler, name) {
  // Only this answer means "no secrets". Taking another fault for it would replace them.
  const missing = /Worker "[^"]*" not found/;
  const secrets = await wrangler.ask(["secret", "list", "--name", name], missing);
  if (!secrets) return undefined;
  const { versions } = await wrangler.ask(["deployments", "status", "--name", name, "--json"]);
  const view = ["versions", "view", versions[0].version_id, "--name", name, "--json"];
  const { resources } = await wrangler.ask(view);
  const bindings = new Map([...resources.bindings, ...secrets].map((it) => [it.name, it]));
  if (!["DB", "BLOBS", "TOPICS"].every((it) => bindings.has(it))) {
    throw new Refusal(`the Worker ${name} exists and is not Reflex. Choose another --name.`);
  }
  return { bindings };
}

/** Refuses the database of another program, or of a newer release. */
export async function checkDatabase(wrangler, { name }) {
  const column = async (query) => {
    const answer = await wrangler.ask([
      "d1",
      "execute",
      name,
      "--remote",
      "--json",
      "--command",
      query,
    ]);
    return answer[0].results.map((row) => row.name);
  };
  const tables = await column(
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_cf_*' AND name NOT GLOB 'sqlite_*'",
  );
  const isManaged = tables.includes("d1_migrations");
  const applied = isManaged ? await column("SELECT name FROM d1_migrations") : [];
  const known = readdirSync(join(ROOT, "migrations")).sort();
  if (tables.some((it) => it !== "d1_migrations") && !applied.includes(known[0])) {
    throw new Refusal(`the database ${name} exists and is not Reflex's. Choose another --name.`);
  }
  const unknown = applied.find((it) => !known.includes(it));
  if (unknown) {
    throw new Refusal(
      `the database ${name} is of a newer release (${unknown}). Update this checkout first.`,
    );
  }
}
