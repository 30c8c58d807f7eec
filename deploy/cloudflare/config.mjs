// wrangler.toml, with one deployment's names and options.

import { join } from "node:path";
import { projectConfig, ROOT } from "./wrangler.mjs";

/** A variable of the Worker, by which an upgrade knows that the image is the operator's own. */
export const OWN_IMAGE = "OWN_IMAGE";

export function configuration({ name, database, bucket, domain, runner, image }) {
  const base = projectConfig();
  const config = {
    ...base,
    name,
    main: join(ROOT, base.main),
    assets: { ...base.assets, directory: join(ROOT, base.assets.directory) },
    d1_databases: [
      {
        binding: "DB",
        database_name: database.name,
        database_id: database.uuid,
        migrations_dir: join(ROOT, "migrations"),
      },
    ],
    r2_buckets: [{ binding: "BLOBS", bucket_name: bucket }],
    // Settings that were made in the dashboard outlast an upgrade.
    keep_vars: true,
    preview_urls: false,
    ...(domain && { routes: [{ pattern: domain, custom_domain: true }] }),
  };
  if (!runner) return config;

  const built = { dockerfile: join(ROOT, "deploy/Dockerfile"), build_context: ROOT };
  return {
    ...config,
    main: join(import.meta.dirname, "worker.js"),
    vars: { [OWN_IMAGE]: image ?? "" },
    durable_objects: {
      bindings: [...base.durable_objects.bindings, { name: "RUNNER", class_name: "Runner" }],
    },
    migrations: [...base.migrations, { tag: "runner", new_sqlite_classes: ["Runner"] }],
    containers: [
      {
        class_name: "Runner",
        scheduling_policy: "durable_object",
        images: { runner: image ? { image } : built },
      },
    ],
  };
}
