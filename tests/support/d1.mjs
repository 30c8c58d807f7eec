// Wrangler takes a second for each migration, so tests start from a copy of a migrated database.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";

/** Fills `data` with an empty, migrated D1. `root` is the checkout. */
export function copyMigrated(root, data) {
  const migrations = fs.readdirSync(join(root, "migrations")).map((name) => `migrations/${name}`);
  const digest = createHash("sha256");
  for (const path of [...migrations.sort(), "wrangler.toml", "tests/package-lock.json"]) {
    digest.update(path).update(fs.readFileSync(join(root, path)));
  }
  const kept = join(root, "target/tmp", `d1-${digest.digest("hex").slice(0, 16)}`);
  if (!fs.existsSync(kept)) migrate(root, kept);
  fs.cpSync(kept, data, { recursive: true });
}

function migrate(root, kept) {
  const draft = `${kept}-${process.pid}`;
  const script = '. "$0" && edge_wrangler d1 migrations apply DB --local --persist-to "$1"';
  const env = { ...process.env, CI: "1", CLOUDFLARE_CF_FETCH_ENABLED: "false" };
  execFileSync("bash", ["-c", script, join(root, "scripts/lib/edge.sh"), draft], { env });
  try {
    fs.renameSync(draft, kept);
  } catch (error) {
    // Another test got there first.
    if (error.code !== "ENOTEMPTY") throw error;
    fs.rmSync(draft, { recursive: true });
  }
}
