// The image that `deploy_image` builds, under root's Podman, on this machine's loopback.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { approved } from "../../conformance/driving.mjs";
import { ROOT } from "../../support/hosts.mjs";

export const IMAGE = "localhost/reflex-test";
export const SHOP = "/srv/shop";

/** Podman's defaults may be more than this machine grants. */
export const ULIMITS = { nofile: 4096, nproc: 4096 };

export const podman = (...args) =>
  execFileSync("podman", args, { encoding: "utf8", stdio: "pipe" });

/** Makes the demo's repository for the image's user, to be mounted at SHOP. */
export function createShop(folder) {
  const shop = join(folder, "shop");
  execFileSync(join(ROOT, "demo/create"), [shop]);
  execFileSync("chown", ["-R", "10001:10001", shop]);
  return shop;
}

/** Takes the demo's correction from its proof to its branch, with the tests run under gVisor. */
export async function learn(admin) {
  await admin.post("repositories", { name: "shop", source: SHOP });
  const versions = { from: "revisions", before: "agent", after: "accepted" };
  const { phases } = await approved(admin, { kind: "learn", correction: { versions } });
  assert.match(phases.baseline_kept.summary, /^24 tests passed/);
  assert.match(JSON.stringify(phases.baseline_kept.evidence), /"isolation":"gVisor"/);
}
