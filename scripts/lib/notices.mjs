// Prints the licences of the crates and npm packages that the binary holds. Equal texts stand once.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const run = (program, ...args) =>
  execFileSync(program, args, { cwd: ROOT, encoding: "utf8", maxBuffer: 1 << 28 });

function crates() {
  const tree = ["tree", "--locked", "--package=reflex", "--edges=normal", "--prefix=none"];
  const linked = new Set(run("cargo", ...tree).match(/^\S+ v\S+/gm));
  const metadata = ["metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"];
  return JSON.parse(run("cargo", ...metadata))
    .packages.filter((it) => it.source && linked.has(`${it.name} v${it.version}`))
    .map((it) => ({ ...it, path: dirname(it.manifest_path) }));
}

function npmPackages(folder) {
  return JSON.parse(run("npm", "--prefix", folder, "query", ".prod:not(:root)"));
}

const holders = new Map();
const packages = [crates(), npmPackages("frontend"), npmPackages("sandbox-runner/workflow")];
for (const { name, version, license, path } of packages.flat()) {
  const files = readdirSync(path, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name),
  );
  const texts = files.map((file) => readFileSync(join(path, file.name), "utf8").trim());
  for (const text of texts.length ? texts : ["These name a licence, and ship no text of it."]) {
    holders.set(text, [...(holders.get(text) ?? []), `${name} ${version} (${license})`]);
  }
}
for (const [text, names] of holders) {
  console.log(`${"=".repeat(80)}\n${names.join("\n")}\n\n${text}\n`);
}
