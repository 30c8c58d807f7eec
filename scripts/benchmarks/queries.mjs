// What a Worker would be charged for: requests, database queries and subrequests, as the log counts them.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { approved } from "../../tests/conformance/driving.mjs";
import { newSession } from "../../tests/conformance/fixtures.mjs";
import { startHost } from "../../tests/support/hosts.mjs";
import { createShop } from "../../tests/web/support/shop.mjs";
import { readOptions } from "./support.mjs";

readOptions();

const host = await startHost("native", { env: { REFLEX_LOG_LEVEL: "debug" } });

/** A request is counted when it ends. The ticks of `reflex up` are left out: a Worker has one a minute. */
async function count(what, work) {
  const from = host.process().output().length;
  await work();
  await sleep(200);
  const lines = host.process().output().slice(from).split("\n").filter((line) => line.startsWith("{"));
  const requests = lines.map((line) => JSON.parse(line)).filter((line) => line.request && "queries" in line);
  console.log(what);
  for (const [route, all] of Map.groupBy(requests, (it) => `${it.method} ${it.path.replaceAll(/[a-z]+_[0-9a-f]+/g, "…")}`)) {
    const [queries, subrequests] = ["queries", "subrequests"].map((key) => all.reduce((sum, it) => sum + it[key], 0));
    console.log(`  ${route}: ${all.length} requests, ${queries} queries, ${subrequests} subrequests`);
  }
}

try {
  const shop = createShop(join(host.scratch, "shop"));
  await host.admin.post("repositories", { name: "shop", source: shop.path });
  await host.startRunner({ roots: [shop.path] });
  await count("The demo's correction, watched, approved and published", () => approved(host.admin, newSession().task));
  await count("An idle runner, for a minute", () => sleep(61_000));
} finally {
  await host.stop();
}
