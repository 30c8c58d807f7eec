// Reads a running host's database from outside.

import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

const FILES = ["reflex.db", "sqlite_db.db", "**/d1/*/*.sqlite"];

/** `data` is the host's data folder. */
export function readDatabase(data, sql) {
  const file = globSync(FILES, { cwd: data }).find((it) => !it.endsWith("metadata.sqlite"));
  const database = new DatabaseSync(join(data, file), { readOnly: true, timeout: 10_000 });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}
