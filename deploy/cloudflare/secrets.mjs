// Cloudflare never shows a secret again, so those that are made here are also kept on this machine.

import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { parseEnv } from "node:util";

/** The database's id tells apart deployments of one name in different accounts. */
export function secretsFile(database) {
  const chosen = process.env.XDG_CONFIG_HOME ?? "";
  const folder = isAbsolute(chosen) ? chosen : join(homedir(), ".config");
  return join(folder, "reflex/cloudflare", `${database.name}-${database.uuid}.env`);
}

export function readSecrets(file) {
  return existsSync(file) ? parseEnv(readFileSync(file, "utf8").replace(/^\uFEFF/, "")) : {};
}

export function keepSecrets(file, values) {
  const lines = Object.entries({ ...readSecrets(file), ...values }).map(
    ([k, v]) => `${k}='${v}'\n`,
  );
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.new`, lines.join(""), { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}

/** Values for the `names`: the kept ones, so that a Worker made anew reads its old database. */
export function obtainSecrets(file, names) {
  const kept = readSecrets(file);
  const values = names.map((name) => [name, kept[name] || randomBytes(32).toString("hex")]);
  if (names.length > 0) keepSecrets(file, Object.fromEntries(values));
  return Object.fromEntries(values);
}
