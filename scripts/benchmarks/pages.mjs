// Every page of the workspace in Chromium, on one team's data and on ten times as much.
//
// A page's time runs from the navigation to the first frame that has its content and nothing that
// is still loading. After the first round, scripts are in the browser's cache. The two servers
// take turns.

import { draftBuild, playRunner } from "../../tests/web/support/played.mjs";
import { createStack } from "../../tests/web/support/stack.mjs";
import { SIZES, startWithHistory } from "./history.mjs";
import { median, readOptions } from "./support.mjs";

const { rounds } = readOptions({ rounds: 3 });

const PATIENCE_MS = 30_000;
const ROW = ".list-row";

/** Each address, and a selector for its content. `{name}` is one of a server's values. */
const PAGES = {
  "/inbox": ROW,
  "/sessions": `:has(.message-box) ${ROW}`,
  "/sessions?q=gift": ROW,
  "/sessions?q=absent": ".empty-state",
  "/sessions?repository=shop&status=completed": ROW,
  "/sessions/{sessions}": ".learn-session",
  "/sessions/{build}": ".delivery",
  "/sessions/{build}/changes": ".diff-line",
  "/sessions/{build}/preview": ".empty-state",
  "/sessions/{build}/checks": ".checks",
  "/sessions/{build}/console": ".console-command",
  "/sessions/{build}/files": ".section .line",
  "/sessions/{build}/cost": ".table",
  "/sessions/{triage}": ".timeline",
  "/sessions/{review}": ".timeline",
  "/sessions/{qa}": ".timeline",
  "/sessions/{studio}/logs": ".threads",
  "/teach": ".correction-form",
  "/memory": ROW,
  "/memory/{repositories}/{rules}": ROW,
  "/memory/rollouts": ROW,
  "/memory/rollouts/{rollouts}": ".badge",
  "/memory/skills": ROW,
  "/memory/skills/{skills}": ".code",
  "/memory/curation?repository=shop": ".section",
  "/schedules": ".section .button",
  "/metrics": ".day-chart rect",
  "/metrics?days=365": ".day-chart rect",
  "/metrics/catches": ROW,
  "/metrics/deliveries": ROW,
  "/metrics/spending": ROW,
  ...Object.fromEntries(
    "repositories forges slack webhooks runners models sources budgets retention members accounts tokens audit"
      .split(" ")
      .map((tab) => [`/settings/${tab}`, ".card"]),
  ),
};
const FLOOR = "/healthz";

/** Runs in the page, and gives the time since its navigation began. */
async function shown({ selector, patience }) {
  while (!document.querySelector(selector) || document.querySelector(".skeleton")) {
    if (performance.now() > patience) throw new Error(`${location.href} shows no ${selector}:\n${document.body.innerText}`);
    await new Promise(requestAnimationFrame);
  }
  return performance.now();
}

/** One session for each view but Learn's, of which the history is full, and one for the inbox. */
async function playSessions(host) {
  const runner = await playRunner(host);
  const request = { text: "Send receipts" };
  const ids = {};
  for (const kind of ["build", "triage", "review", "qa", "studio"]) {
    const job = await runner.start("shop", { kind, request });
    if (kind === "build") await job.report(draftBuild("shop"));
    await job.finish({ status: "completed", summary: "Done" });
    ids[kind] = job.session_id;
  }
  const waiting = await runner.build("shop", request.text);
  await waiting.finish({ status: "waiting", proposal: { kind: "plan", plan: "Send them." } });
  return ids;
}

const cleanUps = [];

async function start(size) {
  const { host, values } = await startWithHistory(size);
  const stack = createStack();
  cleanUps.push(() => stack.stop());
  await stack.adopt(host);
  const named = { ...values, ...(await playSessions(host)) };
  const page = await stack.signIn({ after: (cleanUp) => cleanUps.push(cleanUp) });
  return async function open(path) {
    await page.goto(path.replaceAll(/\{(\w+)\}/g, (_, name) => named[name]), { waitUntil: "commit" });
    const time = await page.evaluate(shown, { selector: path === FLOOR ? "body" : `main ${PAGES[path]}`, patience: PATIENCE_MS });
    // Whatever it has yet to do would be in the other server's time.
    await page.goto("about:blank");
    return time;
  };
}

const cases = [FLOOR, ...Object.keys(PAGES)].map((path) => ({ path, times: SIZES.map(() => []) }));
try {
  const servers = [];
  for (const size of SIZES) servers.push(await start(size));
  for (let round = 0; round < rounds; round++) {
    for (const { path, times } of cases) {
      for (const place of round % 2 ? [0, 1] : [1, 0]) times[place].push(await servers[place](path));
    }
  }
} finally {
  for (const cleanUp of cleanUps.toReversed()) await cleanUp();
}

const rows = cases.map(({ path, times }) => {
  const [usual, large] = times.map(median);
  return { name: path === FLOOR ? `${path} (floor)` : path, usual, large };
});
for (const { name, usual, large } of rows.toSorted((a, b) => b.large / b.usual - a.large / a.usual)) {
  const times = [usual, large].map((ms) => `${ms.toFixed(0).padStart(6)} ms`).join("");
  console.log(`${(large / usual).toFixed(1).padStart(5)}×${times}  ${name}`);
}
